// SPDX-License-Identifier: GPL-2.0-only
/*
 * A libFuzzer target: its input is an event's sample type and then the records of a ring, which are
 * fed as record and top feed them. Each part is a round.
 */
#include "harness.h"
#include "perfdata/recording.h"

/* More than one of the reader's chunks. */
#define LONG_FEED_SIZE (300 << 10)

/* Reads every byte, so that the sanitizer sees a record whose chunk has gone. */
static int copy_record(void *context, const struct record *record)
{
	if (record->bytes.size)
		memcpy(context, record->bytes.data, record->bytes.size);
	return 0;
}

/* A ring holds whole records. */
static void feed_round(struct recording *recording, struct bytes round)
{
	static u64 copy[RECORD_SIZE_MAX / sizeof(u64) + 1];
	struct perf_event_header header;

	while (round.size >= sizeof(header)) {
		memcpy(&header, round.data, sizeof(header));
		if (header.size < sizeof(header) || header.size > round.size)
			break;
		recording_feed(recording, memcpy(copy, round.data, header.size));
		round = (struct bytes){ round.data + header.size, round.size - header.size };
	}
	recording_end_round(recording);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct perf_event_attr attr = { .sample_id_all = 1, .sample_regs_user = 7 };
	size_t skip = sizeof(attr.sample_type), repeats;
	static u8 visited[UINT16_MAX];
	struct recording recording;

	if (size <= skip)
		return 0;
	memcpy(&attr.sample_type, data, skip);
	recording_open_live(&recording, "the feed", copy_record, visited);
	recording_add_event(&recording, &attr);
	recording.whole_groups = size % 2;
	for (repeats = size % 64 == 63 ? LONG_FEED_SIZE / size + 1 : 1; repeats; repeats--)
		for (struct bytes input = { data + skip, size - skip }; input.size;)
			feed_round(&recording, take_part(&input));
	recording_flush(&recording);
	recording_close(&recording);
	return 0;
}
