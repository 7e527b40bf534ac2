// SPDX-License-Identifier: GPL-2.0-only
/* Each event that the emulator models, against a count that is known from the program. */
#include <sys/mman.h>

#include "selftest.h"

#define EVENT_BRANCHES		  0x01
#define EVENT_JR		  0x02
#define EVENT_JR31		  0x03
#define EVENT_MEMORY		  0x06
#define EVENT_TLB_REFILLS	  0x0d
#define EVENT_INTERRUPTS	  0x0e
#define EVENT_INTERNAL_EXCEPTIONS 0x0f
#define EVENT_EXCEPTIONS	  0x1d

/* Long enough for several timer ticks to land inside it. */
#define LOOPS 500000

/* mix(loops, word): the comments count what one loop commits. */
/* clang-format off */
__asm__(".text\n"
	".set push\n"
	".set noreorder\n"
	".balign 256\n"
	".globl mix\n"
	".type mix, %function\n"
	"mix:	move $6, $31\n"
	"1:	ld $7, 0($5)\n"		/*  1, memory 1 */
	"	sw $7, 0($5)\n"		/*  2, memory 2 */
	"	lwl $7, 3($5)\n"	/*  3, memory 3 */
	"	ldl $7, 7($5)\n"	/*  4, memory 4 */
	"	bal 3f\n"		/*  5, branch 1 */
	"	lbu $7, 0($5)\n"	/*  6, memory 5 */
	"	bal 4f\n"		/*  9, branch 3 */
	"	nop\n"			/* 10 */
	"	beqzl $5, 1b\n"		/* 14, branch 5: not taken, which annuls its slot */
	"	ld $7, 0($5)\n"
	"	bnezl $5, 2f\n"		/* 15, branch 6: taken */
	"	sb $0, 0($5)\n"		/* 16, memory 6 */
	"2:	daddiu $4, $4, -1\n"	/* 17 */
	"	bnez $4, 1b\n"		/* 18, branch 7 */
	"	nop\n"			/* 19 */
	"	jr $6\n"
	"	nop\n"
	"3:	jr $31\n"		/*  7, branch 2, jr 1, jr31 1 */
	"	nop\n"			/*  8 */
	"4:	move $8, $31\n"		/* 11 */
	"	jr $8\n"		/* 12, branch 4, jr 2 */
	"	nop\n"			/* 13 */
	".size mix, . - mix\n"
	".set pop\n");
/* clang-format on */
void mix(uint64_t loops, uint64_t *word);

static __attribute__((noinline)) uint64_t count_mix(struct perf_event_attr attr, uint64_t loops)
{
	int fd = event_open(attr, -1);
	uint64_t word = 0, count;

	event_enable(fd);
	mix(loops, &word);
	event_disable(fd);
	count = event_count(fd);
	close(fd);
	return count;
}

FIXTURE(instruction_event){};

