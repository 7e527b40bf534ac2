# SPDX-License-Identifier: GPL-2.0-only
"""pmuctl diff: what it joins, what it calls noise, and what it will not compare in silence."""
import json
import math
import random
import re
import subprocess

import pytest

import perf_file as pf
from perf_file import Event, Recording

INSTRUCTIONS, EXCLUDE_KERNEL_BIT = 1, 5
PROGRAM = """
#include <sys/mman.h>
#define WORK(name) __attribute__((noipa)) void name(char *pages, int count) \\
    { while (count--) pages[count * 4096] = 1; }
WORK(steady) WORK(edited)
static char pages[2][1000 * 4096] __attribute__((aligned(4096)));
int main(void)
{
    madvise(pages, sizeof(pages), MADV_NOHUGEPAGE);
    steady(pages[0], 400);
    edited(pages[1], PAGES);
}
"""


def flat(samples, event=None, period=1000):
    """A recording with so many @samples in each function."""
    file = Recording(event or Event())
    return file.add(file.kernel(*samples), *(
        file.sample(pf.KERNEL_START + 256 * n, period=period, mode=pf.KERNEL) * count
        for n, count in enumerate(samples.values())))


@pytest.fixture
def diff(pmuctl, tmp_path):
    def run(old, new, *args, status=0):
        for name, file in ("perf.data.old", old), ("perf.data", new):
            (tmp_path / name).write_bytes(file if isinstance(file, bytes) else file.as_file())
        return pmuctl("diff", *args, status=status)
    return run


def rows(result):
    return json.loads(result.stdout)["events"][0]["rows"]


def flagged(result):
    return [row["symbol"] for row in rows(result) if row["significant"]]


def test_one_slower_function_does_not_make_the_others_faster(diff):
    old, new = flat({"f": 3000, "g": 6000, "gone": 5}), flat({"g": 6010, "f": 6000, "new": 400})
    event, = json.loads(diff(old, new, "--json").stdout)["events"]
    assert [event[key] for key in ("name", "old_period", "new_period")] == [
        "cycles", 9_005_000, 12_410_000]
    assert [(row["symbol"], row["old_period"], row["new_period"], row["significant"])
            for row in event["rows"]] == [
        ("f", 3_000_000, 6_000_000, True), ("new", 0, 400_000, True),
        ("g", 6_000_000, 6_010_000, False), ("gone", 5000, 0, False)]

    lines = diff(old, new, "--percent-limit", "0.1").stdout.splitlines()
    assert lines[:2] == ["# Old: perf.data.old", "# New: perf.data"]
    assert "# 2 of 4 functions changed by more than noise" in lines
    assert [line.split()[:3] + line.split()[-1:] for line in lines if line[0] != "#"] == [
        ["more", "+33.31%", "+100.0%", "f"], ["more", "+4.44%", "new", "new"],
        ["noise", "+0.11%", "+0.2%", "g"]]


def test_another_sampling_rate_is_no_change(diff):
    assert not flagged(diff(flat({"f": 300, "g": 100}, period=10_000),
                            flat({"f": 3000, "g": 1000}), "--json"))


def test_a_change_of_everything_is_told_and_marked_only_when_it_is_large(diff):
    old = flat({"f": 6000, "g": 4000})
    slower = diff(old, flat({"f": 7200, "g": 4800}), "--json")
    assert not flagged(slower)
    for stream in slower.stdout, slower.stderr:
        assert "changed by +20%, which is taken for noise" in stream
    doubled = diff(old, flat({"f": 12000, "g": 8000}), "--json")
    assert flagged(doubled) == ["f", "g"] and "+100%" in doubled.stderr
    for options in [], ["-S", "f"]:
        assert flagged(diff(old, flat({"f": 7200, "g": 4000}), "--json", *options)) == ["f"]


@pytest.mark.parametrize("counted", [
    Event("instructions", config=INSTRUCTIONS), Event("COMMITTED_ISSUED", type=8),
    Event("armv8_pmuv3_0/inst_retired/u", type=8)], ids=lambda event: event.name)
def test_a_machine_does_not_change_the_count_of_instructions(diff, counted):
    assert flagged(diff(flat({"f": 6000, "g": 4000}, counted),
                        flat({"f": 7200, "g": 4800}, counted), "--json")) == ["f", "g"]


