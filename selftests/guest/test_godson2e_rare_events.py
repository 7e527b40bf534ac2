# SPDX-License-Identifier: GPL-2.0-only
"""Sampling exceptions: they are rare, and each takes its task into the kernel."""
import pytest

SCRIPT = """
work='i=0; while [ $i -lt 4000 ]; do echo >/dev/null; i=$((i + 1)); done'
section count
perf stat -x, -e r1d sh -c "$work"
section frequency
perf record -q -F 4000 -e r1d -o frequency.data sh -c "$work"
perf script -i frequency.data -F period
section user
perf record -q -c 1000 -e r1d:u -o user.data dd if=/dev/zero of=/dev/null bs=1 count=20000
perf script -i user.data -F time,ip --ns
"""


@pytest.fixture(scope="module")
def guest(module_vm):
    return module_vm("godson2e", SCRIPT)


def test_frequency_mode_at_the_minimum_period_misses_nothing(guest):
    count = int(guest.section("count").stderr.split(",")[0])
    weight = sum(map(int, guest.section("frequency").stdout.split()))
    assert count > 10_000
    assert weight == pytest.approx(count, abs=1000)


def test_user_samples_come_on_time_with_user_addresses(guest):
    rows = [line.split(":") for line in guest.section("user").stdout.splitlines()]
    times = [float(time) for time, _ in rows]
    assert len(rows) == 40
    assert all(int(address, 16) < 1 << 48 for _, address in rows)
    assert min(later - earlier for earlier, later in zip(times, times[1:])) > 100e-6
