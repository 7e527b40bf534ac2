// SPDX-License-Identifier: GPL-2.0-only
/* What describes a recording: a file's header and features, or the records that stand for them. */
#include <errno.h>

#include "base/log.h"
#include "base/text.h"
#include "perfdata/notes.h"
#include "perfdata/reader.h"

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
}

/* Fields that are newer than the file stay zero, and those newer than us are left out. */
static void add_event(struct reader *reader, struct cursor attr, struct cursor ids)
{
	struct recording *recording = reader->recording;
	struct recorded_event *event = must_calloc(1, sizeof(*event));

	cursor_copy(&attr, &event->attr, MIN(cursor_left(&attr), sizeof(event->attr)));
	if (reader->swap)
		swap_attr(&event->attr);
	event->index = recording->events.count;
	vec_push(&recording->events, event);

	while (cursor_left(&ids) >= sizeof(u64)) {
		u64 id = cursor_u64(&ids);

		*(void **)table_get(&reader->events_by_id, &id, sizeof(id), sizeof(void *)) = event;
	}
}

struct recorded_event *header_find_event(const struct reader *reader, u64 id)
{
	void **event = table_find(&reader->events_by_id, &id, sizeof(id));

	return event ? *event : NULL;
}

static const char *keep_text(struct reader *reader, struct cursor in)
{
	const char *text = (const char *)in.at;

	if (in.overrun)
		return NULL;
	return table_intern(&reader->recording->strings, text, strnlen(text, cursor_left(&in)));
}

static const char *take_string(struct reader *reader, struct cursor *in)
{
	return keep_text(reader, cursor_part(in, cursor_u32(in)));
}

/* The kernel goes by several names: that of its map has a symbol added, or it is a vmlinux. */
static const char *build_id_key(const char *path)
{
	return text_starts_with(path, PERF_KERNEL_MAP_NAME) ? PERF_KERNEL_MAP_NAME : path;
}

static void take_build_id(struct reader *reader, u16 misc, struct cursor *in)
{
	u32 mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct build_id id = { .size = BUILD_ID_MAX }, *known;
	struct table *ids = &reader->recording->build_ids;
	const char *path;
	u8 size;

	cursor_u32(in); /* the machine's pid */
	cursor_copy(in, id.bytes, PERF_BUILD_ID_MAX);
	size = cursor_u8(in);
	if (misc & PERF_RECORD_MISC_BUILD_ID_SIZE)
		id.size = MIN(size, BUILD_ID_MAX);
	cursor_take(in, sizeof(((struct perf_record_build_id *)0)->reserved));
	path = build_id_key(cursor_text(in));
	if (in->overrun || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
	    mode == PERF_RECORD_MISC_GUEST_USER)
		return;
	if (mode == PERF_RECORD_MISC_KERNEL && strstr(basename(path), "vmlinux"))
		path = PERF_KERNEL_MAP_NAME;

	known = table_find(ids, path, strlen(path));
	if (!known)
		*(struct build_id *)table_add(ids, path, strlen(path), sizeof(id)) = id;
	else if (!build_id_equal(known, &id))
		known->size = 0; /* two files had this path, and nothing says which is which */
}

struct build_id header_find_build_id(const struct reader *reader, const char *path)
{
	const char *key = build_id_key(path);
	const struct build_id *id = table_find(&reader->recording->build_ids, key, strlen(key));

	return id ? *id : (struct build_id){ 0 };
}

static void take_build_ids(struct reader *reader, struct cursor *in)
{
	while (cursor_left(in) && !in->overrun) {
		struct cursor body;
		u16 misc;

		cursor_u32(in); /* the record's type */
		misc = cursor_u16(in);
		body = cursor_part(in, (u64)cursor_u16(in) - sizeof(struct perf_event_header));
		take_build_id(reader, misc, &body);
		in->overrun |= body.overrun;
	}
}

