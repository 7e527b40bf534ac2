# SPDX-License-Identifier: GPL-2.0-only
"""`pmuctl branches`: its files, verdicts and options."""
import json
import os
import subprocess
from pathlib import Path

import pytest

INCLUDE = Path(__file__).resolve().parents[2] / "include"
ANNOTATED = """\
 correct incorrect  %        Function                  File              Line
 ------- ---------  -        --------                  ----              ----
       0     5000 100 pick_next                      core.c               3
1234567890123 9876543210123  88 a_function_with_a_very_long_na a_file_with_a_long_n 12
     700/300  400  36 get_page                       mm.h                 77
     100        0   0 get_page                       mm.h                 77
       0        0   X cold                           core.c               9
"""
ANNOTATED_SITES = [
    ("a_function_with_a_very_long_na", 1234567890123, 9876543210123, 0, "flip"),
    ("pick_next", 0, 5000, 0, "flip"),
    ("get_page", 500, 400, 300, "remove"),
    ("cold", 0, 0, 0, "never run"),
]
ALL = """\
   miss      hit    %        Function                  File              Line
 ------- ---------  -        --------                  ----              ----
      10     9990  99 mostly_true                    a.c                  5
     600      400  40 either_way                     a.c                  6
"""


def recording(*rows):
    return "pmuctl-branches 1\n" + "".join("\t".join(map(str, row)) + "\n"
                                           for row in rows) + "end\n"


def hint(correct, incorrect, line=1, file="a.c", condition="x"):
    return ("likely", correct, incorrect, 0, line, file, "f", condition)


def report(pmuctl, text, *options):
    result = pmuctl("branches", "report", "--json", "-i", "-", *options, input=text)
    return json.loads(result.stdout)["sites"]


def columns(sites, *names):
    return [tuple(site[name] for name in names) for site in sites]


def counts(sites):
    return columns(sites, "function", "correct", "incorrect", "constant", "verdict")


def test_verdicts_at_their_edges(pmuctl):
    cases = [(20, 80, "flip"), (21, 79, "remove"), (79, 21, "remove"), (80, 20, "keep"),
             (80, 19, "too few runs"), (0, 0, "never run")]
    text = recording(*[hint(*case[:2], line=line) for line, case in enumerate(cases[::-1], 1)])
    assert columns(report(pmuctl, text), "correct", "incorrect", "verdict") == cases
    assert report(pmuctl, text, "--min-runs", 99)[4]["verdict"] == "keep"


def test_runs_and_copies_merge_but_other_sites_do_not(pmuctl, tmp_path):
    (tmp_path / "one").write_text(recording(hint(1, 10, file="../lib/a.h"), hint(2, 3)))
    (tmp_path / "two").write_text(recording(hint(4, 40, file="/src/lib/a.h"),
                                            hint(1, 5, file="/src/other/a.h"),
                                            hint(7, 1, condition="y")))
    assert columns(report(pmuctl, recording(hint(2, 1)) * 2, "-i", "one", "two"),
                   "file", "correct", "incorrect") == [
        ("/src/lib/a.h", 5, 50), ("a.c", 6, 5), ("/src/other/a.h", 1, 5), ("a.c", 7, 1)]


@pytest.mark.parametrize("paste", [
    lambda text: text,
    lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    lambda text: "Results, 2 runs\n\n# cat branch_annotated\n```\n" + text + "```\n# \n",
    lambda text: "".join(f"> > {line}\n\n" for line in text.splitlines()),
    lambda text: "".join(f"[  12.5] {line}\n" for line in text.splitlines()),
    lambda text: text.replace(" ", "\u00a0").rstrip(),
    lambda text: "\n".join("\t".join(line.split()) for line in text.splitlines()),
    lambda text: text.replace("co", "\x1b[01;31m\x1b[Kco\x1b[m\x1b[K"),
    lambda text: text.replace("correct incorrect", "Correct INCORRECT"),
])
def test_a_pasted_table(pmuctl, paste):
    assert counts(report(pmuctl, paste(ANNOTATED))) == ANNOTATED_SITES


@pytest.mark.parametrize("ending", ["\r\n", "\r", " \n\n"])
def test_a_recording_with_other_line_ends(pmuctl, ending):
    text = recording(hint(1, 999), hint(5, 0, line=2))
    assert report(pmuctl, text.replace("\n", ending)) == report(pmuctl, text)


def test_both_tables_in_one_paste(pmuctl):
    sites = report(pmuctl, ALL + ANNOTATED)
    assert counts(sites[:4]) == ANNOTATED_SITES
    assert columns(sites[4:], "function", "true", "false", "verdict", "use") == [
        ("mostly_true", 9990, 10, "worth a hint", "likely"),
        ("either_way", 400, 600, "keep", None)]


def test_rows_without_a_header_need_a_name(pmuctl):
    rows = ANNOTATED.split("\n", 2)[2]
    assert "--table annotated" in pmuctl("branches", "report", "-", input=rows, status=1).stderr
    assert counts(report(pmuctl, rows, "--table", "annotated")) == ANNOTATED_SITES


