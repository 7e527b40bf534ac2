# SPDX-License-Identifier: GPL-2.0-only
"""The perf.data reader: real files from elsewhere, and the format's corners one by one."""
import csv
import json
import os
import re
import resource
import signal
import struct
import subprocess
from pathlib import Path

import pytest

import perf_file as pf
from measuring import PMUCTL, needs_plain_build, needs_privilege
from perf_file import Event, Recording

CORPUS = os.environ.get("PMUCTL_TEST_CORPUS")


def corpus():
    if not CORPUS:
        reason = "PMUCTL_TEST_CORPUS names no folder of recordings"
        return [pytest.param(None, None, marks=pytest.mark.skip(reason=reason))]
    with open(Path(CORPUS, "expected.tsv"), encoding="utf-8") as table:
        return [pytest.param(Path(CORPUS, row[0]), row[1].split(), id=row[0])
                for row in list(csv.reader(table, delimiter="\t"))[1:]]


@pytest.fixture
def read(pmuctl, tmp_path):
    def run(data, *args, status=0, **options):
        (tmp_path / "perf.data").write_bytes(data)
        result = pmuctl("report", "--json", *args, status=status, **options)
        return result.stdout and json.loads(result.stdout), result.stderr
    return run


def totals(report):
    return [f"{event['samples']}:{event['period']}" for event in report["events"]
            if event["samples"]]


def samples(count):
    file = Recording()
    return file.add(*[file.sample(0x1000, time=1 + n) for n in range(count)])


@pytest.mark.parametrize("path, expected", corpus())
def test_corpus(pmuctl, path, expected):
    result = pmuctl("report", "--json", "-i", path)
    report = json.loads(result.stdout)
    assert totals(report) == expected
    assert not re.search("damaged|truncated|unfinished", result.stderr)
    for event in report["events"]:
        assert sum(row["period"] for row in event["rows"]) == event["period"]

    piped = pmuctl("report", "--json", "-i", "-", input=path.read_bytes(), text=False)
    assert totals(json.loads(piped.stdout)) == expected
    lines = pmuctl("script", "-G", "-i", path).stdout.splitlines()
    assert len(lines) == sum(event["samples"] for event in report["events"])
    assert pmuctl("report", "--header", "-i", path).stdout.startswith("# ====")


@pytest.mark.parametrize("name, unfinished", [("two-events", False), ("killed", True)])
def test_recordings_of_the_first_release_open_whole(pmuctl, name, unfinished):
    path = Path(__file__).with_name("released-0.1.0") / f"{name}.data"
    result = pmuctl("script", "-F", "comm,tid,time,period,event,ip,sym", "-i", path)
    assert result.stdout == path.with_suffix(".txt").read_text()
    assert "force_timer is set" in result.stderr and ("unfinished" in result.stderr) == unfinished
    assert "6.12.122+deb12-arm64" in pmuctl("report", "--header-only", "-i", path).stdout


@pytest.mark.parametrize("extra", [0, pf.TIME_ENABLED | pf.TIME_RUNNING | pf.FORMAT_LOST])
@pytest.mark.parametrize("inherit", [False, True])
def test_group_reads_give_each_member_its_increase(read, extra, inherit):
    flags = (pf.SAMPLE_ID_ALL_BIT, pf.INHERIT_BIT)[:1 + inherit]
    file = Recording(*[Event(name, pf.USUAL | pf.READ, pf.FORMAT_GROUP | pf.FORMAT_ID | extra,
                             flags=flags) for name in ("leader", "member")])
    times, lost = ([7, 7], [0]) if extra else ([], [])
    for time, (tid, leader, member) in enumerate([(1, 10, 5), (1, 30, 5), (2, 70, 6)], 1):
        file.add(file.sample(1, time, tid=tid,
                             read=[2, *times, leader, 100, *lost, member, 110, *lost]))
    assert totals(read(file.as_file())[0]) == (["3:100", "2:11"] if inherit else ["3:70", "2:6"])