static void take_event_names(struct reader *reader, struct cursor *in)
{
	struct recording *recording = reader->recording;
	u32 count = cursor_u32(in), attr_size = cursor_u32(in);

	for (u32 i = 0; i < count && !in->overrun; i++) {
		struct recorded_event *event;
		struct cursor ids;
		const char *name;
		u32 id_count;

		cursor_take(in, attr_size);
		id_count = cursor_u32(in);
		name = take_string(reader, in);
		ids = cursor_part(in, (u64)id_count * sizeof(u64));
		event = id_count ? header_find_event(reader, cursor_u64(&ids)) : NULL;
		if (!event && count == recording->events.count)
			event = recording->events.items[i];
		if (event && name && *name)
			event->name = name;
	}
}

static void take_command(struct reader *reader, struct cursor *in)
{
	const char *word;

	reader->recording->command.count = 0;
	for (u32 count = cursor_u32(in); count && (word = take_string(reader, in)); count--)
		vec_push(&reader->recording->command, word);
}

static void take_feature(struct reader *reader, u64 feature, struct cursor *in)
{
	struct recording *recording = reader->recording;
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
		take_build_ids(reader, in);
		break;
	case PERF_FEATURE_NRCPUS:
		cursor_u32(in);
		recording->cpus_online = cursor_u32(in);
		break;
	case PERF_FEATURE_TOTAL_MEM:
		recording->memory_kb = cursor_u64(in);
		break;
	case PERF_FEATURE_CMDLINE:
		take_command(reader, in);
		break;
	case PERF_FEATURE_EVENT_DESC:
		take_event_names(reader, in);
		break;
	case PERF_FEATURE_SAMPLE_TIME:
		recording->first_sample_time = cursor_u64(in);
		recording->last_sample_time = cursor_u64(in);
		break;
	default:
		if (feature < ARRAY_SIZE(strings) && strings[feature])
			*strings[feature] = take_string(reader, in);
	}
}

static void take_attr_record(struct reader *reader, struct cursor *in)
{
	struct cursor sized = *in, attr;

	cursor_u32(&sized);
	attr = cursor_part(in, cursor_u32(&sized) ?: PERF_ATTR_SIZE_VER0);
	if (cursor_left(&attr) < PERF_ATTR_SIZE_VER0)
		in->overrun = true;
	else
		add_event(reader, attr, *in);
}

static void take_event_update(struct reader *reader, struct cursor *in)
{
	u64 type = cursor_u64(in);
	struct recorded_event *event = header_find_event(reader, cursor_u64(in));

	if (event && type == PERF_EVENT_UPDATE_NAME && !in->overrun)
		event->name = keep_text(reader, *in);
}

void header_take_record(struct reader *reader, struct raw_record *raw)
{
	struct cursor *in = &raw->body;

	if (raw->type == PERF_RECORD_HEADER_ATTR)
		take_attr_record(reader, in);
	else if (raw->type == PERF_RECORD_HEADER_FEATURE)
		take_feature(reader, cursor_u64(in), in);
	else if (raw->type == PERF_RECORD_HEADER_BUILD_ID)
		take_build_id(reader, raw->misc, in);
	else if (raw->type == PERF_RECORD_EVENT_UPDATE)
		take_event_update(reader, in);
	if (in->overrun)
		recording_damage(reader->recording, raw->offset,
				 "a record of type %u is shorter than its fields", raw->type);
}

static struct cursor file_from(const struct reader *reader, u64 offset)
{
	struct cursor in = { reader->file.data, reader->file.data + reader->file.size,
			     reader->swap };

	cursor_take(&in, offset);
	return in;
}

/* Takes an offset and a size from @in, and returns that part of the file. */
static struct cursor take_section(const struct reader *reader, struct cursor *in)
{
	struct cursor rest = file_from(reader, cursor_u64(in));
	u64 size = cursor_u64(in);

	rest.overrun |= in->overrun;
	return cursor_part(&rest, size);
}

