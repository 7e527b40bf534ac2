# SPDX-License-Identifier: GPL-2.0-only
"""Usage: seeds.py TARGET FOLDER. Writes the target's first inputs, and any files that it reads."""
import struct
import sys
from pathlib import Path

import seed_binaries
import seed_recordings
from fake_machine import Machine
from region_areas import area, region
from seed_parts import CUT, of_each_size
from test_generated_code import entry

EVENT_OPTIONS = [
    "ecycles:u,instructions:kpp,r11,L1-dcache-load-misses,duration_time\nGa,,b",
    "e{cycles,faults/period=9,name='a/b'/u}:SD,name{branches,cs}:W\nGa\necs\nGb",
    "esched:sched_*,9p:9p_client_req/call-graph=dwarf,stack-size=64/\nfpid == 1\nfcomm ~ \"a\"",
    "earmv8_cortex_a55/event=0x11,long/,armv8_cortex_a76/inst_retired,freq=9/,ld_retired",
    "ecpu/event=0xcd,umask=1,inv/,cpu/by-latency,ldlat=4/,uncore_imc/cas_count_read/",
    "emem:0x1000/8:rw:u,cycles:1000:0:0:1,godson2e/config=3/", "Ga\nD-1\nMipc\necycles\nD10"]


def generated():
    dumps = [CUT.join([
        struct.pack(f"{order}6I2Q", 0x4a695444, 1, 40, 62, 0, 1, 0, 0),
        entry(order, 0, 1, 0x1000, 0x1000, 16, 7, name=b"first\0") + entry(order, 2, 1, 0),
        entry(order, 1, 2, 0x1040, 0x1000, 0x1040, 16, 7),
        entry(order, 0, 3, 0x1000, 0x1000, 64, 8, name=b"_Z6secondv\0")]) for order in "<>"]
    return [*dumps, b"1000 40 f\n0x10" + CUT + b"10 8 g\r\n1000 20 h\n" + CUT + b"1080 10 i"]


def regions():
    return of_each_size([area(region("outer", older=0), region("inner", older=1)),
                         area(region("lost", older=0), failed=4096)], 2)


def words():
    return [b"a 'b c' \"d e\"\tf", b"cd x", b"A=1 b | c $d", b"'' \"\""]


def control():
    return of_each_size([b"enable\n" + CUT + b"disable\0ping\r\nevlist" + CUT + b"STOP"], 3)


def events():
    Machine(home / "big_little").big_little().tracefs()
    Machine(home / "godson").godson().tracefs()
    Machine(home / "x86").x86().tracefs()
    return of_each_size([options.encode() for options in EVENT_OPTIONS], 3)


MAKERS = [seed_binaries.binary, seed_recordings.recording, seed_recordings.folder,
          seed_recordings.diff, seed_recordings.feed, generated, regions, words, control, events]

home = Path(sys.argv[2])
(home / "corpus").mkdir(parents=True, exist_ok=True)
make = {maker.__name__: maker for maker in MAKERS}[sys.argv[1]]
for number, seed in enumerate(make()):
    (home / f"corpus/seed-{number}").write_bytes(seed)