def test_a_single_count_is_read_past_its_times(read):
    file = Recording(Event("a", pf.USUAL | pf.READ, pf.FORMAT_ID | pf.TIME_ENABLED))
    file.add(file.sample(1, 1, read=[10, 99, 100]), file.sample(1, 2, read=[25, 99, 100]))
    assert totals(read(file.as_file())[0]) == ["2:25"]


def test_samples_without_times_on_other_records_keep_the_files_order(read):
    file = Recording(Event(flags=()))
    file.add(file.comm("before"), file.sample(1, time=5), file.comm("after"))
    assert read(file.as_file())[0]["events"][0]["rows"][0]["comm"] == "before"


def test_losses_are_shown_and_perfs_closing_sum_is_not_counted_twice(read, pmuctl):
    file, driver = samples(3), "pmu=godson2e\noverflow_mode=timer\noverflow_reason=no line\n"
    file.add(file.side_record(2, file.pack("QQ", 100, 40), time=9),
             file.side_record(13, file.pack("Q", 2), time=10),
             file.side_record(5, bytes(24), time=11),
             file.side_record(13, file.pack("Q", 40), time=0),
             file.note(3, driver + "dropped=1\n"),
             file.note(3, driver + "dropped=6\n"),
             file.note(200, "from a later pmuctl"))
    report, messages = read(file.as_file())
    assert [report[key] for key in ("lost", "throttles", "dropped")] == [42, 1, 6]
    assert report["timer_mode"]
    assert "42 samples" in messages and "dropped 6" in messages and "no line" in messages
    assert "# Lost samples: 42; dropped by the driver: 6;" in pmuctl("report").stdout


def test_a_killed_perfs_file_is_read_to_its_end(read):
    file = samples(5)
    data = bytearray(file.as_file())
    start, size = struct.unpack_from("<QQ", data, 40)
    struct.pack_into("<Q", data, 48, 0)
    report, messages = read(data[:start + size] + bytes(100))
    assert totals(report) == ["5:5"] and "unfinished" in messages
    assert report["events"][0]["name"].startswith("cycles")


