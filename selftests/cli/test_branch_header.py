# SPDX-License-Identifier: GPL-2.0-only
"""Programs built with pmu/branch.h, under `pmuctl branches record`."""
import json
import os
import resource
import select
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent / "branches"
INCLUDE = HERE.parents[2] / "include"
RELEASED = HERE.with_name("released-0.1.0")
ANNOTATED = "-DPMU_PROFILE_ANNOTATED_BRANCHES"
ALL = "-DPMU_PROFILE_ALL_BRANCHES"
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]
WORK = "i % ten"
VERDICTS_OUTPUT = "1000 4021 10\n"
KNOWN = {
    "i % 2": ("likely", 500, 500, 0, "remove"),
    "i != 7": ("likely", 999, 1, 0, "keep"),
    "i == 8": ("unlikely", 999, 1, 0, "keep"),
    "sizeof(long) > 1": ("likely", 0, 0, 1000, "keep"),
    "value < ten": ("likely", 19, 1981, 0, "flip"),
    "++calls > 0 * ten": ("likely", 1000, 0, 0, "keep"),
    "i < 0": ("unlikely", 1000, 0, 0, "keep"),
    "i < -5": ("likely", 0, 0, 0, "never run"),
    "text": ("likely", 1, 0, 0, "too few runs"),
    "0.1 * ten / 2": ("likely", 1, 0, 0, "too few runs"),
    "(1L << 50) / ten & ~0xffffffffL": ("likely", 1, 0, 0, "too few runs"),
    "ten": ("likely", 1, 0, 0, "too few runs"),
    WORK: ("unlikely", 0, 0, 0, "never run"),
}


def build(folder, compiler, *arguments):
    result = subprocess.run([compiler, f"-I{INCLUDE}", *map(str, arguments)], cwd=folder,
                            capture_output=True, text=True, check=False)
    assert result.returncode == 0 and not result.stderr, result.stderr
    return result.stdout


def sites(pmuctl, *options):
    return json.loads(pmuctl("branches", "report", "--json", *options).stdout)["sites"]


def hints(pmuctl):
    found = [site for site in sites(pmuctl) if site["hint"] != "none"]
    by_condition = {site["condition"]: (site["hint"], site["correct"], site["incorrect"],
                                        site["constant"], site["verdict"]) for site in found}
    assert len(by_condition) == len(found)
    return by_condition


