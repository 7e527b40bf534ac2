# SPDX-License-Identifier: GPL-2.0-only
"""Damage that would make a parser crash, or work without end. selftests/fuzz looks for more."""
import json
import os
import re
import resource
import struct

import pytest

from elf_files import Scene, addresses, build, names, run
from fake_machine import CPU_CLOCK, Counters
from region_areas import area, region
from test_reading import write_folder

SAMPLE, COMPRESSED = 9, 81
REGION_FD = 918
SECTION_HEADER = struct.Struct("<II4QII2Q")


def limit_cpu_time():
    """Many times what is needed, and it does not depend on the load."""
    resource.setrlimit(resource.RLIMIT_CPU, (3, 3))


def count_in_area(pmuctl, folder, contents, status):
    (folder / "area").write_bytes(contents)
    events = ",".join(["page-faults:u"] * 2)
    return pmuctl("stat", "--regions", "-e", events, "dd", "if=area", f"of=/dev/fd/{REGION_FD}",
                  "conv=notrunc", "status=none", status=status, preexec_fn=limit_cpu_time).stderr


def test_regions_that_form_a_loop(pmuctl, tmp_path):
    """The area's own figure for its use is no bound, as it can be overwritten too."""
    looped = area(region("n" * 1000, older=1), used=2**64 - 1)
    assert "overwritten its counts" in count_in_area(pmuctl, tmp_path, looped, status=1)


@pytest.mark.parametrize("count", [2**63 - 1, 2**63, 2**64 - 1])
def test_regions_with_the_largest_counts(pmuctl, tmp_path, count):
    contents = area(region("large", older=0, count=count))
    assert "Region 'large'" in count_in_area(pmuctl, tmp_path, contents, status=0)


@pytest.mark.parametrize("name", ["data", "data.1"])
def test_a_named_pipe_in_a_folder_is_refused(pmuctl, tmp_path, name):
    write_folder(tmp_path / "perf.data")
    (tmp_path / "perf.data" / name).unlink()
    os.mkfifo(tmp_path / "perf.data" / name)
    assert f"perf.data/{name} is not a regular file" in pmuctl("report", status=1).stderr


def test_a_feed_goes_on_after_it_has_broken(pmuctl, tmp_path):
    """More follows than the reader has room for."""
    sample = (SAMPLE, 0, 0x1000, 1, 1)
    env = Counters(tmp_path / "sys").ring(CPU_CLOCK, [(COMPRESSED, 0, 1), *[sample] * 10000]).env
    result = pmuctl("record", "-e", "cpu-clock:u", "-c1", "-m128", "true", env=env,
                    preexec_fn=limit_cpu_time)
    assert "the running measurement is damaged" in result.stderr


def names_by_debug_frame(pmuctl, folder, table):
    """Of a function that has no symbol, so that its extent is sought in `table`."""
    program = build(folder / "whole", "-g0", "-fno-asynchronous-unwind-tables")
    (folder / "table").write_bytes(table)
    run("objcopy", "--strip-all", program, "stripped", cwd=folder)
    run("objcopy", "--add-section=.debug_frame=table", "stripped", cwd=folder)
    Scene().load(folder / "stripped").hit(addresses(program)["leaf"]).save(folder)
    return names(pmuctl("report", "--json", preexec_fn=limit_cpu_time))


@pytest.mark.parametrize("fields", [
    pytest.param(b"S" * 10**6 + b"\0\1\1\1", id="augmentation"),
    pytest.param(b"\0" + b"\x80" * 10**6 + b"\1\1\1", id="number")])
def test_a_huge_cie_that_many_functions_share(pmuctl, tmp_path, fields):
    cie = struct.pack("<IIB", 5 + len(fields), 0xffffffff, 1) + fields
    fde = struct.pack("<IIQQ", 20, 0, 1, 1)
    assert names_by_debug_frame(pmuctl, tmp_path, cie + fde * 50000) == [None]


def test_an_empty_table_of_frames(pmuctl, tmp_path):
    assert names_by_debug_frame(pmuctl, tmp_path, b"") == [None]


def test_a_program_whose_many_sections_overlap(pmuctl, tmp_path):
    """It runs, since the kernel reads no sections. The recorder copies those that it needs."""
    program = build(tmp_path / "app")
    data = bytearray(program.read_bytes())
    (table_at,), (count,) = struct.unpack_from("<Q", data, 40), struct.unpack_from("<H", data, 60)
    assert table_at + count * SECTION_HEADER.size == len(data)
    more, private_type = 60000, 0x80000000
    data += SECTION_HEADER.pack(1, private_type, 0, 0, 0, 2**40, 0, 0, 1, 0) * more + bytes(2**23)
    struct.pack_into("<H", data, 60, count + more)
    program.write_bytes(data)
    pmuctl("record", "-e", "page-faults:u", "-c1", program, 1, preexec_fn=limit_cpu_time)
    program.unlink()
    rows = json.loads(pmuctl("report", "--json").stdout)["events"][0]["rows"]
    assert ("app", "_start") in [(row["dso"], row["symbol"]) for row in rows]


def test_a_function_whose_size_has_only_high_bits(pmuctl, tmp_path):
    """The recorder keeps 32 bits of it, and so a function with no extent."""
    program = build(tmp_path / "app", "-DSTEPS=30000000")
    address, size = (int(field, 16) for field in re.search(
        r"(\w+) (\w+) t leaf\n", run("nm", "-S", program)).groups())
    program.write_bytes(program.read_bytes().replace(struct.pack("<QQ", address, size),
                                                     struct.pack("<QQ", address, 2**32)))
    pmuctl("record", "-e", "cpu-clock:u", program, 1)
    assert "app" in pmuctl("report", "--sort", "dso").stdout