static bool read_events(struct reader *reader, struct cursor entries, u64 entry_size)
{
	u64 id_bytes = 0;

	while (cursor_left(&entries) >= entry_size) {
		u64 offset = entries.at - reader->file.data;
		struct cursor attr, ids;

		attr = cursor_part(&entries, entry_size - sizeof(struct perf_file_section));
		ids = take_section(reader, &entries);
		id_bytes += cursor_left(&ids);
		if (ids.overrun || id_bytes > reader->file.size) {
			recording_damage(reader->recording, offset,
					 "an event's ids do not fit in the file");
			return false;
		}
		add_event(reader, attr, ids);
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

static void read_features(struct reader *reader, const u64 *features, struct cursor sections)
{
	for (u32 feature = 0; feature < PERF_FEATURE_BITS; feature++) {
		struct cursor in;
		u64 offset;

		if (!has_feature(features, feature))
			continue;
		in = take_section(reader, &sections);
		if (feature == PERF_FEATURE_UNFINISHED)
			continue;
		if (in.overrun) {
			log_warning(
				"%s is truncated after its samples; event names and build ids may be missing",
				reader->recording->path);
			return;
		}
		offset = in.at - reader->file.data;
		if (feature == PERF_FEATURE_TRACING_DATA) {
			reader->recording->tracing_data = (struct bytes){ in.at, cursor_left(&in) };
			reader->recording->tracing_data_offset = offset;
		}
		take_feature(reader, feature, &in);
		if (in.overrun)
			recording_damage(reader->recording, offset,
					 "feature %u is shorter than its fields", feature);
	}
}

static int find_data(struct reader *reader, struct cursor *header, struct bytes *data)
{
	const char *path = reader->recording->path;
	u64 offset = cursor_u64(header), size = cursor_u64(header);
	struct cursor rest = file_from(reader, offset);
	u64 features[PERF_FEATURE_BITS / 64];

	take_section(reader, header); /* the names of tracepoints, before perf 3.12 */
	take_feature_bits(*header, features);
	if (has_feature(features, PERF_FEATURE_DIR_FORMAT) && size) {
		log_error("%s is one part of a folder\n" THREADS_HINT, path);
		return -ENOTSUP;
	}

	/* perf writes the size last of all. */
	reader->cut_short = !size || size > cursor_left(&rest);
	*data = (struct bytes){ rest.at, reader->cut_short ? cursor_left(&rest) : size };
	if (!size || has_feature(features, PERF_FEATURE_UNFINISHED))
		log_warning(
			"%s is unfinished: its recorder was killed, or still runs; using what is there",
			path);
	else if (reader->cut_short)
		log_warning(
			"%s is truncated at offset %zu, with %zu of %llu bytes of data; using those",
			path, reader->file.size, data->size, size);
	if (!reader->cut_short)
		read_features(reader, features, file_from(reader, offset + size));
	return 0;
}

int header_read_file(struct reader *reader, struct bytes *data)
{
	struct cursor file = file_from(reader, sizeof(u64)), header, entries;
	u64 size = cursor_u64(&file), entry_size;

	header = cursor_part(&file, size - PERF_PIPE_HEADER_SIZE);
	if (size < HEADER_SIZE_MIN || header.overrun) {
		recording_damage(reader->recording, offsetof(struct perf_file_header, size),
				 "a header of %llu bytes in a file of %zu", size,
				 reader->file.size);
		return -EBADMSG;
	}
	entry_size = cursor_u64(&header);
	if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct perf_file_section)) {
		recording_damage(reader->recording, offsetof(struct perf_file_header, attr_size),
				 "%llu bytes are too few for an event", entry_size);
		return -EBADMSG;
	}
	entries = take_section(reader, &header);
	if (entries.overrun || cursor_left(&entries) < entry_size) {
		recording_damage(reader->recording, offsetof(struct perf_file_header, attrs),
				 "the list of events is empty, or past the end of the file");
		return -EBADMSG;
	}
	if (!read_events(reader, entries, entry_size))
		return -EBADMSG;
	return find_data(reader, &header, data);
}
