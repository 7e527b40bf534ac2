# SPDX-License-Identifier: GPL-2.0-only
EVENT_TABLES := $(BUILD)/generated/event_tables.h
GENERATED += $(EVENT_TABLES)

# The folders are listed too, so that removing a file counts as a change.
$(EVENT_TABLES): scripts/gen-events $(wildcard scripts/eventgen/*.py) $(shell find events)
	$(PYTHON) scripts/gen-events --cli $@
