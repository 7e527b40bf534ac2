// SPDX-License-Identifier: GPL-2.0-only
/* An errno says little, so each user can read why their last open was refused. */
#include <linux/cred.h>
#include <linux/mutex.h>
#include <linux/sysfs.h>

#include "pmu.h"

#define REMEMBERED_USERS 16

static DEFINE_MUTEX(refusals_lock);
static unsigned int oldest;
static struct refusal {
	kuid_t user;
	pid_t process;
	char reason[PMU_REASON_SIZE];
} refusals[REMEMBERED_USERS];

static struct refusal *find_refusal(kuid_t user)
{
	for (size_t i = 0; i < ARRAY_SIZE(refusals); i++)
		if (refusals[i].reason[0] && uid_eq(refusals[i].user, user))
			return &refusals[i];
	return NULL;
}

/* Returns @error. */
int pmu_refuse(int error, const char *reason, ...)
{
	struct refusal *refusal;
	va_list args;

	mutex_lock(&refusals_lock);
	refusal = find_refusal(current_euid()) ?: &refusals[oldest++ % REMEMBERED_USERS];
	refusal->user = current_euid();
	refusal->process = task_tgid_vnr(current);
	va_start(args, reason);
	vsnprintf(refusal->reason, sizeof(refusal->reason), reason, args);
	va_end(args);
	mutex_unlock(&refusals_lock);
	return error;
}

ssize_t pmu_refusal_show(char *page)
{
	struct refusal *refusal;
	ssize_t length = 0;

	mutex_lock(&refusals_lock);
	refusal = find_refusal(current_euid());
	if (refusal)
		length = sysfs_emit(page, "%d %s\n", refusal->process, refusal->reason);
	mutex_unlock(&refusals_lock);
	return length;
}