def test_in_a_short_recording_one_functions_change_is_not_taken_for_everyones(diff):
    result = diff(flat({"f": 381, "g": 126, "h": 133}), flat({"f": 509, "g": 121, "h": 128}),
                  "--json")
    assert flagged(result) == ["f"] and "most functions" not in result.stdout


def test_names_lose_their_positions_only_where_those_have_moved(diff):
    old = flat({"hot@a.js:2:13": 500, "@a.js:5:1": 2000, "@a.js:9:1": 100, "@a.js:11:1": 1})
    new = flat({"hot@a.js:3:13": 500, "@a.js:5:1": 100, "@a.js:9:1": 2000, "@a.js:12:1": 1})
    result = diff(old, new, "--json")
    assert {row["symbol"] for row in rows(result)} == {"hot@a.js", "@a.js:5:1", "@a.js:9:1",
                                                       "@a.js"}
    assert sorted(flagged(result)) == ["@a.js:5:1", "@a.js:9:1"]
    assert "share a row" not in result.stdout
    assert "share a row" in diff(old, flat({"@a.js:6:1": 2000, "@a.js:10:1": 100})).stdout


def test_a_few_samples_more_or_less_are_not_blamed_on_the_machine(diff):
    assert not diff(flat({"f": 20, "g": 15, "h": 15}), flat({"f": 25, "g": 19, "h": 18})).stderr


def test_a_machine_that_slows_many_functions_unevenly_marks_none_but_a_real_change(diff):
    old = {f"f{n}": 1000 for n in range(20)}
    slowed = {f"f{n}": 1150 + 35 * n for n in range(20)}
    result = diff(flat(old), flat(slowed), "--json")
    assert not flagged(result) and "taken for noise" in result.stderr
    assert flagged(diff(flat(old), flat({**slowed, "f3": 6000}), "--json")) == ["f3"]
    assert len(flagged(diff(flat(old), flat(dict.fromkeys(old, 2000)), "--json"))) == 20


def test_real_changes_to_most_functions_are_not_taken_for_their_spread(diff):
    old = {f"f{n}": 2000 for n in range(10)}
    doubled = {f"f{n}": 4000 for n in range(6)}
    assert sorted(flagged(diff(flat(old), flat({**old, **doubled}), "--json"))) == sorted(doubled)


@pytest.mark.parametrize("before, after", [(2000, 2400), (2000, 3200), (2000, 1500), (200, 240)])
def test_the_result_says_how_much_a_noisy_pair_of_runs_can_hide(diff, before, after):
    old, new = ({f"f{n}": samples for n in range(10)} for samples in (before, after))
    hidden = int(re.search(r"grow about (\d+)% more", diff(flat(old), flat(new)).stdout)[1])
    for growth, marked in (0.7 * hidden, []), (1.3 * hidden, ["f0"]):
        grown = {**new, "f0": round(after * (1 + growth / 100))}
        assert flagged(diff(flat(old), flat(grown), "--json")) == marked


def test_only_noise_is_said_to_hide_changes(diff):
    old = {f"f{n}": 2000 for n in range(10)}
    scattered = {f"f{n}": 2000 + 350 * (-1) ** n * (n > 3) for n in range(10)}
    assert "differ so widely" in diff(flat(old), flat(scattered)).stderr
    for new in {**old, "f0": 2500}, dict.fromkeys(old, 4000), dict.fromkeys(old, 500):
        assert "differ so widely" not in diff(flat(old), flat(new)).stdout
    assert "differ so widely" not in diff(flat({"f": 5000}), flat({"f": 6250})).stdout


def poisson(chance, mean):
    if mean > 50:
        return round(chance.gauss(mean, math.sqrt(mean)))
    count, waited = 0, chance.expovariate(1)
    while waited < mean:
        count, waited = count + 1, waited + chance.expovariate(1)
    return count


