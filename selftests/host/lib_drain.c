// SPDX-License-Identifier: GPL-2.0
/* Draining a ring that the test fills as the kernel would. */
#include <pthread.h>
#include <sched.h>

#include "control/backlog.h"
#include "synth.h"

#define SLOTS		(4 * KSLED_BLOCK_SLOTS)
#define FIRST_TSC	1000
#define KIND		100	/* unknown, so it needs no tables */

struct fixture {
	struct ksled_record slots[SLOTS];
	struct ksled_cursor cursor;
	struct rings rings;
	struct backlog backlog;
	struct synth *synth;
	struct writer *writer;
	u64 total;
};

static int setup(void **state)
{
	struct fixture *f = calloc(1, sizeof(*f));

	*state = f;
	f->rings = (struct rings){ f->slots, &f->cursor, SLOTS, 1 };
	ksled__backlog_init(&f->backlog, &f->rings);
	f->backlog.nr_cpus = 1;
	f->synth = synth_new(1);
	return ksled__writer_new(synth_save(f->synth), &f->synth->info, "", &f->writer);
}

static int teardown(void **state)
{
	struct fixture *f = *state;

	ksled__backlog_uninit(&f->backlog);
	ksled__writer_free(f->writer);
	synth_free(f->synth);
	free(f);
	return 0;
}

static void fill(struct fixture *f, u64 from, u64 to)
{
	for (u64 pos = from; pos < to; pos++) {
		struct ksled_record *slot = &f->slots[pos % SLOTS];

		slot->what = KIND << 24 | (pos & KSLED_MAX_ID);
		__atomic_store_n(&slot->stamp, (FIRST_TSC + pos) << 8 | KSLED_LAP(pos, SLOTS),
				 __ATOMIC_RELEASE);
	}
}

/* The file must hold the positions from @first to the head, each once. */
static struct file_cpu finish(struct fixture *f, struct ksled_stats stats, u64 first)
{
	const struct ksled_event *event;
	struct ksled_reader *reader;
	struct ksled_trace *trace;
	struct file_cpu end;
	u64 bytes;

	assert_int_equal(ksled__ring_finish(&f->rings, &stats, f->writer, &end), 0);
	assert_int_equal(ksled__writer_add(f->writer, CHUNK_END, 0, &end, sizeof(end)), 0);
	assert_int_equal(ksled__writer_commit(f->writer, &bytes), 0);

	assert_int_equal(ksled_trace_open(f->synth->path, &trace), 0);
	assert_int_equal(ksled_reader_new(trace, &reader), 0);
	while (ksled_reader_next(reader, &event) > 0 && event->type == KIND) {
		assert_int_equal(event->tsc, FIRST_TSC + first);
		assert_int_equal(event->id, first++);
	}
	assert_int_equal(first, stats.head);
	ksled_reader_free(reader);
	ksled_trace_close(trace);
	return end;
}

/* One pass of a drainer. Returns how many slots it took. */
static u64 drain(struct fixture *f)
{
	u64 before = f->cursor.tail;

	ksled__backlog_begin(&f->backlog);
	assert_int_equal(ksled__backlog_write(&f->backlog, f->writer), 0);
	return f->cursor.tail - before;
}

static void an_unfinished_slot_ends_the_pass(void **state)
{
	struct fixture *f = *state;

	fill(f, 0, 100);
	fill(f, 101, 3000);
	assert_int_equal(drain(f), 100);
	assert_int_equal(drain(f), 0);
	fill(f, 100, 101);
	assert_int_equal(drain(f), 2900);
	assert_int_equal(f->cursor.tail, 3000);
	assert_int_equal(finish(f, (struct ksled_stats){ .head = 3000 }, 0).flags, 0);
}

static void *produce(void *arg)
{
	struct fixture *f = arg;

	for (u64 pos = 0; pos < f->total; pos++) {
		while (pos - __atomic_load_n(&f->cursor.tail, __ATOMIC_ACQUIRE) >= SLOTS)
			sched_yield();
		fill(f, pos, pos + 1);
	}
	return NULL;
}

static void keeps_step_with_a_writer_until_the_lap_wraps(void **state)
{
	struct fixture *f = *state;
	pthread_t thread;

	f->total = 260 * SLOTS + 77;
	assert_int_equal(pthread_create(&thread, NULL, produce, f), 0);
	while (f->cursor.tail + SLOTS < f->total) {
		drain(f);
		sched_yield();
	}
	pthread_join(thread, NULL);
	finish(f, (struct ksled_stats){ .head = f->total }, 0);
}

static void trailing_losses_are_kept(void **state)
{
	struct ksled_stats stats = { .flags = KSLED_STATS_GAP, .head = SLOTS, .lost = 9 };
	struct fixture *f = *state;
	struct file_cpu end;

	fill(f, 0, SLOTS);
	end = finish(f, stats, 0);
	assert_int_equal(end.flags, FILE_CPU_GAP);
	assert_int_equal(end.lost, 9);
}

#define ring_test(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ring_test(an_unfinished_slot_ends_the_pass),
		ring_test(keeps_step_with_a_writer_until_the_lap_wraps),
		ring_test(trailing_losses_are_kept),
	};

	return cmocka_run_group_tests_name("drain", tests, NULL, NULL);
}
