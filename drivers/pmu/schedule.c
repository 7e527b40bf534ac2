// SPDX-License-Identifier: GPL-2.0-only
/*
 * Putting events on counters and taking them off. Every change happens while all counters are
 * stopped, so a stopped event needs no register write until they run again, and usually none then.
 */
#include "counter.h"

DEFINE_PER_CPU(struct pmu_cpu, pmu_cpus);

static __always_inline void pause_counters(struct pmu_cpu *cpu)
{
	if (!pmu_hold_nmi(cpu) && cpu->running)
		pmu_hw_stop(cpu);
}

static __always_inline void run_counters(struct pmu_cpu *cpu)
{
	if (cpu->running)
		pmu_hw_start(cpu);
	pmu_release_nmi(cpu, 0);
}

static noinline void run_counters_after_chores(struct pmu_cpu *cpu)
{
	if (cpu->chores & PMU_CHORE_BACKEND)
		pmu_hw_chore(cpu);
	if (cpu->chores & PMU_CHORE_TIMER)
		pmu_timer_update(cpu);
	run_counters(cpu);
}

static __always_inline void unpause_counters(struct pmu_cpu *cpu)
{
	if (unlikely(cpu->depth > 1))
		pmu_release_nmi(cpu, cpu->depth - 1);
	else if (unlikely(cpu->chores))
		run_counters_after_chores(cpu);
	else
		run_counters(cpu);
}

void pmu_pause(struct pmu_cpu *cpu)
{
	pause_counters(cpu);
}

void pmu_unpause(struct pmu_cpu *cpu)
{
	unpause_counters(cpu);
}

/* These act on this CPU's counters, whichever cluster's PMU is named: pauses nest. */
static void pmu_disable(struct pmu *pmu)
{
	pause_counters(this_cpu_ptr(&pmu_cpus));
}

static void pmu_enable(struct pmu *pmu)
{
	unpause_counters(this_cpu_ptr(&pmu_cpus));
}

/* The perf core asks for a fresh period by setting period_left to 0. */
static __always_inline void begin_period(struct perf_event *event)
{
	struct hw_perf_event *hwc = &event->hw;
	u64 period = pmu_event_period(event);

	if (unlikely(!local64_read(&hwc->period_left))) {
		hwc->last_period = period;
		local64_set(&hwc->period_left, period);
	} else if (unlikely(hwc->flags & PMU_EVENT_OWED)) {
		local64_set(&hwc->period_left, 0);
	}
	hwc->flags &= ~PMU_EVENT_OWED;
}

/* A period that ended on the very last event must not pass for that request. */
static __always_inline void note_owed_sample(struct hw_perf_event *hwc)
{
	hwc->flags |= PMU_EVENT_OWED;
	local64_set(&hwc->period_left, -1);
}

static __always_inline void start_event(struct pmu_cpu *cpu, struct perf_event *event)
{
	struct pmu_event *state = to_pmu_event(event);
	s64 parked = pmu_hw_parked(cpu, event);
	s64 value = parked;

	pmu_hw_select(cpu, event);
	if (event->hw.flags & PMU_EVENT_SAMPLING) {
		begin_period(event);
		value = pmu_event_start_value(event);
	} else if (unlikely(parked >= 0 || parked < -state->reach) ||
		   pmu_event_is_published(event)) {
		/* Otherwise the last owner's value will do for counting: nobody gets to see it. */
		value = -state->reach;
	}

	local64_set(&event->hw.prev_count, value);
	event->hw.state = 0;
	cpu->running |= state->held;
	if (unlikely(value != parked))
		pmu_hw_write(cpu, event, value);
}

/* Skips the periods that ended while the event was muted. */
static __always_inline void unmute_event(struct pmu_cpu *cpu, struct perf_event *event)
{
	struct hw_perf_event *hwc = &event->hw;
	s64 left = local64_read(&hwc->period_left);

	if (left <= 0) {
		u64 period = pmu_event_period(event);
		u64 skipped = 1 + pmu_period_take_overrun(&left, period);

		if (hwc->flags & PMU_EVENT_THROTTLED)
			WRITE_ONCE(cpu->dropped, cpu->dropped + skipped);
		hwc->last_period = period;
		local64_set(&hwc->period_left, left + period);
	}
	hwc->flags &= ~(PMU_EVENT_MUTED | PMU_EVENT_THROTTLED);
	hwc->flags |= PMU_EVENT_SAMPLING;
}