def assert_worked(pmuctl, rounds):
    assert hints(pmuctl)[WORK][1:4] == (rounds // 10, rounds // 10 * 9, 0)


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outcomes")
    build(folder, "gcc", "-O2", ANNOTATED, HERE / "outcomes.c", "-pthread", "-o", "outcomes")
    return folder / "outcomes"


@pytest.mark.parametrize("compiler", ["gcc", "clang", "g++", "clang++"])
def test_machine_code_is_that_of_builtin_expect(tmp_path, compiler):
    name = "code.cc" if "++" in compiler else "code.c"
    body = "int g(void); int f(int a, int *b) { if (%s) g(); return %s ? *b : g(); }\n"

    def code(text, *flags):
        (tmp_path / name).write_text(text)
        return build(tmp_path, compiler, "-O2", "-S", "-o", "-", name, *flags)
    expected = code(body % ("__builtin_expect(!!(a), 0)", "__builtin_expect(!!(b), 1)"))
    ours = "#include <pmu/branch.h>\n" + body % ("unlikely(a)", "likely(b)")
    assert code(ours) == expected
    assert code("#define PMU_DISABLE_BRANCH_PROFILING\n" + ours, ALL) == expected
    assert code(body % ("a", "b")) != expected


@pytest.mark.parametrize("command", [
    "gcc -O0", "gcc -O2 -flto", "gcc -Os -static", "gcc -O3 -no-pie -fno-pie -fuse-ld=gold",
    "gcc -O2 -ffunction-sections -fdata-sections -Wl,--gc-sections -s",
    "clang -O0", "clang -O2 -flto=thin -fuse-ld=lld",
    # With a large vm.mmap_rnd_bits, a movable program can land in the sanitizer's own range.
    "gcc -O1 -no-pie -fsanitize=address,undefined",
])
def test_known_outcomes(pmuctl, tmp_path, command):
    build(tmp_path, *command.split(), *STRICT, ANNOTATED, HERE / "outcomes.c", "-pthread")
    assert pmuctl("branches", "record", "--", "./a.out").stdout == VERDICTS_OUTPUT
    assert hints(pmuctl) == KNOWN


def test_a_program_built_with_the_released_header_still_counts(pmuctl, tmp_path):
    (tmp_path / "pmu").mkdir()
    shutil.copy(RELEASED / "branch.h.txt", tmp_path / "pmu/branch.h")
    subprocess.run(["gcc", "-O2", "-I.", ANNOTATED, "-DMANY=1000", HERE / "outcomes.c", "-pthread"],
                   cwd=tmp_path, check=True)
    assert pmuctl("branches", "record", "--", "./a.out").stdout == VERDICTS_OUTPUT
    assert hints(pmuctl) == KNOWN
    for scene, rounds in ("threads", 8000), ("fork", 5010):
        pmuctl("branches", "record", "--", "./a.out", scene)
        assert_worked(pmuctl, rounds)


def test_a_recording_of_the_release_opens_whole(pmuctl, tmp_path):
    shutil.copy(RELEASED / "branches.data", tmp_path)
    assert hints(pmuctl) == KNOWN


@pytest.mark.parametrize("command", ["gcc -O0", "gcc -O2", "clang -O2"])
def test_every_if(pmuctl, tmp_path, command):
    build(tmp_path, *command.split(), *STRICT, ALL, HERE / "outcomes.c", "-pthread")
    assert pmuctl("branches", "record", "--", "./a.out").stdout == VERDICTS_OUTPUT
    assert hints(pmuctl) == KNOWN
    assert {site["condition"]: (site["true"], site["false"], site["verdict"], site["use"])
            for site in sites(pmuctl)
            if site["hint"] == "none" and site["function"] == "verdicts"} == {
        "i == 500": (1, 999, "worth a hint", "unlikely"),
        "i % 4 == 0": (249, 750, "keep", None),
        "unlikely(i < 0)": (0, 1000, "keep", None),
    }


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_if_that_inlining_decides_is_worth_no_hint(pmuctl, tmp_path, compiler):
    (tmp_path / "main.c").write_text("""static volatile int sum;
static inline void add(int twice) { if (twice) sum++; sum++; }
int main(void) { for (int i = 0; i < 1000; i++) add(1); }
""")
    build(tmp_path, compiler, "-O2", ALL, "-include", "pmu/branch.h", "main.c")
    pmuctl("branches", "record", "--", "./a.out")
    assert [(site["true"], site["constant"], site["verdict"]) for site in sites(pmuctl)] \
        == [(0, 1000, "keep")]


@pytest.mark.parametrize("scene, rounds, status", [
    ("threads", 8_000_000, 0), ("crowd", 1_500_000, 0), ("fork", 5_000_010, 0),
    ("fork-crowd", 420_110, 0), ("_exit", 1000, 3), ("crash", 1000, -signal.SIGABRT),
    ("kill", 1000, -signal.SIGKILL),
])
def test_counts_are_exact(pmuctl, outcomes, scene, rounds, status):
    pmuctl("branches", "record", "--", outcomes, scene, status=status)
    assert_worked(pmuctl, rounds)


def test_signal_handlers_count_too(pmuctl, outcomes):
    assert_worked(pmuctl, int(pmuctl("branches", "record", "--", outcomes, "signals").stdout))


def test_constructors_and_destructors_count_too(pmuctl, outcomes):
    pmuctl("branches", "record", "--", "env", "WORK_EARLY=1", outcomes, "return")
    assert_worked(pmuctl, 3000)


def test_children_count_even_if_their_parent_closes_descriptors(pmuctl, outcomes):
    closing = f"import subprocess; subprocess.run(['{outcomes}', 'return'], close_fds=True)"
    pmuctl("branches", "record", "--", "sh", "-c",
           f'for i in 1 2 3; do "$0" return & done; cd /; {sys.executable} -c "$1"; wait',
           outcomes, closing)
    assert_worked(pmuctl, 4000)


def test_children_count_even_without_their_environment(pmuctl, outcomes, tmp_path):
    (tmp_path / "a) S 1 (b").symlink_to(outcomes)
    closing = "import subprocess; subprocess.run(['./a) S 1 (b', 'return'], env={})"
    pmuctl("branches", "record", "--", "sh", "-c",
           f'env -i "$0" return; {sys.executable} -c "$1"; true', outcomes, closing)
    assert_worked(pmuctl, 2000)


def test_thread_sanitizer_sees_no_race(pmuctl, tmp_path):
    if subprocess.run(["setarch", "-R", "true"], check=False).returncode:
        pytest.skip("the sanitizer needs fixed addresses, which this container forbids")
    build(tmp_path, "gcc", "-O1", "-fsanitize=thread", "-DMANY=1000", ANNOTATED,
          HERE / "outcomes.c")
    pmuctl("branches", "record", "--", "setarch", "-R", "./a.out", "threads")
    assert_worked(pmuctl, 8000)


@pytest.mark.parametrize("setting", [None, "", "/proc/1/fd/999", "kept"])
def test_without_pmuctl_nothing_changes(tmp_path, outcomes, setting):
    (tmp_path / "kept").write_text("a user's file" * 10)
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    if setting is not None:
        env["PMU_BRANCH_AREA"] = setting
    result = subprocess.run([outcomes], cwd=tmp_path, env=env, capture_output=True, text=True,
                            check=True)
    assert (result.stdout, result.stderr) == (VERDICTS_OUTPUT, "")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["a user's file" * 10]


def test_a_stale_setting_opens_no_other_programs_pipe(tmp_path, outcomes):
    os.mkfifo(tmp_path / "fifo")
    with open(os.open(tmp_path / "fifo", os.O_RDONLY | os.O_NONBLOCK), "rb") as fifo:
        subprocess.run([outcomes], env={"PMU_BRANCH_AREA": tmp_path / "fifo"}, check=True,
                       capture_output=True)
        # A reader sees a hang-up once a writer has come and gone.
        assert not select.select([fifo], [], [], 0)[0]


def test_counters_that_do_not_fit_are_an_error(pmuctl, tmp_path, outcomes):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 19, 1 << 19))
    result = pmuctl("branches", "record", "--", outcomes, status=1, preexec_fn=limit)
    assert result.stdout == VERDICTS_OUTPUT and "ulimit -f" in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_library_that_is_loaded_again_and_again(pmuctl, tmp_path):
    (tmp_path / "plugin.c").write_text(
        "#include <pmu/branch.h>\n__thread char big[1 << 20];\n"
        "int plugin(int i) { return big[i] + unlikely(i); }\n")
    build(tmp_path, "gcc", "-O2", "-shared", "-fPIC", ANNOTATED, "plugin.c", "-o", "plugin.so")
    build(tmp_path, "gcc", HERE / "loader.c", "-ldl")
    mappings = pmuctl("branches", "record", "--", "./a.out", "./plugin.so", 4500).stdout
    assert int(mappings) < 100
    assert hints(pmuctl) == {"i": ("unlikely", 450, 4050, 0, "flip")}


