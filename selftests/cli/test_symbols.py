# SPDX-License-Identifier: GPL-2.0-only
"""Function names in user space: every layout, and only ever from the file that was recorded."""
import json
import os
import random
import re
import resource
import shutil
import subprocess

import pytest

from elf_files import (BASE, PREFIXES, RECORDERS, SOURCES, Scene, addresses, build, build_id,
                       line_of, names, record, rooted_at_home, run)
from measuring import needs_plain_build
from perf_file import CALLCHAIN, USUAL, Event

FUNCTIONS = ["leaf", "recurse", "main"]
UNNAMED = [None] * len(FUNCTIONS)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return build(tmp_path_factory.mktemp("built") / "app")


@pytest.fixture(scope="module")
def rebuilt(tmp_path_factory):
    return build(tmp_path_factory.mktemp("rebuilt") / "app", "-Dleaf=impostor")


@pytest.fixture
def report(pmuctl, tmp_path):
    def call(scene, *args, env=(), **options):
        if scene:
            scene.save(tmp_path)
        return pmuctl("report", "--json", *args, env={**rooted_at_home(tmp_path), **dict(env)},
                      **options)
    return call


def scene_of(elf, path=None, host=os.uname().nodename, **how):
    known = addresses(elf)
    return Scene(host=host).load(elf, path, **how).hit(*[known[name] + 1 for name in FUNCTIONS])


def put(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, path)
    return path


def split(elf, stripped, debug, *options):
    for path in stripped, debug:
        path.parent.mkdir(parents=True, exist_ok=True)
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", elf, debug)
    run("objcopy", "--strip-all", *options, elf, stripped)


def by_build_id(root, elf):
    identity = build_id(elf)
    return root / "usr/lib/debug/.build-id" / identity[:2] / f"{identity[2:]}.debug"


@pytest.mark.parametrize("flags", [
    "-pie", "-no-pie", "-static", "-shared -fPIC", "-pie -fuse-ld=lld", "-no-pie -fuse-ld=lld",
    "-pie -Wl,-z,noseparate-code", "-no-pie -Wl,-Ttext=0x900123"])
def test_layouts(report, tmp_path, flags):
    result = report(scene_of(build(tmp_path / "app", *flags.split())))
    assert names(result) == FUNCTIONS
    assert not result.stderr


@pytest.mark.parametrize("machine, flags", [
    ("x86-64", ""), ("x86-64", "-fcf-protection -Wl,-z,ibtplt"), ("arm64", ""),
    ("x86-64", "-B/usr/bin -fuse-ld=lld"),
    ("arm64", "-no-pie -mbranch-protection=standard -Wl,-z,force-bti,-z,pac-plt")])
def test_plt_stubs_are_named_as_objdump_names_them(report, tmp_path, machine, flags):
    prefix = PREFIXES[machine]
    app = build(tmp_path / "app", *flags.split(), cc=f"{prefix}gcc")
    stubs = re.findall(r"^(\w+) <(\w+@plt)>:", run(f"{prefix}objdump", "-d", app), re.M)
    assert len(stubs) > 4
    scene = Scene().load(app).hit(*[int(at, 16) + into for at, _ in stubs for into in (0, 7)])
    assert names(report(scene)) == [name for _, name in stubs for _ in (0, 7)]


def test_mips_stubs(report, tmp_path):
    (tmp_path / "a.c").write_text("int call(void) { return qsort() + 1; }")
    app = build(tmp_path / "app", "-shared", "-nostdlib", source=tmp_path / "a.c",
                cc=PREFIXES["mips"] + "gcc")
    stub = re.search(r": (\w+) +0 .* UND qsort", run("readelf", "-W", "--dyn-syms", app))[1]
    assert names(report(Scene().load(app).hit(int(stub, 16) + 4))) == ["qsort@plt"]


