// SPDX-License-Identifier: GPL-2.0
/* Records that the kernel of today does not write: long payloads, and a clock that is reset. */
#include "synth.h"

#define UNKNOWN_KIND	200
#define SECOND		1000000000ULL
#define UPTIME		(3600 * SECOND)
#define MAX_CALLS	16

struct calls {
	struct ksled_call list[MAX_CALLS];	/* in order of ending */
	size_t count;
	struct ksled_summary sum;
};

static int note_call(void *ctx, struct ksled_call *call)
{
	struct calls *calls = ctx;

	assert_true(calls->count < MAX_CALLS);
	calls->list[calls->count++] = *call;
	return 0;
}

static struct calls pair_and_free(struct synth *s)
{
	const struct ksled_pair_ops ops = { sizeof(ops), .end = note_call };
	struct ksled_reader *reader;
	struct ksled_trace *trace;
	struct calls calls = {};

	assert_int_equal(ksled_trace_open(synth_save(s), &trace), 0);
	assert_int_equal(ksled_reader_new(trace, &reader), 0);
	assert_int_equal(ksled_reader_pair(reader, &ops, &calls), 0);
	calls.sum = *ksled_reader_summary(reader);
	ksled_reader_free(reader);
	ksled_trace_close(trace);
	synth_free(s);
	return calls;
}

static void assert_took(const struct calls *calls, size_t index, u64 ns)
{
	assert_true(index < calls->count);
	assert_int_equal(calls->list[index].flags & KSLED_CALL_UNTIMED, 0);
	assert_int_equal(calls->list[index].time.total, ns);
}

static void payloads_of_any_length_come_back_whole(void **state)
{
	static const size_t sizes[] = { 1, 8, 12, 14, 26, 126, 127, 1000, 9, 14000, 200 };
	struct synth *s = synth_new(1);
	const struct ksled_event *event;
	struct ksled_reader *reader;
	struct ksled_trace *trace;
	static u8 bytes[14000];

	for (size_t i = 0; i < sizeof(bytes); i++)
		bytes[i] = 1 + i % 251;
	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
		synth_record(s, 1 + i, UNKNOWN_KIND, 0, 0, bytes, sizes[i]);
	assert_int_equal(ksled_trace_open(synth_save(s), &trace), 0);
	assert_int_equal(ksled_reader_new(trace, &reader), 0);

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t got;

		assert_int_equal(ksled_reader_next(reader, &event), 1);
		got = event->nr_values * sizeof(u64);
		assert_in_range(got, sizes[i], sizes[i] + KSLED_DATA_BYTES - 1);
		assert_memory_equal(event->values, bytes, sizes[i]);
		while (got-- > sizes[i])
			assert_int_equal(((const u8 *)event->values)[got], 0);
	}
	ksled_reader_free(reader);
	ksled_trace_close(trace);
	synth_free(s);
}

static void calls_on_both_sides_of_resets_are_timed(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f");
	struct calls calls;

	synth_on(s, 0, 7);
	synth_call(s, UPTIME, UPTIME + 100, f, 0);
	synth_entry(s, UPTIME + 200, f, 0);
	synth_exit(s, 2 * SECOND, f, 0);
	synth_call(s, 3 * SECOND, 3 * SECOND + 300, f, 0);
	synth_call(s, 5 * SECOND, 6 * SECOND, f, 0);
	synth_gap(s, SECOND, 0);
	synth_call(s, SECOND + 10, SECOND + 410, f, 0);
	calls = pair_and_free(s);

	assert_int_equal(calls.count, 5);
	assert_took(&calls, 0, 100);
	/* Such a file does not say how long the machine slept. */
	assert_true(calls.list[1].flags & KSLED_CALL_CUT);
	assert_took(&calls, 2, 300);
	assert_took(&calls, 3, SECOND);
	assert_took(&calls, 4, 400);
	assert_int_equal(calls.list[3].start - calls.list[2].start, 2 * SECOND);
}

/* After the reset, task 7 begins a call on CPU 0 and ends it on CPU 1. */
static void migrate_after_reset(struct synth *s, u32 f)
{
	synth_on(s, 0, 7);
	synth_call(s, UPTIME + 5000, UPTIME + 5100, f, 0);
	synth_call(s, SECOND, SECOND + 200, f, 0);
	synth_entry(s, 3 * SECOND, f, 0);
	synth_switch(s, 3 * SECOND + 100, 0, KSLED_SWITCH_PREEMPT);
	synth_on(s, 1, 8);
	synth_call(s, 2 * SECOND, 2 * SECOND + 300, f, 0);
	synth_switch(s, 3 * SECOND + 400, 7, KSLED_SWITCH_SLEEP);
	synth_exit(s, 3 * SECOND + 900, f, 0);
}

static void the_cpus_stay_in_step_after_a_reset(void **state)
{
	struct synth *s = synth_new(2);
	u32 f = synth_func(s, "f");
	struct calls calls;

	synth_on(s, 1, 8);
	synth_call(s, UPTIME, UPTIME + 50, f, 0);
	migrate_after_reset(s, f);
	calls = pair_and_free(s);

	assert_took(&calls, 0, 50);
	assert_took(&calls, 1, 100);
	assert_took(&calls, 2, 200);
	assert_took(&calls, 3, 300);
	assert_took(&calls, 4, 900);
	assert_int_equal(calls.sum.anomalies, 0);
}

static void a_ring_that_starts_after_a_reset_is_in_step_too(void **state)
{
	struct synth *s = synth_new(2);
	struct calls calls;

	s->info.options |= KSLED_RECORD_OVERWRITE;
	s->cpus[1].end.flags = FILE_CPU_WRAPPED;
	migrate_after_reset(s, synth_func(s, "f"));
	calls = pair_and_free(s);

	assert_took(&calls, 0, 100);
	assert_took(&calls, 1, 200);
	assert_took(&calls, 2, 300);
	assert_took(&calls, 3, 900);
}

/* Its records carry times of their own, which must move with the clock. */
static void a_trigger_after_a_reset_keeps_its_time(void **state)
{
	u64 fires_at = SECOND + 500, firing[] = { SECOND + 100, 0, KSLED_CAUSE_SLOW }, took = 0;
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f");
	const struct ksled_event *event;
	struct ksled_reader *reader;
	struct ksled_trace *trace;

	synth_on(s, 0, 7);
	synth_call(s, UPTIME, UPTIME + 100, f, 0);
	synth_call(s, firing[0], fires_at, f, 0);
	synth_record(s, fires_at, KSLED_EV_TRIGGER, f, synth_sp(0), firing, sizeof(firing));
	assert_int_equal(ksled_trace_open(synth_save(s), &trace), 0);
	assert_int_equal(ksled_reader_new(trace, &reader), 0);

	while (ksled_reader_next(reader, &event) > 0) {
		if (event->type == KSLED_EVENT_TRIGGER)
			took = event->tsc - event->values[0];
	}
	assert_int_equal(took, 400);
	ksled_reader_free(reader);
	ksled_trace_close(trace);
	synth_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(payloads_of_any_length_come_back_whole),
		cmocka_unit_test(calls_on_both_sides_of_resets_are_timed),
		cmocka_unit_test(the_cpus_stay_in_step_after_a_reset),
		cmocka_unit_test(a_ring_that_starts_after_a_reset_is_in_step_too),
		cmocka_unit_test(a_trigger_after_a_reset_keeps_its_time),
	};

	return cmocka_run_group_tests_name("stream", tests, NULL, NULL);
}
