# SPDX-License-Identifier: GPL-2.0-only
"""The ways from main() to leaf() in calls.c, as folded stacks without inlined frames."""
import re

ROUTES = {"recurse": "recurse;recurse;recurse", "sized_at_run_time": "sized_at_run_time",
          "through_libc": "through_libc;.*qsort.*;compare",
          "through_signal": "through_signal;.*raise;.*;on_signal"}


def assert_every_route(stacks):
    ends = [stack for stack in stacks if stack.endswith(";leaf")]
    for stack in ends:
        route = re.fullmatch(r"[^;]+;_*start;(?:.*;)?main;((\w+).*);leaf", stack)
        assert route and re.fullmatch(ROUTES[route[2]], route[1]), stack
    assert {stack.split(";main;")[1].split(";")[0] for stack in ends} == set(ROUTES)
