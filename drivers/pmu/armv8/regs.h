/* SPDX-License-Identifier: GPL-2.0-only */
/* The only code that touches PMUv3 registers after probing; the KUnit tests put a model here. */
#ifndef PMU_ARMV8_REGS_H
#define PMU_ARMV8_REGS_H

#include <asm/barrier.h>
#include <asm/sysreg.h>

#include "state.h"

#define armv8_read(name)	 read_sysreg(name)
#define armv8_write(name, value) write_sysreg(value, name)

/* A register's number is part of the instruction, so each counter needs its own. */
#define ARMV8_EIGHT(access, crm, first)                                               \
	access(first, crm, 0) access((first) + 1, crm, 1) access((first) + 2, crm, 2) \
		access((first) + 3, crm, 3) access((first) + 4, crm, 4)               \
			access((first) + 5, crm, 5) access((first) + 6, crm, 6)       \
				access((first) + 7, crm, 7)

/* PMEVCNTR<n>_EL0 start at CRm 8 and PMEVTYPER<n>_EL0 at 12, which ends with PMCCFILTR_EL0. */
#define ARMV8_EACH(access, crm)                                              \
	ARMV8_EIGHT(access, crm, 0)                                          \
	ARMV8_EIGHT(access, (crm) + 1, 8) ARMV8_EIGHT(access, (crm) + 2, 16) \
		ARMV8_EIGHT(access, (crm) + 3, 24)

#define ARMV8_READ_CASE(index, crm, op2)                                              \
	case index:                                                                   \
		asm volatile("mrs %0, s3_3_c14_c%c1_" #op2 : "=r"(value) : "i"(crm)); \
		break;

#define ARMV8_WRITE_CASE(index, crm, op2)                                                \
	case index:                                                                      \
		asm volatile("msr s3_3_c14_c%c1_" #op2 ", %0" : : "r"(value), "i"(crm)); \
		break;

/* By number, as older assemblers lack the names. */
#define pmicntr_el0   s3_3_c9_c4_0
#define pmicfiltr_el0 s3_3_c9_c6_0
#define pmmir_el1     s3_0_c9_c14_6

static __always_inline u64 armv8_read_counter(unsigned int index)
{
	u64 value;

	if (index == ARMV8_CYCLE_COUNTER)
		return armv8_read(pmccntr_el0);
	if (index > ARMV8_CYCLE_COUNTER)
		return armv8_read(pmicntr_el0);
	switch (index) {
		ARMV8_EACH(ARMV8_READ_CASE, 8)
	}
	return value;
}

static __always_inline void armv8_write_counter(unsigned int index, u64 value)
{
	if (index == ARMV8_CYCLE_COUNTER) {
		armv8_write(pmccntr_el0, value);
	} else if (index > ARMV8_CYCLE_COUNTER) {
		armv8_write(pmicntr_el0, value);
	} else {
		switch (index) {
			ARMV8_EACH(ARMV8_WRITE_CASE, 8)
		}
	}
}

static __always_inline void armv8_write_selector(unsigned int index, u64 value)
{
	switch (index) {
		ARMV8_EACH(ARMV8_WRITE_CASE, 12)
	default:
		armv8_write(pmicfiltr_el0, value);
	}
}

#endif