@pytest.mark.parametrize("text, message", [
    ("", "is empty"),
    ("hello\n", "no branch recording"),
    ("PERFILE2\0", "--perf"),
    ("\0".join(ANNOTATED), "UTF-16"),
    (ANNOTATED.replace("core.c               3", "\ncore.c 3"), "input:3: a row needs"),
    (ANNOTATED.replace("5000", "5,000"), "input:3: a row needs"),
    (ANNOTATED.replace("5000", "9" * 30), "input:3: a row needs"),
    (recording(hint(1, 2))[:-4], "cut short"),
    (recording(hint(1, -2)), "input:2: the recording is damaged"),
    (recording().replace("1", "2"), "version 1"),
    (recording(), "no sites"),
])
def test_bad_input(pmuctl, text, message):
    result = pmuctl("branches", "report", "-i", "-", input=text, status=1)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize("arguments", [
    "", "audit", "record", "report --fail-above x", "report --fail-above nan",
    "report --sort samples", "report --table some", "report --min-runs 0",
])
def test_bad_usage(pmuctl, arguments):
    assert pmuctl("branches", *arguments.split(), status=2).stderr


def test_endless_input_is_refused(pmuctl):
    with subprocess.Popen(["yes", "1 2 66 f a.c 4"], stdout=subprocess.PIPE) as rows:
        assert "256 MB" in pmuctl("branches", "report", "-", stdin=rows.stdout, status=1).stderr


def test_threshold(pmuctl):
    def run(text, limit, status):
        return pmuctl("branches", "report", "-", "--fail-above", limit, input=text,
                      status=status).stderr
    text = recording(hint(70, 30, line=4), hint(0, 99, line=5))
    assert run(text, "30%", 0) == ""
    assert "a.c:4" in run(text, 29.5, 1) and "a.c:5" not in run(text, 29.5, 1)
    assert "no hint ran often enough" in run(recording(hint(0, 99)), 50, 1)


def test_a_kernels_file_is_found_among_namesakes(pmuctl, tmp_path):
    for folder, function in ("sched", "pick_next"), ("net", "receive"):
        (tmp_path / "linux" / folder).mkdir(parents=True)
        (tmp_path / "linux" / folder / "core.c").write_text(
            f"int {function}(void)\n{{\n\tif (unlikely({folder}))\r\n")
    assert columns(report(pmuctl, ANNOTATED, "--source", "linux"), "path", "source", "hint")[:2] \
        == [(None, None, "unknown"), ("linux/sched/core.c", "if (unlikely(sched))", "unlikely")]
    assert "folder" in pmuctl("branches", "report", "-", "-s", "nowhere", input=ANNOTATED,
                              status=1).stderr


def test_text_report(pmuctl, tmp_path):
    (tmp_path / "a.c").write_text("\n\tif (likely(x)) /* \x1b[2J */\n")
    text = recording(hint(1, 999, line=2), hint(5, 0, file="gone\\033.c", condition="p != q"))
    assert pmuctl("branches", "report", "-", input=text).stdout == """\
2 hints: 1 flip, 1 too few runs

Verdict          Wrong     Right  Constant  Wrong%  Hint      Site
flip               999         1         0   99.9%  likely    a.c:2 f
    | if (likely(x)) /* ?[2J */
too few runs         0         5         0    0.0%  likely    gone?.c:1 f
    | p != q
"""
    many = recording(*[hint(1, 1, line=line) for line in range(1, 51)])
    assert "and 10 more" in pmuctl("branches", "report", "-", input=many).stdout
    assert pmuctl("branches", "report", "-", "--all", input=many).stdout.count("a.c:") == 50


def test_record_loses_no_earlier_recording(pmuctl, tmp_path):
    (tmp_path / "branches.data").write_text("earlier")
    pmuctl("branches", "record", "--", "./missing", status=127)
    assert os.listdir(tmp_path) == ["branches.data"]
    result = pmuctl("branches", "record", "--", "sh", "-c", "exit 5", status=5)
    assert "-DPMU_PROFILE_ANNOTATED_BRANCHES" in result.stderr
    assert (tmp_path / "branches.data.old").read_text() == "earlier"
    assert (tmp_path / "branches.data").read_text() == recording()


def test_record_checks_its_output_before_it_runs(pmuctl, tmp_path):
    result = pmuctl("branches", "record", "-o", "no/folder", "--", "touch", "ran", status=1)
    assert "no/folder" in result.stderr and not os.listdir(tmp_path)


def test_a_recording_can_go_down_a_pipe(pmuctl):
    result = pmuctl("branches", "record", "-o", "-", "--", "echo", "its own words")
    assert result.stdout == recording() and "its own words" in result.stderr


def test_odd_file_names_survive_the_recording(pmuctl, tmp_path):
    name = "a\\101\tb é.c"
    (tmp_path / name).write_text("int main(int argc, char **argv) { return unlikely(!argc); }\n")
    subprocess.run(["gcc", "-include", INCLUDE / "pmu/branch.h", name,
                    "-DPMU_PROFILE_ANNOTATED_BRANCHES"], cwd=tmp_path, check=True)
    pmuctl("branches", "record", "--", "./a.out")
    assert columns(report(pmuctl, (tmp_path / "branches.data").read_text()),
                   "file", "path", "correct") == [(name, name, 1)]