static __always_inline void stop_event(struct pmu_cpu *cpu, struct perf_event *event)
{
	struct hw_perf_event *hwc = &event->hw;

	if (unlikely(hwc->state & PERF_HES_STOPPED))
		return;

	pmu_hw_park(cpu, event, pmu_event_update(cpu, event));
	cpu->running &= ~to_pmu_event(event)->held;
	hwc->state = PERF_HES_STOPPED | PERF_HES_UPTODATE;

	if (hwc->flags & (PMU_EVENT_SAMPLING | PMU_EVENT_MUTED)) {
		if (unlikely(hwc->flags & PMU_EVENT_MUTED))
			unmute_event(cpu, event);
		else if (unlikely(!local64_read(&hwc->period_left)))
			note_owed_sample(hwc);
	}
	pmu_event_publish(event);
}

/* Unlike add and del, start and stop also arrive while the counters run. */
void pmu_stop(struct perf_event *event, int flags)
{
	struct pmu_cpu *cpu = this_cpu_ptr(&pmu_cpus);

	pmu_pause(cpu);
	stop_event(cpu, event);
	pmu_unpause(cpu);
}

void pmu_start(struct perf_event *event, int flags)
{
	struct pmu_cpu *cpu = this_cpu_ptr(&pmu_cpus);

	pmu_pause(cpu);
	/* The tick starts a throttled event, which here never stopped counting. */
	if (!(event->hw.state & PERF_HES_STOPPED))
		pmu_stop(event, PERF_EF_UPDATE);
	start_event(cpu, event);
	pmu_event_publish(event);
	pmu_unpause(cpu);
}

/* Returns 0, so that pmu_add() can end in it. */
static noinline int publish_added(struct perf_event *event)
{
	pmu_event_publish(event);
	return 0;
}

static int pmu_add(struct perf_event *event, int flags)
{
	struct pmu_cpu *cpu = this_cpu_ptr(&pmu_cpus);

	if (unlikely(cpu->owner != event->pmu))
		return -ENOENT;
	if (unlikely(!pmu_event_place(cpu, event)))
		return -EAGAIN;
	if (likely(flags & PERF_EF_START))
		start_event(cpu, event);
	return pmu_event_is_published(event) ? publish_added(event) : 0;
}

static void pmu_del(struct perf_event *event, int flags)
{
	struct pmu_cpu *cpu = this_cpu_ptr(&pmu_cpus);

	cpu->events[event->hw.idx] = NULL;
	cpu->slots.used &= ~to_pmu_event(event)->held;
	stop_event(cpu, event);
}

static void pmu_read(struct perf_event *event)
{
	struct pmu_cpu *cpu = this_cpu_ptr(&pmu_cpus);
	unsigned int depth = PMU_MAY_NMI ? pmu_hold_nmi(cpu) : 0;

	if (likely(!(event->hw.state & PERF_HES_STOPPED)))
		pmu_event_update(cpu, event);
	if (PMU_MAY_NMI)
		pmu_release_nmi(cpu, depth);
}

/* Leaves nothing of the past in the running counters, which must be paused. */
void pmu_rearm_all(struct pmu_cpu *cpu)
{
	struct perf_event *event;

	for_each_running_event(event, cpu) {
		pmu_event_update(cpu, event);
		pmu_event_arm(cpu, event);
	}
}

#if PMU_KERNEL_SINCE(6, 2)
static bool pmu_filter(struct pmu *pmu, int cpu)
{
	return !cpumask_test_cpu(cpu, &to_pmu_device(pmu)->cpus);
}
#else
static int pmu_filter_match(struct perf_event *event)
{
	return cpumask_test_cpu(smp_processor_id(), &to_pmu_device(event->pmu)->cpus);
}
#endif

/* The default transaction only disables the PMU once more: groups go on inside pmu_disable. */
static void pmu_start_txn(struct pmu *pmu, unsigned int flags)
{
}

static int pmu_commit_txn(struct pmu *pmu)
{
	return 0;
}

static void pmu_cancel_txn(struct pmu *pmu)
{
}

void pmu_set_callbacks(struct pmu *pmu)
{
	pmu->pmu_enable = pmu_enable;
	pmu->pmu_disable = pmu_disable;
	pmu->add = pmu_add;
	pmu->del = pmu_del;
	pmu->start = pmu_start;
	pmu->stop = pmu_stop;
	pmu->read = pmu_read;
	pmu->start_txn = pmu_start_txn;
	pmu->commit_txn = pmu_commit_txn;
	pmu->cancel_txn = pmu_cancel_txn;
#if PMU_KERNEL_SINCE(6, 2)
	pmu->filter = pmu_filter;
#else
	pmu->filter_match = pmu_filter_match;
	pmu->capabilities |= PERF_PMU_CAP_HETEROGENEOUS_CPUS;
#endif
}
