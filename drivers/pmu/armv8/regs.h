/* SPDX-License-Identifier: GPL-2.0-only */
/* The only code that touches PMUv3 registers; the KUnit tests put a model here. */
#ifndef PMU_ARMV8_REGS_H
#define PMU_ARMV8_REGS_H

#include <asm/barrier.h>
#include <asm/sysreg.h>

#include <pmu/armv8.h>

#include "state.h"

#define armv8_read(name)	 read_sysreg(name)
#define armv8_write(name, value) write_sysreg(value, name)

/* By number, as older assemblers lack the names. */
#define pmicntr_el0   s3_3_c9_c4_0
#define pmicfiltr_el0 s3_3_c9_c6_0
#define pmmir_el1     s3_0_c9_c14_6

/*
 * An event counter's number is part of the instruction, so this jumps to the one of 31 copies of
 * @instruction in which \n is %[index]. Each takes 16 bytes and starts with a BTI landing pad.
 */
#define ARMV8_FOR_COUNTER(instruction)                     \
	"	adr	%[target], 1f\n"                             \
	"	add	%[target], %[target], %w[index], uxtw #4\n"  \
	"	br	%[target]\n"                                  \
	"1:	.irp	n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15," \
	"16,17,18,19,20,21,22,23,24,25,26,27,28,29,30\n"   \
	"	hint	#36\n"                                      \
	"	" instruction "\n"                         \
	"	b	2f\n"                                          \
	"	nop\n"                                           \
	"	.endr\n"                                         \
	"2:"

static __always_inline u64 armv8_read_counter(unsigned int index)
{
	u64 value;

	if (index == ARMV8_CYCLE_COUNTER)
		return armv8_read(pmccntr_el0);
	if (index > ARMV8_CYCLE_COUNTER)
		return armv8_read(pmicntr_el0);
	asm volatile(ARMV8_FOR_COUNTER("mrs %[target], pmevcntr\\n\\()_el0")
		     : [target] "=&r"(value)
		     : [index] "r"(index));
	return value;
}

static __always_inline void armv8_write_counter(unsigned int index, u64 value)
{
	u64 target;

	if (index == ARMV8_CYCLE_COUNTER)
		armv8_write(pmccntr_el0, value);
	else if (index > ARMV8_CYCLE_COUNTER)
		armv8_write(pmicntr_el0, value);
	else
		asm volatile(ARMV8_FOR_COUNTER("msr pmevcntr\\n\\()_el0, %[value]")
			     : [target] "=&r"(target)
			     : [index] "r"(index), [value] "r"(value));
}

static __always_inline void armv8_write_selector(unsigned int index, u64 value)
{
	u64 target;

	if (index == ARMV8_CYCLE_COUNTER)
		armv8_write(pmccfiltr_el0, value & ~PMU_ARMV8_EVENT_MASK); /* reserved there */
	else if (index > ARMV8_CYCLE_COUNTER)
		armv8_write(pmicfiltr_el0, value);
	else
		asm volatile(ARMV8_FOR_COUNTER("msr pmevtyper\\n\\()_el0, %[value]")
			     : [target] "=&r"(target)
			     : [index] "r"(index), [value] "r"(value));
}

#endif