FIXTURE_VARIANT(instruction_event)
{
	uint64_t config;
	uint64_t per_loop;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(instruction_event, cycles)	  { EVENT_CYCLES, 19 };
FIXTURE_VARIANT_ADD(instruction_event, committed) { EVENT_INSTRUCTIONS, 19 };
FIXTURE_VARIANT_ADD(instruction_event, branches)  { EVENT_BRANCHES, 7 };
FIXTURE_VARIANT_ADD(instruction_event, jr)	  { EVENT_JR, 2 };
FIXTURE_VARIANT_ADD(instruction_event, jr31)	  { EVENT_JR31, 1 };
FIXTURE_VARIANT_ADD(instruction_event, memory)	  { EVENT_MEMORY, 6 };

FIXTURE_SETUP(instruction_event) {}
FIXTURE_TEARDOWN(instruction_event) {}
/* clang-format on */

TEST_F(instruction_event, count_is_exact)
{
	struct perf_event_attr attr = counting_attr(variant->config);

	EXPECT_EQ(variant->per_loop * LOOPS, count_mix(attr, LOOPS + 1) - count_mix(attr, 1));
}

/* A prime period moves the interrupt through every place in the loop. */
TEST_F(instruction_event, count_is_exact_under_overflows)
{
	struct perf_event_attr attr = sampling_attr(variant->config, 20011);

	SKIP_UNLESS(!pmu.timer, "there is no overflow interrupt");
	EXPECT_EQ(variant->per_loop * LOOPS, count_mix(attr, LOOPS + 1) - count_mix(attr, 1));
}

/* A TLB entry maps two pages. */
#define ENTRY_SPAN (2 * (size_t)getpagesize())
#define ENTRIES	   5000

/* Memory that is mapped, and of which the TLB holds nothing. */
static const char *map_cold_area(void)
{
	const size_t size = ENTRIES * ENTRY_SPAN;
	char *area = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (area == MAP_FAILED || mprotect(area, size, PROT_NONE) ||
	    mprotect(area, size, PROT_READ))
		die("cannot map memory: %m");
	return area;
}

static uint64_t count_walks(struct perf_event_attr attr, const char *area, unsigned int walks)
{
	const size_t span = ENTRY_SPAN;
	int fd = event_open(attr, -1);

	event_enable(fd);
	for (size_t i = 0; i < (size_t)walks * ENTRIES; i++)
		(void)*(const volatile char *)&area[i % ENTRIES * span];
	event_disable(fd);
	return event_count(fd);
}

/* Refills replace at random, so a few evict the code and the stack. */
TEST(tlb_refills)
{
	EXPECT_BETWEEN(ENTRIES, count_walks(counting_attr(EVENT_TLB_REFILLS), map_cold_area(), 1),
		       ENTRIES + ENTRIES / 20);
}

static uint64_t interrupts_so_far(void)
{
	char *table = try_read_file("/proc/interrupts");
	uint64_t total = 0;

	for (char *line = strtok(table, "\n"); line; line = strtok(NULL, "\n")) {
		unsigned long long count;

		if (sscanf(line, "%*u: %llu", &count) == 1)
			total += count;
	}
	free(table);
	return total;
}

TEST(interrupts)
{
	struct perf_event_attr attr = counting_attr(EVENT_INTERRUPTS);
	uint64_t loops = loops_for_ms(400), seen;
	int fd;

	attr.exclude_kernel = 0;
	fd = event_open_on_cpu(attr, 0);
	seen = interrupts_so_far();
	event_count_spin(fd, loops);
	seen = interrupts_so_far() - seen;
	ASSERT_GE(seen, 40);
	EXPECT_BETWEEN(seen - 2, event_count(fd), seen);
}

/* The manuals give this event the exception code 63; a system call has 8. */
TEST(system_calls_are_not_internal_exceptions)
{
	int fd = event_open(counting_attr(EVENT_INTERNAL_EXCEPTIONS), -1);

	event_enable(fd);
	make_system_calls(10000);
	event_disable(fd);
	EXPECT_EQ(0, event_count(fd));
}

/* Besides the calls there is the one that disables the event, and a TLB refill or two. */
TEST(all_exceptions)
{
	const unsigned int calls = 10000;
	int all = event_open(counting_attr(EVENT_EXCEPTIONS), -1);
	int interrupts = event_open(counting_attr(EVENT_INTERRUPTS), all);
	uint64_t loops = loops_for_ms(200);

	event_enable(all);
	make_system_calls(calls);
	spin(loops);
	event_disable(all);
	ASSERT_GE(event_count(interrupts), 20);
	EXPECT_BETWEEN(calls + 1, event_count(all) - event_count(interrupts), calls + 10);
}

/* The refill handler runs at exception level, which has a mode bit of its own. */
TEST(kernel_counts_include_the_refill_handler)
{
	struct perf_event_attr attr = counting_attr(EVENT_INSTRUCTIONS);
	const char *area = map_cold_area();
	const unsigned int walks = 4;
	uint64_t refills;

	count_walks(attr, area, 1);
	refills = count_walks(counting_attr(EVENT_TLB_REFILLS), area, walks);
	ASSERT_GT(refills, walks * ENTRIES / 2);
	attr.exclude_user = 1;
	attr.exclude_kernel = 0;
	EXPECT_BETWEEN(10 * refills, count_walks(attr, area, walks), 50 * refills);
}

SELFTEST_MAIN
