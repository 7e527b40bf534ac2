# SPDX-License-Identifier: GPL-2.0-only
"""Seeded random machines: whatever the file's format, pmuctl agrees with a plain model of them."""
import json
import random
import re
from collections import Counter

import pytest

import perf_file as pf
from perf_file import Event, Recording

CPUS = 4
PAGE = 4096


class Machine:
    """Runs random forks, execs, mappings and samples, and notes what each sample should show."""

    def __init__(self, seed, steps):
        self.random = rng = random.Random(seed)
        fields = pf.IP | pf.TID | pf.TIME | pf.CPU | pf.PERIOD | rng.choice([pf.ID, pf.IDENTIFIER])
        optional = [pf.ADDR, pf.STREAM_ID, pf.RAW, pf.BRANCH_STACK, pf.REGS_USER, pf.WEIGHT]
        fields |= sum(rng.sample(optional, rng.randrange(4)))
        self.file = Recording(*[Event(f"e{n}", fields) for n in range(rng.randint(1, 3))],
                              order=rng.choice("<>"), attr_size=rng.choice([64, 80, 112, 136, 200]))
        self.threads, self.pages, self.expected = {1: [1, "init"]}, {1: {}}, []
        self.buffers = [[] for _ in range(CPUS)]
        self.file.add(self.file.comm("init"))
        self.has_rounds, self.next_cpu = rng.random() < 0.8, 0
        for time in range(1, steps):
            cpu, tid = rng.randrange(CPUS), rng.choice(list(self.threads))
            step = rng.choices([self.sample, self.map, self.fork, self.rename, self.unknown],
                               [12, 5, 1, 1, 1])[0]
            self.buffers[cpu].append(step(time, cpu, self.threads[tid][0], tid))
            if rng.random() < 0.1:
                self.drain()
        for _ in range(CPUS):
            self.drain()

    def drain(self):
        """As a recorder does: one CPU's buffer after another, while the others go on filling."""
        self.file.add(*self.buffers[self.next_cpu])
        self.buffers[self.next_cpu].clear()
        self.next_cpu = (self.next_cpu + 1) % CPUS
        if self.has_rounds and not self.next_cpu:
            self.file.add(self.file.round())

    def sample(self, time, cpu, pid, tid):
        ip, period = self.random.randrange(48 * PAGE), self.random.randrange(1, 2**40)
        event = self.random.randrange(len(self.file.events))
        path, bias = self.pages[pid].get(ip // PAGE, ("[unknown]", 0))
        self.expected.append((f"e{event}", self.threads[tid][1], pid, tid, cpu, path, ip - bias,
                              period, time))
        return self.file.sample(ip, time, pid, tid, event, cpu, period)

    def map(self, time, _cpu, pid, _tid):
        first, count = self.random.randrange(40), self.random.randint(1, 12)
        path, offset = f"/absent/lib{self.random.randrange(5)}", self.random.randrange(9) * PAGE
        self.pages[pid].update(dict.fromkeys(range(first, first + count),
                                             (path, first * PAGE - offset)))
        return self.file.mmap(path, first * PAGE, count * PAGE, offset, time, pid,
                              old=self.random.random() < 0.5)

    def fork(self, time, _cpu, pid, tid):
        child = self.random.randrange(2, 12)
        if child in (pid, tid) or any(other != child and owner == child
                                      for other, (owner, _) in self.threads.items()):
            child = 100 + time
        owner = self.random.choice([pid, child])
        self.pages[owner] = dict(self.pages[pid])
        self.threads[child] = [owner, self.threads[tid][1]]
        return self.file.fork(owner, child, pid, tid, time)

    def rename(self, time, _cpu, pid, tid):
        executes = self.random.random() < 0.5
        self.threads[tid][1] = f"name{time}"
        if executes:
            self.pages[pid] = {}
        return self.file.comm(f"name{time}", time, pid, tid, executes)

    def unknown(self, time, *_):
        return self.file.side_record(self.random.choice([40, 63, 120]), bytes(16), time)

    def encode(self):
        how = {"compression": self.random.choice([None, None, 81, 83]),
               "piece": self.random.choice([7, 999, 60000])}
        if self.random.random() < 0.5:
            return self.file.as_pipe(**how)
        return self.file.as_file(long_size=self.random.choice([4, 8]), **how)


def run(pmuctl, tmp_path, data, piped, *args, status=0):
    (tmp_path / "perf.data").write_bytes(data)
    result = pmuctl(*args, "-i", "-" if piped else "perf.data", input=data if piped else b"",
                    text=False, status=status)
    return result.returncode, result.stdout.decode(), result.stderr.decode()


@pytest.mark.parametrize("seed", range(40))
def test_every_format_gives_the_models_samples_in_time_order(pmuctl, tmp_path, seed):
    machine = Machine(seed, steps=8000 if seed < 6 else 400)
    data, piped = machine.encode(), seed % 2

    _, text, _ = run(pmuctl, tmp_path, data, piped, "script", "--ns", "-F", "comm,time,event,dso")
    assert [line.split() for line in text.splitlines()] == [
        [comm, f"0.{time:09}:", f"{event}:", f"({path})"]
        for event, comm, _, _, _, path, _, _, time in machine.expected]

    _, text, _ = run(pmuctl, tmp_path, data, piped, "report", "--json", "--sort",
                     "comm,pid,tid,cpu,dso,symbol")
    expected = Counter()
    for *origin, path, address, period, _ in machine.expected:
        expected[(*origin, path.split("/")[-1], address)] += period
    assert expected == {
        (event["name"], row["comm"], row["pid"], row["tid"], row["cpu"], row["dso"],
         int(row["symbol"], 16)): row["period"]
        for event in json.loads(text)["events"] for row in event["rows"]}


@pytest.mark.parametrize("seed", range(10))
def test_a_cut_file_gives_every_whole_sample_and_a_warning(pmuctl, tmp_path, seed):
    machine = Machine(seed, steps=200)
    file = machine.file
    data = file.as_pipe() if seed % 2 else file.as_file()
    start = data.index(file.data())
    for _ in range(8):
        whole = machine.random.randrange(len(file.records))
        cut = start + len(b"".join(file.records[:whole])) + machine.random.randint(1, 7)
        _, text, messages = run(pmuctl, tmp_path, data[:cut], seed % 3 == 0, "report", "--json")
        assert "truncated" in messages
        assert sum(event["samples"] for event in json.loads(text)["events"]) == sum(
            record.startswith(file.pack("I", 9)) for record in file.records[:whole])


@pytest.mark.parametrize("seed", range(20))
def test_random_damage_ends_in_a_result_or_a_cause(pmuctl, tmp_path, seed):
    machine = Machine(seed, steps=40)
    rng, intact = machine.random, machine.encode()
    for _ in range(15):
        data = bytearray(intact)
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(8, rng.choice([400, len(data)]))
            junk = rng.choice([rng.randbytes(1), rng.randbytes(8), bytes(4), b"\xff" * 8])
            data[at:at + len(junk)] = junk
        view = rng.choice([["report", "--json"], ["report", "--header"], ["report", "--folded"],
                           ["script"]])
        status, text, messages = run(pmuctl, tmp_path, bytes(data), False, *view, status=None)
        assert status == 0 or status == 1 and re.search(r"at offset \d+|--threads", messages)
        assert not re.search("[\0-\x08\x0b-\x1f]", text + messages)
        if text and "--json" in view:
            json.loads(text)


@pytest.mark.parametrize("seed", range(10))
def test_sums_of_random_stacks(pmuctl, tmp_path, seed):
    rng = random.Random(seed)
    stacks = [(rng.choices("abcdefg", k=rng.randint(1, 9)), rng.randint(1, 1000))
              for _ in range(500)]
    own, total, folded = Counter(), Counter(), Counter()
    for stack, period in stacks:
        own[stack[-1]] += period
        total.update(dict.fromkeys(stack, period))
        folded[";".join(["app", *stack])] += period
    (tmp_path / "perf.data").write_bytes(pf.stacks_recording(stacks).as_file())

    rows = json.loads(pmuctl("report", "--json", "--children").stdout)["events"][0]["rows"]
    assert {row["symbol"]: row["period"] for row in rows} == own
    assert [(row["children_period"], total[row["symbol"]]) for row in rows] == [
        (period, period) for _, period in total.most_common()]
    assert sorted(pmuctl("report", "--folded").stdout.splitlines()) == sorted(
        f"{stack} {period}" for stack, period in folded.items())
