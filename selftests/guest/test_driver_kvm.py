# SPDX-License-Identifier: GPL-2.0-only
"""The ARMv8 driver at EL2, as the host of KVM guests, beside the kernel's own."""
import re

import pytest

from rig import cache, debian, nested, selftests
from rig.host import JOBS, run
from rig.targets import TARGETS
from tap import Boot, Run, each_case, slow_kvm

FILTERS, GUEST_PMU, RDPMC = Run("armv8_kvm"), Run("armv8_kvm_pmu"), Run("armv8_kvm_rdpmc")
COUNTERS = Run("armv8_counters")
BASICS = [Run("counting", only="known_loop|generic|filters|32_bits"),
          Run("sampling", only="samples_match_count|frequency|inherited")]
IN_GUEST = [Run("counting", only="known_loop"), Run("sampling", only="cycle.samples_match")]


def vpmu_counter_access():
    """The kernel's own test of a guest's PMU."""
    source, compiler = debian.linux_source(), TARGETS["arm64"].cc()[0]

    def build(out):
        program = out / "aarch64/vpmu_counter_access"
        (out / "tools").mkdir()
        run("make", "-s", JOBS, "-C", source / "tools/testing/selftests/kvm", "ARCH=arm64",
            f"CC={compiler}", f"OUTPUT={out}", f"abs_objdir={out}", f"TMPOUT={out}/tmp",
            "KHDR_INCLUDES=",
            f"EXTRA_CFLAGS=-O1 -g0 -static -I{source}/tools/include/uapi "
            f"-I{source}/tools/arch/arm64/include/uapi", program)
    return cache.entry("kvm-selftests", [str(source)], build) / "aarch64/vpmu_counter_access"


def with_linux_guests(folder):
    def guest(target, more=""):
        runs = "".join(each.script().replace("section ", f"section {target}-") for each in IN_GUEST)
        script = f"export SELFTEST_DRIVER={TARGETS[target].driver}\n{runs}{more}"
        return nested.guest(TARGETS[target], script, folder / target,
                            add=[selftests.programs(TARGETS[target])])
    hidden = Run("armv8_refusals", only="stall_slots", environment="SELFTEST_KVM_GUEST=1").script()
    return {"add": [guest("arm64", hidden), guest("arm64-mainline")], **nested.HOST}


def el2_boot(name, target, runs, after="dmesg", **options):
    return Boot(name, target, runs, after=after, machine=["virtualization=on"], **options)


# QEMU's "max" has VHE and PMUv3p5; the Cortex-A57 has neither.
HOST = el2_boot("vhe-latest-builtin", "arm64-latest-builtin", [FILTERS, GUEST_PMU, RDPMC],
                cpu="max")
HOST_MAINLINE = el2_boot("vhe-mainline", "arm64-mainline", [FILTERS, GUEST_PMU, COUNTERS],
                         cpu="max")
HOST_6_12 = el2_boot("vhe-builtin", "arm64-builtin", [FILTERS, GUEST_PMU, RDPMC], cpu="max")
VHE = [HOST, HOST_MAINLINE, HOST_6_12,
       el2_boot("vhe", "arm64", [FILTERS, RDPMC, COUNTERS, *BASICS, Run("armv8_rdpmc"),
                                 Run("armv8_refusals")], cpu="max"),
       el2_boot("vhe-6.1", "arm64-6.1", [FILTERS], cpu="max")]
NO_VHE_HOST = el2_boot("el2-latest-builtin", "arm64-latest-builtin", [FILTERS, GUEST_PMU])
NO_VHE_MAINLINE = el2_boot("el2-mainline", "arm64-mainline", [FILTERS, GUEST_PMU])
NO_VHE = [NO_VHE_HOST, NO_VHE_MAINLINE, el2_boot("el2", "arm64", [FILTERS, COUNTERS, *BASICS])]
# Where a module has to work around KVM. The second CPU changes the sysctl under a running vCPU.
LATEST = el2_boot("vhe-latest", "arm64-latest", [RDPMC], cpu="max", smp=2,
                  after="section promise; cat /sys/bus/event_source/devices/*/pmuctl/guest_pmu")

LINUX_GUESTS = Boot("linux-guests", "arm64-latest-builtin", [], board=with_linux_guests,
                    timeout=1800, after="""
    perf record -a -F 100 -e cycles:HG sh -ec 'arm64/run; arm64-mainline/run'
    section host; perf script -F comm | sort | uniq -c""")


@each_case(*VHE, *NO_VHE, LATEST)
def test_selftest(case):
    case.check()


@pytest.mark.parametrize("boot", [*VHE, *NO_VHE], ids=str)
def test_the_hypervisor_has_counts_of_its_own_only_without_vhe(boot):
    assert bool(re.search(r"kvm.*\bVHE mode", boot.output("after"))) == (boot in VHE)
    shares = re.findall(r"hypervisor: (\d+)", boot.output("armv8_kvm"))
    assert [int(share) > 0 for share in shares] == [boot in NO_VHE] * 2


@pytest.mark.parametrize("boot", [LATEST], ids=str)
def test_a_module_says_that_guests_get_no_pmu(boot):
    assert boot.output("promise") == "no\n"


@pytest.mark.parametrize("boot, mainline", [(HOST, HOST_MAINLINE), (HOST_6_12, HOST_MAINLINE),
                                            (NO_VHE_HOST, NO_VHE_MAINLINE)], ids=str)
def test_a_guest_counts_what_it_does_on_the_kernels_driver(boot, mainline):
    ours, theirs = (re.findall(r"guest counted (\d+)", host.output("armv8_kvm_pmu"))
                    for host in (boot, mainline))
    assert len(ours) == 5 and ours == theirs


@slow_kvm
@pytest.mark.parametrize("target", ["arm64-latest-builtin", "arm64-mainline"])
def test_the_kernels_own_test_of_a_guests_pmu(vm, target):
    vm(target, "./vpmu_counter_access", add=[vpmu_counter_access()], cpu="max",
       machine=["virtualization=on"], icount=1, timeout=900)


@slow_kvm
@pytest.mark.parametrize("boot", [LINUX_GUESTS], ids=str)
@pytest.mark.parametrize("section", ["armv8_refusals", *[
    f"{target}-{each.name}" for each in IN_GUEST for target in ("arm64", "arm64-mainline")]])
def test_linux_counts_and_samples_in_a_guest_while_the_host_records(boot, section):
    assert re.search(r"Totals: pass:[1-9]\d* fail:0 .*skip:0", boot.output(section)), \
        boot.output(section)
    assert int(re.search(r"(\d+) +qemu", boot.output("host"))[1]) > 20
