# SPDX-License-Identifier: GPL-2.0-only
"""Makes up the memory that a command shares with stat --regions, as pmu/region_layout.h has it."""
import struct

MAGIC = 0x02c4e7d1756d7052
SLOT = 1280  # the head has the first, each region one, and the costs the last


def region(name, older, words=6, count=5):
    """`older` is the slot of the region before it, or 0. All its figures are `count`."""
    def encode(costs):
        fields = [older * SLOT, costs, len(name), 0, count, count, *[0] * 8]
        return struct.pack(f"{len(fields) + 2 * words}Q", *fields,
                           *[count] * 2 * words) + name.encode()
    return encode


def area(*regions, used=None, failed=0):
    costs = (1 + len(regions)) * SLOT
    size = costs + SLOT
    head = struct.pack("5Q", MAGIC, size, used or size, failed, len(regions) * SLOT)
    slots = [head, *[encode(costs) for encode in regions], struct.pack("32Q", *range(32))]
    return b"".join(slot.ljust(SLOT, b"\0") for slot in slots)
