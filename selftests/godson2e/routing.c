// SPDX-License-Identifier: GPL-2.0-only
/* Each of the 32 events reaches its own counter and selector. */
#include "emulator.h"
#include "selftest.h"

/* What the injecting code adds to the events that the emulator models. */
#define OWN_EVENTS 2000

TEST(every_pair_counts_its_own_events)
{
	for (unsigned int first = 0; first < EVENTS_PER_COUNTER; first++) {
		for (unsigned int second = EVENTS_PER_COUNTER; second < EVENTS; second++) {
			/* Either counter may lead. */
			unsigned int a = (first + second) % 2 ? first : second;
			unsigned int b = first + second - a;
			int leader = event_open(counting_attr(a), -1);
			int sibling = event_open(counting_attr(b), leader);

			event_enable(leader);
			inject_signatures();
			event_disable(leader);
			EXPECT_BETWEEN(SIGNATURE(a), event_count(leader),
				       SIGNATURE(a) + OWN_EVENTS);
			EXPECT_BETWEEN(SIGNATURE(b), event_count(sibling),
				       SIGNATURE(b) + OWN_EVENTS);
			close(sibling);
			close(leader);
		}
	}
}

TEST(every_event_can_be_sampled)
{
	const unsigned int periods = 5;

	SKIP_UNLESS(!pmu.timer, "there is no overflow interrupt");
	for (unsigned int event = 0; event < EVENTS; event++) {
		struct perf_event_attr attr = sampling_attr(event, SIGNATURE(event));
		int fd = event_open(attr, -1);
		struct ring ring = ring_map(fd, attr.sample_type);

		event_enable(fd);
		for (unsigned int i = 0; i < periods; i++)
			inject_signatures();
		event_disable(fd);
		EXPECT_EQ(periods, ring_drain(&ring).count) TH_LOG("event %#x", event);
		ring_unmap(&ring);
		close(fd);
	}
}

TEST(events_of_one_counter_are_refused_as_a_group)
{
	for (unsigned int event = 0; event < EVENTS; event++) {
		struct perf_event_attr rival = counting_attr(event ^ 1);
		int leader = event_open(counting_attr(event), -1);

		EXPECT_EQ(-EINVAL, event_try_open(&rival, 0, -1, leader));
		close(leader);
	}
	EXPECT_NE(NULL, pmu_last_refusal());
}

TEST(events_of_one_counter_take_turns)
{
	const unsigned int events[] = { EVENT_QUIET_0, EVENT_QUIET_0 + 1 };
	const uint64_t rounds = 2000, loops = loops_for_ms(400) / rounds;
	int fds[2];

	for (int i = 0; i < 2; i++) {
		fds[i] = event_open(counting_attr(events[i]), -1);
		event_enable(fds[i]);
	}
	for (uint64_t round = 0; round < rounds; round++) {
		inject_signatures();
		spin(loops);
	}
	for (int i = 0; i < 2; i++) {
		struct reading reading = event_read(fds[i]);

		EXPECT_EQ(0, reading.count % SIGNATURE(events[i]));
		EXPECT_WITHIN(10, reading.enabled / 2, reading.running);
		EXPECT_WITHIN(5, rounds * SIGNATURE(events[i]), event_scaled_count(fds[i]));
	}
}

TEST(config_past_the_selectors_is_refused)
{
	const uint64_t configs[] = { EVENTS, 0xff, 1ULL << 32 };

	for (size_t i = 0; i < ARRAY_SIZE(configs); i++) {
		struct perf_event_attr attr = counting_attr(configs[i]);

		EXPECT_LT(event_try_open(&attr, 0, -1, -1), 0);
	}
}

SELFTEST_MAIN