@pytest.mark.parametrize("name, config, drift, unevenness, old_period", [
    ("instructions", INSTRUCTIONS, 0, 0, 1000),
    ("instructions", INSTRUCTIONS, 0, 0, 250),
    ("cycles", 0, 0.03, 0.02, 1000),
])
def test_noise_is_seldom_marked_and_a_quarter_more_is_found(diff, name, config, drift, unevenness,
                                                            old_period):
    """Of 20,000 samples in 400 functions, f0 has a tenth. A run has its own speed, as has each."""
    chance = random.Random(1)
    others = [1 / rank for rank in range(1, 400)]
    means = [2000] + [18000 * share / sum(others) for share in others]

    def run(growth=1.0, period=1000):
        speed = chance.lognormvariate(0, drift) * 1000 / period
        return flat({f"f{n}": poisson(chance, mean * speed * chance.lognormvariate(0, unevenness) *
                                      (1 if n else growth)) for n, mean in enumerate(means)},
                    Event(name, pf.IP | pf.PERIOD, config=config), period)

    alarms = sum(bool(flagged(diff(run(period=old_period), run(), "--json"))) for _ in range(60))
    found = sum("f0" in flagged(diff(run(period=old_period), run(1.25), "--json"))
                for _ in range(20))
    assert alarms <= 3 and found >= 18


def test_builds_are_joined_across_file_names_and_compiler_suffixes(pmuctl, tmp_path):
    for name, pages, edited in ("app-1", 300, "edited.constprop.0"), ("app-2", 900, "edited"):
        subprocess.run(["cc", "-O1", f"-DPAGES={pages}", "-xc", "-o", name, "-"], input=PROGRAM,
                       text=True, check=True, cwd=tmp_path)
        subprocess.run(["objcopy", f"--redefine-sym=edited={edited}", name], check=True,
                       cwd=tmp_path)
        pmuctl("record", "-e", "page-faults:u", "-c", "1", f"./{name}")
    result = pmuctl("diff", "--json")
    assert flagged(result) == ["edited"] and "old app-1 is taken for the new app-2" in result.stdout
    found = {row["symbol"]: row for row in rows(result)}
    assert found["edited"]["dso"] == "app-2"
    assert found["edited"]["new_period"] - found["edited"]["old_period"] == 600
    assert found["steady"]["new_period"] == found["steady"]["old_period"] > 0


def test_nameless_functions_are_joined_by_address_only_within_one_build(pmuctl, tmp_path):
    def record(*flags):
        subprocess.run(["cc", "-s", "-Wl,--build-id", "-DPAGES=300", *flags, "-xc", "-oapp", "-"],
                       input=PROGRAM, text=True, check=True, cwd=tmp_path)
        pmuctl("record", "-e", "page-faults:u", "-c", "1", "./app")

    def large_rows():
        result = pmuctl("diff", "--json")
        assert not flagged(result) and "old: function names are missing" in result.stderr
        assert "--symfs" in result.stderr and str(tmp_path) not in result.stdout
        return [row["symbol"] for row in rows(result) if row["new_period"] >= 300]

    record("-O1")
    record("-O1")
    assert [name[:2] for name in large_rows()] == ["0x", "0x"]
    record("-O2", "-falign-functions=256")
    assert large_rows() == ["[app]"]


def test_stacks_are_folded_side_by_side_and_summed_with_children(diff):
    old = pf.stacks_recording([(["main", "a;b"], 5), (["main", "f", "f"], 7)], comm="one")
    new = pf.stacks_recording([(["main", "f", "f"], 9), (["main"], 2)], comm="two")
    assert sorted(diff(old, new, "--folded").stdout.splitlines()) == [
        "main 0 2", "main;a:b 5 0", "main;f;f 7 9"]
    assert [(row["symbol"], row["old_period"], row["new_period"])
            for row in rows(diff(old, new, "--json", "--children"))] == [
        ("a;b", 5, 0), ("f", 7, 9), ("main", 12, 11)]


def test_unlike_events_are_refused_or_named(diff):
    some = {"f": 10}
    refused = diff(flat(some), flat(some, Event("instructions")), status=1)
    assert not refused.stdout and "no event in common" in refused.stderr
    assert "cycles" in refused.stderr and "instructions" in refused.stderr

    assert not diff(flat(some, Event("cycles:P")), flat(some)).stderr
    user_only = Event("cycles:u", flags=(pf.SAMPLE_ID_ALL_BIT, EXCLUDE_KERNEL_BIT))
    elsewhere = flat(some)
    elsewhere.arch = "mips64"
    for old, warning in [(flat(some, user_only), "do not both count user and kernel"),
                         (Recording(Event(), Event("b")), "only the old"),
                         (elsewhere, "different kinds of CPU")]:
        for view in [], ["--json"], ["--html"]:
            result = diff(old, flat(some), *view)
            assert warning in result.stdout and warning in result.stderr


