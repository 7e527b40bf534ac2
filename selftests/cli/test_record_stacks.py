# SPDX-License-Identifier: GPL-2.0-only
"""A recording stands alone: whole stacks from plain -g, names that last, and nothing else."""
import json
import os
import platform
import re
import resource
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from fake_machine import Machine, preload
from measuring import (PLAIN, PMUCTL, build_busy, needs_events, needs_perf, needs_privilege,
                       needs_root, release, run_as_nobody, started, wait_until, waiting)
from rig.timing import samply

pytestmark = [needs_events, needs_perf]

BUILDS = {"plain": ["-fomit-frame-pointer"], "fp": ["-fno-omit-frame-pointer"],
          "bare": ["-fomit-frame-pointer", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"],
          "fp-only": ["-O0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"],
          "no-id": ["-Wl,--build-id=none"]}
EVERY_FAULT = ["-e", "faults:u", "-c1"]
FAULTS = 20
# Padded, since the ends of a string pass through registers that get saved on the stack.
WITH_SECRET = {"PATH": os.environ["PATH"], "SECRET": "password".center(1000)}


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deep")

    def build(name):
        if not (folder / name).exists():
            subprocess.run(["cc", "-O2", "-pthread", *BUILDS[name], "-o", folder / name,
                            Path(__file__).with_name("deep.c")], check=True)
        return folder / name
    return build


def stacks_in_fault(pmuctl):
    """Outermost first, without the command's name."""
    lines = [line.rsplit(" ", 1) for line in pmuctl("report", "--folded").stdout.splitlines()]
    return {stack.split(";", 1)[1]: int(count) for stack, count in lines
            if stack.endswith(";fault")}


def perf_stacks_in_fault(folder, perf="perf"):
    text = subprocess.check_output([perf, "--buildid-dir", "ids", "script", "-F", "ip,sym",
                                    "--no-inline"], cwd=folder, env=PLAIN, text=True)
    stacks = [[line.split()[1] for line in block.strip().splitlines()]
              for block in text.split("\n\n") if block.strip()]
    return Counter(";".join(reversed(stack)) for stack in stacks if stack[0] == "fault")


def assert_whole(stacks, depth):
    first, second = sorted(stacks, key=lambda stack: "main" not in stack)
    calls = "work;" + "descend;" * depth + "fault"
    assert re.fullmatch(rf"_start;.*;main;{calls}", first)
    assert re.fullmatch(rf"[^;]+;[^;]+;{calls}", second) and "cut short" not in second
    assert list(stacks.values()) == [FAULTS, FAULTS]


def test_g_needs_no_frame_pointers_and_stores_no_stack(pmuctl, deep, tmp_path, each_perf):
    pmuctl("record", "-g", *EVERY_FAULT, deep("plain"), 5, env=WITH_SECRET)
    assert_whole(stacks_in_fault(pmuctl), 5)
    assert_whole(perf_stacks_in_fault(tmp_path, each_perf), 5)
    attr = subprocess.check_output([each_perf, "evlist", "-v"], cwd=tmp_path, text=True)
    assert "CALLCHAIN" in attr and "STACK_USER" not in attr and "REGS_USER" not in attr
    assert b"password" not in (tmp_path / "perf.data").read_bytes()


def test_spelled_out_fp_stays_fp(pmuctl, deep):
    if platform.machine() != "x86_64":
        pytest.skip("other machines keep a frame record in any function that calls")
    pmuctl("record", "-g", "--call-graph", "fp", *EVERY_FAULT, deep("plain"), 5)
    assert not [stack for stack in stacks_in_fault(pmuctl) if "descend" in stack]


@pytest.mark.parametrize("build", ["fp", "fp-only"])
def test_frame_pointers_go_on_where_the_copy_or_the_tables_end(pmuctl, deep, build):
    pmuctl("record", "-g", "--stack-size", 1024, *EVERY_FAULT, deep(build), 60)
    stacks = stacks_in_fault(pmuctl)
    assert sum(stacks.values()) == 2 * FAULTS
    assert all(stack.endswith(";work;" + "descend;" * 60 + "fault") for stack in stacks)


@needs_root
def test_stack_deeper_than_the_kernel_s_limit(pmuctl, deep):
    pmuctl("record", "-g", "--stack-size", 65528, "-m", "16M", *EVERY_FAULT, deep("plain"), 200)
    assert_whole(stacks_in_fault(pmuctl), 200)


def test_cut_stack_is_marked_and_perf_still_reads_it(pmuctl, deep, tmp_path, each_perf):
    pmuctl("record", "-g", "--stack-size", 1024, *EVERY_FAULT, deep("plain"), 60)
    [(stack, count)] = stacks_in_fault(pmuctl).items()
    assert re.fullmatch(r"\[cut short\];(descend;){2,4}fault", stack) and count == 2 * FAULTS
    assert perf_stacks_in_fault(tmp_path, each_perf) == {stack.split(";", 1)[1]: count}
    assert "are cut short" in pmuctl("report").stderr


def test_copies_fit_the_smallest_buffer(pmuctl, deep):
    errors = pmuctl("record", "-g", "-m1", *EVERY_FAULT, deep("plain")).stderr
    assert int(re.search(r"wrote (\d+) samples", errors)[1]) > 0


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs a second CPU, to pass it off as offline")
def test_small_buffer_of_a_cpu_that_may_come_online_is_emptied_in_time(pmuctl, tmp_path):
    machine = Machine(tmp_path / "sys").write({"online": 0, "present": "0-1"}, "devices/system/cpu")
    environment = {**machine.env, "LD_PRELOAD": preload("watch_rings.c"),
                   "ASAN_OPTIONS": "verify_asan_link_order=0"}
    text = pmuctl("record", "-g", "-e", "cpu-clock:u", "-m", "512K", "true", env=environment).stdout
    (size, mark), (small_size, small_mark) = [map(int, line.split()) for line in text.splitlines()]
    assert 0 < mark <= size / 2 and small_size < size
    assert small_mark <= small_size / 2


def test_samply_reads_cut_stacks(pmuctl, deep, tmp_path):
    if not (program := samply()):
        pytest.skip("needs samply")
    errors = pmuctl("record", "-g", "--stack-size", 1024, *EVERY_FAULT, deep("plain"), 60).stderr
    subprocess.run([program, "import", "--save-only", "-o", "profile.json", "perf.data"],
                   cwd=tmp_path, check=True, capture_output=True)
    threads = json.loads((tmp_path / "profile.json").read_text())["threads"]
    stacks = [stack for thread in threads for stack in thread["samples"]["stack"]]
    assert f"wrote {len(stacks)} samples" in errors and None not in stacks


@needs_root
def test_user_who_may_lock_little_memory_gets_smaller_copies(pmuctl, deep, tmp_path):
    shutil.copy(deep("plain"), tmp_path / "deep")
    before = resource.getrlimit(resource.RLIMIT_MEMLOCK)
    resource.setrlimit(resource.RLIMIT_MEMLOCK, (2 << 20, before[1]))
    try:
        result = run_as_nobody(tmp_path, "record", "-g", "./deep")
    finally:
        resource.setrlimit(resource.RLIMIT_MEMLOCK, before)
    if "perf_event_paranoid" in result.stderr and result.returncode:
        pytest.skip("this machine lets only root measure")
    assert result.returncode == 0, result.stderr
    size = re.search(rb"stack_bytes=(\d+)", (tmp_path / "perf.data").read_bytes())[1]
    assert 8192 <= int(size) <= 32768


@pytest.mark.parametrize("build", ["plain", "bare"])
def test_stack_dumps_hold_nothing_from_above_the_frames(pmuctl, deep, tmp_path, build):
    """In short processes, forks that run no new program and threads; with CFI or without."""
    pmuctl("record", "--call-graph", "dwarf,16384", *EVERY_FAULT, "sh", "-c",
           f"(true); /bin/true; {deep(build)} 3", env=WITH_SECRET)
    assert b"password" not in (tmp_path / "perf.data").read_bytes()
    assert sum(stacks_in_fault(pmuctl).values()) == 2 * FAULTS
    if build == "plain":
        assert_whole(stacks_in_fault(pmuctl), 3)
        # Among several processes, perf stops short of _start by chance, in its own files too.
        assert "main;work;descend;descend;descend;fault" in "".join(perf_stacks_in_fault(tmp_path))


def test_stack_dump_still_serves_a_reader_with_better_files(pmuctl, tmp_path):
    subprocess.run(["cc", "-O2", "-g", "-pthread", *BUILDS["bare"], "-o", "whole",
                    Path(__file__).with_name("deep.c")], cwd=tmp_path, check=True)
    subprocess.run(["strip", "-o", "deep", "whole"], cwd=tmp_path, check=True)
    pmuctl("record", "--call-graph", "dwarf", *EVERY_FAULT, "./deep", 3)
    (tmp_path / "whole").rename(tmp_path / "deep")
    assert_whole(stacks_in_fault(pmuctl), 3)


def names(pmuctl):
    rows = json.loads(pmuctl("report", "--json", "-g", "none").stdout)["events"][0]["rows"]
    return {row["symbol"] for row in rows}


@pytest.mark.parametrize("build", ["plain", "no-id"])
@pytest.mark.parametrize("option", [[], ["-g"]])
def test_names_outlast_the_file(pmuctl, deep, tmp_path, build, option):
    shutil.copy(deep(build), tmp_path / "program")
    pmuctl("record", *option, *EVERY_FAULT, "./program", 3)
    before = pmuctl("report", "--folded").stdout
    shutil.copy("/bin/true", tmp_path / "program")
    assert pmuctl("report", "--folded").stdout == before and ";fault " in before
    (tmp_path / "program").unlink()
    assert pmuctl("report", "--folded").stdout == before


def test_killed_recorder_has_the_names_of_its_samples(pmuctl, tmp_path):
    busy = build_busy(tmp_path)
    with started(PMUCTL, "record", "-g", "-e", "cpu-clock", busy, 50, cwd=tmp_path,
                 env={**os.environ, "BUSY_LINGERS": "1"}):
        wait_until(lambda: ";spin " in pmuctl("report", "--folded", status=None).stdout)
    busy.unlink()
    assert ";main;work;spin " in pmuctl("report", "--folded").stdout


def test_program_without_build_id_rebuilt_while_attached(pmuctl, tmp_path):
    def build(*flags):
        subprocess.run(["cc", "-pthread", "-Wl,--build-id=none", *flags, "-o", tmp_path / "busy",
                        Path(__file__).with_name("busy.c")], check=True)

    build()
    with waiting(tmp_path / "busy", 0, 1, 100, BUSY_LINGERS="1") as task, \
         started(PMUCTL, "record", *EVERY_FAULT, "-p", task.pid, "cat", cwd=tmp_path) as recorder:
        wait_until((tmp_path / "perf.data").exists)
        build("-Dtouch_pages=from_new_build")
        release(task)
        wait_until(lambda: " touch_pages" in pmuctl("report").stdout)
        release(task)
        task.wait()
        # Now the first build's inode number is free to be used again.
        build("-Dtouch_pages=from_new_build")
        recorder.communicate()
    assert "touch_pages" in names(pmuctl) and "from_new_build" not in names(pmuctl)


def test_program_without_build_id_overwritten_between_two_runs(pmuctl, deep, tmp_path):
    shutil.copy(deep("no-id"), tmp_path / "program")
    subprocess.run(["objcopy", "--redefine-sym=fault=second", "program", "other"], cwd=tmp_path,
                   check=True)
    with started(PMUCTL, "record", *EVERY_FAULT, "sh", "-c",
                 "./program; read line; cp other program; ./program", cwd=tmp_path) as recorder:
        wait_until(lambda: ";fault " in pmuctl("report", "--folded", status=None).stdout)
        recorder.communicate("\n")
    folded = pmuctl("report", "--folded").stdout
    assert f";fault {2 * FAULTS}\n" in folded and f";second {2 * FAULTS}\n" in folded


@needs_privilege
def test_samples_inside_exec_do_not_count_as_cut(pmuctl):
    """The kernel takes page faults as it sets up the new program's memory."""
    pmuctl("record", "-g", "-e", "faults:k", "-c1", "sh", "-c", "/bin/true; /bin/true")
    stacks = [line for line in pmuctl("report", "--folded").stdout.splitlines()
              if line.startswith("true;") and "load_elf_binary" in line]
    if not stacks:
        pytest.skip("this kernel's exec takes no faults, or has no names")
    assert not [stack for stack in stacks if "cut short" in stack]


@needs_root
def test_names_outlast_the_container(pmuctl, deep, tmp_path):
    if subprocess.run(["unshare", "-m", "true"], check=False).returncode:
        pytest.skip("may not make a mount namespace")
    (tmp_path / "inside").mkdir()
    script = f"mount -t tmpfs none inside; cp {deep('plain')} inside/app; inside/app 3; cat"
    with started(PMUCTL, "record", "-g", *EVERY_FAULT, "unshare", "-m", "sh", "-c", script,
                 cwd=tmp_path) as recorder:
        wait_until(lambda: "app;" in pmuctl("report", "--folded", status=None).stdout)
        recorder.communicate()
    assert_whole(stacks_in_fault(pmuctl), 3)


BPF_LOOP = """
import ctypes, struct, sys
def bpf(command, attr):
    return ctypes.CDLL(None).syscall(int(sys.argv[1]), command, ctypes.create_string_buffer(attr),
                                     len(attr))
# r0 = 0; do r0++ while r0 < 5000; exit
code = ctypes.create_string_buffer(struct.pack(
    "BBhi" * 4, 0xb7, 0, 0, 0, 0x07, 0, 0, 1, 0xa5, 0, -2, 5000, 0x95, 0, 0, 0))
licence, packet = ctypes.create_string_buffer(b"GPL"), ctypes.create_string_buffer(64)
program = bpf(5, struct.pack("IIQQIIQII16s", 1, 4, ctypes.addressof(code),
                             ctypes.addressof(licence), 0, 0, 0, 0, 0, b"spins"))
print(program, flush=True)
input()
bpf(10, struct.pack("IIIIQQII", program, 0, 64, 0, ctypes.addressof(packet), 0, 20000, 0))
"""


@needs_root
def test_bpf_program_is_named(pmuctl, tmp_path):
    call = {"x86_64": 321, "aarch64": 280}.get(platform.machine(), -1)
    with started("python3", "-c", BPF_LOOP, call) as task:
        if int(task.stdout.readline()) < 0 or "_spins" not in Path("/proc/kallsyms").read_text():
            pytest.skip("this kernel compiles no BPF programs for us")
        name = re.search(r"bpf_prog_\w+_spins", Path("/proc/kallsyms").read_text())[0]
        with started(PMUCTL, "record", "-e", "cpu-clock", "-p", task.pid, cwd=tmp_path) as recorder:
            wait_until((tmp_path / "perf.data").exists)
            release(task)
            assert recorder.wait(60) == 0
    assert name in names(pmuctl)
