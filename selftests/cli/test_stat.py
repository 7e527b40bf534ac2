# SPDX-License-Identifier: GPL-2.0-only
"""pmuctl stat on software events, where page faults give counts that are known in advance."""
import csv
import json
import os
import re
import resource
import shlex
import shutil
import signal
import socket
import subprocess
import sys

import pytest

from measuring import (PARANOID, PLAIN, PMUCTL, build_busy, needs_events, needs_perf,
                       needs_privilege, needs_root, release, run_as_nobody, started, waiting)

pytestmark = needs_events
PAGES = 5000
CPU = min(os.sched_getaffinity(0))


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    return build_busy(tmp_path_factory.mktemp("busy"))


def rows(text):
    return list(csv.reader(re.findall(r"^(?: *\d|<|CPU).*", text, re.M)))


def threads_counted(faults):
    """A shell and the program take about 150 faults to start, far less than one thread's PAGES."""
    threads, others = divmod(int(faults), PAGES)
    assert others < PAGES / 5
    return threads


def test_counts_threads_and_children(pmuctl, busy):
    result = pmuctl("stat", "-x,", "-e", "faults:u", "sh", "-c", f"{busy} 0 3 {PAGES}; true")
    assert threads_counted(rows(result.stderr)[0][0]) == 3


def test_no_inherit_counts_one_thread(pmuctl, busy):
    result = pmuctl("stat", "-i", "-x,", "-e", "faults:u", busy, 0, 3, PAGES)
    assert threads_counted(rows(result.stderr)[0][0]) == 1


@needs_perf
@pytest.mark.parametrize("options", [
    "true", "-r2 true",
    *[pytest.param(options, marks=needs_privilege) for options in [
        "-a -A true", f"-C{CPU} --per-core true", f"-C{CPU} --per-die true",
        # perf shows no interval if it finds its command gone, so these have none.
        f"-C{CPU} -I100 --interval-count=1", f"-C{CPU} --per-socket -I100 --interval-count=1"]]])
def test_layouts_are_perfs(pmuctl, options):
    def both(*layout):
        args = ["stat", *layout, "-e", "task-clock:u,faults:u", *options.split()]
        perf = subprocess.run(["perf", *args], capture_output=True, text=True, check=True,
                              env=PLAIN)
        return pmuctl(*args).stderr, perf.stderr

    def shape(text):
        return re.sub(r"[KMG]/sec", "/sec", re.sub(r" *\d+", "0", text))

    def keys(text):
        return [list(json.loads(line)) for line in text.splitlines()]

    ours, perfs = both("-x;")
    assert shape(ours) == shape(perfs)
    ours, perfs = both("-j")
    assert keys(ours) == keys(perfs) != []


def test_summary_is_the_sum_of_the_intervals(pmuctl, busy):
    script = f"{busy} 0 1 {PAGES}; read line; {busy} 0 2 {PAGES}"
    with started(PMUCTL, "stat", "-I20", "--summary", "-x,", "-e", "faults:u", "sh", "-c",
                 script) as stat:
        text = stat.stderr.readline()
        release(stat)
        text += stat.stderr.read()
    *intervals, total = (line.split(",") for line in text.splitlines())
    assert total[0].strip() == "summary" and threads_counted(total[1]) == 3
    counts = [int(line[1]) for line in intervals if line[1].isdigit()]
    assert len(intervals) > 1 and sum(counts) == int(total[1])
    assert "seconds user" in pmuctl("stat", "-I20", "--summary", "true").stderr
    assert "seconds" not in pmuctl("stat", "-I20", "true").stderr


@needs_root
def test_a_users_processes_are_counted_and_no_others(pmuctl):
    user = 2 ** 30 + os.getpid()
    refusal = pmuctl("stat", "-u", user, "true", status=1).stderr
    assert f"the user {user} has no running process" in refusal
    with started("cat", user=user) as one, started("cat", user=user) as other:
        for process in one, other:
            release(process)
            assert process.stdout.readline() == "\n"
        text = pmuctl("stat", "-u", user, "--per-thread", "-x,", "-e", "faults", "true").stderr
    assert set(re.findall(r"^cat-(\d+),", text, re.M)) == {str(one.pid), str(other.pid)}
    assert len(re.findall(",faults,", text)) == 2


