# SPDX-License-Identifier: GPL-2.0-only
"""What -e and -M mean, on made-up machines."""
import json
import random
import re
import shutil
import subprocess

import pytest

from fake_machine import (A53, A55, A72, A78, CACHE, HARDWARE, N1, N2_R0P0, N2_R0P3, RAW, ROOT,
                          SOFTWARE, TRACEPOINT, UNKNOWN, V1, V2, Probe, build_probe)
from measuring import PLAIN, needs_perf

TOP_DOWN = {"cycles": 1000, "stall_slot": 3000, "stall_slot_frontend": 1200, "op_spec": 2000,
            "stall_slot_backend": 1800, "op_retired": 1500, "br_mis_pred": 10}


@pytest.fixture(scope="module")
def program():
    return build_probe()


@pytest.fixture
def machine(program, tmp_path):
    return Probe(tmp_path, program)


@needs_perf
@pytest.mark.parametrize("text", [
    "cpu-cycles", "branch-instructions:u", "idle-cycles-backend:k", "ref-cycles:uk", "cs:h",
    "L1-dcache-load-misses", "l1d-write-miss", "LLC-prefetches", "Data-TLB-misses", "i-tlb",
    "node-stores", "branch-load-misses", "r1a8", "cycles:Ipp", "migrations:u", "cgroup-switches",
    "mem:0x1000/8:w"])
def test_attributes_agree_with_perf(machine, perf_6_1, text):
    dump = subprocess.run([perf_6_1, "stat", "-vv", "-e", text, "true"], capture_output=True,
                          text=True, check=False,
                          env={**PLAIN, "SYSFS_PATH": str(machine.root)}).stderr
    first = dump.split("perf_event_attr:")[1].split("-----")[0]
    theirs = {key: int(value, 0) for key, value in re.findall(r"^  (\w+) +(\w+)", first, re.M)
              if value[0].isdigit()}
    (kind, config, precise, access, excludes), = machine.events(
        text, "type", "config", "precise", "bp_type", "excludes")
    assert [kind, config, precise, access] == [
        theirs.get(key, 0) for key in ("type", "config", "precise_ip", "bp_type")]
    assert [letter in excludes for letter in "ukhI"] == [
        f"exclude_{mode}" in theirs for mode in ("user", "kernel", "hv", "idle")]


def test_names_in_any_case_and_blanks_between_them(machine):
    assert machine.arm(A53).events(" CYCLES, Inst_Retired ,R11,r0x8,EXT_SNOOP,L1-DCACHE-LOADS\r\n",
                                   "name", "type", "config") == [
        ("CYCLES", HARDWARE, 0), ("Inst_Retired", 8, 8), ("R11", RAW, 0x11), ("r0x8", RAW, 8),
        ("EXT_SNOOP", 8, 0xc8), ("L1-DCACHE-LOADS", CACHE, 0)]


def test_software_events_need_no_sysfs(machine):
    assert machine.events("task-clock,duration_time,cs", "unit", "scale", "tool") == [
        ("msec", 1e-6, 0), ("ns", 1, 1), (None, 1, 0)]


@pytest.mark.parametrize("text, config, config1", [
    ("cpu/event=0x1c3,umask=2,inv/", 1 << 32 | 1 << 23 | 0x2c3, 0), ("cpu/mem-loads/", 0x1cd, 3),
    ("cpu/mem-loads,ldlat=30/", 0x1cd, 30), ("cpu/ldlat=30,mem-loads/", 0x1cd, 30),
    ("MEM-LOADS/ldlat=9/", 0x1cd, 9), ("cpu/event=mem-loads/", 0x1cd, 3), ("cpu/r1a8/", 0x1a8, 0),
    ("cpu/by-latency,ldlat=5/", 0xcd, 5), ("cpu/config=7,config1=0x10/", 7, 16)])
def test_terms(machine, text, config, config1):
    assert machine.x86().events(text, "type", "config", "config1") == [(RAW, config, config1)]


