// SPDX-License-Identifier: GPL-2.0-only
/*
 * exclude_host and exclude_guest. KVM switches counters only for the kernel's own driver, and
 * perf sets exclude_guest unasked, so the filters are switched at KVM's tracepoints.
 */
#include <linux/tracepoint.h>

#include "armv8.h"

static bool following_guests;

bool armv8_guest_filters_work(void)
{
	return !IS_ENABLED(CONFIG_KVM) || following_guests;
}

#if defined(CONFIG_KVM) && defined(CONFIG_TRACEPOINTS)
static void switch_filters(bool to_guest)
{
	struct perf_event *event;
	struct pmu_cpu *cpu;
	unsigned long flags;

	local_irq_save(flags);
	cpu = this_cpu_ptr(&pmu_cpus);
	for_each_running_event(event, cpu) {
		const struct pmu_event *state = to_pmu_event(event);

		armv8_select(cpu, armv8_low_counter(event),
			     to_guest ? state->guest_selector : state->selector);
	}
	/* Back in the host, no exception return follows to bring the filters into force. */
	isb();
	local_irq_restore(flags);
}

static void guest_entered(void *unused, unsigned long pc)
{
	switch_filters(true);
}

static void guest_left(void *unused, int reason, unsigned int exception_class, unsigned long pc)
{
	switch_filters(false);
}

struct kvm_tracepoints {
	struct tracepoint *entry, *exit;
};

static void note_tracepoint(struct tracepoint *tracepoint, void *data)
{
	struct kvm_tracepoints *found = data;

	if (!strcmp(tracepoint->name, "kvm_entry"))
		found->entry = tracepoint;
	else if (!strcmp(tracepoint->name, "kvm_exit"))
		found->exit = tracepoint;
}

void armv8_guest_init(void)
{
	struct kvm_tracepoints found = {};

	for_each_kernel_tracepoint(note_tracepoint, &found);
	/* The way out first: alone it is harmless. */
	following_guests = found.entry && found.exit &&
			   !tracepoint_probe_register(found.exit, guest_left, NULL) &&
			   !tracepoint_probe_register(found.entry, guest_entered, NULL);
}
#else
void armv8_guest_init(void)
{
}
#endif
