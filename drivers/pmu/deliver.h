/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Handing a sample to perf. Built in, perf_event_overflow() does it all. It is not exported, so
 * a module calls the event's handler and does the rest of that function's work itself.
 */
#ifndef PMU_DELIVER_H
#define PMU_DELIVER_H

#include <linux/irq_work.h>
#include <linux/jiffies.h>
#include <linux/sched/clock.h>

#include "period.h"
#include "pmu.h"

#ifdef MODULE

bool pmu_deliver_watched(struct perf_event *event, struct perf_sample_data *data,
			 struct pt_regs *regs);
void pmu_steer_frequency(struct perf_event *event, u64 ns);
void pmu_sample_took(struct pmu_cpu *cpu, u64 ns);

static __always_inline struct fasync_struct *pmu_event_fasync(struct perf_event *event)
{
	return READ_ONCE((event->parent ?: event)->fasync);
}

static __always_inline bool pmu_event_over_rate(struct pmu_cpu *cpu, struct hw_perf_event *hwc)
{
	unsigned long now = jiffies;

	if (hwc->interrupts_seq != now) {
		hwc->interrupts_seq = now;
		hwc->interrupts = 0;
	}
	return ++hwc->interrupts >= cpu->samples_per_tick;
}

static __always_inline void pmu_keep_frequency(struct perf_event *event)
{
	u64 now = local_clock();
	u64 ns = now - event->hw.freq_time_stamp;

	event->hw.freq_time_stamp = now;
	if (unlikely(!pmu_period_is_settled(ns, event->attr.sample_freq)))
		pmu_steer_frequency(event, ns);
}

static __always_inline bool pmu_output(struct pmu_cpu *cpu, struct perf_event *event,
				       struct perf_sample_data *data, struct pt_regs *regs)
{
	/* BPF, SIGIO and REFRESH all arrive after open, with no callback. */
	unsigned long watched = (unsigned long)pmu_event_program(event) |
				(unsigned long)pmu_event_fasync(event) |
				(unsigned int)atomic_read(&event->event_limit);

	if (likely(!watched))
		READ_ONCE(event->overflow_handler)(event, data, regs);
	else if (pmu_deliver_watched(event, data, regs))
		return true;

	if (event->attr.freq)
		pmu_keep_frequency(event);
	return pmu_event_over_rate(cpu, &event->hw);
}

#else

static inline void pmu_sample_took(struct pmu_cpu *cpu, u64 ns)
{
	perf_sample_event_took(ns);
}

static __always_inline bool pmu_output(struct pmu_cpu *cpu, struct perf_event *event,
				       struct perf_sample_data *data, struct pt_regs *regs)
{
	return perf_event_overflow(event, data, regs);
}

#endif

/* Delivers a sample that stands for @weight events. True: no more samples for now. */
static __always_inline bool pmu_deliver(struct pmu_cpu *cpu, struct perf_event *event, u64 weight,
					struct pt_regs *regs)
{
	/* Large, and filled in on demand, but for the address that a BPF program may read. */
	struct perf_sample_data data __uninitialized;

	perf_sample_data_init(&data, 0, weight);
	data.addr = 0;
	return pmu_output(cpu, event, &data, regs);
}

/* On a CPU that cannot interrupt itself, waking the reader would wait for the next tick. */
static __always_inline void pmu_run_irq_work(void)
{
	if (!arch_irq_work_has_interrupt())
		irq_work_run();
}

#endif