@needs_root
@pytest.mark.skipif(PARANOID > 2, reason="only root may count")
def test_a_users_process_that_shuts_that_user_out_is_named(tmp_path):
    with started("cat", user=65534, group=65534) as plain, \
            started("cat", user=65534, group=65533) as closed:
        for process in plain, closed:
            release(process)
            process.stdout.readline()
        result = run_as_nobody(tmp_path, "stat", "-u", "65534", "-e", "faults", "true")
    assert f"process {closed.pid} is left out" in result.stderr and result.returncode == 0
    assert f"process {plain.pid} " not in result.stderr


def test_table(pmuctl):
    text = pmuctl("stat", "true", env=PLAIN).stderr
    assert " Performance counter stats for 'true':" in text
    assert re.search(r"^ +\d+\.\d\d msec task-clock\S* +# +[\d.]+ CPUs utilized$", text, re.M)
    assert re.search(r"seconds time elapsed\n\n.*seconds user\n.*seconds sys", text)


def test_the_commands_times_do_not_pass_for_a_running_tasks(pmuctl):
    text = pmuctl("stat", "-p", os.getpid(), "-e", "user_time", "true").stderr
    assert re.search("<not counted> ns +user_time", text) and "seconds user" not in text


def test_names_stay_text(pmuctl):
    event = "software/config=2,config1=0/u"
    assert rows(pmuctl("stat", "-x,", "-e", event, "true").stderr)[0][2] == event
    assert "'true ?[2J'" in pmuctl("stat", "-e", "faults:u", "true", "\x1b[2J").stderr


def test_repeats_give_mean_and_spread(pmuctl, busy):
    script = f"test -e ran && exec {busy} 0 3 {PAGES}; : >ran; exec {busy} 0 1 {PAGES}"
    line = json.loads(pmuctl("stat", "-r2", "-j", "-e", "faults:u", "sh", "-c", script).stderr)
    mean = float(line["counter-value"])
    assert threads_counted(mean) == 2
    assert line["variance"] == pytest.approx(100 * PAGES / mean, abs=1)


def test_interrupted_run_is_not_averaged(busy, tmp_path):
    script = f"test -e ran && export BUSY_WAITS=1; : >ran; exec {busy} 0 1 {PAGES}"
    with started(PMUCTL, "stat", "-r0", "-x,", "-e", "faults:u", "sh", "-c", script,
                 cwd=tmp_path) as stat:
        assert stat.stdout.readline() == "ready\n"
        stat.send_signal(signal.SIGINT)
        assert threads_counted(rows(stat.stderr.read())[0][0]) == 1


def test_runs_that_end_differently_are_not_averaged(pmuctl, busy):
    script = f"test -e ran && exit 3; : >ran; exec {busy} 0 2 {PAGES}"
    text = pmuctl("stat", "-r3", "-x,", "-e", "faults:u", "sh", "-c", script, status=3).stderr
    assert threads_counted(rows(text)[0][0]) == 2 and "2 of 3 runs" in text


@pytest.mark.parametrize("size", [0, 10, 1000000])
@pytest.mark.parametrize("kind", ["file", "pipe", "socket"])
def test_every_run_reads_the_same_input(pmuctl, tmp_path, kind, size):
    """A file is read from where it stood."""
    (tmp_path / "input").write_bytes(b"x" + os.urandom(size))
    with (tmp_path / "input").open("rb") as file:
        file.seek(1)
        expected = subprocess.check_output(["cksum"], stdin=file, text=True)
        os.lseek(file.fileno(), 1, os.SEEK_SET)
        stdin = file.fileno()
        if kind != "file":
            stdin, sink = os.pipe() if kind == "pipe" else [s.detach() for s in socket.socketpair()]
            producer = subprocess.Popen(["cat"], stdin=file, stdout=sink)
            os.close(sink)
        assert pmuctl("stat", "-r3", "-e", "faults:u", "cksum", stdin=stdin).stdout == expected * 3
    if kind != "file":
        os.close(stdin)
        producer.wait()


def test_input_that_the_command_does_not_read_is_left_for_the_shell():
    loop = f"seq 3 | while read line; do {PMUCTL} stat -r2 -e faults:u echo $line; done"
    result = subprocess.run(loop, shell=True, capture_output=True, text=True, check=True)
    assert result.stdout.split() == list("112233")


