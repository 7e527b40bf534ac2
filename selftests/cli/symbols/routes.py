# SPDX-License-Identifier: GPL-2.0-only
"""The ways from main() to leaf() in calls.c, as folded stacks without inlined frames."""
import re

ROUTES = {"recurse": "recurse;recurse;recurse", "sized_at_run_time": "sized_at_run_time",
          "through_libc": "through_libc;.*qsort.*;compare",
          "through_signal": "through_signal;.*raise;.*;on_signal"}


def assert_every_route(stacks, signals=True):
    ends = [stack for stack in stacks
            if stack.endswith(";leaf") and (signals or "on_signal" not in stack)]
    for stack in ends:
        route = re.fullmatch(r"[^;]+;_*start\w*;(?:.*;)?main;((\w+).*);leaf", stack)
        assert route and re.fullmatch(ROUTES[route[2]], route[1]), stack
    assert {stack.split(";main;")[1].split(";")[0] for stack in ends} == {
        name for name in ROUTES if signals or name != "through_signal"}
