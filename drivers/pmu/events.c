// SPDX-License-Identifier: GPL-2.0-only
/* The tables that the build makes from events/: generic events, and the names in sysfs. */
#include <linux/slab.h>

#include "backend.h"

struct pmu_named_event {
	const char *name;
	u16 code;
};

struct pmu_generic_event {
	const char *pmu; /* NULL: any */
	u32 type;
	u32 config;
	u16 code;
};

#include PMU_EVENT_TABLES

/* The best event that this CPU has for a generic one, or -ENOENT. */
int pmu_generic_code(const struct pmu_device *device, u32 type, u64 config)
{
	for (size_t i = 0; i < ARRAY_SIZE(pmu_generic_events); i++) {
		const struct pmu_generic_event *generic = &pmu_generic_events[i];

		if (generic->type == type && generic->config == config &&
		    (!generic->pmu || !strcmp(generic->pmu, device->name)) &&
		    pmu_hw_has_event(device, generic->code))
			return generic->code;
	}
	return -ENOENT;
}

static ssize_t event_show(struct device *dev, struct device_attribute *attr, char *page)
{
	return sysfs_emit(page, "event=0x%04llx\n",
			  container_of(attr, struct perf_pmu_events_attr, attr)->id);
}

int pmu_events_group_init(struct pmu_device *device)
{
	struct {
		struct attribute *list[ARRAY_SIZE(pmu_named_events) + 1];
		struct perf_pmu_events_attr files[ARRAY_SIZE(pmu_named_events)];
	} *events = kzalloc(sizeof(*events), GFP_KERNEL);
	size_t count = 0;

	if (!events)
		return -ENOMEM;

	for (size_t i = 0; i < ARRAY_SIZE(pmu_named_events); i++) {
		struct perf_pmu_events_attr *file = &events->files[count];

		if (!pmu_hw_has_event(device, pmu_named_events[i].code))
			continue;
		sysfs_attr_init(&file->attr.attr);
		file->attr.attr.name = pmu_named_events[i].name;
		file->attr.attr.mode = 0444;
		file->attr.show = event_show;
		file->id = pmu_named_events[i].code;
		events->list[count++] = &file->attr.attr;
	}
	device->events_group.name = "events";
	device->events_group.attrs = events->list;
	return 0;
}
