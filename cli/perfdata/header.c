// SPDX-License-Identifier: GPL-2.0-only
#include "perfdata/header.h"

#include <errno.h>

#define HEADER_SIZE_MIN offsetof(struct perf_file_header, features)

/* A compiler for the other byte order also fills each byte of bit fields from the other end. */
static void swap_attr(struct perf_event_attr *attr)
{
	u8 *flags = (u8 *)attr + offsetof(struct perf_event_attr, read_format) + sizeof(u64);

	for (size_t i = 0; i < sizeof(u64); i++) {
		u8 reversed = 0;

		for (int bit = 0; bit < 8; bit++)
			reversed = reversed << 1 | (flags[i] >> bit & 1);
		flags[i] = reversed;
	}
	attr->type = bswap_32(attr->type);
	attr->size = bswap_32(attr->size);
	attr->config = bswap_64(attr->config);
	attr->config1 = bswap_64(attr->config1);
	attr->config2 = bswap_64(attr->config2);
	attr->sample_period = bswap_64(attr->sample_period);
	attr->sample_type = bswap_64(attr->sample_type);
	attr->read_format = bswap_64(attr->read_format);
	attr->branch_sample_type = bswap_64(attr->branch_sample_type);
	attr->sample_regs_user = bswap_64(attr->sample_regs_user);
	attr->sample_stack_user = bswap_32(attr->sample_stack_user);
	attr->clockid = bswap_32(attr->clockid);
	attr->sample_regs_intr = bswap_64(attr->sample_regs_intr);
	attr->sample_max_stack = bswap_16(attr->sample_max_stack);
}

/* Fields that are newer than the file stay zero, and those newer than us are left out. */
static void add_event(struct recording *recording, struct cursor bytes, struct cursor ids)
{
	struct perf_event_attr attr = { 0 };
	struct recorded_event *event;

	cursor_copy(&bytes, &attr, MIN(cursor_left(&bytes), sizeof(attr)));
	if (bytes.swap)
		swap_attr(&attr);
	event = recording_add_event(recording, &attr);
	while (cursor_left(&ids) >= sizeof(u64))
		recording_add_id(recording, event, cursor_u64(&ids));
}

static const char *keep_text(struct recording *recording, struct cursor in)
{
	const char *text = (const char *)in.at;

	if (in.overrun)
		return NULL;
	return table_intern(&recording->strings, text, strnlen(text, cursor_left(&in)));
}

static const char *take_string(struct recording *recording, struct cursor *in)
{
	return keep_text(recording, cursor_part(in, cursor_u32(in)));
}

