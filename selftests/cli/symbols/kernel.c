// SPDX-License-Identifier: GPL-2.0-only
/* Stands in for a vmlinux when linked, and for a module when not. */
static const char __attribute__((__used__)) banner[] =
	"Linux version 6.12.0-board (" BUILD ") vermagic=6.12.0-board ";
volatile int ticks;

void _text(void)
{
	ticks = 0;
}

void schedule(void)
{
	ticks++; /* the scheduler's line */
}
