# SPDX-License-Identifier: GPL-2.0-only
$(BUILD)/cli/view/html.o: cli/view/flamegraph.html
