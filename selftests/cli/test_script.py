# SPDX-License-Identifier: GPL-2.0-only
"""script's fields, on recordings whose answers are known."""
import platform
import subprocess

import pytest

import perf_file as pf

FORMAT = b"""name: wake
ID: 7
format:
\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;
\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;

\tfield:unsigned long site;\toffset:8;\tsize:8;\tsigned:0;
\tfield:__data_loc char[] name;\toffset:16;\tsize:4;\tsigned:1;
\tfield:int cpu;\toffset:20;\tsize:4;\tsigned:1;

print fmt: "site=%pS name=%s cpu=%03d", REC->site, __get_str(name), REC->cpu
"""


@pytest.fixture
def script(pmuctl, tmp_path):
    def run(*args, data=None, **options):
        file = pf.stacks_recording([(["main", "work"], 250, {"cpu": 3, "tid": 1})])
        (tmp_path / "perf.data").write_bytes(data or file.as_file())
        return pmuctl("script", *args, **options)
    return run


def tracepoint_recording(order, description=FORMAT, size=None):
    file = pf.Recording(pf.Event("sched:wake", pf.USUAL | pf.RAW, type=2, config=7), order=order)
    file.tracing_data = pf.padded(
        b"\x17\x08Dtracing0.6\0" + file.pack("BBI", order == ">", 8, 4096) +
        b"header_page\0" + bytes(8) + b"header_event\0" + bytes(8) + file.pack("II", 0, 1) +
        b"sched\0" + file.pack("IQ", 1, len(description)) + description + bytes(16))
    raw = file.pack("HHiQIi", 7, 0, 1, pf.KERNEL_START + 4, 4 << 16 | 24, 2) + b"a\nb\0"
    return file.add(file.kernel("waker"), file.comm("app"), file.sample(0, raw=raw[:size]))


@pytest.mark.parametrize("args, expected", [
    ([], "app     1 [003]     1.000000:        250 cycles: \n"
         "\tffff800008000104 work+0x4 ([kernel.kallsyms])\n"
         "\tffff800008000004 main+0x4 ([kernel.kallsyms])\n\n"),
    (["-G", "-F", "+pid,-cpu,-dso,-period", "--ns"],
     "             app     1/1         1.000000000: cycles:  ffff800008000104 work+0x4\n"),
    (["-F", "IP,sym", "--max-stack", "1"], "\n\tffff800008000104 work\n\n"),
    (["-F", "hw:period", "-F", "sw:comm"], "       250 \n"),
    (["--symbols", "main"], ""),
])
def test_fields(script, args, expected):
    assert script(*args).stdout == expected


@pytest.mark.parametrize("option, expected", [
    ("--show-mmap-events", "PERF_RECORD_MMAP 1/0: [0x1000(0x2000) @ 0]: x /a?[2J\n"),
    ("--show-task-events", "PERF_RECORD_FORK(2:2):(1:1)\n"),
    ("--show-lost-events", "PERF_RECORD_LOST lost 7\n"),
])
def test_other_records_are_plain_text_and_pass_every_filter(script, option, expected):
    file = pf.Recording(pf.Event("cycles", pf.USUAL))
    file.add(file.mmap("/a\033[2J", 0x1000, 0x2000, old=True), file.fork(2, 2, 1, 1, time=5),
             file.side_record(2, file.pack("QQ", 0, 7), time=6), file.sample(0x1000, time=7))
    lines = script(option, "--pid", 9, "--time", "3,4", "-F", "ip", data=file.as_file()).stdout
    assert lines == expected


def test_fields_that_cannot_be_shown_are_named(script):
    assert "no field 'brstack'" in script("-F", "ip,brstack", status=2).stderr
    assert "no kind of event" in script("-F", "x:ip", status=2).stderr
    assert "without the field 'addr'" in script("-F", "+addr").stderr


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("form", ["as_file", "as_pipe"])
def test_tracepoint_fields(script, order, form):
    text = script(data=getattr(tracepoint_recording(order), form)()).stdout
    assert text.endswith("0.000000: sched:wake: site=waker+0x4 name=a?b cpu=002\n")


def test_a_tracepoint_that_does_not_fit_its_format_keeps_its_line(script):
    result = script(data=tracepoint_recording("<", size=12).as_file())
    assert result.stdout.endswith("sched:wake: \n") and "no format that fits" in result.stderr


@pytest.mark.skipif(platform.machine() != "x86_64", reason="dividing by zero is no fault here")
def test_a_format_that_faults_in_the_library_is_damage(script):
    file = tracepoint_recording("<", FORMAT.replace(b"name=%s", b"name=%d").replace(
        b"__get_str(name)", b"REC->cpu / 0"))
    result = script(data=file.as_file(), status=1)
    assert "damaged at offset" in result.stderr and "sched:wake: " in result.stdout


def test_an_event_that_a_pipe_brings_late_needs_no_sample(script):
    file, late = pf.Recording(), pf.Event(ids=[900])
    file.add(file.comm("app"), file.record(64, file.attr(late) + file.ids(late)), file.sample(1))
    assert script(data=file.as_pipe()).stdout.count("cycles") == 1


def test_a_full_disk_is_a_failure(script):
    with open("/dev/full", "w", encoding="ascii") as full:
        result = script(capture_output=False, stdout=full, stderr=subprocess.PIPE, status=1)
    assert "No space left" in result.stderr
