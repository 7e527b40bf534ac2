/* SPDX-License-Identifier: GPL-2.0-only */
/* What the PMUv3 back end's files offer each other. */
#ifndef PMU_ARMV8_ARMV8_H
#define PMU_ARMV8_ARMV8_H

#include <linux/acpi.h>

#include "backend.h"

/* What the firmware says of one CPU's PMU. */
struct armv8_wiring {
	const char *name; /* NULL: nothing, so the PMU is left alone */
	const void *source;
	int irq; /* 0: none */
};

static inline u64 armv8_threshold_max(const struct pmu_device *device)
{
	return BIT_ULL(FIELD_GET(PMMIR_THWIDTH, device->hw.pmmir)) - 1;
}

/* Before 6.2, the kernel's driver takes an ACPI machine's interrupt in an initcall of its own. */
static inline bool armv8_mainline_has_acpi_initcall(void)
{
	return !PMU_KERNEL_SINCE(6, 2) && !acpi_disabled;
}

/* firmware.c */
void armv8_firmware_describe(unsigned int number, struct armv8_wiring *wiring);

/* guest.c */
void armv8_guest_init(void);
bool armv8_guest_filters_work(void);

/* irq.c; on the CPU itself, from its hotplug thread */
void armv8_irq_attach(struct pmu_cpu *cpu, int irq);
void armv8_irq_enable(void);
void armv8_irq_disable(void);

/* user.c */
void armv8_user_init(void);
int armv8_user_index(struct perf_event *event);
void armv8_user_review(void *unused);
void armv8_user_event_closed(struct perf_event *event);

#endif
