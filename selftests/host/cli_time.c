// SPDX-License-Identifier: GPL-2.0
/* The views' times on other clocks, and traces on standard input. */
#include "command.h"

#define SECOND		1000000000ULL
#define BOOT		(1700000000 * SECOND)	/* 2023-11-14T22:13:20Z */
#define DAY		(86400 * SECOND)

/*
 * The time of day runs 0.1% fast from 100 s on. At 102 s it is set back a day, and
 * from 103 s to 163 s the machine sleeps. There is a call in each stretch.
 */
static struct synth *eventful_trace(void)
{
	static const struct ksled_clock_sample samples[] = {
		{ 100 * SECOND, BOOT + 100 * SECOND, 90 * SECOND, 95 * SECOND },
		{ 102 * SECOND, BOOT + 102002000000, 92002000000, 97 * SECOND },
		{ 103 * SECOND, BOOT + 103002000000 - DAY, 93002000000, 98 * SECOND },
		{ 163 * SECOND, BOOT + 163002000000 - DAY, 93002000000, 98 * SECOND,
		  KSLED_SAMPLE_RESUMED },
	};
	static const u64 starts[] = { 101 * SECOND, 102500000000, 104 * SECOND, 164 * SECOND };
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f");

	s->info.options |= KSLED_RECORD_OVERWRITE;
	s->info.start_time = BOOT / SECOND - 7 * 86400;
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		synth_call(s, starts[i], starts[i] + 10, f, 0);
	synth_flush(s);
	assert_int_equal(ksled__writer_add(s->writer, CHUNK_CLOCKS, sizeof(*samples), samples,
					   sizeof(samples)), 0);
	synth_save(s);
	return s;
}

static const char *entry_times(const struct synth *s, const char *clock)
{
	return shell("ksled dump -i %s --time %s | awk '/entry/ { print $1 }' | xargs", s->path,
		     clock)->out;
}

static void events_follow_drift_a_jump_and_a_suspend(void **state)
{
	struct synth *s = eventful_trace();

	assert_string_equal(entry_times(s, "utc"),
			    "2023-11-14T22:15:01.001000000Z 2023-11-13T22:15:02.502000000Z 2023-11-13T22:15:04.002000000Z 2023-11-13T22:16:04.002000000Z\n");
	assert_string_equal(entry_times(s, "dmesg"),
			    "96.000000000 97.500000000 98.000000000 99.000000000\n");
	assert_string_equal(entry_times(s, "monotonic"),
			    "91.001000000 92.502000000 93.002000000 94.002000000\n");
	assert_contains(shell("ksled tree -i %s --no-fold --time dmesg", s->path)->out,
			"at 97.500000 s\n");
	assert_contains(shell("ksled tree -i %s --time utc", s->path)->out,
			"at 2023-11-14T22:15:01.001000Z\n");
	assert_refused(shell("ksled dump -i %s --time local", s->path), "dmesg");
	synth_free(s);
}

static void started_is_time_0(void **state)
{
	struct synth *s = eventful_trace();

	assert_string_equal(shell("ksled info -i %s --format json | jq -j '.started, \" \", .dmesg_ns, \" \", .suspends'",
				  s->path)->out,
			    "2023-11-14T22:15:01Z 96000000000 1");
	synth_free(s);
}

static void an_old_snapshot_has_no_time_of_day(void **state)
{
	struct synth *s = synth_new(1);

	s->info.options |= KSLED_RECORD_OVERWRITE;
	s->info.start_time = BOOT / SECOND;
	synth_call(s, 10, 20, synth_func(s, "f"), 0);
	assert_string_equal(shell("ksled info -i %s --format json | jq -j '.started, .dmesg_ns'",
				  synth_save(s))->out, "nullnull");
	assert_refused(shell("ksled dump -i %s --time dmesg", s->path), "older ksled");
	synth_free(s);
}

static void a_trace_can_come_through_a_pipe(void **state)
{
	struct synth *s = eventful_trace();

	assert_string_equal(csv_field(shell("cat %s | ksled report -i - --format csv", s->path)->out,
				      "f", "calls"), "4");
	assert_refused(shell("echo text | ksled report -i -"), "not a ksled trace");
	assert_refused(shell(": | TMPDIR=/no/such ksled report -i -"), "/no/such");
	synth_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(events_follow_drift_a_jump_and_a_suspend),
		cmocka_unit_test(started_is_time_0),
		cmocka_unit_test(an_old_snapshot_has_no_time_of_day),
		cmocka_unit_test(a_trace_can_come_through_a_pipe),
	};

	return cmocka_run_group_tests_name("time", tests, NULL, NULL);
}
