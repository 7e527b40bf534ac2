// SPDX-License-Identifier: GPL-2.0-only
/* The host, guest and hypervisor filters, around a KVM guest of a few instructions. */
#include <fcntl.h>
#include <linux/kvm.h>
#include <sys/ioctl.h>

#include "selftest.h"

#define GUEST_LOOPS	   2000000
#define GUEST_INSTRUCTIONS (2 * GUEST_LOOPS)
#define HOST_LOOPS	   (GUEST_INSTRUCTIONS / SPIN_INSTRUCTIONS)
#define MEMORY_SIZE	   0x10000

/* What entering and leaving the guest, and the ticks in it, may add. */
#define OVERHEAD (GUEST_INSTRUCTIONS / 4)

#define PSTATE_EL0 0x3c0
#define PSTATE_EL1 0x3c5

#define CORE_REGISTER(name) \
	(KVM_REG_ARM64 | KVM_REG_SIZE_U64 | KVM_REG_ARM_CORE | KVM_REG_ARM_CORE_REG(regs.name))

/* Counts x0 down, then leaves by a store to x1, where there is no memory. */
static const uint32_t guest_code[] = {
	0xd1000400, /* 1: sub x0, x0, #1 */
	0xb5ffffe0, /*    cbnz x0, 1b */
	0xb9000020, /*    str w0, [x1] */
	0x17fffffd, /*    b 1b */
};

static int must_ioctl(int fd, unsigned long request, const void *argument)
{
	int result = ioctl(fd, request, argument);

	if (result < 0)
		die("KVM refuses request %#lx: %m", request);
	return result;
}

static void set_register(int vcpu, uint64_t id, uint64_t value)
{
	must_ioctl(vcpu, KVM_SET_ONE_REG, &(struct kvm_one_reg){ id, (uintptr_t)&value });
}

static int create_guest(int kvm, uint64_t pstate)
{
	int address_bits = must_ioctl(kvm, KVM_CHECK_EXTENSION, (void *)KVM_CAP_ARM_VM_IPA_SIZE);
	int vm = must_ioctl(kvm, KVM_CREATE_VM, (void *)(long)address_bits), vcpu;
	void *memory = aligned_alloc(MEMORY_SIZE, MEMORY_SIZE);
	struct kvm_vcpu_init init;

	memcpy(memory, guest_code, sizeof(guest_code));
	must_ioctl(vm, KVM_SET_USER_MEMORY_REGION,
		   &(struct kvm_userspace_memory_region){ .memory_size = MEMORY_SIZE,
							  .userspace_addr = (uintptr_t)memory });
	must_ioctl(vm, KVM_ARM_PREFERRED_TARGET, &init);
	vcpu = must_ioctl(vm, KVM_CREATE_VCPU, NULL);
	must_ioctl(vcpu, KVM_ARM_VCPU_INIT, &init);
	set_register(vcpu, CORE_REGISTER(pstate), pstate);
	set_register(vcpu, CORE_REGISTER(pc), 0);
	set_register(vcpu, CORE_REGISTER(regs[1]), MEMORY_SIZE);
	return vcpu;
}

static void run_guest(int vcpu, uint64_t loops)
{
	set_register(vcpu, CORE_REGISTER(regs[0]), loops);
	must_ioctl(vcpu, KVM_RUN, NULL);
}

/* clang-format off */
FIXTURE(guest) {
	int vcpu;
};

FIXTURE_VARIANT(guest) {
	uint64_t pstate;
};

FIXTURE_VARIANT_ADD(guest, in_kernel) { PSTATE_EL1 };
FIXTURE_VARIANT_ADD(guest, in_user_mode) { PSTATE_EL0 };
/* clang-format on */

FIXTURE_SETUP(guest)
{
	int kvm = open("/dev/kvm", O_RDWR);

	SKIP_UNLESS(kvm >= 0, "this machine has no KVM");
	SKIP_UNLESS(pmu_tells_host_from_guest(), "this kernel has no tracepoints");
	self->vcpu = create_guest(kvm, variant->pstate);
	/* The first run sets the guest up, which is much work for the host. */
	run_guest(self->vcpu, 1);
}

FIXTURE_TEARDOWN(guest)
{
}

/* The host does twice the guest's work, half before and half after it. */
static uint64_t count_both(int vcpu, struct perf_event_attr attr)
{
	int fd = event_open(attr, -1);
	uint64_t count;

	event_enable(fd);
	spin(HOST_LOOPS);
	run_guest(vcpu, GUEST_LOOPS);
	spin(HOST_LOOPS);
	event_disable(fd);
	count = event_count(fd);
	close(fd);
	return count;
}

#define EXPECT_SHARES(shares, attr)                                                \
	EXPECT_BETWEEN(GUEST_INSTRUCTIONS *(shares), count_both(self->vcpu, attr), \
		       GUEST_INSTRUCTIONS *(shares) + OVERHEAD)

TEST_F(guest, counts_as_host_or_guest)
{
	struct perf_event_attr attr = unfiltered_attr(EVENT_INSTRUCTIONS);

	EXPECT_SHARES(3, attr);
	attr.exclude_guest = 1;
	EXPECT_SHARES(2, attr);
	attr.exclude_guest = 0;
	attr.exclude_host = 1;
	EXPECT_SHARES(1, attr);
}

TEST_F(guest, keeps_its_user_and_kernel_apart)
{
	struct perf_event_attr attr = unfiltered_attr(EVENT_INSTRUCTIONS);
	bool in_kernel = variant->pstate == PSTATE_EL1;

	attr.exclude_host = 1;
	attr.exclude_user = 1;
	EXPECT_SHARES(in_kernel, attr);
	attr.exclude_user = 0;
	attr.exclude_kernel = 1;
	EXPECT_SHARES(!in_kernel, attr);
}

TEST_F(guest, leaves_the_hosts_user_count_exact)
{
	struct perf_event_attr attr = counting_attr(EVENT_INSTRUCTIONS);

	attr.exclude_guest = 1;
	EXPECT_SPIN_COUNT(2 * HOST_LOOPS, 2 * FEW_INSTRUCTIONS, count_both(self->vcpu, attr));
}

/* With VHE the kernel is the hypervisor, and exclude_hv means nothing. The caller knows which. */
TEST_F(guest, shows_the_hypervisors_share)
{
	struct perf_event_attr attr = unfiltered_attr(EVENT_INSTRUCTIONS);
	uint64_t with, without;

	attr.exclude_user = attr.exclude_kernel = attr.exclude_guest = 1;
	with = count_both(self->vcpu, attr);
	attr.exclude_hv = 1;
	without = count_both(self->vcpu, attr);
	TH_LOG("hypervisor: %llu instructions", (unsigned long long)with);
	EXPECT_EQ(0, without);
	EXPECT_LT(with, OVERHEAD);
}

SELFTEST_MAIN
