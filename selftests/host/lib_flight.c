// SPDX-License-Identifier: GPL-2.0
/* Writing out an overwriting ring, and pairing the calls that fired triggers. */
#include <pthread.h>
#include <unistd.h>

#include "calls.h"
#include "control/flight.h"

#define SLOTS		(4 * SEGMENT)
#define KIND		100	/* unknown, so it needs no tables */
#define PID		7
#define NO_TIME		UINT64_MAX
#define FOR_EVER	INT64_MAX

/* One ring, written as the kernel writes it. */
static struct {
	struct ksled_record slots[SLOTS];
	u64 head;
	u64 lost;
	bool gap;
} ring;

/* What to take of it. */
struct request {
	struct ring_place from;
	u64 since, until;
	u64 overrun;		/* slots that are written while it is being copied */
	struct ksled_firing *firings;
	size_t nr_firings;
	struct window *taken;	/* earlier */
};

struct counts {
	u64 first, last;	/* the times of those of KIND */
	u64 records;
	u64 gaps, lost;
	u64 gap_start;		/* of the last */
	struct ring_place end;
};

static void put_slots(struct ksled_record record, const void *payload, size_t bytes)
{
	struct ksled_record *slot = &ring.slots[ring.head % SLOTS];

	*slot = record;
	for (size_t count = ksled__payload_set(slot, payload, bytes); count--; slot++)
		slot->stamp |= KSLED_LAP(ring.head++, SLOTS);
}

static void put(u64 tsc, u32 kind, u32 id, u32 depth)
{
	struct ksled_sync sync = { tsc, ring.lost, ring.gap ? KSLED_SYNC_GAP : 0 };
	struct ksled_task task = { .tgid = PID };

	while (ring.gap && ring.head % SEGMENT)
		put_slots((struct ksled_record){ tsc << 8 }, NULL, 0);
	if (!(ring.head % SEGMENT)) {
		put_slots((struct ksled_record){ tsc << 8, .what = KSLED_EV_SYNC << 24 }, &sync,
			  sizeof(sync));
		put_slots((struct ksled_record){ tsc << 8, .what = KSLED_EV_TASK << 24 | PID }, &task,
			  sizeof(task));
	}
	ring.gap = false;
	put_slots((struct ksled_record){ tsc << 8, synth_sp(depth), .what = kind << 24 | id }, NULL, 0);
}

static void drop(u64 events)
{
	ring.lost += events;
	ring.gap = true;
}

/* One record of KIND at each time from @from to @to. */
static void fill(u64 from, u64 to)
{
	for (u64 tsc = from; tsc <= to; tsc++)
		put(tsc, KIND, 0, 0);
}

/* Make the snapshot the one CPU's records in @s. Returns where it ends. */
static struct ring_place snapshot(struct synth *s, struct request r)
{
	struct ksled_stats now = { 0, KSLED_STATS_RUNNING, ring.head, ring.lost };
	struct rings rings = { ring.slots, NULL, SLOTS, 1 };
	struct window window = r.taken ? *r.taken : (struct window){};
	struct flight flight = { &window, 1, KSLED_OPT_RETVAL, r.firings, r.nr_firings };
	u64 bytes;

	now.flags |= ring.gap ? KSLED_STATS_GAP : 0;
	r.since = r.since ?: NO_TIME;
	assert_int_equal(ksled__window_take(&window, &rings, &now, r.from, r.since, true), 0);
	ksled__window_keep(&window, ring.head + r.overrun, 0);
	ksled__window_trim(&window, r.from, r.since, r.until ?: FOR_EVER);

	synth_flush(s);
	assert_int_equal(ksled__flight_write(&flight, s->writer), 0);
	assert_int_equal(ksled__writer_commit(s->writer, &bytes), 0);
	ksled__writer_free(s->writer);
	s->writer = NULL;
	ksled__window_uninit(&window);
	return window.end;
}

static struct counts count(struct request request)
{
	struct synth *s = synth_new(1);
	struct counts counts = { .end = snapshot(s, request) };
	const struct ksled_event *event;
	struct ksled_reader *reader;
	struct ksled_trace *trace;

	assert_int_equal(ksled_trace_open(s->path, &trace), 0);
	assert_int_equal(ksled_reader_new(trace, &reader), 0);
	while (ksled_reader_next(reader, &event) > 0) {
		if (event->type == KSLED_EVENT_GAP)
			counts.gap_start = event->tsc;
		if (event->type != KIND)
			continue;
		counts.first = counts.records++ ? counts.first : event->tsc;
		counts.last = event->tsc;
	}
	counts.gaps = ksled_reader_summary(reader)->gaps;
	counts.lost = ksled_reader_summary(reader)->lost;
	ksled_reader_free(reader);
	ksled_trace_close(trace);
	synth_free(s);
	return counts;
}

#define COUNT(...)	count((struct request){ __VA_ARGS__ })