@pytest.mark.parametrize("command", [
    "g++ -std=c++11 -O0", "g++ -std=c++17 -O2 -flto", "clang++ -std=c++14 -O0",
    "clang++ -std=c++20 -O2",
])
def test_inline_functions_and_templates_merge(pmuctl, tmp_path, command):
    (tmp_path / "library.cc").write_text("long library() { return use_all(); }\n")
    (tmp_path / "main.cc").write_text(
        "long library();\nint main() { return library() + use_all() != 472; }\n")
    flags = [*command.split(), *STRICT, ALL, "-include", HERE / "shared.hpp"]
    build(tmp_path, *flags, "-shared", "-fPIC", "library.cc", "-o", "library.so")
    build(tmp_path, *flags, "main.cc", "./library.so")
    pmuctl("branches", "record", "--", "./a.out")
    assert [(site["function"], site["correct"], site["incorrect"], site["constant"])
            for site in sites(pmuctl)] == [
        ("ns::box::operator<", 140, 260, 0), ("in_line", 20, 180, 0),
        ("at_any_time", 150, 50, 0), ("use_all", 198, 2, 0)]


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_standard_library_compiles_and_stays_out_of_the_report(pmuctl, tmp_path, compiler):
    (tmp_path / "main.cc").write_text(
        "#include <memory>\n#include <string>\nint main(int argc, char **argv)\n"
        "{ return unlikely(std::make_shared<std::string>(argv[argc - 1])->empty()); }\n")
    build(tmp_path, compiler, "-std=c++17", *STRICT, ANNOTATED, "-include", "pmu/branch.h",
          "main.cc")
    pmuctl("branches", "record", "--", "./a.out")
    assert [site["file"] for site in sites(pmuctl)] == ["main.cc"]
    assert len(sites(pmuctl, "--system")) > 1


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_projects_own_macros_through_flags_alone(pmuctl, tmp_path, compiler):
    (tmp_path / "own.c").write_text("""#define _GNU_SOURCE
#include <string.h>
#define likely(c) (__builtin_expect((c) != 0, 1L))
#define RARE(c) __builtin_expect((c), 0L)
int quiet(int);
static int open(int mask) { return RARE(mask & 4) + likely(mask); }
int main(int argc, char **argv)
{
    return open(argc + 3) + quiet(argc) + *strchrnul(*argv, '?') != 6;
}
""")
    (tmp_path / "quiet.c").write_text(
        "#define PMU_DISABLE_BRANCH_PROFILING\n"
        "int quiet(int a) { if (__builtin_expect(a, 1)) return 1; return 0; }\n")
    (tmp_path / "empty.S").write_text('.section .note.GNU-stack,"",%progbits\n')
    build(tmp_path, compiler, "-std=c89", "-pedantic", *STRICT, "-include", "pmu/branch.h", ALL,
          "-DPMU_BRANCH_OWN_MACROS", "own.c", "quiet.c", "empty.S")
    pmuctl("branches", "record", "--", "./a.out")
    assert [(site["condition"], site["hint"], site["correct"], site["incorrect"])
            for site in sites(pmuctl)] == [
        ("mask & 4", "unlikely", 0, 1), ("(mask) != 0", "likely", 1, 0)]


@pytest.mark.parametrize("includes", ["", "#include <string>\nstd::string text;\n"])
def test_a_program_with_attributes_alone_is_not_told_to_rebuild(pmuctl, tmp_path, includes):
    (tmp_path / "main.cpp").write_text(
        includes + "int main(int argc, char **) { if (argc > 5) [[unlikely]] return 1; }\n")
    build(tmp_path, "g++", "-std=c++20", ANNOTATED, "-include", "pmu/branch.h", "main.cpp")
    recorded = pmuctl("branches", "record", "--", "./a.out").stderr
    assert "-include" not in recorded
    assert "[[likely]]" in recorded
    assert "[[likely]]" in pmuctl("branches", "report", status=1).stderr
