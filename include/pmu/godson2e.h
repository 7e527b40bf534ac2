/* SPDX-License-Identifier: GPL-2.0-only */
/* perf_event_attr.config for a Godson2E: bit 4 picks the counter, bits 3:0 its event. */
#ifndef PMU_GODSON2E_H
#define PMU_GODSON2E_H

#define PMU_GODSON2E_EVENT_MASK	     0x1fULL
#define PMU_GODSON2E_COUNTER(config) (((config) >> 4) & 1)
#define PMU_GODSON2E_SELECT(config)  ((config)&0xf)

#define PMU_GODSON2E_CYCLES	  0x00
#define PMU_GODSON2E_INSTRUCTIONS 0x10

#define PMU_GODSON2E_MIN_PERIOD 500

#endif
