// SPDX-License-Identifier: GPL-2.0-only
/* Work whose counts are known. */
#include <sys/syscall.h>
#include <unistd.h>

#include "helpers.h"

/*
 * The padding writes a register that nothing reads. A core must retire it, while an emulator's
 * optimiser drops it, which makes counts past 2^32 cheap to reach.
 */
/* clang-format off */
__asm__(".macro spinner name\n"
	".text\n"
	".balign 512\n"
	".globl \\name\n"
	".type \\name, %function\n"
#ifdef __aarch64__
	"\\name:\n"
	".rept 98\n"
	"	mov x1, #1\n"
	".endr\n"
	"	sub x0, x0, #1\n"
	"	cbnz x0, \\name\n"
	"	ret\n"
#else
	".set push\n"
	".set noreorder\n"
	"\\name:\n"
	"1:\n"
	".rept 97\n"
	"	li $5, 1\n"
	".endr\n"
	"	daddiu $4, $4, -1\n"
	"	bnez $4, 1b\n"
	"	li $5, 1\n"
	"	jr $31\n"
	"	nop\n"
	".set pop\n"
#endif
	".size \\name, . - \\name\n"
	".endm\n"
	"spinner spin\n"
	"spinner spin_twin\n");
/* clang-format on */

bool address_in_spin(uint64_t address)
{
	return address - (uintptr_t)spin < SPIN_INSTRUCTIONS * 4;
}

bool address_in_twin(uint64_t address)
{
	return address - (uintptr_t)spin_twin < SPIN_INSTRUCTIONS * 4;
}

/* The fastest of a few trials, so that an interruption does not shorten the work. */
void spin_in_child(uint64_t loops)
{
	pid_t child = fork();

	if (!child) {
		spin(loops);
		_exit(0);
	}
	wait_for_success(child);
}

uint64_t loops_for_ms(unsigned int ms)
{
	const uint64_t loops = 20000;
	uint64_t best = UINT64_MAX;

	for (int trial = 0; trial < 5; trial++) {
		uint64_t start = now_ns(), took;

		spin(loops);
		took = now_ns() - start;
		if (took && took < best)
			best = took;
	}
	if (best == UINT64_MAX)
		die("the clock is too coarse to time a loop");
	return loops * ms * 1000000 / best;
}

void make_system_calls(unsigned int count)
{
	while (count--)
		syscall(SYS_getppid);
}