def test_assembly_labels_and_aliases(report, tmp_path):
    (tmp_path / "a.s").write_text("""
        .globl __alias, chosen; .weak weaker
        .type __alias, @function; .type chosen, @function; .type weaker, @function
        __alias: weaker: chosen: nop; inside: nop; nop
        .size __alias, 3; .size chosen, 3; .size weaker, 3
        nop
        unsized: nop; nop
    """)
    app = build(tmp_path / "app", "-shared", "-nostdlib", source=tmp_path / "a.s")
    start = addresses(app)["chosen"]
    scene = Scene().load(app).hit(*[start + n for n in (0, 2, 3, 5, 6)])
    assert names(report(scene)) == ["chosen", "chosen", None, "unsized", None]


def test_demangling(report, tmp_path):
    app = build(tmp_path / "app", "-O0", source=SOURCES / "mangled.cpp", cc="g++")
    expected = {"_ZN6shapes4pairIicElsEi": "shapes::pair<int, char>::operator<<",
                "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
                "_RNvNtCs1234_7mycrate3foo3bar": "mycrate::foo::bar", "_Zebra": "_Zebra",
                "_Znwm@plt": "operator new@plt"}
    known = addresses(app)
    known["_Znwm@plt"] = int(re.search(r"(\w+) <_Znwm@plt>:", run("objdump", "-d", app))[1], 16)
    scene = Scene().load(app).hit(*[known[name] for name in expected])
    assert names(report(scene)) == list(expected.values())
    assert names(report(scene, "--no-demangle")) == list(expected)


def test_a_stripped_binary_says_what_would_help(report, original, tmp_path):
    split(original, tmp_path / "bin/app", tmp_path / "elsewhere")
    result = report(scene_of(original, tmp_path / "bin/app"))
    assert names(result) == UNNAMED
    assert "stripped" in result.stderr and "debug package" in result.stderr


@pytest.mark.parametrize("place", ["bin/app.debug", "bin/.debug/app.debug",
                                   "usr/lib/debug/bin/app.debug"])
@pytest.mark.parametrize("flags", ["-Wl,--build-id", "-Wl,--build-id=none"])
def test_debug_link(report, rebuilt, tmp_path, place, flags):
    app, root = build(tmp_path / "full", flags), tmp_path / "root"
    split(app, root / "bin/app", root / place, f"--add-gnu-debuglink={root / place}")
    scene = scene_of(app, "/bin/app", inode=0)
    assert names(report(scene, "--symfs", root)) == FUNCTIONS
    run("objcopy", "--only-keep-debug", rebuilt, root / place)
    assert names(report(scene, "--symfs", root)) == UNNAMED


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_debug_file_by_build_id_even_without_the_binary(report, tmp_path, linker):
    app, root = build(tmp_path / "full", f"-fuse-ld={linker}"), tmp_path / "root"
    split(app, root / "bin/app", by_build_id(root, app))
    scene = scene_of(app, "/bin/app")
    lines = names(report(scene, "--symfs", root, "--sort", "srcline"), "srcline")
    assert all(line.startswith("calls.c:") for line in lines)
    (root / "bin/app").unlink()
    assert names(report(scene, "--symfs", root)) == FUNCTIONS
    assert names(report(scene, "--symfs", root, "--sort", "srcline"), "srcline") == lines


@pytest.mark.parametrize("layout", ["separate-code", "noseparate-code"])
def test_debug_file_alone_after_a_mapping_of_the_whole_file(report, tmp_path, layout):
    """A loader first maps the span of all segments, as data or as code by what comes first."""
    app = build(tmp_path / "full", f"-Wl,-z,{layout}")
    split(app, tmp_path / "stripped", by_build_id(tmp_path, app))
    scene = Scene().map("/bin/app", BASE, 0x5000, identity=build_id(app),
                        data=layout == "separate-code")
    scene.load(app, "/bin/app").hit(*[addresses(app)[name] for name in FUNCTIONS])
    assert names(report(scene, "--symfs", ".")) == FUNCTIONS


@pytest.mark.parametrize("cc, flags", [("gcc", "-gdwarf-4"), ("gcc", "-gdwarf-5 -gz"),
                                       ("gcc", "-flto"), ("gcc", "-gsplit-dwarf"),
                                       ("clang", "-ffunction-sections")])