def test_name_period_and_frequency_terms(machine):
    text = "cpu/event=1,name='a,b/c',period=9/u,cs/freq=99/,cycles/name=mine/:k"
    assert machine.x86().events(text, "name", "period", "flags", "excludes") == [
        ("a,b/c", 9, "", "khG"), ("cs/freq=99/", 99, "F", "G"), ("mine", 0, "", "uhG")]


@pytest.mark.parametrize("text", ["imc/cas_count_read/", "uncore_imc_*/cas_count_read/",
                                  "cas_count_read"])
def test_uncore_pmus_add_up_and_take_no_filter(machine, text):
    assert machine.x86().events(text, "type", "first_copy", "unit", "excludes") == [
        (20, 0, "MiB", ""), (21, 0, "MiB", "")]


def test_groups(machine):
    assert machine.arm(A53).events("cs,mine{cycles:k,r8}:uDSW,{faults:G}", "leader", "excludes",
                                   "flags") == [
        (0, "G", ""), (1, "hG", "DSW"), (1, "khG", "SW"), (3, "H", "")]


def test_tracepoints(machine):
    assert machine.tracefs().events("Sched:*:k,9p:9p_client_req/period=3/,*:*switch",
                                    "name", "type", "config", "period") == [
        ("sched:sched_switch:k", TRACEPOINT, 300, 0), ("sched:sched_wakeup:k", TRACEPOINT, 301, 0),
        ("9p:9p_client_req", TRACEPOINT, 7, 3), ("sched:sched_switch", TRACEPOINT, 300, 0)]
    assert len(machine.events("*:*", "name")) == 3
    assert "did you mean 'sched:sched_switch'" in machine.refusal("sched:sched_swtich")
    assert "did you mean 'sched:sched_switch'" in machine.refusal("sched_switch")


def test_oprofile_form(machine):
    text = "CYCLES:1000,DCACHE_MISSES:500:0:0:1,ROQ_FULL:0x1000:0x0:1:0,EXCEPTION:600:0:1:1"
    assert machine.godson().events(text, "config", "period", "excludes") == [
        (0, 1000, "G"), (0x14, 500, "khG"), (0x0b, 4096, "uhG"), (0x1d, 600, "G")]


def test_restricting_to_user_space_renames_once(machine):
    (result,), _ = machine.arm(A53).run("-e", "cycles,cs:p,cpu/r8/,faults:u,mem:8/4:w", "-u", "")
    assert [event["name"] for event in result["events"]] == [
        "cycles:u", "cs:pu", "cpu/r8/u", "faults:u", "mem:8/4:w:u"]


def test_names_of_bare_attributes(machine):
    assert machine.events("cpu-cycles:upp,l1d-miss,cs:k,r11,mem:0x10:x", "bare_name") == [
        "cycles:upp", "L1-dcache-load-misses", "context-switches:k", "raw 0x11", "mem:0x10:x"]


@pytest.mark.parametrize("text, message", [
    ("cycels", "did you mean 'cycles'"), ("dcache-misses", "did you mean 'dcache_misses'"),
    ("godson2/event=1/", "did you mean 'godson2e'"), ("godson2e/evnt=1/", "did you mean 'event'"),
    ("inst_retired", "it belongs to armv8"), ("godson2e/event=32/", "the most is 0x1f"),
    ("godson2e/event=1", "closing '/'"), ("godson2e/event=1x/", "needs a number"),
    ("godson2e/bht,mem_read/", "two events"), ("cs/period=0/", "period must be"),
    ("cs/overwrite/", "perf's term 'overwrite'"), ("cycles:x", "'x' is not a modifier"),
    ("cycles:pppp", "ppp"), ("cs:u/period=1/", "after the terms"), ("CYCLES:499", "at least 500"),
    ("CYCLES:1000:0:0:0", "count nothing"), ("CYCLES:1000:0:2", "OProfile's form"),
    ("CYCLES:1000:1", "umask"), ("", "missing"), ("cs,", "missing"), ("{}", "missing"),
    ("{cs", "closing '}'"), ("cs}", "opening '{'"), ("{cs,{cs}}", "cannot hold a group"),
    ("{cs}u", "colon"), ("cs:u{cs}", "comma"), ("mem:zz", "mem:ADDRESS"),
    ("IPC", "stat -M IPC"),
    ("sched:sched_switch", "CONFIG_FTRACE=y"), ("\x1b[2J", "'?[2J'")])
