// SPDX-License-Identifier: GPL-2.0-only
/* From an overflow, noticed by interrupt or by timer, to samples and a counter armed anew. */
#include <linux/sched/clock.h>
#include <linux/sched/task_stack.h>

#include <asm/irq_regs.h>

#include "counter.h"
#include "deliver.h"

/* Reading the clock twice costs as much as the rest of the handler, so few runs are timed. */
#define TIMED_EVERY 16

/* Empty interrupts within a second that show a line to be some other device's. */
#define STORM_INTERRUPTS 10000

/* The count goes on: only the samples stop. */
static noinline void mute_event(struct pmu_cpu *cpu, struct perf_event *event)
{
	event->hw.flags &= ~PMU_EVENT_SAMPLING;
	event->hw.flags |= PMU_EVENT_MUTED;
	if (event->pending_disable)
		return;

	event->hw.flags |= PMU_EVENT_THROTTLED;
	/* The tick ends only the throttling that the perf core began. */
	if (__is_defined(MODULE))
		pmu_timer_update(cpu);
}

/* Begins the next period, of which -@left events have passed already. */
static __always_inline void next_period(struct perf_event *event, s64 left)
{
	event->hw.last_period = pmu_event_period(event);
	local64_set(&event->hw.period_left, left + event->hw.last_period);
}

/* More than one period has ended, and the recording must still add up to the count. */
static noinline void sample_overrun(struct pmu_cpu *cpu, struct perf_event *event, s64 left,
				    struct pt_regs *regs)
{
	u64 period = pmu_event_period(event);
	u64 further = pmu_period_take_overrun(&left, period);
	u64 weight = event->hw.last_period;
	bool enough;

	/* Without a period field, each sample is taken for exactly one period. */
	if (event->attr.sample_type & PERF_SAMPLE_PERIOD) {
		weight += further * period;
		further = 0;
	}
	while (!(enough = pmu_deliver(cpu, event, weight, regs)) && further) {
		weight = period;
		further--;
		cpu->repeats++;
	}
	next_period(event, left - further * period);
	if (enough)
		mute_event(cpu, event);
}

static __always_inline void sample_event(struct pmu_cpu *cpu, struct perf_event *event, s64 left,
					 struct pt_regs *regs)
{
	struct hw_perf_event *hwc = &event->hw;
	bool enough;

	if (event->attr.freq) {
		hwc->last_period -= left;
		left = 0;
		/* Above 0, the perf core might restart the event under us when it steers. */
		local64_set(&hwc->period_left, 0);
	} else if (unlikely((u64)-left >= hwc->sample_period)) {
		sample_overrun(cpu, event, left, regs);
		return;
	}

	enough = pmu_deliver(cpu, event, hwc->last_period, regs);
	next_period(event, left);
	if (unlikely(enough))
		mute_event(cpu, event);
}

/*
 * The registers that the event may see. One that excludes the kernel gets those with which the
 * task entered it or, in a kernel thread, none: its sample then waits for the next chance.
 */
static __always_inline struct pt_regs *visible_regs(struct perf_event *event, struct pt_regs *regs)
{
	if (likely(user_mode(regs) || !event->attr.exclude_kernel))
		return regs;
	if ((current->flags & PF_KTHREAD) || !user_mode(task_pt_regs(current)))
		return NULL;
	return task_pt_regs(current);
}

static __always_inline void serve_overflow(struct pmu_cpu *cpu, struct perf_event *event)
{
	struct pt_regs *regs = visible_regs(event, get_irq_regs());
	s64 left;

	pmu_event_update(cpu, event);
	left = local64_read(&event->hw.period_left);
	/* The flag alone proves nothing: the counter's last owner may have left it set. */
	if (likely(left <= 0 && (event->hw.flags & PMU_EVENT_SAMPLING) && regs))
		sample_event(cpu, event, left, regs);
	pmu_event_arm(cpu, event);
}

static noinline irqreturn_t note_empty_interrupt(struct pmu_cpu *cpu)
{
	if (!time_in_range(jiffies, cpu->empty_since, cpu->empty_since + HZ)) {
		cpu->empty_since = jiffies;
		cpu->empty_interrupts = 0;
	}
	/* The kernel's own guard against a stuck line does not cover per-CPU ones. */
	if (++cpu->empty_interrupts >= STORM_INTERRUPTS) {
		pmu_hw_mask_interrupt(cpu);
		irq_work_queue(&cpu->device->storm_seen);
	}
	return IRQ_NONE;
}