def test_source_lines_of_every_dwarf(report, tmp_path, cc, flags):
    app = build(tmp_path / "app", *flags.split(), "-D__noipa__=noinline", cc=cc)
    table = {int(address, 16): f"calls.c:{line}" for line, address in re.findall(
        r"calls.c +([1-9]\d*) +(0x\w+)", run("readelf", "-wNL", "-W", app))}
    places = [at for at, line in table.items() if line == f"calls.c:{line_of('the hot line')}"]
    places = [*places[:8], addresses(app)["main"]]
    assert len(places) > 1
    result = report(Scene().load(app).hit(*places), "--sort", "srcline")
    assert names(result, "srcline") == [table[place] for place in places]


def test_dwz_supplement(pmuctl, original, rebuilt, tmp_path):
    app, common = put(original, tmp_path / "app"), tmp_path / "common.debug"
    run("dwz", "-m", common, "-r", app, put(rebuilt, tmp_path / "other"))
    Scene().load(app).hit(addresses(app)["leaf"]).save(tmp_path)
    assert "[mix" in pmuctl("annotate", "leaf").stdout
    common.unlink()
    os.mkfifo(common)
    result = pmuctl("annotate", "leaf")
    assert "[mix" not in result.stdout and "no source lines" in result.stderr


def test_another_build_never_lends_its_names(report, original, rebuilt, tmp_path):
    app = put(rebuilt, tmp_path / "bin/app")
    scene = scene_of(original, app)
    for options in (), ("--symfs", "/"), ("--symfs", app.parent):
        result = report(scene, *options)
        assert names(result) == UNNAMED
        for fact in "another build", build_id(original), build_id(rebuilt), "--symfs":
            assert fact in result.stderr


@pytest.mark.parametrize("place", ["root/opt/app", "root/app", "app", ".debug/.build-id/{}/{}/elf"])
def test_places_where_the_recorded_build_is_found(report, original, tmp_path, place):
    identity = build_id(original)
    put(original, tmp_path / place.format(identity[:2], identity[2:]))
    (tmp_path / "root").mkdir(exist_ok=True)
    scene = scene_of(original, "/opt/app", host="board")
    assert names(report(scene, "--symfs", "root")) == FUNCTIONS


def test_without_a_build_id_inode_age_and_host_decide(report, original, tmp_path):
    app = put(original, tmp_path / "bin/app")
    inode = app.stat().st_ino
    assert names(report(scene_of(app, inode=inode))) == FUNCTIONS

    for scene, cause in ((scene_of(app, inode=inode + 1), "replaced"),
                         (scene_of(app, inode=inode, host="board"), "no build id")):
        result = report(scene)
        assert names(result) == UNNAMED and cause in result.stderr
        assert names(report(scene, "--symfs", "/")) == FUNCTIONS

    recorded = scene_of(app, inode=inode).save(tmp_path).stat().st_mtime_ns
    os.utime(app, ns=(0, recorded + 10**6))
    result = report(None)
    assert names(result) == UNNAMED and "has changed" in result.stderr


def test_without_a_build_id_a_given_file_must_fit_its_mapping(report, original, tmp_path):
    put(original, tmp_path / "app")
    scene = scene_of(original, "/opt/app", inode=0)
    result = report(scene, "--symfs", ".")
    assert names(result) == FUNCTIONS and "may be from another build" in result.stderr
    build(tmp_path / "app", "-falign-functions=4096")
    result = report(scene, "--symfs", ".")
    assert names(result) == UNNAMED and "another size" in result.stderr


def test_a_recording_of_no_known_machine_borrows_no_local_file(report, original):
    scene = scene_of(original, inode=0)
    scene.features = dict
    result = report(scene)
    assert names(result) == UNNAMED and "no build id" in result.stderr