static void assert_records(struct counts counts, u64 first, u64 last, u64 gaps)
{
	assert_int_equal(counts.first, first);
	assert_int_equal(counts.last, last);
	assert_int_equal(counts.records, last - first + 1);
	assert_int_equal(counts.gaps, gaps);
}

static int empty_ring(void **state)
{
	memset(&ring, 0, sizeof(ring));
	return 0;
}

static u64 time_of_segment(u64 index)
{
	return segment_sync(&ring.slots[index * SEGMENT % SLOTS]).tsc;
}

static void a_wrapped_ring_starts_at_a_whole_segment(void **state)
{
	fill(1, 2 * SLOTS);
	assert_records(COUNT(), time_of_segment(5), 2 * SLOTS, 1);
}

static void what_is_overwritten_during_the_copy_is_left_out(void **state)
{
	fill(1, 2 * SLOTS);
	assert_records(COUNT(.overrun = SEGMENT), time_of_segment(6), 2 * SLOTS, 1);
	assert_int_equal(COUNT(.overrun = 2 * SLOTS).records, 0);
	assert_int_equal(COUNT(.overrun = 2 * SLOTS).gaps, 1);
}

/* The cut falls on each side of a segment's edge in turn. */
static void snapshots_share_out_the_records_exactly(void **state)
{
	fill(1, 2000);
	for (u64 cut = time_of_segment(1) - 3; cut < time_of_segment(1) + 3; cut++) {
		struct counts first = COUNT(.until = cut);

		assert_records(first, 1, cut, 0);
		assert_records(COUNT(first.end), cut + 1, 2000, 0);
	}
	assert_int_equal(COUNT(COUNT().end).records, 0);
}

static void a_snapshot_reaches_back_to_an_earlier_call(void **state)
{
	struct ring_place from;

	fill(1, 3000);
	from = COUNT(.until = 2500).end;
	assert_records(COUNT(from, .since = 700), 700, 3000, 0);
	assert_records(COUNT(from, .since = 2800), 2501, 3000, 0);
	fill(3001, 5000);
	assert_records(COUNT(from, .since = 700), time_of_segment(1), 5000, 1);
}

static void each_snapshot_counts_the_losses_within_it(void **state)
{
	struct counts first, second;

	fill(1, 100);
	drop(5);
	fill(200, 300);
	first = COUNT();
	assert_int_equal(first.lost, 5);

	fill(301, 400);
	assert_records(COUNT(first.end, .since = 250), 250, 400, 0);
	assert_int_equal(COUNT(first.end, .since = 50).lost, 5);

	/* The cut falls in a gap, so both sides have it. */
	drop(3);
	fill(500, 600);
	second = COUNT(first.end, .until = 450);
	assert_records(second, 301, 400, 1);
	assert_records(COUNT(second.end), 500, 600, 1);
	assert_int_equal(second.lost + COUNT(second.end).lost, 3);
}

static void take_early(struct window *w, u64 tsc)
{
	struct ksled_stats now = { 0, KSLED_STATS_RUNNING, ring.head, ring.lost };
	struct rings rings = { ring.slots, NULL, SLOTS, 1 };

	assert_int_equal(ksled__window_take(w, &rings, &now, (struct ring_place){}, NO_TIME, true), 0);
	ksled__window_keep(w, ring.head, tsc);
}

static void a_ring_that_is_copied_in_steps_can_wrap(void **state)
{
	struct window window = {};
	struct counts counts;

	for (u64 step = 0; step < 5; step++) {
		fill(step * 2000 + 1, step * 2000 + 2000);
		take_early(&window, step * 2000 + 2000);
	}
	assert_records(COUNT(.taken = &window), 1, 10000, 0);

	/* If it wraps between two steps, the first is kept, and a gap starts at its time. */
	empty_ring(state);
	window = (struct window){};
	fill(1, 500);
	take_early(&window, 800);
	fill(1000, 10000);
	counts = COUNT(.taken = &window);
	assert_int_equal(counts.records, 500 + 10001 - time_of_segment(ring.head / SEGMENT - 3));
	assert_int_equal(counts.gap_start, 800);
	assert_int_equal(counts.gaps, 1);
}

static void *finish_slot(void *slot)
{
	usleep(20000);
	__atomic_add_fetch(&((struct ksled_record *)slot)->stamp, 1, __ATOMIC_RELEASE);
	return NULL;
}

static void a_slot_that_is_being_written_is_waited_for(void **state)
{
	pthread_t writer;

	fill(1, 500);
	ring.slots[100].stamp--;
	assert_int_equal(pthread_create(&writer, NULL, finish_slot, &ring.slots[100]), 0);
	assert_records(COUNT(), 1, 500, 0);
	pthread_join(writer, NULL);
}

/* The record before the stale slot goes too, since that could have been its payload. */
static void a_wrong_lap_is_a_gap_to_the_end_of_its_segment(void **state)
{
	fill(1, 3000);
	ring.slots[SEGMENT + 100].stamp += 100;
	assert_int_equal(COUNT().records, 3000 - (SEGMENT - 99));
	assert_int_equal(COUNT().gaps, 1);
}

