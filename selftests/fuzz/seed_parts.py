# SPDX-License-Identifier: GPL-2.0-only
"""How the targets read an input."""

CUT = b"<cut>"


def of_each_size(seeds, count):
    """For a target that picks one of `count` ways by the input's size."""
    return [seed + bytes(extra) for seed in seeds for extra in range(count)]