@needs_plain_build
def test_a_binary_that_memory_cannot_hold_is_not_called_another_build(report, original, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (100 << 20,) * 2)
    scene = scene_of(original, put(original, tmp_path / "app"))
    assert names(report(scene, preexec_fn=limit)) == FUNCTIONS
    os.truncate(tmp_path / "app", 200 << 20)
    assert "out of memory" in report(scene, preexec_fn=limit, status=1).stderr


def test_the_deepest_stack_of_inlined_calls(pmuctl, tmp_path):
    inline = "static inline __attribute__((always_inline)) void"
    (tmp_path / "a.c").write_text(f'{inline} f0(void) {{ asm volatile("here: nop; nop"); }}' +
                                  "".join(f"{inline} f{n + 1}(void) {{ f{n}(); }}\n"
                                          for n in range(99)) + "int main(void) { f99(); }")
    app = build(tmp_path / "app", source=tmp_path / "a.c")
    scene, place = Scene(Event(sample_type=USUAL | CALLCHAIN)).load(app), addresses(app)["here"] + 1
    scene.hit(place, chain=[BASE + place] * 2000).save(tmp_path)
    frames = pmuctl("report", "--folded").stdout.rsplit(" ", 1)[0].split(";")
    assert frames.count("main") == 1024 and 3072 < len(frames) <= 4096
    assert pmuctl("report").stdout.count("100.00% main") > 1000


def test_two_builds_at_one_path(report, original, rebuilt, tmp_path):
    put(original, tmp_path / "app")
    path = put(rebuilt, tmp_path / "bin/app")
    scene = Scene().load(original, path).hit(addresses(original)["leaf"])
    scene.load(rebuilt, identity=build_id(rebuilt), path=path, pid=2)
    assert names(report(scene.hit(addresses(rebuilt)["impostor"], pid=2))) == ["leaf", "impostor"]


def test_debuginfod_only_when_asked_for(report, original, tmp_path):
    served = tmp_path / "server/buildid" / build_id(original)
    split(original, served / "executable", served / "debuginfo")
    scene = scene_of(original, "/opt/app")
    result = report(scene, env={"LD_DEBUG": "files"})
    assert names(result) == UNNAMED
    assert "libc.so" in result.stderr and "libdebuginfod" not in result.stderr
    assert names(report(scene, env={"DEBUGINFOD_URLS": f"file://{tmp_path}/server"})) == FUNCTIONS