def test_refusals_name_the_cause(machine, text, message):
    assert message in machine.godson().refusal(text)


def test_midr_picks_the_table(machine):
    assert machine.arm(A55).events("stall_backend_ld", "config", "lacking") == [(0xe7, None)]
    assert "belongs to cortex-a55" in machine.arm(A72).refusal("stall_backend_ld")


@pytest.mark.parametrize("midr, without, name, reason", [
    (A53, ["stall_backend"], "stall_backend", "does not implement stall_backend"),
    (A53, [], "l1d_cache_rd", "cortex-a53 cannot count l1d_cache_rd"),
    (UNKNOWN, [], "l1d_cache_rd", "ask for r40"),
    (A72, ["l1d_cache"], "l1d_cache_rd", "emulated")])
def test_a_lacking_event_gets_the_reason(machine, midr, without, name, reason):
    lacking, fine = machine.arm(midr, without=without).events(f"{name},cpu_cycles", "lacking")
    assert reason in lacking and fine is None


def test_one_pmu_over_unlike_cores_has_only_the_common_events(machine):
    machine.arm(A72, cpus=[1]).arm(A53, cpus=[0]).pmu("armv8_pmuv3_0", {"cpus": "0-1"})
    assert "belongs to cortex-a53" in machine.refusal("ext_snoop")


def test_big_little_opens_every_cluster(machine):
    assert machine.big_little().events("cycles,cs,r8,armv8_cortex_a76/cycles/", "type", "config",
                                       "first_copy") == [
        (8, 0x11, 0), (9, 0x11, 0), (SOFTWARE, 3, 2), (8, 8, 3), (9, 8, 3), (9, 0x11, 5)]


def test_big_little_has_a_group_for_each_cluster(machine):
    assert machine.big_little().events("cs,{cycles,faults,inst_retired}", "type", "leader",
                                       "first_copy")[1:] == [
        (8, 1, 1), (SOFTWARE, 1, 2), (8, 1, 3), (9, 4, 1), (SOFTWARE, 4, 2), (9, 4, 3)]


def test_one_clusters_count_does_not_pass_for_the_whole(machine):
    assert machine.big_little().events("ld_retired:u,l2d_ws_mode", "name") == [
        "armv8_cortex_a55/ld_retired/u", "armv8_cortex_a55/l2d_ws_mode/"]


def test_hybrid_x86_names_the_pmu_in_the_config(machine):
    machine.pmu("cpu_core", {"type": 4, "cpus": "0-3"}).pmu("cpu_atom", {"type": 10, "cpus": 4})
    assert machine.events("instructions", "type", "config") == [
        (HARDWARE, 10 << 32 | 1), (HARDWARE, 4 << 32 | 1)]


def test_metrics_share_their_events(machine):
    (result,), _ = machine.godson().run("-e", "cycles", "-M", "IPC,cpi,General,l1d_cache_mpki")
    assert [e["name"] for e in result["events"]] == ["cycles", "instructions", "dcache_misses"]
    assert list(result["metrics"]) == ["ipc", "cpi", "l1d_cache_mpki"]


def test_metric_values(machine):
    counts = {"cycles": 0, "instructions": 4000, "l1d_cache_refill": 10, "l1d_cache": 200,
              "task-clock": 3e9, "duration_time": 2e9}
    assert machine.arm(A53).metrics(
        "ipc,l1d_cache_mpki,l1d_cache_miss_ratio,l2_cache_mpki,cpus_utilized", counts) == {
        "ipc": None, "l1d_cache_mpki": 2.5, "l1d_cache_miss_ratio": 5, "l2_cache_mpki": None,
        "cpus_utilized": 1.5}


