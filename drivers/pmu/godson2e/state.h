/* SPDX-License-Identifier: GPL-2.0-only */
/* The Godson2E back end's share of the core's structures. */
#ifndef PMU_GODSON2E_STATE_H
#define PMU_GODSON2E_STATE_H

#include <pmu/godson2e.h>

#define PMU_HW_NAME	      "Godson2E"
#define PMU_HW_GROUPS	      1
#define PMU_MIN_PERIOD	      PMU_GODSON2E_MIN_PERIOD
#define PMU_IDLE_STOPS_CYCLES false
#define PMU_MAX_COUNTERS      2

struct pmu_hw_device {
	int irq;
};

struct pmu_hw_cpu {
	u64 selectors[PMU_MAX_COUNTERS];
};

#endif
