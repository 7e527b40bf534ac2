// SPDX-License-Identifier: GPL-2.0-only
/* Finding the PMUs. The first time a CPU comes online it joins the PMU of its kind, or founds it. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/arch_topology.h>
#include <linux/cpu.h>
#include <linux/cpu_pm.h>
#include <linux/module.h>
#include <linux/slab.h>

#include <asm/cputype.h>

#include "armv8.h"
#include "identify.h"

static DEFINE_PER_CPU(struct armv8_wiring, wirings);

/* Changed only by hotplug callbacks, which run one at a time. */
static unsigned int device_count;

/* Firmware may call a core's only thread a thread, so look for a second. */
static bool shares_its_core(unsigned int number)
{
	const struct cpu_topology *own = &cpu_topology[number];
	unsigned int other;

	for_each_possible_cpu(other) {
		const struct cpu_topology *its = &cpu_topology[other];

		if (its->thread_id != own->thread_id && its->core_id == own->core_id &&
		    its->cluster_id == own->cluster_id && its->package_id == own->package_id)
			return true;
	}
	return false;
}

/* As in the kernel's own driver, a node is one PMU, and under ACPI a MIDR is. */
static struct pmu_device *find_device(const struct pmu_hw_device *hw, u64 counters)
{
	unsigned int number;

	for_each_possible_cpu(number) {
		struct pmu_device *device = per_cpu(pmu_cpus, number).device;

		if (device && device->hw.source == hw->source && device->counters == counters &&
		    device->hw.version == hw->version &&
		    (hw->source || device->hw.midr == hw->midr))
			return device;
	}
	return NULL;
}

static bool name_is_taken(const char *name)
{
	unsigned int number;

	for_each_possible_cpu(number) {
		const struct pmu_device *device = per_cpu(pmu_cpus, number).device;

		if (device && !strcmp(device->name, name))
			return true;
	}
	return false;
}

static struct pmu_device *new_device(const char *name, const struct pmu_hw_device *hw, u64 counters)
{
	struct pmu_device *device = kzalloc(sizeof(*device), GFP_KERNEL);

	if (!device)
		return NULL;

	if (hw->source && !name_is_taken(name))
		strscpy(device->name, name, sizeof(device->name));
	else
		snprintf(device->name, sizeof(device->name), "%s_%u", name, device_count);
	device_count++;
	device->hw = *hw;
	device->counters = counters;
	device->pmu.capabilities = PERF_PMU_CAP_EXTENDED_REGS;
	device->pmu.event_idx = armv8_user_index;
	pmu_device_init(device);
	return device;
}

static void adopt_cpu(unsigned int number)
{
	const struct armv8_wiring *wiring = per_cpu_ptr(&wirings, number);
	struct pmu_hw_device hw = { .source = wiring->source, .midr = read_cpuid_id() };
	struct pmu_device *known, *device;
	u64 counters;

	if (!wiring->name || !armv8_identify(&hw, &counters))
		return;
	/* The cycle counter runs while any thread of the core does; an event counter is exact. */
	if (shares_its_core(number))
		counters &= ~BIT_ULL(ARMV8_CYCLE_COUNTER);
	known = find_device(&hw, counters);
	device = known ?: new_device(wiring->name, &hw, counters);
	if (!device)
		return;

	/* One node may cover unlike cores, and an event must count on all of them. */
	device->hw.common_events &= hw.common_events;
	device->hw.extended_events &= hw.extended_events;
	pmu_cpu_assign(number, device);
	armv8_irq_attach(per_cpu_ptr(&pmu_cpus, number), wiring->irq);
	if (!known)
		pmu_device_register(device);
}

/* Never fails: a CPU without counters is better than one that cannot come online. */
static int cpu_came_online(unsigned int number)
{
	struct pmu_cpu *cpu = per_cpu_ptr(&pmu_cpus, number);

	if (!cpu->device)
		adopt_cpu(number);
	if (cpu->device) {
		pmu_cpu_online();
		smp_call_function_single(number, armv8_user_review, NULL, true);
		armv8_irq_enable();
	}
	return 0;
}

static int cpu_going_offline(unsigned int number)
{
	armv8_irq_disable();
	return 0;
}

static int power_changes(struct notifier_block *block, unsigned long action, void *unused)
{
	if (action == CPU_PM_ENTER)
		pmu_cpu_suspend();
	else if (action == CPU_PM_EXIT || action == CPU_PM_ENTER_FAILED)
		pmu_cpu_resume();
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = {
	.notifier_call = power_changes,
};

/* Returns with at least one PMU, or with nothing left behind. */
static int __init follow_cpus(void)
{
	int dead, online;

	dead = cpuhp_setup_state_nocalls(CPUHP_BP_PREPARE_DYN, "perf/pmuctl:dead", NULL,
					 pmu_cpu_dead);
	if (dead < 0)
		return dead;

	online = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "perf/pmuctl:online", cpu_came_online,
				   cpu_going_offline);
	if (online >= 0 && device_count)
		return 0;

	if (online >= 0) {
		cpuhp_remove_state_nocalls(online);
		pr_err("this CPU has no PMUv3; in a virtual machine, give the guest one\n");
	}
	cpuhp_remove_state_nocalls(dead);
	return online < 0 ? online : -ENODEV;
}

static int __init armv8_pmu_init(void)
{
	bool described = false;
	unsigned int number;
	int error;

	if (pmu_is_taken()) {
		pr_err("the kernel's own driver holds the PMU; to use this one, boot with initcall_blacklist=armv8_pmu_driver_init%s\n",
		       armv8_mainline_has_acpi_initcall() ? ",arm_pmu_acpi_init" : "");
		return -EBUSY;
	}

	for_each_possible_cpu(number) {
		armv8_firmware_describe(number, per_cpu_ptr(&wirings, number));
		described |= !!per_cpu(wirings, number).name;
	}
	/* Firmware that does not mention the PMU may trap its registers. */
	if (!described) {
		pr_err("the device tree has no PMU node; add one that is compatible with arm,armv8-pmuv3\n");
		return -ENODEV;
	}

	/* First, as a CPU may power down the moment after it is adopted. */
	error = cpu_pm_register_notifier(&power_notifier);
	if (error)
		return error;
	error = follow_cpus();
	if (error) {
		cpu_pm_unregister_notifier(&power_notifier);
		return error;
	}
	armv8_guest_init();
	armv8_user_init();
	return 0;
}

/* Built in, this must follow the kernel's own driver to see whether that is on. */
late_initcall(armv8_pmu_init);
