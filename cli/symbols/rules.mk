# SPDX-License-Identifier: GPL-2.0-only
# The checksum of a debug link.
CLI_LIBS += -lz