def test_commands_before_and_after_each_run_are_not_counted(pmuctl, busy):
    result = pmuctl("stat", "-r2", "-x,", "-e", "faults:u", "--pre", f"{busy} 0 2 {PAGES}; echo",
                    "--post", f"{busy} 0 4 {PAGES}; echo after", busy, 0, 1, PAGES)
    assert threads_counted(rows(result.stderr)[0][0]) == 1 and result.stdout == "\nafter\n" * 2
    result = pmuctl("stat", "--pre", "exit 4", "echo", "ran", status=1)
    assert "--pre exited with 4" in result.stderr and not result.stdout


@pytest.mark.parametrize("options, steps", [([], "pre run "), (["--sync"], "pre sync run ")])
def test_sync_comes_just_before_each_run(pmuctl, tmp_path, options, steps):
    """A stand-in tells of the call, as the real one waits for every disk of the machine."""
    subprocess.run(["cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "sync.so"], text=True,
                   input='#include <unistd.h>\nvoid sync(void) { write(1, "sync ", 5); }',
                   check=True)
    environment = {**PLAIN, "LD_PRELOAD": str(tmp_path / "sync.so"),
                   "ASAN_OPTIONS": "verify_asan_link_order=0"}
    result = pmuctl("stat", "-n", "-r2", *options, "--pre", "printf 'pre '", "printf", "run ",
                    env=environment)
    assert result.stdout == steps * 2


def test_table_of_runs(pmuctl):
    text = pmuctl("stat", "-n", "-r4", "--table", "true", env=PLAIN).stderr
    times = [float(time) for time in re.findall(r"([\d.]+) \([-+][\d.]+\) #", text)]
    mean = float(re.search(r"Final result:\s+([\d.]+)", text)[1])
    assert len(times) == 4 and sum(times) / 4 == pytest.approx(mean, rel=0.02)


@pytest.mark.parametrize("options, threads", [
    ("-D -1 --control fifo:orders,acks", 2), ("--delay=-1 --control=fd:7,8", 2),
    ("--control fifo:orders,acks", 3)])
def test_control_switches_the_events(busy, tmp_path, options, threads):
    (tmp_path / "work").write_text(f"""
        order() {{ printf "$1" >&7; head -c5 <&8; }}
        {busy} 0 1 {PAGES}; order 'enable\\n\\0'
        {busy} 0 2 {PAGES}; order disable
        {busy} 0 4 {PAGES}""")
    result = subprocess.run(
        f"mkfifo orders acks; {PMUCTL} stat -x, -e faults:u {options} sh work 7<>orders 8<>acks",
        shell=True, cwd=tmp_path, capture_output=True, text=True, check=True, timeout=60)
    assert result.stdout == "ack\n\0" * 2
    assert threads_counted(rows(result.stderr)[0][0]) == threads


@pytest.mark.parametrize("channel, message", [
    ("fd:9", "no descriptor that is open"), ("fifo:missing", "mkfifo"), ("fifo:/dev/null", "pipe")])
def test_unusable_control_is_refused_before_the_command_runs(pmuctl, channel, message):
    result = pmuctl("stat", "--control", channel, "echo", "ran", status=1)
    assert message in result.stderr and not result.stdout


@pytest.fixture
def set_user_id(busy, tmp_path):
    """Makes ./other such a program."""
    if os.statvfs(tmp_path).f_flag & os.ST_NOSUID:
        pytest.skip("the folder is mounted nosuid")
    shutil.chown(shutil.copy(busy, tmp_path / "other"), 65534)
    (tmp_path / "other").chmod(0o4755)


@needs_root
@pytest.mark.parametrize("command, named", [
    ("./other 100", "'./other' is"), ("env ./other 100", "'./other' is"),
    ("sh -c 'true x && nice -n 0 ./other 100'", "'./other' is"),
    ("sh wrapper", "a program that is")])
def test_set_user_id_program_is_not_passed_off_as_counted(pmuctl, set_user_id, tmp_path, command,
                                                          named):
    (tmp_path / "wrapper").write_text("./other 400; true")
    text = pmuctl("stat", "-x,", "-e", "faults:u", *shlex.split(command)).stderr
    assert f"{named} set-user-ID" in text and float(rows(text)[0][4]) < 50


@needs_root
def test_many_short_processes_are_not_taken_for_set_user_id(pmuctl, set_user_id):
    """Not even if such a program is among their arguments."""
    script = "seq 400 | xargs -n1 true ./other"
    text = pmuctl("stat", "-x,", "-e", "faults:u", "sh", "-c", script).stderr
    assert "set-user-ID" not in text and rows(text)[0][4] == "100.00"


def sum_of_intervals(text):
    return sum(int(line[1]) for line in rows(text) if line[1] != "<not counted>")


def test_intervals_add_up(busy):
    """The last interval comes after all the faults, and must not hold them again."""
    with started(PMUCTL, "stat", "-I10", "-x,", "-e", "faults:u", busy, 0, 1, PAGES,
                 env={"BUSY_LINGERS": "1"}) as stat:
        shown = ""
        while sum_of_intervals(shown) < PAGES:
            line = stat.stderr.readline()
            assert line
            shown += line
        release(stat)
        rest = stat.stderr.read()
    assert rest and threads_counted(sum_of_intervals(shown + rest)) == 1


def test_interval_count_ends_the_command(pmuctl):
    result = pmuctl("stat", "-I", 10, "--interval-count", 2, "-x,", "-e", "cs:u", "sleep", 600)
    assert len(rows(result.stderr)) == 2


@pytest.mark.parametrize("command", [["sleep", 600], ["-p", os.getpid()]], ids=["command", "task"])
def test_timeout(pmuctl, command):
    result = pmuctl("stat", "--timeout", 200, "-x,", "-e", "duration_time", *command)
    assert int(rows(result.stderr)[0][0]) >= 200e6


def test_command_that_beats_the_timeout_keeps_its_status(pmuctl):
    pmuctl("stat", "--timeout", 600000, "-e", "cs:u", "false", status=1)


def test_null_run_is_only_timed(pmuctl):
    text = pmuctl("stat", "--null", "--passes", "-r2", "true", env=PLAIN).stderr
    assert re.search(r"\(2 runs\):\s+[\d. +-]+ seconds time elapsed", text)


@needs_privilege
def test_options_choose_the_modes_that_an_event_does_not(pmuctl, busy):
    def counts(option):
        result = pmuctl("stat", option, "-x,", "-e", "faults,faults:u,faults:k", busy, 0, 1, PAGES)
        return [int(line[0]) for line in rows(result.stderr)]

    plain, user, kernel = counts("--all-user")
    assert plain == user >= PAGES > kernel > 0
    plain, user, kernel = counts("--all-kernel")
    assert user >= PAGES > plain == kernel > 0


def test_event_that_never_ran_is_not_zero(pmuctl):
    result = pmuctl("stat", "-D", 600000, "-x,", "-e", "faults:u", "true")
    assert rows(result.stderr)[0][0] == "<not counted>"
    assert "switched on" in pmuctl("stat", "-D", 600000, "-e", "faults:u", "true").stderr


@pytest.mark.parametrize("option, threads", [("-p", 4), ("-t", 1)])
def test_attaches_and_ends_with_the_task(busy, option, threads):
    with waiting(busy, 0, 4, PAGES) as task, \
         started(PMUCTL, "stat", "-I50", "-x,", "-e", "faults:u", option,
                 f"{task.pid},{task.pid}") as stat:
        first = stat.stderr.readline()
        release(task)
        assert threads_counted(sum_of_intervals(first + stat.stderr.read())) == threads
        assert stat.wait() == 0


def test_each_thread_has_its_own_line(busy):
    with waiting(busy, 0, 3, PAGES, BUSY_LINGERS="1") as task, \
         started(PMUCTL, "stat", "--per-thread", "-j", "-e", "faults:u", "-p", task.pid,
                 "sh", "-c", "echo attached; read line") as stat:
        threads = {f"{busy.name}-{tid}" for tid in os.listdir(f"/proc/{task.pid}/task")}
        stat.stdout.readline()
        task.communicate("\n\n")
        lines = list(map(json.loads, stat.communicate("\n")[1].splitlines()))
    counts = [float(line["counter-value"]) for line in lines]
    assert {line["thread"] for line in lines} == threads
    assert list(map(threads_counted, counts)) == [1] * 3 and counts == sorted(counts)[::-1]


@needs_privilege
def test_chosen_cpu_is_counted_while_the_command_sleeps(pmuctl):
    (line,) = rows(pmuctl("stat", "-C", CPU, "-A", "-x,", "-e", "cpu-clock", "sleep", 0.2).stderr)
    assert line[0] == f"CPU{CPU}" and float(line[1]) >= 100


def test_output_file(pmuctl, tmp_path):
    args = ["stat", "-o", "out", "-x,", "-e", "faults:u"]
    for more, status, lines in [(["true"], 0, 1), (["true"], 0, 1), (["./missing"], 127, 1),
                                (["--append", "true"], 0, 2)]:
        pmuctl(*args, *more, status=status)
        assert len(rows((tmp_path / "out").read_text())) == lines
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o600
    assert "No space" in pmuctl("stat", "-o", "/dev/full", "true", status=1).stderr


@needs_root
def test_output_does_not_follow_another_users_link(pmuctl, tmp_path):
    (tmp_path / "precious").write_text("kept")
    (tmp_path / "out").symlink_to("precious")
    os.lchown(tmp_path / "out", 65534, 65534)
    assert "another user's link" in pmuctl("stat", "-o", "out", "true", status=1).stderr
    assert (tmp_path / "precious").read_text() == "kept"


@pytest.mark.parametrize("option", ["--log-fd=1", "--output=/dev/stdout"])
def test_counts_follow_the_commands_output_in_a_log(pmuctl, tmp_path, option):
    with (tmp_path / "log").open("wb", buffering=0) as log:
        pmuctl("stat", option, "-j", "-e", "faults:u", "echo", "during", capture_output=False,
               stdout=log)
        log.write(b"after")
    during, counts, after = (tmp_path / "log").read_text().splitlines()
    assert (during, json.loads(counts)["event"], after) == ("during", "faults:u", "after")


def test_closed_log_fd_is_refused_before_the_command_runs(pmuctl, tmp_path):
    assert "9>FILE" in pmuctl("stat", "--log-fd", 9, "touch", "ran", status=1).stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("command", ["stat", "record"])
def test_status_and_signals_pass_through(pmuctl, tmp_path, command):
    pmuctl(command, "sh", "-c", "exit 42", status=42)
    pmuctl(command, "sh", "-c", "kill -USR1 $$", status=-signal.SIGUSR1)
    assert "cannot run './missing'" in pmuctl(command, "./missing", status=127).stderr
    script = "trap 'exit 7' TERM; echo ready; while :; do sleep 0.02; done"
    with started(PMUCTL, command, "sh", "-c", script, cwd=tmp_path) as process:
        process.stdout.readline()
        process.terminate()
        assert process.wait(60) == 7


@pytest.mark.parametrize("command", ["stat", "record"])
@pytest.mark.parametrize("words, hint", [
    (["app"], "put ./ before"), (["ls | wc"], "sh -c"), (["dwarf", "true"], "--call-graph")])
def test_a_command_that_is_not_found_gets_the_likely_cure(pmuctl, tmp_path, command, words, hint):
    (tmp_path / "app").symlink_to("/bin/true")
    assert hint in pmuctl(command, *words, status=127).stderr


@pytest.mark.parametrize("command", ["stat", "record"])
def test_work_that_outlives_the_command_is_said_to_be_missing(pmuctl, tmp_path, command):
    os.mkfifo(tmp_path / "end")
    try:
        result = pmuctl(command, "sh", "-c", "cat end >/dev/null 2>&1 &")
    finally:
        (tmp_path / "end").write_text("")
    assert "had started still ran" in result.stderr
    if command == "record":
        assert "had started still ran" in pmuctl("report").stdout
    assert "still ran" not in pmuctl(command, "sh", "-c", "true & wait").stderr


def test_a_server_that_a_hook_starts_is_not_the_commands(pmuctl, tmp_path):
    os.mkfifo(tmp_path / "end")
    result = pmuctl("stat", "--pre", "cat end >/dev/null 2>&1 &", "--post", ": >end", "true")
    assert "still ran" not in result.stderr


@pytest.mark.parametrize("command", ["stat", "record"])
def test_workers_that_a_process_already_had_are_said_to_be_left_out(pmuctl, command):
    with started("sh", "-c", "sh -c 'echo $$; exec cat'; :") as server:
        worker = server.stdout.readline().strip()
        assert f"pgrep -d, -P {server.pid}" in pmuctl(command, "-p", server.pid, "true").stderr
        assert "left out" in pmuctl("stat", "-x,", "-p", server.pid, "true").stderr
        assert "left out" not in pmuctl(command, "-p", f"{server.pid},{worker}", "true").stderr


def test_so_are_the_children_of_a_later_thread(pmuctl):
    program = ("import subprocess, threading\n"
               "threading.Thread(target=subprocess.run, args=[['sh', '-c', 'echo; cat']]).start()")
    with started(sys.executable, "-c", program) as server:
        server.stdout.readline()
        assert f"pgrep -d, -P {server.pid}" in pmuctl("stat", "-p", server.pid, "true").stderr


@pytest.mark.parametrize("command", ["stat", "record"])
def test_command_inherits_nothing_of_ours(pmuctl, command):
    def lower_soft_limit():
        resource.setrlimit(resource.RLIMIT_NOFILE,
                           (100, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

    for probe in [["grep", "SigBlk", "/proc/self/status"], ["ls", "/proc/self/fd"]]:
        assert pmuctl(command, *probe).stdout == subprocess.check_output(probe, text=True)
    assert pmuctl(command, "sh", "-c", "ulimit -n", preexec_fn=lower_soft_limit).stdout == "100\n"


@needs_root
@pytest.mark.skipif(PARANOID != 2, reason="needs perf_event_paranoid 2")
@pytest.mark.parametrize("command", ["stat", "record"])
def test_without_privilege(tmp_path, command):
    result = run_as_nobody(tmp_path, command, "-e", "task-clock", "true")
    assert result.returncode == 0 and "user space only" in result.stderr
    if command == "stat":
        result = run_as_nobody(tmp_path, "stat", "-j", "-e", "task-clock", "true")
        assert json.loads(result.stderr)["event"] == "task-clock:u"
    for refused in [["-e", "task-clock:k"], ["-a", "-e", "task-clock"]]:
        result = run_as_nobody(tmp_path, command, *refused, "true")
        assert result.returncode == 1 and "perf_event_paranoid" in result.stderr


@pytest.mark.parametrize("args, message", [
    ("stat --per-thread true", "needs -p, -t, -u or -a"),
    ("stat --iostat true", "'--iostat' is not supported"),
    ("stat -D -1 true", "needs --control"),
    ("stat --control 7 true", "takes fd:N"),
    ("stat -e cs --filter x==1 true", "is for tracepoints"),
    ("stat -e cs -G a,b true", "more cgroups than there are events"),
    ("stat -e {cs,faults} -G a,b true", "cgroup of its group's leader"),
    ("stat -G a -p 1 true", "cannot be combined"),
    ("stat -u no-such-user true", "found no user 'no-such-user'"),
    ("stat -G / --for-each-cgroup / true", "-G cannot be combined with --for-each-cgroup"),
    ("stat -A true", "need -a or -C"),
    ("stat -o out --log-fd 1 true", "cannot be combined"),
    ("record --all-user --all-kernel true", "cannot be combined"),
    ("stat -r2 -I10 true", "cannot be combined"),
    ("stat --passes -a", "need a command"),
    ("stat -p 2147483647x", "process ids"),
    ("stat -C 4000 true", "not online"),
    ("stat -e cylces true", "cycles"),
    ("stat -C 0-9999,0-9999 true", "-C takes"),
    pytest.param(f"stat -e {'cs,' * 10000}cs true", "more than 10000 events", id="many events"),
    ("record -e cs/stack-size=70000/ true", "from 1 to 65528"),
    ("record -b true", "'-b' is not supported"),
    ("record --call-graph lbr true", "'lbr' is not supported"),
    ("record -c 1 -F 1 true", "cannot be combined"),
    ("record -m 1T true", "-m takes"),
    ("record -e duration_time true", "cannot be sampled"),
])
def test_bad_usage(pmuctl, tmp_path, args, message):
    assert message in pmuctl(*args.split(), status=2).stderr
    assert not list(tmp_path.iterdir())