/* An NMI can land in the middle of any update. Whoever it interrupted raises it again. */
static noinline irqreturn_t put_off_nmi(struct pmu_cpu *cpu)
{
	u64 overflows = pmu_hw_take_overflows(cpu);

	WRITE_ONCE(cpu->missed, cpu->missed | overflows);
	return overflows ? IRQ_HANDLED : note_empty_interrupt(cpu);
}

static __always_inline u64 begin_timing(struct pmu_cpu *cpu)
{
	if (likely(++cpu->interrupts % TIMED_EVERY))
		return 0;
	cpu->repeats = 0;
	return sched_clock();
}

static __always_inline void end_timing(struct pmu_cpu *cpu, u64 began)
{
	if (unlikely(began))
		pmu_sample_took(cpu, div_u64(sched_clock() - began, 1 + cpu->repeats));
}

irqreturn_t pmu_handle_interrupt(int irq, void *data)
{
	struct pmu_cpu *cpu = data;
	irqreturn_t result = IRQ_HANDLED;
	u64 overflows, began;
	unsigned int index;

	if (PMU_MAY_NMI && unlikely(cpu->depth))
		return put_off_nmi(cpu);

	began = begin_timing(cpu);
	/* Stopped, so that a sampling leader does not drift from its siblings. */
	pmu_hw_stop(cpu);
	cpu->depth = 1;

	overflows = pmu_hw_take_overflows(cpu);
	if (unlikely(!overflows))
		result = note_empty_interrupt(cpu);
	for_each_counter(index, overflows) {
		struct perf_event *event = cpu->events[index];

		if (likely(event && !event->hw.state))
			serve_overflow(cpu, event);
		else
			WRITE_ONCE(cpu->ownerless, cpu->ownerless + 1);
	}

	if (likely(cpu->running))
		pmu_hw_start(cpu);
	cpu->depth = 0;
	end_timing(cpu, began);
	pmu_run_irq_work();
	return result;
}

/* The hardware filters what is counted, but a timer fires in any mode. */
static bool timer_found_counted_mode(struct perf_event *event, struct pt_regs *regs)
{
	/* On leaving a guest, perf reports the guest's address and not this one. */
	if (current->flags & PF_VCPU)
		return !event->attr.exclude_guest;
	if (event->attr.exclude_host)
		return false;
	return user_mode(regs) ? !event->attr.exclude_user : !event->attr.exclude_kernel;
}

/* The cycles that a CPU counted before it slept are not the idle task's. */
static bool timer_woke_cpu(const struct pmu_cpu *cpu, u64 cycles, u64 ns)
{
	return PMU_IDLE_STOPS_CYCLES && is_idle_task(current) &&
	       cycles < mul_u64_u32_div(ns, cpu->khz, NSEC_PER_MSEC) * 3 / 4;
}

static void poll_for_sample(struct pmu_cpu *cpu, struct perf_event *event)
{
	s64 left = local64_read(&event->hw.period_left), slack = 0;
	struct pt_regs *regs = get_irq_regs();

	/* The timer itself runs at such a frequency, so a period that is half over will do. */
	if (event->attr.freq && event->attr.sample_freq >= PMU_SLOWEST_POLL_HZ)
		slack = event->hw.last_period / 2;
	if (left > slack || !regs || !timer_found_counted_mode(event, regs))
		return;
	regs = visible_regs(event, regs);
	if (regs)
		sample_event(cpu, event, left, regs);
}

/* Stands in for the interrupt. The counters are paused. */
void pmu_poll(struct pmu_cpu *cpu)
{
	u64 began = begin_timing(cpu), now = sched_clock();
	struct perf_event *event;

	for_each_running_event(event, cpu) {
		s64 before = local64_read(&event->hw.prev_count);
		u64 gain = pmu_event_update(cpu, event) - before;

		if (event->hw.flags & PMU_EVENT_SAMPLING) {
			/* It was open before the interrupt failed, if it is not cycles. */
			if (!(event->hw.flags & PMU_EVENT_CYCLES))
				mute_event(cpu, event);
			else if (!timer_woke_cpu(cpu, gain, now - cpu->polled_at))
				poll_for_sample(cpu, event);
		}
		pmu_event_arm(cpu, event);
	}
	cpu->polled_at = now;
	end_timing(cpu, began);
}
