# SPDX-License-Identifier: GPL-2.0-only
"""Programs that mark regions with pmu/region.h, under `pmuctl stat --regions`."""
import json
import resource
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parent / "regions/faults.c"
INCLUDE = SOURCE.parents[3] / "include"
STRICT = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]
NESTED = {"outer": (1, 200), "inner": (5, 100)}


def build(folder, *command):
    subprocess.run([*command, f"-I{INCLUDE}", *STRICT], cwd=folder, check=True)
    return folder / "a.out"


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return build(tmp_path_factory.mktemp("regions"), "gcc", "-O2", "-pthread", SOURCE, "-ldl")


@pytest.fixture
def regions(pmuctl, tmp_path):
    """Gives {name: (calls, page faults)}, and leaves the messages in its attribute stderr."""
    def run(*command, **options):
        run.stderr = pmuctl("stat", "--regions", "-j", "-o", "counts", "-e", "page-faults:u",
                            *command, **options).stderr
        lines = map(json.loads, (tmp_path / "counts").read_text().splitlines())
        return {line["region"]: (line["calls"], float(line["counter-value"])) for line in lines
                if line["calls"]}
    return run


def test_nested_regions_in_the_order_met(regions, program):
    assert list(regions(program, "nested").items()) == list(NESTED.items())
    assert regions.stderr == ""


@pytest.mark.parametrize("command", ["gcc -O0 -static", "clang -O2 -flto -fuse-ld=lld",
                                     "g++ -O1 -fvisibility=hidden -x c++"])
def test_other_builds(regions, tmp_path, command):
    (tmp_path / "other.c").write_text("#include <pmu/region.h>\n")
    program = build(tmp_path, *command.split(), "-pthread", "-w", SOURCE, "other.c")
    assert regions(program, "nested") == NESTED


def test_the_default_table(pmuctl, program):
    table = pmuctl("stat", "--regions", program, "nested").stderr
    outer, inner = table.split("Region 'outer', 1 call:")[1].split("Region 'inner', 5 calls:")
    assert " 200      page-faults" in outer and " 100      page-faults" in inner
    assert "task-clock" in inner and "CPUs utilized" not in table


def test_separated_values_start_with_the_region(pmuctl, program):
    lines = pmuctl("stat", "--regions", "-x,", "-e", "page-faults:u", program, "names", 'a,"b"')
    assert lines.stderr.splitlines()[1].startswith('"a,""b""",1,1,,page-faults:u,')


def test_recursion_counts_its_events_once(regions, program):
    assert regions(program, "recursive") == {"recursive": (3, 21)}


def test_names_that_are_built_at_run_time(regions, program):
    assert regions(program, "names", "a", "b\033[2J", "a") == {
        "all": (1, 6), "a": (2, 4), "b\033[2J": (1, 2)}


@pytest.mark.parametrize("case, calls", [("threads", 300), ("forks", 4)])
def test_threads_and_children_add_up(regions, program, case, calls):
    [(counted_calls, faults)] = regions(program, case).values()
    assert counted_calls == calls and faults == 10 * calls


def test_ended_threads_give_their_descriptors_back(regions, program):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (200, 200))
    assert regions(program, "short-threads", preexec_fn=limit) == {"work": (399, 3990)}
    assert "1 call(s) that never ended" in regions.stderr


def test_programs_of_a_script_add_up_even_with_no_environment(regions, program):
    assert regions("sh", "-c", f"{program} nested; env -i {program} nested") == {
        "outer": (2, 400), "inner": (10, 200)}


def test_repeats_are_averaged(regions, program):
    assert regions("-r3", program, "nested") == NESTED


@pytest.mark.parametrize("hook", ["--pre", "--post"])
def test_commands_around_each_run_are_not_counted(regions, program, hook):
    assert regions("-r2", hook, f"{program} nested", program, "nested") == NESTED


def test_a_library_that_takes_another_s_addresses_keeps_its_names(regions, tmp_path):
    for name in ("one", "two"):
        (tmp_path / "library.c").write_text(
            "#include <pmu/region.h>\nvoid run(void);\n"
            f'void run(void) {{ pmu_region_begin("{name}"); pmu_region_end("{name}"); }}\n')
        build(tmp_path, "gcc", "-shared", "-fPIC", "library.c", "-o", f"{name}.so")
    program = build(tmp_path, "gcc", "-rdynamic", "-pthread", SOURCE, "-ldl")
    found = regions(program, "libraries", "./one.so", "./two.so", "./two.so")
    assert {name: calls for name, (calls, _) in found.items()} == {"one": 1, "two": 2}


def test_counts_outlive_a_crash(regions, program):
    assert regions(program, "crash", status=-9)["work"] == (1, 10)
    assert "'doomed' has 1 call(s) that never ended" in regions.stderr


def test_calls_behind_a_missed_end_do_not_pass_for_counted(regions, program):
    assert regions(program, "early-return")["work"] == (1, 10)
    assert "nor are 2 later call(s) of 'work'" in regions.stderr


def test_an_unmatched_end_is_reported(regions, program):
    assert regions(program, "unmatched")["work"] == (1, 10)
    assert "'work' has 1 unmatched end" in regions.stderr
    assert "'wrok' has 1 unmatched end" in regions.stderr


@pytest.mark.parametrize("arguments, message", [
    (["close"], "closed the descriptors"), (["names", "x" * 1025], "longer than 1024 bytes"),
    (["names", ""], "name is empty"), (["nothing"], "ran no region")])
def test_counts_that_would_be_wrong_are_refused(pmuctl, program, arguments, message):
    errors = pmuctl("stat", "--regions", "-e", "page-faults", program, *arguments, status=1).stderr
    assert message in errors and "page-faults" not in errors


@pytest.mark.parametrize("options", ["-a", "-I100", "--passes", "-D5", "--no-scale",
                                     "-e duration_time"])
def test_options_that_regions_cannot_have(pmuctl, program, options):
    result = pmuctl("stat", "--regions", *options.split(), program, "nested", status=None)
    assert result.returncode and "--regions" in result.stderr


def test_without_pmuctl_the_calls_do_nothing(pmuctl, tmp_path, program):
    """Closing every descriptor would be noticed if any were in use."""
    result = subprocess.run([program, "close"], cwd=tmp_path, capture_output=True, check=True)
    assert not result.stdout + result.stderr and not list(tmp_path.iterdir())
    assert "Region" not in pmuctl("stat", "-e", "page-faults", program, "nested").stderr


def test_beside_branch_h_its_own_branches_are_not_sites(pmuctl, regions, tmp_path):
    (tmp_path / "main.c").write_text(
        '#include <pmu/region.h>\nint main(int n, char **v) { pmu_region_begin("r");\n'
        'if (unlikely(n > 1)) return !v; pmu_region_end("r"); return 0; }\n')
    program = build(tmp_path, "gcc", "-std=c89", "-pedantic", "-include", "pmu/branch.h",
                    "-DPMU_PROFILE_ALL_BRANCHES", "main.c")
    assert regions(program)["r"][0] == 1
    pmuctl("branches", "record", "--", program)
    sites = json.loads(pmuctl("branches", "report", "--json").stdout)["sites"]
    assert {site["file"] for site in sites} == {"main.c"}
