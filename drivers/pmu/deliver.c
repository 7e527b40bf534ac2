// SPDX-License-Identifier: GPL-2.0-only
/* The rarer parts of delivering a sample from a module. */
#include <linux/bpf_perf_event.h>
#include <linux/filter.h>
#include <linux/irq_work.h>
#include <linux/moduleparam.h>

#include "deliver.h"

/* What sampling may take of a CPU: the default of kernel.perf_cpu_time_max_percent. */
#define SAMPLING_NS_PER_TICK (TICK_NSEC / 4)
#define COST_STEP_NS	     10000

static unsigned int max_sample_rate = 100000;
module_param(max_sample_rate, uint, 0644);
MODULE_PARM_DESC(max_sample_rate, "samples a second that one event may take on one CPU");

/* False if the event's BPF program wants the sample left out. */
static bool run_program(struct perf_event *event, struct perf_sample_data *data,
			struct pt_regs *regs)
{
	struct bpf_perf_event_data_kern context = {
		.regs = perf_arch_bpf_user_pt_regs(regs),
		.data = data,
		.event = event,
	};
	struct bpf_prog *program;
	bool wanted = true;

	rcu_read_lock();
	program = pmu_event_program(event);
	if (program && program->type == BPF_PROG_TYPE_PERF_EVENT) {
		/* A module cannot fill this in; helpers that want it then return -EFAULT. */
		data->callchain = NULL;
		wanted = bpf_prog_run(program, &context);
	}
	rcu_read_unlock();
	return wanted;
}

/* True if that was the last sample that PERF_EVENT_IOC_REFRESH allowed. */
bool pmu_deliver_watched(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs)
{
	bool last;

	if (!run_program(event, data, regs))
		return false;

	last = atomic_read(&event->event_limit) && atomic_dec_and_test(&event->event_limit);
	event->pending_kill = last ? POLL_HUP : POLL_IN;
	if (last) {
		event->pending_disable = 1;
		irq_work_queue(pmu_event_disable_work(event));
	}

	READ_ONCE(event->overflow_handler)(event, data, regs);

	if (pmu_event_fasync(event)) {
		event->pending_wakeup = 1;
		irq_work_queue(&event->pending_irq);
	}
	return last;
}

/* @ns have passed since the event's last sample. */
void pmu_steer_frequency(struct perf_event *event, u64 ns)
{
	struct hw_perf_event *hwc = &event->hw;

	/* A longer gap may hold a sleep. The perf core's tick steers at those rates. */
	if (ns && ns < 2 * TICK_NSEC)
		hwc->sample_period = pmu_period_steer(hwc->sample_period, hwc->last_period, ns,
						      event->attr.sample_freq);
}

/* A rate limit alone would let a slow machine spend all its time on samples. */
void pmu_sample_took(struct pmu_cpu *cpu, u64 ns)
{
	unsigned int samplers = 0, affordable;
	struct perf_event *event;

	for_each_running_event(event, cpu)
		samplers += is_sampling_event(event);

	/* Bounded, so that one stall of a virtual CPU does not cost samples. */
	ns = min3(ns, 2ULL * cpu->sample_ns + COST_STEP_NS, (u64)TICK_NSEC);
	cpu->sample_ns = (3 * cpu->sample_ns + (unsigned int)ns) / 4;
	affordable = SAMPLING_NS_PER_TICK / (cpu->sample_ns * samplers ?: 1);
	cpu->samples_per_tick = min(affordable, READ_ONCE(max_sample_rate) / HZ + 1);
}
