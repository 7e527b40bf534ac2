# SPDX-License-Identifier: GPL-2.0-only
"""Names from the less usual places: packed sections, split DWARF, CFI and the recording itself."""
import json
import lzma
import os
import platform
import random
import re
import shutil
import subprocess

import pytest

from elf_files import (BASE, CALLS, PREFIXES, Scene, addresses, build, build_id, line_of, names,
                       record, rooted_at_home, run)
from measuring import PMUCTL, build_busy, needs_events
from perf_file import CALLCHAIN, REGS_USER, STACK_USER, USUAL, Event

LAMBDAS = """\
#define INLINED __attribute__((always_inline))
namespace { struct a { INLINED void go() { asm volatile("third: nop"); } };
            struct b { INLINED void go() { asm volatile("fourth: nop"); } }; }
int main() {
    [&]() INLINED { asm("first: nop"); }(); [&]() INLINED { asm("second: nop"); }();
    a().go(); b().go();
}
"""
# Calls the kernel through the vdso, with no library. AT_SYSINFO is 32.
IN_VDSO_32 = """
__attribute__((noinline)) void calls_kernel(void *entry) {
    for (int number; entry;)
        asm volatile("call *%2" : "=a"(number) : "0"(20), "r"(entry) : "memory");
}
__attribute__((used, regparm(1))) void begin(long *at) {
    for (at += *at + 2; *at++;);
    while (*at != 32) at += 2;
    calls_kernel((void *)at[1]);
    asm volatile("int $0x80" :: "a"(1), "b"(0));
}
asm(".globl _start; _start: mov %esp, %eax; call begin");
"""
# Waits for five more ticks of the process $0 in the kernel, where its user stack is in the vdso.
UNTIL_IT_HAS_RUN = """
ticks() { cut -d' ' -f15 /proc/$0/stat; }
end=$(($(ticks) + 5)); while [ $(ticks) -lt $end ]; do sleep 0.05; done
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built") / "app")


@pytest.fixture
def report(pmuctl, tmp_path):
    def call(scene, *args, **options):
        if scene:
            scene.save(tmp_path)
        return pmuctl("report", "--json", *args, env=rooted_at_home(tmp_path), **options)
    return call


def stacks_at(pmuctl, folder, app, *places):
    scene = Scene(Event(sample_type=USUAL | CALLCHAIN)).load(app)
    for place in places:
        scene.hit(place, chain=[scene.bias + place])
    scene.save(folder)
    lines = [line.rsplit(" ", 1) for line in pmuctl("report", "--folded").stdout.splitlines()]
    return [stack.split(";")[1:] for stack, _ in sorted(lines, key=lambda line: int(line[1]))]


def hot_place(app):
    return int(re.search(rf"calls.c +{line_of('the hot line')} +(0x\w+)",
                         run("readelf", "-wNL", "-W", app))[1], 16)


def test_sections_that_zstd_compresses(pmuctl, report, original, tmp_path):
    run("objcopy", "--compress-debug-sections=zstd", original, tmp_path / "app")
    assert "ZSTD" in run("readelf", "-tW", tmp_path / "app")
    place = hot_place(original)
    assert stacks_at(pmuctl, tmp_path, tmp_path / "app", place) == [["leaf", "mix_all", "mix"]]
    result = report(None, "--sort", "srcline", "--no-inline")
    assert names(result, "srcline") == [f"calls.c:{line_of('the hot line')}"]
    assert not result.stderr


@pytest.mark.parametrize("flags", ["-EL -mabi=32", "-EB -mabi=32", "-EB -mabi=64"])
def test_compressed_sections_of_each_width_and_byte_order(pmuctl, tmp_path, flags):
    (tmp_path / "a.c").write_text('static void inner(void) { asm("here: nop"); }\n'
                                  "void outer(void) { inner(); }\n")
    app = build(tmp_path / "app", "-shared", "-nostdlib", "-gz", *flags.split(),
                source=tmp_path / "a.c", cc=PREFIXES["mips"] + "gcc")
    assert "ZLIB" in run("readelf", "-tW", app)
    assert stacks_at(pmuctl, tmp_path, app, addresses(app)["here"]) == [["outer", "inner"]]


@pytest.mark.parametrize("cc, version", [("gcc", 4), ("gcc", 5), ("clang", 5)])
def test_inlined_calls_from_split_dwarf(pmuctl, tmp_path, cc, version):
    flags = [f"-gdwarf-{version}", "-D__noipa__=noinline"]
    run(cc, "-O2", "-w", "-c", "-gsplit-dwarf", *flags, "-o", "calls.o", CALLS, cwd=tmp_path)
    app = build(tmp_path / "app", source=tmp_path / "calls.o")
    assert stacks_at(pmuctl, tmp_path, app, hot_place(app)) == [["leaf", "mix_all", "mix"]]
    assert re.search(rf"mix_all.*\n +calls.c:{line_of('the inner call')}\b",
                     pmuctl("script", "-F", "ip,sym,srcline").stdout)


@pytest.mark.parametrize("cc", ["g++", "clang++"])
def test_inlined_functions_of_one_name_stay_apart(pmuctl, tmp_path, cc):
    (tmp_path / "a.cpp").write_text(LAMBDAS)
    app = build(tmp_path / "app", source=tmp_path / "a.cpp", cc=cc)
    known = addresses(app)
    stacks = stacks_at(pmuctl, tmp_path, app, *[known[label] for label in
                                                ("first", "second", "third", "fourth")])
    first, second, third, fourth = [stack[-1] for stack in stacks]
    assert first != second and re.fullmatch(r"main::.+::operator\(\)", first)
    assert [third, fourth] == [f"(anonymous namespace)::{name}::go" for name in "ab"]


def with_mini_debug_info(original, folder):
    run("objcopy", "--only-keep-debug", original, folder / "mini")
    run("objcopy", "--strip-debug", folder / "mini")
    (folder / "mini.xz").write_bytes(lzma.compress((folder / "mini").read_bytes()))
    run("objcopy", "--strip-all", f"--add-section=.gnu_debugdata={folder}/mini.xz", original,
        folder / "app")
    return folder / "app"


def test_mini_debug_info(report, original, tmp_path):
    app = with_mini_debug_info(original, tmp_path)
    result = report(Scene().load(app).hit(addresses(original)["leaf"]))
    assert names(result) == ["leaf"] and not result.stderr


def test_nameless_code_is_grouped_by_function(pmuctl, report, original, tmp_path):
    run("strip", "-o", tmp_path / "app", original)
    leaf, main = addresses(original)["leaf"], addresses(original)["main"]
    result = report(Scene().load(tmp_path / "app").hit(leaf, leaf + 9, main + 4))
    assert {row["symbol"]: row["samples"] for row in json.loads(result.stdout)["events"][0][
        "rows"]} == {f"{leaf:#x}@app": 2, f"{main:#x}@app": 1}
    assert "ret" in pmuctl("annotate", f"{leaf:#x}").stdout


def test_an_exported_label_does_not_name_the_stripped_functions_after_it(report, tmp_path):
    (tmp_path / "a.s").write_text(".globl label; label: nop; hidden: nop; ret\n")
    app = build(tmp_path / "app", "-shared", "-nostdlib", source=tmp_path / "a.s")
    hidden = addresses(app)["hidden"]
    run("strip", app)
    assert names(report(Scene().load(app).hit(hidden))) == [None]


def test_a_stripped_binary_with_few_samples_gets_no_warning(report, original, tmp_path):
    run("strip", "-o", tmp_path / "app", original)
    leaf = BASE + addresses(original)["leaf"]
    scene = Scene().load(original).load(tmp_path / "app", identity="", inode=0, pid=2)
    for time in range(1, 200):
        scene.add(scene.sample(leaf, time))
    assert not report(scene.add(scene.sample(leaf, 200, pid=2))).stderr
    assert "stripped" in report(scene.add(*[scene.sample(leaf, 201, pid=2)] * 5)).stderr


@pytest.mark.parametrize("path, suffix", [("old (deleted)/app", ""), ("app (deleted)", ""),
                                          ("old (deleted)/app", " (deleted)")])
def test_deleted_as_part_of_a_name(report, original, tmp_path, path, suffix):
    app = tmp_path / "root" / path
    app.parent.mkdir(parents=True)
    shutil.copy(original, app)
    scene = Scene().load(app, f"{app}{suffix}").hit(addresses(original)["leaf"])
    assert names(report(scene)) == ["leaf"]


def test_without_a_build_id_a_file_must_be_older_than_its_mapping(report, original, tmp_path):
    """It was overwritten in the middle of a recording of 100 seconds."""
    app = tmp_path / "built"
    shutil.copy(original, app)
    scene = Scene().load(app, inode=app.stat().st_ino).hit(addresses(app)["leaf"])
    features = scene.features()
    scene.features = lambda: {**features, 21: scene.pack("QQ", 1, 100 * 10**9)}
    for age, expected in (101, "leaf"), (50, None):
        os.utime(app, (0, scene.save(tmp_path).stat().st_mtime - age))
        assert names(report(None)) == [expected]


def test_carried_names_need_no_file_but_lines_and_code_do(pmuctl, tmp_path):
    app = build(tmp_path / "app", "-DSTEPS=30000000")
    record(PMUCTL, tmp_path / "perf.data", app, 1)
    build(app, "-Dleaf=impostor")
    result = pmuctl("report")
    assert " leaf\n" in result.stdout and "app" not in result.stderr
    for command, status in (["report", "--sort", "srcline"], 0), (["annotate", "leaf"], 1):
        assert "another build" in pmuctl(*command, status=status).stderr


@pytest.mark.skipif(os.geteuid(), reason="needs root")
def test_a_short_program_in_a_container_that_lives_on(pmuctl, original, tmp_path):
    """The recorder is stopped until the program has ended."""
    if subprocess.run(["unshare", "-m", "true"], check=False).returncode:
        pytest.skip("may not make a mount namespace")
    (tmp_path / "inside").mkdir()
    script = f"""mount -t tmpfs none inside; cp {original} inside/app
        kill -STOP $PPID; inside/app 1; kill -CONT $PPID
        until {PMUCTL} report --sort comm 2>&1 | grep -q ' app'; do sleep 0.2; done"""
    pmuctl("record", "-e", "faults:u", "-c1", "unshare", "-m", "sh", "-c", script)
    assert " _start\n" in pmuctl("report", "--dsos", "app").stdout


@pytest.mark.skipif(platform.machine() != "x86_64", reason="the program is for 32-bit x86")
def test_a_32_bit_programs_vdso_is_named_and_unwound(pmuctl, tmp_path):
    (tmp_path / "a.c").write_text(IN_VDSO_32)
    app = build(tmp_path / "app", "-m32", "-nostdlib", "-static", "-fno-pic",
                source=tmp_path / "a.c")
    try:
        child = subprocess.Popen([app])
    except OSError:
        pytest.skip("this kernel runs no 32-bit programs")
    try:
        record(PMUCTL, tmp_path / "perf.data", "-g", "-p", child.pid, "--", "sh", "-c",
               UNTIL_IT_HAS_RUN, child.pid, event="cpu-clock")
    finally:
        child.kill()
        child.wait()
    assert ";_start;begin;calls_kernel;__kernel_vsyscall" in pmuctl("report", "--folded").stdout


@pytest.mark.parametrize("kind", ["mini", "zstd", "arm", "mips"])
def test_damaged_tables_and_code(pmuctl, original, tmp_path, kind):
    """Each sample is unwound from another instruction, on a stack of return addresses."""
    app, chance = tmp_path / "app", random.Random(1)
    if kind == "mini":
        with_mini_debug_info(original, tmp_path)
    elif kind == "zstd":
        run("objcopy", "--compress-debug-sections=zstd", original, app)
    else:
        (tmp_path / "a.c").write_text("void f(int n) { char a[n]; while (g(a)) f(n + 1); }")
        build(app, "-g0", "-shared", "-nostdlib", *["-funwind-tables"] * (kind == "arm"),
              source=tmp_path / "a.c", cc=PREFIXES[kind] + "gcc")
    start = addresses(original)["leaf"] if kind in ("mini", "zstd") else addresses(app)["f"] & ~1
    scene = Scene(Event(sample_type=USUAL | CALLCHAIN | REGS_USER | STACK_USER,
                        registers=2**32 - 1))
    scene.arch = {"arm": "aarch64", "mips": "mips64"}.get(kind, "x86_64")
    base = 0x10000 if kind == "arm" else BASE
    scene.map("/app", base, 0x2000, identity=build_id(app))
    for place in range(base + start, base + start + 64, 2 if kind == "arm" else 4):
        sample = bytearray(scene.sample(place, registers=[place] * 32,
                                        stack=scene.pack("Q", place + 1) * 32))
        if kind == "arm":
            sample[sample.index(scene.pack("QQ", 2, place), 56)] = 1  # PERF_SAMPLE_REGS_ABI_32
        scene.add(bytes(sample))
    scene.save(tmp_path)
    assert re.search(r";(leaf|f)\b", pmuctl("report", "--folded").stdout)

    clean = app.read_bytes()
    used = [at for at, byte in enumerate(clean) if any(clean[at:at + 8])]
    for round_number in range(int(os.environ.get("PMUCTL_TEST_ROUNDS", 150)) // 5):
        damaged = bytearray(clean)
        for at in chance.sample(used, chance.choice([3, 30])):
            damaged[at] = chance.choice([0, 0x7f, 0xff, chance.randrange(256)])
        app.write_bytes(damaged)
        result = pmuctl("report", "--folded", errors="replace")
        assert "Sanitizer" not in result.stderr, round_number


@needs_events
def test_copies_of_one_build_keep_their_own_samples(pmuctl, tmp_path):
    shutil.copy(build_busy(tmp_path).rename(tmp_path / "one"), tmp_path / "two")
    pmuctl("record", "-e", "page-faults:u", "-c", 1, "sh", "-c", "./one 0 1 30; ./two 0 1 70")
    event, = json.loads(pmuctl("report", "--json", "-s", "dso,sym").stdout)["events"]
    assert {row["dso"]: row["samples"] for row in event["rows"]
            if row["symbol"] == "touch_pages"} == {"one": 30, "two": 70}
