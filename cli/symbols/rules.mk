# SPDX-License-Identifier: GPL-2.0-only
# The checksum of a debug link.
CLI_LIBS += -lz
ifndef SMALL
# Static, so that commands which inflate nothing do not pay for loading it.
CLI_LIBS += -l:libdeflate.a
endif
