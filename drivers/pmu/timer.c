// SPDX-License-Identifier: GPL-2.0-only
/* One timer a CPU: it stands in for a missing interrupt, and ends a module's throttling. */
#include <linux/cpufreq.h>
#include <linux/hash.h>

#include "deliver.h"

#define WRAP_INTERVAL_NS       (NSEC_PER_SEC / PMU_SLOWEST_POLL_HZ)
#define SHORTEST_INTERVAL_NS   (100 * NSEC_PER_USEC)
#define UNTHROTTLE_INTERVAL_NS (TICK_NSEC / 4)
#define NO_INTERVAL	       U32_MAX

/* A wrong guess changes how fine the samples are, never what they weigh. */
#define GUESSED_KHZ 1000000

static u32 sampling_interval(const struct pmu_cpu *cpu, const struct perf_event *event)
{
	u64 cycles = min_t(u64, event->hw.sample_period, U32_MAX);
	u64 ns = event->attr.freq ? div64_u64(NSEC_PER_SEC, event->attr.sample_freq) :
				    div_u64(cycles * NSEC_PER_MSEC, cpu->khz);

	return clamp_t(u64, ns, SHORTEST_INTERVAL_NS, WRAP_INTERVAL_NS);
}

static u32 wanted_interval(const struct pmu_cpu *cpu, const struct perf_event *event)
{
	if (__is_defined(MODULE) && (event->hw.flags & PMU_EVENT_THROTTLED))
		return UNTHROTTLE_INTERVAL_NS;
	if (!(cpu->chores & PMU_CHORE_TIMER))
		return NO_INTERVAL;
	if (event->hw.flags & PMU_EVENT_SAMPLING)
		return sampling_interval(cpu, event);
	return WRAP_INTERVAL_NS;
}

/* Evenly spread below @interval, so that samples keep step with neither the tick nor a loop. */
static u32 jitter(struct pmu_cpu *cpu, u32 interval)
{
	cpu->timer_phase += GOLDEN_RATIO_32;
	return mul_u32_u32(cpu->timer_phase, interval) >> 32;
}

/* Never cancels: a timer that finds nothing to do is cheaper than one stopped at each switch. */
static void start_timer(struct pmu_cpu *cpu, bool just_fired)
{
	u32 interval = NO_INTERVAL;
	struct perf_event *event;
	u32 delay;

	for_each_running_event(event, cpu)
		interval = min(interval, wanted_interval(cpu, event));
	if (interval >= cpu->timer_interval)
		return;

	/* A first shot may come at once, or a task with short time slices would never be hit. */
	delay = jitter(cpu, interval) + (just_fired ? interval / 2 : 0);
	cpu->timer_interval = interval;
	hrtimer_start(&cpu->timer, ns_to_ktime(delay), HRTIMER_MODE_REL_PINNED_HARD);
}

void pmu_timer_update(struct pmu_cpu *cpu)
{
	start_timer(cpu, false);
}

static void unthrottle_events(struct pmu_cpu *cpu)
{
	unsigned long now = jiffies;
	struct perf_event *event;

	for_each_running_event(event, cpu)
		if ((event->hw.flags & PMU_EVENT_THROTTLED) && event->hw.interrupts_seq != now)
			pmu_start(event, 0);
}

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	struct pmu_cpu *cpu = container_of(timer, struct pmu_cpu, timer);

	/* The timers of a CPU that goes offline move to another. */
	if (cpu != this_cpu_ptr(&pmu_cpus))
		return HRTIMER_NORESTART;

	pmu_pause(cpu);
	if (__is_defined(MODULE))
		unthrottle_events(cpu);
	if (cpu->chores & PMU_CHORE_TIMER)
		pmu_poll(cpu);
	cpu->timer_interval = NO_INTERVAL;
	start_timer(cpu, true);
	pmu_unpause(cpu);
	pmu_run_irq_work();
	return HRTIMER_NORESTART;
}

void pmu_timer_init(struct pmu_cpu *cpu, unsigned int number)
{
	pmu_hrtimer_setup(&cpu->timer, timer_fired, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	cpu->timer_interval = NO_INTERVAL;
	cpu->khz = cpufreq_quick_get_max(number) ?: GUESSED_KHZ;
}

void pmu_timer_cancel(struct pmu_cpu *cpu)
{
	hrtimer_cancel(&cpu->timer);
	cpu->timer_interval = NO_INTERVAL;
}
