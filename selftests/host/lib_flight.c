// SPDX-License-Identifier: GPL-2.0
/* Writing out an overwriting ring, and pairing the call that fired a trigger. */
#include "calls.h"
#include "flight.h"

#define BLOCK		KSLED_BLOCK_SLOTS
#define SLOTS		(4 * BLOCK)
#define SYNC_SLOTS	3
#define KIND		100	/* unknown, so it needs no tables */

struct counts {
	u64 first;		/* the position of the first record */
	u64 records;
	u64 gaps;
};

/* Each block starts with a SYNC, and each other slot's id is its position. */
static void fill(struct ksled_record *slots, u64 head)
{
	for (u64 pos = 0; pos < head; pos++) {
		struct ksled_record *slot = &slots[pos % SLOTS];
		struct ksled_data data = { KSLED_LAP(pos, SLOTS), .kind = KSLED_EV_DATA };
		u64 tsc = pos - pos % BLOCK;

		*slot = (struct ksled_record){ pos << 8 | data.lap, .what = KIND << 24 | pos };
		if (pos % BLOCK == 0)
			slot->what = KSLED_EV_SYNC << 24;
		if (pos % BLOCK == 1)
			memcpy(data.bytes, &tsc, sizeof(tsc));
		if (pos % BLOCK && pos % BLOCK < SYNC_SLOTS)
			memcpy(slot, &data, sizeof(data));
	}
}

/* A snapshot from the head @from to the head @to. If not 0, the slot at @stale is a lap old. */
static struct counts snapshot(u64 from, u64 to, u64 stale)
{
	static struct ksled_record slots[SLOTS];
	struct ksled_stats before = { .head = from }, now = { .head = to };
	struct rings rings = { slots, NULL, SLOTS, 1 };
	struct synth *s = synth_new(1);
	const struct ksled_event *event;
	struct ksled_reader *reader;
	struct counts counts = {};
	struct ksled_trace *trace;
	struct writer *writer;
	struct firing firing;
	struct file_cpu end;
	u64 bytes;

	fill(slots, to);
	slots[stale % SLOTS].stamp -= stale != 0;
	assert_int_equal(ksled__writer_new(synth_save(s), &s->info, "", &writer), 0);
	assert_int_equal(ksled__flight_write(&rings, &before, &now, writer, &end, &firing), 0);
	assert_int_equal(ksled__writer_add(writer, CHUNK_END, 0, &end, sizeof(end)), 0);
	assert_int_equal(ksled__writer_commit(writer, &bytes), 0);
	ksled__writer_free(writer);

	assert_int_equal(ksled_trace_open(s->path, &trace), 0);
	assert_int_equal(ksled_reader_new(trace, &reader), 0);
	while (ksled_reader_next(reader, &event) > 0) {
		if (event->type == KIND && !counts.records++)
			counts.first = event->id;
	}
	counts.gaps = ksled_reader_summary(reader)->gaps;
	ksled_reader_free(reader);
	ksled_trace_close(trace);
	synth_free(s);
	return counts;
}

static void a_wrapped_ring_starts_at_a_whole_block(void **state)
{
	struct counts counts = snapshot(0, 2 * SLOTS + 10, 0);

	assert_int_equal(counts.first, SLOTS + BLOCK + SYNC_SLOTS);
	assert_int_equal(counts.records, 3 * BLOCK + 10 - 4 * SYNC_SLOTS);
	assert_int_equal(counts.gaps, 1);
}

static void a_snapshot_starts_where_the_last_ended(void **state)
{
	struct counts counts = snapshot(SLOTS + 10, SLOTS + BLOCK + 20, 0);

	assert_int_equal(counts.first, SLOTS + BLOCK + SYNC_SLOTS);
	assert_int_equal(counts.records, 20 - SYNC_SLOTS);
	assert_int_equal(counts.gaps, 0);
	assert_int_equal(snapshot(10, 10, 0).records, 0);
}

/* The record before the stale slot goes too, since that could have been its payload. */
static void a_wrong_lap_is_a_gap_to_the_end_of_its_block(void **state)
{
	struct counts counts = snapshot(0, 3 * BLOCK, BLOCK + 100);

	assert_int_equal(counts.records, 2 * BLOCK + 99 - 3 * SYNC_SLOTS);
	assert_int_equal(counts.gaps, 1);
	assert_int_equal(snapshot(0, 3 * BLOCK, 2 * BLOCK).gaps, 1);
}

/* The gap cuts the first tail target, and hides the entry of the one that returns. */
static void the_culprit_and_its_caller_outlive_a_gap(void **state)
{
	struct synth *s = synth_new(1);
	u32 outer = synth_func(s, "outer"), culprit = synth_func(s, "culprit");
	u32 first = synth_func(s, "first"), second = synth_func(s, "second");
	const struct ksled_call *call;
	struct calls *calls;
	u64 fires_at = 901;

	synth_on(s, 0, 7);
	synth_entry(s, 100, outer, 0);
	synth_entry(s, 200, culprit, 1);
	synth_record(s, 200, KSLED_EVENT_CULPRIT, culprit, synth_sp(1), &fires_at, sizeof(fires_at));
	synth_event(s, 210, KSLED_EV_TAIL, culprit, 1);
	synth_entry(s, 220, first, 1);
	synth_gap(s, 800, 2);
	synth_return(s, 900, second, 1, -28);
	synth_exit(s, 950, outer, 0);

	calls = calls_pair(s);
	call = call_at(calls, 200);
	assert_int_equal(calls->count, 3);
	assert_int_equal(call->time.total, 700);
	assert_int_equal(call->retval, -28);
	assert_true(call->flags & KSLED_CALL_TRIGGER && call->flags & KSLED_CALL_PARTIAL);
	assert_int_equal(ENDING(call_at(calls, 220)), KSLED_CALL_CUT);
	assert_int_equal(call_at(calls, 100)->time.total, 850);
	assert_true(call_at(calls, 100)->flags & KSLED_CALL_PARTIAL);
	calls_free(calls);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wrapped_ring_starts_at_a_whole_block),
		cmocka_unit_test(a_snapshot_starts_where_the_last_ended),
		cmocka_unit_test(a_wrong_lap_is_a_gap_to_the_end_of_its_block),
		cmocka_unit_test(the_culprit_and_its_caller_outlive_a_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