@pytest.mark.parametrize("midr, frontend, retiring", [
    (V1, 11, 46.875), (V2, 14, 46.875), (N2_R0P3, 23, 30), (N2_R0P0, 3, 45)])
def test_top_down_adds_up(machine, midr, frontend, retiring):
    shares = machine.arm(midr).metrics("TopdownL1", TOP_DOWN)
    assert len(shares) == 4 and sum(shares.values()) == pytest.approx(100)
    assert (shares["frontend_bound"], shares["retiring"]) == pytest.approx((frontend, retiring))


def test_top_down_on_other_cores_needs_their_slots(machine):
    assert "slots" in machine.arm(A78).refusal("TopdownL1", "-M")
    machine.arm(UNKNOWN).pmu("armv8_pmuv3_0", {"caps/slots": "0x00000006"})
    assert machine.metrics("backend_bound", TOP_DOWN) == {"backend_bound": 30}


def test_a_metric_that_cannot_be_had_gets_the_reason(machine):
    assert "pmuctl doctor" in machine.refusal("ipc", "-M")
    machine.arm(N1, without=["stall_slot"])
    assert "needs stall_slot" in machine.refusal("retiring", "-M")
    assert "did you mean 'ipc'" in machine.refusal("icp", "-M")


def test_metrics_on_big_little(machine):
    machine.arm(A53, "armv8_a", [0], 8).arm(A78, "armv8_b", [1], 9)
    counts = {"cycles": 4, "instructions": 6, "armv8_a/br_mis_pred/": 1, "armv8_a/br_pred/": 4,
              "armv8_b/br_mis_pred_retired/": 1, "armv8_b/br_retired/": 5}
    assert machine.metrics("ipc,branch_misprediction_ratio", counts) == {
        "ipc": 1.5, "branch_misprediction_ratio [armv8_a]": 25,
        "branch_misprediction_ratio [armv8_b]": 20}


def test_a_new_core_is_just_json(tmp_path):
    events = shutil.copytree(ROOT / "events", tmp_path / "events")
    formulas = {"1 + 2 * cs - 8 / cs / 2": 8, "-cs % 3": -1, "min(cs, 3) + max(cs, 5)": 8,
                "d_ratio(cs, 0)": 0, "1 if cs > 4 else 2 if cs < 4 else 3": 3,
                "(cs & 0) + (cs | 0) + (cs ^ 0)": 2, "m0 * OWN.EVENT": 16}
    (events / "arm64/new").mkdir()
    (events / "arm64/new/all.json").write_text(json.dumps([
        {"EventName": "OWN.EVENT", "EventCode": "0x123", "BriefDescription": 'caf\u00e9 "??/\\'},
        *[{"MetricName": f"m{i}", "MetricExpr": text, "MetricGroup": "mine"}
          for i, text in enumerate(formulas)]]))
    with (events / "arm64/mapfile.csv").open("a") as mapfile:
        mapfile.write(f"{UNKNOWN:#x},v1,new,core\n")
    machine = Probe(tmp_path / "sys", build_probe(events)).arm(UNKNOWN)
    assert machine.events("own.event", "config") == [0x123]
    values = machine.metrics("mine", {"context-switches": 4, "own.event": 2})
    assert list(values.values()) == list(formulas.values())


def test_jumbled_input_is_parsed_or_refused(machine):
    pieces = ["cycles", "cs", "cpu", "imc", "ld_retired", "sched", "mem:", "r11", "event", "name",
              "period", "l1d-", "miss", "0x", "9" * 20, "1000", "a" * 200, *"{}/,:='*uSp- \u00e9"]
    chance = random.Random(1)
    texts = ["".join(chance.choices(pieces, k=chance.randint(1, 7))) for _ in range(600)]
    results, messages = machine.big_little().x86().tracefs().run(
        *[word for text in texts for word in ("-e", text, "+")])
    assert len(results) == len(texts) and any(results)
    assert len(re.findall("^pmuctl: ", messages, re.M)) == results.count(None)