def test_what_a_recording_lacks_is_named_and_is_no_gain(diff):
    whole, half = flat({"f": 6000, "g": 4000}), {"f": 3000, "g": 2000}
    lossy, shared = flat(half), flat(half)
    lossy.add(lossy.side_record(2, lossy.pack("QQ", 100, 5000), time=9))
    shared.add(shared.note(4, "event=0\nenabled=1000\nrunning=500\n\nit shared a counter"))
    for new, warning in [(lossy, "new: 5000 samples"), (shared, "50.0"),
                         (flat(half).as_pipe()[:-8], "truncated")]:
        result = diff(whole, new, "--json")
        assert not flagged(result)
        assert warning in result.stderr and warning in result.stdout
    assert "damaged" in diff(whole, flat(half).add(bytes(8)), status=1).stdout


def test_an_empty_recording_and_bad_usage(diff, pmuctl):
    assert "record twice" in pmuctl("diff", status=1).stderr
    for old, new in (flat({}), flat({"f": 500})), (flat({"f": 500}), flat({})):
        result = diff(old, new, "--json")
        assert flagged(result) == ["f"] and "no samples" in result.stderr
    assert "two recordings" in pmuctl("diff", "perf.data", status=2).stderr
    assert "cannot read gone" in pmuctl("diff", "perf.data", "gone", status=1).stderr


def test_only_a_compilers_suffix_is_taken_off_a_name(diff):
    old = flat({"f.__uniq.12": 5, "g.part.0.cold": 5, "list.partition": 5})
    assert sorted(row["symbol"] for row in rows(diff(old, flat({"f": 5, "g": 5}), "--json"))) == [
        "f", "g", "list.partition"]


def test_generated_code_is_joined_whatever_its_processes_ids(diff):
    def workers(*pids):
        file = Recording()
        for pid in pids:
            file.add(file.mmap("//anon", 0x1000, 0x1000, pid=pid),
                     file.note(7, f"b{pid:x} pid {pid:x}\ng{pid:x} 1000 10 0 1 0 hot\n"),
                     file.sample(0x1004, pid=pid) * 600, file.sample(0x1800, pid=pid) * 100)
        return file

    assert {(row["dso"], row["symbol"], row["old_samples"], row["new_samples"])
            for row in rows(diff(workers(11, 12), workers(21, 22), "--json"))} == {
        ("[JIT]", "hot", 1200, 1200), ("[JIT]", "[JIT]", 200, 200)}


def test_a_chosen_function_counts_with_what_it_calls(diff):
    old, new = (pf.stacks_recording([(["f"], 1), (["f", "g"], period), (["h"], 50)])
                for period in (10, 20))
    assert {row["symbol"]: (row["old_period"], row["new_period"]) for row in rows(
        diff(old, new, "--json", "--children", "-S", "f"))} == {"f": (11, 21), "g": (10, 20)}


@pytest.mark.parametrize("view", ["--children", "--folded", "--html"])
def test_stacks_are_not_compared_with_none(diff, view):
    old, new = pf.stacks_recording([(["main", "f"], 1000)]), flat({"f": 1})
    assert "perf.data has no call stacks" in diff(old, new, view, status=1).stderr
    assert [row["symbol"] for row in rows(diff(old, new, "--json"))] == ["f"]


def test_a_hot_loops_change_is_found_or_said_to_be_in_doubt(diff):
    old, new = flat({"f": 9000, "g": 450}), flat({"f": 7000, "g": 450})
    assert flagged(diff(old, new, "--json")) == ["f"]
    alone = diff(flat({"f": 10000, "g": 3}), flat({"f": 8000, "g": 3}))
    assert "its change of -20% cannot be told" in alone.stderr
    tenfold = diff(flat({"f": 10000, "g": 3}), flat({"f": 1000, "g": 3}), "--json")
    assert flagged(tenfold) == ["f"] and not tenfold.stderr
