# SPDX-License-Identifier: GPL-2.0-only
"""How pmuctl stat scales and sums counters, on made-up machines whose readings are given."""
import json

import pytest

from fake_machine import ANY_CPU, RAW, SOFTWARE, Counters

PAGE_FAULTS = 2


@pytest.fixture
def machine(tmp_path):
    return Counters(tmp_path / "sys").online("0-1")


@pytest.fixture
def stat(pmuctl, machine):
    return lambda *args, **how: pmuctl("stat", *args, "true", env=machine.env, **how).stderr


@pytest.fixture
def counts(stat):
    """Each line's count and share of the time."""
    def run(*args):
        lines = map(json.loads, stat("-j", *args).splitlines())
        return [(line["counter-value"].removesuffix(".000000"), line["pcnt-running"])
                for line in lines]
    return run


def test_each_cpu_is_scaled_by_its_own_share(machine, counts):
    """Scaling the sum would give 1010 / 0.625 = 1616."""
    machine.x86().counter(RAW, 1, {0: (1000, 400, 100), 1: (10, 400, 400)})
    assert counts("-a", "-e", "r1") == [("4010", 62.5)]
    assert counts("-a", "-A", "-e", "r1") == [("4000", 25), ("10", 100)]


def test_cpu_that_got_no_counter_is_not_taken_for_idle(machine, counts):
    machine.x86().counter(RAW, 1, {0: (1000, 400, 400), 1: (0, 400, 0)})
    assert counts("-a", "-e", "r1") == [("2000", 50)]
    assert counts("-a", "-A", "-e", "r1") == [("1000", 100), ("<not counted>", 0)]


def test_event_without_a_pmu_gets_its_reason(machine, stat):
    machine.counter(SOFTWARE, PAGE_FAULTS, {ANY_CPU: (7, 400, 400)})
    text = stat("-x,", "-e", "{cycles,faults}")
    assert "virtual machine has no PMU" in text
    assert "\n<not supported>,,cycles," in text and "\n7,,faults," in text


def test_user_space_is_counted_if_no_more_is_allowed(machine, stat):
    machine.counter(SOFTWARE, PAGE_FAULTS, {ANY_CPU: (7, 400, 400)}).env["FAKE_PARANOID"] = "2"
    assert "user space only" in stat("-e", "faults")
    assert json.loads(stat("-j", "-e", "faults"))["event"] == "faults:u"
    stat("-e", "faults:k", status=1)