static void take_build_id(struct recording *recording, u16 misc, struct cursor *in)
{
	u32 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct build_id id = { .size = BUILD_ID_MAX };
	const char *path;
	u8 size;

	cursor_u32(in); /* the machine's pid */
	cursor_copy(in, id.bytes, PERF_BUILD_ID_MAX);
	size = cursor_u8(in);
	if (misc & PERF_RECORD_MISC_BUILD_ID_SIZE)
		id.size = MIN(size, BUILD_ID_MAX);
	cursor_take(in, sizeof(((struct perf_record_build_id *)0)->reserved));
	path = cursor_text(in);
	if (in->overrun || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	if (mode == PERF_RECORD_MISC_KERNEL && strstr(basename(path), "vmlinux"))
		path = PERF_KERNEL_MAP_NAME;
	recording_add_build_id(recording, path, id);
}

static void take_build_ids(struct recording *recording, struct cursor *in)
{
	while (cursor_left(in) && !in->overrun) {
		struct cursor body;
		u16 misc;

		cursor_u32(in); /* the record's type */
		misc = cursor_u16(in);
		body = cursor_part(in, (u64)cursor_u16(in) - sizeof(struct perf_event_header));
		take_build_id(recording, misc, &body);
		in->overrun |= body.overrun;
	}
}

static void take_event_names(struct recording *recording, struct cursor *in)
{
	u32 count = cursor_u32(in), attr_size = cursor_u32(in);

	for (u32 i = 0; i < count && !in->overrun; i++) {
		struct recorded_event *event;
		struct cursor ids;
		const char *name;
		u32 id_count;

		cursor_take(in, attr_size);
		id_count = cursor_u32(in);
		name = take_string(recording, in);
		ids = cursor_part(in, (u64)id_count * sizeof(u64));
		event = id_count ? recording_find_event(recording, cursor_u64(&ids)) : NULL;
		if (!event && count == recording->events.count)
			event = recording->events.items[i];
		if (event && name && *name)
			event->name = name;
	}
}

static void take_command(struct recording *recording, struct cursor *in)
{
	const char *word;

	recording->command.count = 0;
	for (u32 count = cursor_u32(in); count && (word = take_string(recording, in)); count--)
		vec_push(&recording->command, word);
}

static void take_feature(struct recording *recording, u64 feature, struct cursor *in)
{
	const char **const strings[] = {
		[PERF_FEATURE_HOSTNAME] = &recording->hostname,
		[PERF_FEATURE_OSRELEASE] = &recording->kernel_release,
		[PERF_FEATURE_VERSION] = &recording->recorder_version,
		[PERF_FEATURE_ARCH] = &recording->arch,
		[PERF_FEATURE_CPUDESC] = &recording->cpu_model,
		[PERF_FEATURE_CPUID] = &recording->cpu_id,
	};

	/* Old versions of perf leave a feature empty when they cannot find it out. */
	if (!cursor_left(in))
		return;
	switch (feature) {
	case PERF_FEATURE_BUILD_ID:
		take_build_ids(recording, in);
		break;
	case PERF_FEATURE_NRCPUS:
		cursor_u32(in);
		recording->cpus_online = cursor_u32(in);
		break;
	case PERF_FEATURE_TOTAL_MEM:
		recording->memory_kb = cursor_u64(in);
		break;
	case PERF_FEATURE_CMDLINE:
		take_command(recording, in);
		break;
	case PERF_FEATURE_EVENT_DESC:
		take_event_names(recording, in);
		break;
	case PERF_FEATURE_SAMPLE_TIME:
		recording->first_sample_time = cursor_u64(in);
		recording->last_sample_time = cursor_u64(in);
		break;
	default:
		if (feature < ARRAY_SIZE(strings) && strings[feature])
			*strings[feature] = take_string(recording, in);
	}
}

static void take_attr_record(struct recording *recording, struct cursor *in)
{
	struct cursor sized = *in, attr;

	cursor_u32(&sized);
	attr = cursor_part(in, cursor_u32(&sized) ?: PERF_ATTR_SIZE_VER0);
	if (cursor_left(&attr) < PERF_ATTR_SIZE_VER0)
		in->overrun = true;
	else
		add_event(recording, attr, *in);
}

static void take_event_update(struct recording *recording, struct cursor *in)
{
	u64 type = cursor_u64(in);
	struct recorded_event *event = recording_find_event(recording, cursor_u64(in));

	if (event && type == PERF_EVENT_UPDATE_NAME && !in->overrun)
		event->name = keep_text(recording, *in);
}

void header_take_record(struct recording *recording, struct raw_record *raw)
{
	struct cursor *in = &raw->body;

	if (raw->type == PERF_RECORD_HEADER_ATTR)
		take_attr_record(recording, in);
	else if (raw->type == PERF_RECORD_HEADER_FEATURE)
		take_feature(recording, cursor_u64(in), in);
	else if (raw->type == PERF_RECORD_HEADER_BUILD_ID)
		take_build_id(recording, raw->misc, in);
	else if (raw->type == PERF_RECORD_EVENT_UPDATE)
		take_event_update(recording, in);
	if (in->overrun)
		recording_damage(recording, raw->offset,
				 "a record of type %u is shorter than its fields", raw->type);
}

static struct cursor file_from(struct cursor file, u64 offset)
{
	cursor_take(&file, offset);
	return file;
}

/* Takes an offset and a size from @in, and returns that part of @file. */
static struct cursor take_section(struct cursor file, struct cursor *in)
{
	struct cursor rest = file_from(file, cursor_u64(in));
	u64 size = cursor_u64(in);

	rest.overrun |= in->overrun;
	return cursor_part(&rest, size);
}

static bool read_events(struct recording *recording, struct cursor file, struct cursor entries,
			u64 entry_size)
{
	u64 id_bytes = 0;

	while (cursor_left(&entries) >= entry_size) {
		u64 offset = entries.at - file.at;
		struct cursor attr, ids;

		attr = cursor_part(&entries, entry_size - sizeof(struct perf_file_section));
		ids = take_section(file, &entries);
		id_bytes += cursor_left(&ids);
		if (ids.overrun || id_bytes > cursor_left(&file)) {
			recording_damage(recording, offset,
					 "an event's ids do not fit in the file");
			return false;
		}
		add_event(recording, attr, ids);
	}
	return true;
}

static bool has_feature(const u64 *features, u32 feature)
{
	return features[feature / 64] >> feature % 64 & 1;
}

/* The bits are an array of longs, whose size the file does not tell. Every perf sets HOSTNAME. */
static void take_feature_bits(struct cursor in, u64 *features)
{
	struct cursor halves = in;

	for (int i = 0; i < PERF_FEATURE_BITS / 64; i++)
		features[i] = cursor_u64(&in);
	if (has_feature(features, PERF_FEATURE_HOSTNAME) || !in.swap)
		return;
	for (int i = 0; i < PERF_FEATURE_BITS / 64; i++) {
		features[i] = cursor_u32(&halves);
		features[i] |= (u64)cursor_u32(&halves) << 32;
	}
}

static void read_features(struct recording *recording, struct cursor file, const u64 *features,
			  struct cursor sections)
{
	for (u32 feature = 0; feature < PERF_FEATURE_BITS; feature++) {
		struct cursor in;
		u64 offset;

		if (!has_feature(features, feature))
			continue;
		in = take_section(file, &sections);
		if (feature == PERF_FEATURE_UNFINISHED)
			continue;
		if (in.overrun) {
			recording_lacks_end(
				recording,
				"truncated after its samples; event names and build ids may be missing");
			return;
		}
		offset = in.at - file.at;
		if (feature == PERF_FEATURE_TRACING_DATA) {
			recording->tracing_data = (struct bytes){ in.at, cursor_left(&in) };
			recording->tracing_data_offset = offset;
		}
		take_feature(recording, feature, &in);
		if (in.overrun)
			recording_damage(recording, offset, "feature %u is shorter than its fields",
					 feature);
	}
}

static void find_data(struct recording *recording, struct cursor file, struct cursor *header,
		      struct data_section *data)
{
	u64 offset = cursor_u64(header), size = cursor_u64(header);
	struct cursor rest = file_from(file, offset);
	u64 features[PERF_FEATURE_BITS / 64];

	take_section(file, header); /* the names of tracepoints, before perf 3.12 */
	take_feature_bits(*header, features);
	/* Until perf finishes a file, it has every feature's bit set. */
	data->more_in_folder = size && has_feature(features, PERF_FEATURE_DIR_FORMAT);

	/* perf writes the size last of all. */
	data->cut_short = !size || size > cursor_left(&rest);
	data->bytes = (struct bytes){ rest.at, data->cut_short ? cursor_left(&rest) : size };
	if (!size || has_feature(features, PERF_FEATURE_UNFINISHED))
		recording_lacks_end(
			recording,
			"unfinished: its recorder was killed, ran out of room, or still runs; using what is there");
	else if (data->cut_short)
		recording_lacks_end(
			recording,
			"truncated at offset %zu, with %zu of %llu bytes of data; using those",
			cursor_left(&file), data->bytes.size, size);
	if (!data->cut_short)
		read_features(recording, file, features, file_from(file, offset + size));
}

int header_read_file(struct recording *recording, struct bytes bytes, struct data_section *data)
{
	struct cursor file = { bytes.data, bytes.data + bytes.size, recording->foreign_byte_order };
	struct cursor start = file_from(file, sizeof(u64)), header, entries;
	u64 size = cursor_u64(&start), entry_size;

	header = cursor_part(&start, size - PERF_PIPE_HEADER_SIZE);
	if (size < HEADER_SIZE_MIN || header.overrun) {
		recording_damage(recording, offsetof(struct perf_file_header, size),
				 "a header of %llu bytes in a file of %zu", size,
				 cursor_left(&file));
		return -EBADMSG;
	}
	entry_size = cursor_u64(&header);
	if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct perf_file_section)) {
		recording_damage(recording, offsetof(struct perf_file_header, attr_size),
				 "%llu bytes are too few for an event", entry_size);
		return -EBADMSG;
	}
	entries = take_section(file, &header);
	if (entries.overrun || cursor_left(&entries) < entry_size) {
		recording_damage(recording, offsetof(struct perf_file_header, attrs),
				 "the list of events is empty, or past the end of the file");
		return -EBADMSG;
	}
	if (!read_events(recording, file, entries, entry_size))
		return -EBADMSG;
	find_data(recording, file, &header, data);
	return 0;
}