def test_files_that_are_no_binaries(report, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    (tmp_path / "empty").touch()
    (tmp_path / "loop").symlink_to("loop")
    (tmp_path / "text").write_text("#!/bin/sh\n" * 100)
    (tmp_path / "archive").write_text("!<arch>\n" + " " * 100)
    scene = Scene()
    paths = [*sorted(tmp_path.iterdir()), tmp_path, "/dev/null", "/" + "x" * 9000, "", "[vvar]"]
    for n, path in enumerate(paths):
        scene.map(path, BASE + 4096 * n, 4096).hit(BASE + 4096 * n)
    result = report(scene)
    assert names(result) == [None] * len(paths)
    assert "is not an ELF file" in result.stderr and "likewise for" in result.stderr


def test_damaged_binaries(pmuctl, tmp_path):
    # Without the checkout's path, so that the seed gives the same damage everywhere.
    app = build(tmp_path / "app", f"-ffile-prefix-map={SOURCES}=.", source="calls.c", cwd=SOURCES)
    clean, chance = app.read_bytes(), random.Random(1)
    scene_of(app, "/app", inode=0).save(tmp_path)
    assert "[mix" in pmuctl("annotate", "--symfs", ".").stdout
    used = [at for at, byte in enumerate(clean) if any(clean[at:at + 8])]
    for round_number in range(int(os.environ.get("PMUCTL_TEST_ROUNDS", 150))):
        damaged = bytearray(clean)
        for at in chance.sample(used, chance.choice([3, 30, 300])):
            damaged[at] = chance.choice([0, 1, 0x7f, 0xff, chance.randrange(256)])
        cut = chance.randrange(len(clean)) if round_number % 10 == 0 else len(clean)
        app.write_bytes(damaged[:cut])
        result = pmuctl("annotate", "--symfs", ".", status=None, errors="replace")
        assert result.returncode in (0, 1) and "Sanitizer" not in result.stderr, round_number


@pytest.mark.parametrize("text, expected", [
    ("1000 10 first\n1020 10 with spaces (a.js:1)\n", ["first", None, "with spaces (a.js:1)"]),
    ("\ufeff0x1020  0x10\tlast \r\n\r\nrubbish\r1000 10 first", ["first", None, "last"]),
    ("1000 30 dead\n1000 10 reborn\n", ["[ambiguous] dead | reborn", "dead", "dead"]),
    ("1010 10 dead\n1000 30 large\n", ["large", "[ambiguous] dead | large", "large"]),
    ("1000 30 old\n1020 10 new\n", ["old", "old", "[ambiguous] old | new"]),
], ids=["plain", "untidy", "same start", "covered", "overlap"])
def test_jit_map(report, tmp_path, text, expected):
    (tmp_path / "tmp").mkdir()
    (tmp_path / "tmp/perf-1.map").write_text(text)
    scene = Scene().map("//anon", 0x1000, 4096).hit(0x1004, 0x1014, 0x1024)
    assert names(report(scene, "--symfs", ".")) == expected


def test_jit_map_in_tmp_serves_only_this_machines_recordings(report):
    pid = os.getpid()

    def named(host):
        scene = Scene(host=host).map("//anon", 0x1000, 4096, pid=pid).hit(0x1004, pid=pid)
        return report(scene)
    assert "--perf-basic-prof" in named(os.uname().nodename).stderr
    with open(f"/tmp/perf-{pid}.map", "w", encoding="ascii") as file:
        file.write("1000 10 compiled\n")
    try:
        assert names(named(os.uname().nodename)) == ["compiled"]
        assert names(named("board")) == [None]
        if not os.geteuid():
            os.chown(file.name, 12345, 12345)
            assert "another user" in named(os.uname().nodename).stderr
    finally:
        os.unlink(file.name)


def test_process_in_other_mount_and_pid_namespaces(report, original):
    """Its /tmp is its own, and holds both its binary and its JIT map."""
    script = "exec 3<$0; mount -t tmpfs none /tmp; cat <&3 >/tmp/inner; " \
             "echo 1000 10 compiled >/tmp/perf-$$.map; read pid rest </proc/self/stat; " \
             "echo $pid; read line"
    with subprocess.Popen(["unshare", "-rmpf", "sh", "-ec", script, original], text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as container:
        pid = int(container.stdout.readline() or 0)
        if not pid:
            pytest.skip("this user may not make namespaces")
        scene = Scene().map("//anon", 0x1000, 4096, pid=pid).hit(0x1004, pid=pid)
        scene.load(original, "/tmp/inner", identity=build_id(original), pid=pid)
        assert names(report(scene.hit(addresses(original)["leaf"], pid=pid))) == [
            "compiled", "leaf"]


@pytest.mark.parametrize("recorder", RECORDERS)
def test_fork_exec_and_a_reused_range(report, tmp_path, recorder):
    source = SOURCES / "processes.c"
    for name in "first", "other":
        build(tmp_path / f"{name}.so", "-shared", "-fPIC", f"-DNAME=in_{name}", source=source)
    for name in "before", "after":
        build(tmp_path / name, "-no-pie", source=source)
    first, other = run("./before", "./after", cwd=tmp_path).split()
    assert first == other

    record(recorder, tmp_path / "perf.data", "-c", 1, "./before", "./after", event="page-faults:u",
           cwd=tmp_path)
    rows = json.loads(report(None).stdout)["events"][0]["rows"]
    assert {(row["comm"], row["dso"], row["symbol"]) for row in rows
            if row["symbol"].startswith(("in_child", "in_first", "in_other", "after_exec"))} == {
        ("before", "before", "in_child"), ("before", "first.so", "in_first"),
        ("before", "other.so", "in_other"), ("after", "after", "after_exec")}
