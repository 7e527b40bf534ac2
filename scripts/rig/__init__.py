# SPDX-License-Identifier: GPL-2.0-only
"""Builds and boots the guests behind scripts/vm, scripts/demo, the tests and the benchmarks."""
