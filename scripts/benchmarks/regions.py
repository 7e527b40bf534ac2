# SPDX-License-Identifier: GPL-2.0-only
"""What a region's begin and end cost, beside two of PAPI's reads, in one arm64 guest.

region_cost/pairs.c reads cycles and instructions 2,000 times in pairs, and keeps the best of eight
such rounds. Under -icount a nanosecond is an instruction, of the program and the kernel together.
Each side is timed with and without kernel.perf_user_access; ours with rdpmc is held against the
cheaper of PAPI's two figures.
"""
from collections.abc import Iterator
from pathlib import Path

from rig import cache, debian, host
from rig.script import run_script
from rig.targets import TARGETS
from rig.timing import Row, Skip

SOURCE = Path(__file__).with_name("region_cost") / "pairs.c"
# Debian 12's PAPI cannot use rdpmc on arm64. The current release's needs its own C library.
PAPI_PACKAGES = ["libpapi-dev", "libpfm4-dev", "libc6-dev"]
SCRIPT = """
echo 2 >/proc/sys/kernel/perf_event_paranoid
for access in 0 1; do
    echo $access >/proc/sys/kernel/perf_user_access
    pmuctl stat --regions -e cycles:u,instructions:u -o /dev/null ./ours
    ./papi
done
"""


def _fetch_papi(root: Path) -> None:
    debian.Archive("arm64", latest=True).unpack(PAPI_PACKAGES, root)


def run(folder: Path) -> Iterator[Row | Skip]:
    target = TARGETS["arm64"]
    papi = cache.entry("latest-papi", [debian.BACKPORTS, *PAPI_PACKAGES], _fetch_papi) / "usr"
    compile_pairs: list[host.Word] = [*target.cc(), "-static", "-O2", SOURCE]
    host.run(*compile_pairs, f"-I{host.ROOT}/include", "-o", folder / "ours")
    host.run(*compile_pairs, "-DPAPI", f"-idirafter{papi}/include",
             f"-B{papi}/lib/aarch64-linux-gnu", "-lpapi", "-lpfm", "-o", folder / "papi")
    result = run_script(target, SCRIPT, folder, add=[folder / "ours", folder / "papi"])
    if result.returncode:
        raise host.RigError(result.stdout + result.stderr)
    by_call, papi_by_call, direct, papi_direct = map(float, result.stdout.split())
    yield Row("begin and end, with rdpmc", "insns", direct, min(papi_direct, papi_by_call), "PAPI",
              target=2)
    yield Row("begin and end, by read(2)", "insns", by_call, papi_by_call, "PAPI")