static struct ksled_firing firing(u32 func, u32 depth, u64 entry, u64 exit, u32 exit_func)
{
	return (struct ksled_firing) {
		entry, exit, exit + 1, -EIO, func, KSLED_CAUSE_SLOW,
		.exit_what = KSLED_EV_EXIT << 24 | exit_func,
		.sp = synth_sp(depth),
		.pid = PID,
		.task.tgid = PID,
	};
}

static void assert_culprit(const struct calls *calls, u64 start, u64 total, u32 partial)
{
	const struct ksled_call *call = call_at(calls, start);

	assert_int_equal(call->time.total, total);
	assert_int_equal(ENDING(call), 0);
	assert_int_equal(call->flags & (KSLED_CALL_TRIGGER | KSLED_CALL_PARTIAL),
			 KSLED_CALL_TRIGGER | partial);
}

/* A snapshot was cut while the outer call was under way. */
static void calls_that_fire_are_whole_and_marked(void **state)
{
	struct synth *s = synth_new(1);
	u32 outer = synth_func(s, "outer"), inner = synth_func(s, "inner");
	struct ksled_firing firings[] = {
		firing(inner, 1, 3000, 3100, inner), firing(outer, 0, 100, 4000, outer),
	};
	struct ring_place from;
	struct calls *calls;

	fill(1, 99);
	put(100, KSLED_EV_ENTRY, outer, 0);
	put(110, KSLED_EV_ENTRY, inner, 1);
	put(120, KSLED_EV_EXIT, inner, 1);
	fill(121, 1500);
	from = (struct ring_place){ ring.head };
	put(3000, KSLED_EV_ENTRY, inner, 1);
	put(3100, KSLED_EV_EXIT, inner, 1);
	put(4000, KSLED_EV_EXIT, outer, 0);

	snapshot(s, (struct request){ from, 100, .firings = firings, ARRAY_SIZE(firings) });
	calls = calls_pair_saved(s);
	assert_int_equal(calls->count, 3);
	assert_int_equal(calls->sum->gaps, 0);
	assert_culprit(calls, 100, 3900, 0);
	assert_culprit(calls, 3000, 100, 0);
	assert_false(call_at(calls, 110)->flags & KSLED_CALL_TRIGGER);
	calls_free(calls);
}

static void calls_whose_records_are_missing_keep_their_times(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f"), tail = synth_func(s, "tail");
	struct ksled_firing firings[] = {
		firing(f, 0, 10, 6000, f),		/* its entry is overwritten */
		firing(f, 0, 6100, 6200, f),		/* its exit is dropped */
		firing(tail, 0, 6310, 6400, tail),	/* all of these two is */
		firing(f, 0, 6300, 6400, tail),
		firing(f, 0, 7100, 7200, f),		/* in a gap that has no end */
	};
	struct calls *calls;

	put(10, KSLED_EV_ENTRY, f, 0);
	fill(11, 5000);
	put(6000, KSLED_EV_EXIT, f, 0);
	put(6100, KSLED_EV_ENTRY, f, 0);
	drop(5);
	fill(7000, 7001);
	drop(2);

	snapshot(s, (struct request){ .since = 10, .firings = firings, ARRAY_SIZE(firings) });
	calls = calls_pair_saved(s);
	assert_int_equal(calls->count, ARRAY_SIZE(firings));
	for (const struct ksled_firing *fired = firings; fired < firings + calls->count; fired++)
		assert_culprit(calls, fired->entry_tsc, fired->exit_tsc - fired->entry_tsc,
			       KSLED_CALL_PARTIAL);
	assert_int_equal(call_at(calls, 6300)->retval, -EIO);
	assert_int_equal(calls->sum->unmatched + calls->sum->anomalies, 0);
	assert_int_equal(calls->sum->lost, 7);
	calls_free(calls);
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
		cmocka_unit_test_setup(a_wrapped_ring_starts_at_a_whole_segment, empty_ring),
		cmocka_unit_test_setup(what_is_overwritten_during_the_copy_is_left_out, empty_ring),
		cmocka_unit_test_setup(snapshots_share_out_the_records_exactly, empty_ring),
		cmocka_unit_test_setup(a_snapshot_reaches_back_to_an_earlier_call, empty_ring),
		cmocka_unit_test_setup(each_snapshot_counts_the_losses_within_it, empty_ring),
		cmocka_unit_test_setup(a_ring_that_is_copied_in_steps_can_wrap, empty_ring),
		cmocka_unit_test_setup(a_slot_that_is_being_written_is_waited_for, empty_ring),
		cmocka_unit_test_setup(a_wrong_lap_is_a_gap_to_the_end_of_its_segment, empty_ring),
		cmocka_unit_test_setup(calls_that_fire_are_whole_and_marked, empty_ring),
		cmocka_unit_test_setup(calls_whose_records_are_missing_keep_their_times, empty_ring),
		cmocka_unit_test(the_culprit_and_its_caller_outlive_a_gap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