@pytest.mark.parametrize("damage, cause, intact", [
    (struct.pack("<IHH", 9, 2, 0), "claims to have 0 bytes", "2:2"),
    (struct.pack("<IHH", 9, 2, 60000), "runs past the end", "2:2"),
    (struct.pack("<IHHQ", 9, 2, 16, 100), "a sample is shorter", "3:3"),
    (struct.pack("<IHHQ", 3, 2, 24, 1) + b"no NUL!!", "type 3 is shorter", "3:3"),
    (struct.pack("<IHH", 81, 0, 16) + b"not zstd", "cannot decompress", "2:2"),
    (struct.pack("<IHHQ", 83, 0, 16, 2**63), "larger than its record", "2:2"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_damage_gets_its_offset_and_cause_and_the_rest_is_shown(read, damage, cause, intact):
    file = samples(2)
    data = file.add(damage, file.sample(1, time=9)).as_file()
    report, messages = read(data, status=1)
    assert f"damaged at offset {data.index(damage)}" in messages and cause in messages
    assert totals(report) == [intact]


@pytest.mark.parametrize("data, cause", [
    (b"", "is empty"),
    (b"\x1f\x8b" + bytes(200), "not a recording"),
    (b"PERFILE2h", "truncated at offset 9"),
    (b"PERFILE2" + struct.pack("<Q", 104) + bytes(20), "damaged at offset 8"),
    (b"PERFILE2" + struct.pack("<Q", 104) + bytes(88), "damaged at offset 16"),
    (b"PERFILE2" + struct.pack("<4Q", 104, 144, 104, 2**60) + bytes(64), "damaged at offset 24"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_what_is_no_recording_is_refused(read, data, cause):
    report, messages = read(data, status=1)
    assert not report and cause in messages


def test_a_missing_file_and_a_folder_are_explained(pmuctl, tmp_path):
    assert "pmuctl record" in pmuctl("report", status=1, stdin=subprocess.DEVNULL).stderr
    assert "directory" in pmuctl("report", "-i", tmp_path, status=1).stderr


def deferred_recording(order="<"):
    """Thread 1 stays twice in the kernel, thread 2 once between. Two samples never get frames."""
    file = Recording(Event("a", pf.USUAL | pf.CALLCHAIN,
                           flags=(pf.SAMPLE_ID_ALL_BIT, pf.DEFER_CALLCHAIN_BIT)), order=order)

    def sample(time, cookie, tid=1):
        return file.sample(pf.KERNEL_START, time, tid=tid, period=time, mode=pf.KERNEL, chain=[
            pf.CONTEXT_KERNEL, pf.KERNEL_START, pf.CONTEXT_DEFERRED, cookie])

    file.add(file.kernel("sys"), file.comm("app"), file.comm("app", tid=2))
    file.add(*[file.mmap(f"/missing/{name}", at << 12, 4096) for at, name in enumerate("abc", 1)])
    return file.add(
        sample(1, 7), sample(2, 8, tid=2), file.round(), sample(4, 7), file.round(),
        file.user_frames(8, [0x3010], 5, tid=2), file.user_frames(7, [0x1010, 0x2010], 6),
        sample(8, 7), sample(16, 9), sample(32, 10), file.user_frames(10, [0x2010], 33),
        sample(64, 11))


@pytest.mark.parametrize("order", "<>")
def test_deferred_user_frames_join_their_samples(pmuctl, order):
    result = pmuctl("report", "--folded", "-i", "-", input=deferred_recording(order).as_pipe(),
                    text=False)
    assert sorted(result.stdout.decode().splitlines()) == [
        "app;[b];[a];sys 13", "app;[b];sys 32", "app;[c];sys 2", "app;sys 80"]


@needs_privilege
def test_real_deferred_frames_are_those_that_perf_shows(pmuctl, latest_perf, tmp_path):
    def perf(*args):
        return subprocess.run([latest_perf, *args], cwd=tmp_path, capture_output=True, text=True,
                              check=True).stdout

    def stacks(script):
        return sorted(sample.split() for sample in script.strip().split("\n\n"))

    perf("record", "-Bo", "perf.data", "--call-graph", "fp,defer", "-e", "page-faults", "-c", "1",
         "true")
    if "CALLCHAIN_DEFERRED" not in perf("report", "--stats"):
        pytest.skip("this kernel does not defer user frames")
    fields = ["script", "--no-inline", "-F", "time,ip,dso"]
    theirs, ours = (stacks(re.sub(r"(?m)^\t *\w+", "\t", script))
                    for script in (perf(*fields), pmuctl(*fields).stdout))
    assert ours == theirs and any("ld-" in frame for stack in ours for frame in stack)


def write_folder(folder, compression=None):
    """The name changes in one part, between two samples in another."""
    folder.mkdir()
    file = Recording()
    (folder / "data").write_bytes(file.add(file.comm("before")).as_file())
    parts = [[file.sample(1, 1), file.sample(1, 4, period=2)], [],
             [file.comm("after", time=3), file.sample(1, 2, period=4)]]
    for number, records in enumerate(parts):
        data = Recording().add(*records).data(compression) if records else b""
        (folder / f"data.{number}").write_bytes(data)


@pytest.mark.parametrize("compression", [None, 81])
def test_the_parts_of_a_folder_are_merged_by_time(pmuctl, tmp_path, compression):
    write_folder(tmp_path / "perf.data", compression)
    result = pmuctl("report", "--json", "--sort", "comm")
    rows = json.loads(result.stdout)["events"][0]["rows"]
    assert [(row["comm"], row["period"]) for row in rows] == [("before", 5), ("after", 2)]
    assert not result.stderr
    (tmp_path / "perf.data/data.0").unlink()
    assert "data.0 to data.2 are missing" in pmuctl("report").stderr


@pytest.mark.parametrize("options", [[], ["-z"]])
def test_the_folder_of_perf_record_threads(pmuctl, each_perf, tmp_path, options):
    def perf(*args):
        return subprocess.run([each_perf, *args], cwd=tmp_path, capture_output=True, text=True,
                              check=True).stdout

    perf("record", "--threads", "-Bo", "perf.data", *options, "-e", "page-faults:u", "-c", "1",
         "sh", "-c", "ls & ls; wait")
    fields = ["script", "-F", "comm,tid,time"]
    theirs = sorted(line.split() for line in perf(*fields).splitlines())
    assert len(theirs) > 50
    assert sorted(line.split() for line in pmuctl(*fields).stdout.splitlines()) == theirs
    assert "name the folder" in pmuctl("report", "-i", "perf.data/data", status=1).stderr


def limit_memory(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)


@needs_plain_build
def test_a_long_pipe_is_read_in_little_memory(pmuctl):
    file = Recording(Event("a", pf.USUAL | pf.RAW))
    for time in range(1, 2001):
        file.add(file.sample(1, time, raw=bytes(30004)), file.round())
    result = pmuctl("report", "--json", "-i", "-", input=file.as_pipe(), text=False,
                    preexec_fn=limit_memory(24))
    assert totals(json.loads(result.stdout)) == ["2000:2000"]


def test_ctrl_c_leaves_a_pipe_to_its_recorder():
    data = samples(50000).as_pipe()
    with subprocess.Popen([PMUCTL, "report", "--json", "-i", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as child:
        child.stdin.write(data[:-100])  # more than a pipe holds, so reading has begun
        child.stdin.flush()
        child.send_signal(signal.SIGINT)
        assert totals(json.loads(child.communicate(data[-100:])[0])) == ["50000:50000"]


def test_a_long_file_does_not_stay_resident(pmuctl, tmp_path):
    file = Recording(Event("a", pf.USUAL | pf.RAW))
    file.add(*[file.sample(1, time, raw=bytes(4004)) for time in range(1, 30001)])
    (tmp_path / "perf.data").write_bytes(file.as_file())
    result = subprocess.run(["/usr/bin/time", "-f%M", PMUCTL, "report"], cwd=tmp_path, text=True,
                            capture_output=True, check=True)
    assert "30000 samples" in result.stdout
    assert int(result.stderr.split()[-1]) < 40_000  # kB, of a file of 120,000


@needs_plain_build
def test_forks_do_not_multiply_mappings(read):
    file = Recording()
    for n in range(1, 5001):
        file.add(file.mmap("/lib/a", (6000 - n) << 12, 4096, time=2 * n),
                 file.fork(n + 1, n + 1, 1, 1, time=2 * n + 1))
    file.add(file.sample(5999 << 12, time=10**6, pid=2), file.sample(5998 << 12, 10**6, pid=2))
    report, _ = read(file.as_file(), "--sort", "dso", preexec_fn=limit_memory(32))
    assert {row["dso"] for row in report["events"][0]["rows"]} == {"a", "[unknown]"}


@needs_plain_build
def test_a_long_pipe_that_marks_no_rounds_is_read_in_order_and_in_bounded_memory():
    file = Recording(Event("a", pf.USUAL | pf.RAW))
    with subprocess.Popen([PMUCTL, "report", "--json", "-i", "-"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, preexec_fn=limit_memory(200)) as child:
        child.stdin.write(file.as_pipe())
        for time in range(2, 12002, 2):
            child.stdin.write(file.sample(1, time, raw=bytes(50004)))
            if time == 11000:
                child.stdin.write(file.comm("late", time=10001))
        rows = json.loads(child.communicate()[0])["events"][0]["rows"]
    assert [(row["comm"], row["samples"]) for row in rows] == [(":1", 5000), ("late", 1000)]


def test_a_later_kernel_function_replaces_those_that_it_overlaps(read):
    file = Recording()
    file.add(file.kernel("first", "gone", "gone_too", "last"),
             file.note(1, f"{pf.KERNEL_START + 0x180:x} 100 new\n"))
    file.add(*[file.sample(pf.KERNEL_START + at, period=9 - n, mode=pf.KERNEL)
               for n, at in enumerate([0xff, 0x210, 0x300, 0x100])])
    assert [row["symbol"] for row in read(file.as_file())[0]["events"][0]["rows"]] == [
        "first", "new", "last", f"{pf.KERNEL_START + 0x100:#x}"]
