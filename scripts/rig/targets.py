# SPDX-License-Identifier: GPL-2.0-only
"""Every target, by name."""
from . import arm64, godson2e
from .target import Target

TARGETS: dict[str, Target] = {
    target.name: target for target in [*arm64.TARGETS, *godson2e.TARGETS]}
