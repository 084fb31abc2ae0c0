// SPDX-License-Identifier: GPL-2.0
/* Merging the CPUs' records: their order, and what it takes of a large machine's trace. */
#include <glob.h>

#include "sanitizer.h"
#include "synth.h"

#define NR_FUNCS	100
#define CHUNKS		4
#define CHUNK_EVENTS	128

/* Each CPU's times come from a generator of its own, so the test can make them again. */
struct clock {
	u64 seed;
	u64 tsc;
	u32 events;
};

struct resources {
	size_t bytes;
	size_t files;
	size_t threads;
};

static u32 tick(struct clock *clock, u64 max_step)
{
	clock->tsc += synth_random(&clock->seed, 1000) * (max_step / 1000);
	return 1 + clock->events++ % NR_FUNCS;
}

/* Some CPUs of a larger machine record nothing. */
static bool is_silent(u32 cpu)
{
	return cpu % 64 == 5;
}

static struct synth *build(u32 nr_cpus, u64 max_step)
{
	struct synth *s = synth_new(nr_cpus);

	s->pack = false;
	for (u32 i = 0; i < NR_FUNCS; i++)
		synth_func(s, "f");
	for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
		struct clock clock = { cpu };

		synth_on(s, cpu, 1000 + cpu);
		while (!is_silent(cpu) && clock.events < CHUNKS * CHUNK_EVENTS) {
			u32 func = tick(&clock, max_step);

			synth_entry(s, clock.tsc, func, 0);
			if (clock.events % CHUNK_EVENTS == 0)
				synth_flush(s);
		}
	}
	synth_save(s);
	return s;
}

static size_t count_paths(const char *pattern)
{
	glob_t found;
	size_t count;

	assert_int_equal(glob(pattern, GLOB_NOSORT, NULL, &found), 0);
	count = found.gl_pathc;
	globfree(&found);
	return count;
}

static struct resources held_now(void)
{
	return (struct resources) {
		__sanitizer_get_current_allocated_bytes(),
		count_paths("/proc/self/fd/*"),
		count_paths("/proc/self/task/*"),
	};
}

/* Every event must come once, by time and then by CPU. Returns what the reader used. */
static struct resources merge(u32 nr_cpus, u64 max_step)
{
	struct clock *clocks = calloc(nr_cpus, sizeof(*clocks));
	struct synth *s = build(nr_cpus, max_step);
	struct resources before = held_now(), most = {};
	const struct ksled_event *event;
	struct ksled_event last = {};
	struct ksled_reader *reader;
	struct ksled_trace *trace;
	u64 count = 0;
	int ret;

	for (u32 cpu = 0; cpu < nr_cpus; cpu++)
		clocks[cpu].seed = cpu;
	assert_int_equal(ksled_trace_open(s->path, &trace), 0);
	assert_int_equal(ksled_reader_new(trace, &reader), 0);
	while ((ret = ksled_reader_next(reader, &event)) > 0) {
		assert_int_equal(event->func->id, tick(&clocks[event->cpu], max_step));
		assert_int_equal(event->tsc, clocks[event->cpu].tsc);
		assert_int_equal(event->thread->pid, 1000 + event->cpu);
		assert_true(event->tsc > last.tsc || (event->tsc == last.tsc && event->cpu >= last.cpu));
		/* What has been read ahead must not show. */
		assert_int_equal(ksled_reader_summary(reader)->events, ++count);
		assert_int_equal(ksled_reader_summary(reader)->last_tsc, event->tsc);
		last = *event;

		if (count % 10000 == 0) {
			struct resources now = held_now();

			most.bytes = max_u64(most.bytes, now.bytes - before.bytes);
			most.files = max_u64(most.files, now.files - before.files);
			most.threads = max_u64(most.threads, now.threads);
		}
	}
	assert_int_equal(ret, 0);
	for (u32 cpu = 0; cpu < nr_cpus; cpu++)
		assert_int_equal(clocks[cpu].events, is_silent(cpu) ? 0 : CHUNKS * CHUNK_EVENTS);

	ksled_reader_free(reader);
	ksled_trace_close(trace);
	synth_free(s);
	free(clocks);
	return most;
}

static void on_512_cpus_it_holds_one_file_and_one_chunk_of_each(void **state)
{
	struct resources used = merge(512, 1000);

	assert_in_range(used.bytes, 512 * CHUNK_EVENTS * SHORT_BYTES,
			2 * 512 * CHUNK_EVENTS * SHORT_BYTES);
	assert_int_equal(used.files, 1);
	assert_int_equal(used.threads, 1);
}

static void any_number_of_cpus_will_do(void **state)
{
	for (u32 nr_cpus = 1; nr_cpus <= 9; nr_cpus++)
		merge(nr_cpus, 1000);
}

/* The tournament holds 51 bits of a time. */
static void times_can_be_far_apart(void **state)
{
	merge(7, 1ULL << 48);
	merge(7, 1ULL << 54);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(on_512_cpus_it_holds_one_file_and_one_chunk_of_each),
		cmocka_unit_test(any_number_of_cpus_will_do),
		cmocka_unit_test(times_can_be_far_apart),
	};

	return cmocka_run_group_tests_name("merge", tests, NULL, NULL);
}
