# SPDX-License-Identifier: GPL-2.0-only
"""A file that is overwritten while pmuctl reads it, as by cp."""
import json
import os

from fake_machine import preload
from measuring import build_busy, needs_events

pytestmark = needs_events
RECORD = ["record", "-e", "page-faults:u", "-c1"]


def shrinking(path):
    return {**os.environ, "LD_PRELOAD": preload("shrink_files.c"), "SHRINK": str(path),
            "ASAN_OPTIONS": "verify_asan_link_order=0"}


def test_the_recorder_outlives_it_and_keeps_every_sample(pmuctl, tmp_path):
    busy = build_busy(tmp_path)
    result = pmuctl(*RECORD, busy, 0, 1, 500, env=shrinking(busy))
    assert "overwritten while it was being read" in result.stderr
    report = json.loads(pmuctl("report", "--json", "--no-children", "-s", "dso").stdout)
    assert "overwritten" in report["caveats"][0]["fact"]
    row = report["events"][0]["rows"][0]
    assert row["dso"] == busy.name and row["samples"] >= 500


def test_a_report_says_that_it_lacks_something(pmuctl, tmp_path):
    busy = build_busy(tmp_path)
    pmuctl(*RECORD, busy, 0, 1, 500)
    result = pmuctl("report", "-s", "srcline", env=shrinking(busy))
    assert "overwritten while it was being read" in result.stdout
    assert "damaged" in pmuctl("report", env=shrinking(tmp_path / "perf.data"), status=1).stderr
