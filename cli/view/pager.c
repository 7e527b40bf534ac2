// SPDX-License-Identifier: GPL-2.0-only
#include "view/pager.h"

#include <signal.h>
#include <unistd.h>

/* What the reader quits before is drained, so that no write fails. BusyBox's less lacks colour. */
#define PAGER_COMMAND                                                \
	"trap : INT; export LESS=\"${LESS-FRX}\"; "                  \
	"if [ -n \"$PAGER\" ]; then eval \"$PAGER\"; "               \
	"elif less -V >/dev/null 2>&1; then less -R; else cat; fi; " \
	"[ $? = 127 ] && cat || cat >/dev/null"

void pager_start(struct pager *pager)
{
	if (!isatty(STDOUT_FILENO) || !isatty(STDIN_FILENO) || fflush(stdout))
		return;
	/* NOLINTNEXTLINE(cert-env33-c): PAGER is a shell command */
	pager->pipe = popen(PAGER_COMMAND, "we");
	if (!pager->pipe)
		return;
	/* The pager owns the terminal until it ends, so this process must not end before it. */
	signal(SIGINT, SIG_IGN);
	pager->unpaged_stdout = dup(STDOUT_FILENO);
	dup2(fileno(pager->pipe), STDOUT_FILENO);
	/* A message would otherwise be drawn over. */
	pager->unpaged_stderr = dup(STDERR_FILENO);
	if (isatty(STDERR_FILENO))
		dup2(STDOUT_FILENO, STDERR_FILENO);
}

void pager_end(struct pager *pager)
{
	if (!pager->pipe)
		return;
	fflush(stdout);
	dup2(pager->unpaged_stdout, STDOUT_FILENO);
	dup2(pager->unpaged_stderr, STDERR_FILENO);
	close(pager->unpaged_stdout);
	close(pager->unpaged_stderr);
	pclose(pager->pipe);
	signal(SIGINT, SIG_DFL);
}
