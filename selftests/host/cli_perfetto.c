// SPDX-License-Identifier: GPL-2.0
/* ksled export --to perfetto, in the tables of Perfetto's own trace processor. */
#include "command.h"

#define ERRORS	"select name, value from stats where value and severity != 'info'"
#define COUNTS	"select (select count(*) from slice), (select count(*) from sched), " \
		"(select count(*) from thread_state), (select count(*) from flow)"
/* The idle task is a blank. */
#define RUNS	"select cpu, tid, ts, ts + dur, end_state from sched join thread using (utid) " \
		"where tid order by cpu, ts"
/* A state that nothing ends has no end here. */
#define STATES	"select t.tid, state, ts, iif(dur < 0, null, ts + dur), w.tid from thread_state s " \
		"join thread t using (utid) left join thread w on w.utid = waker_utid order by 1, ts"
#define THREADS	"select tid, t.name, pid from thread t left join process using (upid) " \
		"where tid order by tid"
/* The slices, with the thread's id or else the track's name. */
#define PLACED	"with placed as (select s.*, coalesce(tid, t.name) as place from slice s " \
		"join track t on t.id = track_id left join thread_track tt on tt.id = track_id " \
		"left join thread using (utid)) "
#define SLICES	PLACED "select place, depth, name, ts, ts + dur, (select group_concat(key || '=' || " \
		"display_value) from args a where a.arg_set_id = placed.arg_set_id and " \
		"key glob 'debug.*') from placed order by 1, ts, depth"
#define FLOWS	PLACED "select a.place, a.ts, b.place, b.name, b.ts from flow " \
		"join placed a on a.id = slice_out join placed b on b.id = slice_in order by a.ts"

/* The rows of each query in turn. Any error that Perfetto has counted comes first. */
static const char *ask(struct synth *s, const char *filters, const char * const *queries)
{
	const struct result *r;
	char *quoted;
	size_t size;
	FILE *list = open_memstream(&quoted, &size);

	for (; *queries; queries++)
		fprintf(list, " \"%s\"", *queries);
	assert_int_equal(fclose(list), 0);
	r = shell("ksled export -i %s --to perfetto %s -o - | readers/read sql /dev/stdin \"%s\"%s",
		  s->path, filters, ERRORS, quoted);
	free(quoted);
	if (r->status)
		fail_msg("status %d:\n%s", r->status, r->err);
	return r->out;
}

#define ASK(s, filters, ...) ask(s, filters, (const char * const[]){ __VA_ARGS__, NULL })

static struct synth *with_wakeups(u32 nr_cpus)
{
	struct synth *s = synth_new(nr_cpus);

	s->serial = 1;
	s->info.options |= KSLED_RECORD_WAKEUPS;
	return s;
}

static void become(struct synth *s, u32 cpu, u32 pid, const char *comm)
{
	synth_on(s, cpu, pid);
	s->comm = comm;
}

static void sleep_for(struct synth *s, u64 tsc, u32 next, const char *comm)
{
	synth_switch_detail(s, tsc, next, comm, KSLED_SWITCH_SLEEP, "");
}

/* A reader sleeps twice in one call. A task with no calls wakes it, and then a device does. */
static struct synth *sample(void)
{
	struct synth *s = with_wakeups(2);
	u32 read = synth_func(s, "read"), check = synth_func(s, "check");

	become(s, 0, 10, "reader");
	synth_entry(s, 0, read, 0);
	synth_switch_detail(s, 100, 0, "swapper", KSLED_SWITCH_SLEEP, "mutex_lock");
	sleep_for(s, 300, 10, "reader");
	synth_switch_detail(s, 400, 0, "swapper", KSLED_SWITCH_SLEEP, "io_schedule");
	s->context = CONTEXT_HARDIRQ;
	synth_wake(s, 600, 10, "reader", KSLED_WAKE_DEVICE, "nvme0q1");

	become(s, 1, 0, "swapper");
	sleep_for(s, 50, 20, "holder");
	synth_wake(s, 250, 10, "reader", KSLED_WAKE_TASK, "");
	synth_switch_detail(s, 700, 10, "reader", KSLED_SWITCH_PREEMPT, "");
	synth_call(s, 720, 730, check, 1);
	synth_return(s, 800, read, 0, 42);
	synth_switch_detail(s, 900, 20, "holder", KSLED_SWITCH_DEAD, "");
	synth_call(s, 990, 1000, check, 0);
	synth_save(s);
	return s;
}

static void has_runs_states_arrows_and_return_values(void **state)
{
	struct synth *s = sample();

	assert_string_equal(ASK(s, "", COUNTS, RUNS, STATES, THREADS, SLICES, FLOWS),
			    "9|8|12|2\n"

			    "0|10|0|100|S\n0|10|300|400|S\n"
			    "1|20|50|700|R\n1|10|700|900|X\n1|20|900|1000|I\n"

			    "10|Running|0|100|\n10|S|100|250|\n10|R|250|300|20\n"
			    "10|Running|300|400|\n10|S|400|600|\n10|R|600|700|0\n"
			    "10|Running|700|900|\n10|X|900||\n"
			    "20|Running|50|700|\n20|R|700|900|\n20|Running|900|1000|\n20|I|1000||\n"

			    "10|reader|10\n20|holder|20\n"

			    "10|0|read|0|800|debug.retval=0x2a\n"
			    "10|1|[sleeping]|100|300|debug.place=mutex_lock\n"
			    "10|2|[waiting for a CPU]|250|300|\n"
			    "10|1|[sleeping]|400|700|debug.place=io_schedule\n"
			    "10|2|[waiting for a CPU]|600|700|\n"
			    "10|1|check|720|730|\n"
			    "20|0|[wakeup]|250|250|debug.woken=reader\n"
			    "20|0|check|990|1000|\n"
			    "CPU 0 hardirq|0|[wakeup]|600|600|debug.woken=reader,debug.interrupt=nvme0q1\n"

			    "20|250|10|[waiting for a CPU]|250\n"
			    "CPU 0 hardirq|600|10|[waiting for a CPU]|600\n");
	synth_free(s);
}

/* The reader's second sleep ends outside the window, where nothing could end its state. */
static void the_window_clips_the_schedule(void **state)
{
	struct synth *s = sample();

	assert_string_equal(ASK(s, "--since 200ns --until 500ns", COUNTS, RUNS, STATES, THREADS),
			    "0|4|5|0\n"
			    "0|10|300|400|I\n1|20|200|500|I\n"
			    "10|R|250|300|20\n10|Running|300|400|\n10|I|400||\n"
			    "20|Running|200|500|\n20|I|500||\n"
			    "10|reader|10\n20|holder|20\n");
	synth_free(s);
}

static void an_arrow_stays_with_its_sleep_under_filters(void **state)
{
	struct synth *s = sample();

	assert_string_equal(ASK(s, "--pid 10 --min-time 250ns", COUNTS, FLOWS),
			    "4|8|12|1\nCPU 0 hardirq|600|10|[waiting for a CPU]|600\n");
	synth_free(s);
}

/* The wakeup at 250 is in a run too, but another one ends the sleep after that. */
static void a_wakeup_before_its_sleep_leaves_the_task_runnable(void **state)
{
	struct synth *s = with_wakeups(2);
	u32 f = synth_func(s, "f");

	become(s, 0, 10, "sleeper");
	synth_entry(s, 0, f, 0);
	sleep_for(s, 100, 0, "swapper");
	sleep_for(s, 200, 10, "sleeper");
	sleep_for(s, 260, 0, "swapper");
	sleep_for(s, 280, 10, "sleeper");
	synth_exit(s, 300, f, 0);
	become(s, 1, 20, "waker");
	synth_entry(s, 80, f, 0);
	synth_wake(s, 90, 10, "sleeper", KSLED_WAKE_TASK, "");
	synth_exit(s, 95, f, 0);
	synth_wake(s, 250, 10, "sleeper", KSLED_WAKE_TASK, "");
	synth_wake(s, 270, 10, "sleeper", KSLED_WAKE_TASK, "");
	synth_save(s);

	assert_string_equal(ASK(s, "", STATES, FLOWS, "select depth from slice where not dur"),
			    "10|Running|0|100|\n10|R|100|200|\n10|Running|200|260|\n"
			    "10|S|260|270|\n10|R|270|280|20\n10|Running|280|300|\n10|I|300||\n"
			    "20|Running|80|300|\n20|I|300||\n"
			    "20|90|10|[waiting for a CPU]|100\n20|270|10|[waiting for a CPU]|270\n"
			    "1\n0\n");
	synth_free(s);
}

/* Either task could have done anything between 200 and 500. A softirq then wakes the first. */
static void a_gap_is_blank(void **state)
{
	struct synth *s = with_wakeups(1);
	u32 f = synth_func(s, "f");

	become(s, 0, 10, "one");
	synth_entry(s, 0, f, 0);
	sleep_for(s, 100, 20, "two");
	synth_call(s, 150, 200, f, 0);
	synth_gap(s, 500, 3);
	synth_call(s, 550, 560, f, 0);
	s->context = CONTEXT_SOFTIRQ;
	synth_wake(s, 600, 10, "one", KSLED_WAKE_SOFTIRQ, "BLOCK");
	s->context = CONTEXT_TASK;
	sleep_for(s, 700, 10, "one");
	synth_exit(s, 800, f, 0);
	synth_save(s);

	assert_string_equal(ASK(s, "", COUNTS, RUNS, STATES),
			    "4|6|9|0\n"
			    "0|10|0|100|I\n0|20|100|200|I\n0|20|550|700|S\n0|10|700|800|I\n"
			    "10|Running|0|100|\n10|I|100|600|\n10|R|600|700|0\n"
			    "10|Running|700|800|\n10|I|800||\n"
			    "20|Running|100|200|\n20|I|200|550|\n20|Running|550|700|\n20|S|700||\n");
	synth_free(s);
}

/* The other task has the CPU at 100 and at 500, and need not have had it in between. */
static void tasks_that_were_not_chosen_are_blank(void **state)
{
	struct synth *s = with_wakeups(1);
	u32 f = synth_func(s, "f");

	s->info.options |= KSLED_OPT_TASKS;
	become(s, 0, 10, "chosen");
	synth_entry(s, 0, f, 0);
	sleep_for(s, 100, 20, "other");
	synth_wake(s, 400, 10, "chosen", KSLED_WAKE_TASK, "");
	sleep_for(s, 500, 10, "chosen");
	synth_wake(s, 550, 20, "other", KSLED_WAKE_TASK, "");
	synth_exit(s, 600, f, 0);
	sleep_for(s, 700, 20, "other");
	synth_save(s);

	assert_string_equal(ASK(s, "", COUNTS, RUNS, STATES, FLOWS),
			    "4|4|5|1\n"
			    "0|10|0|100|S\n0|10|500|700|S\n"
			    "10|Running|0|100|\n10|S|100|400|\n10|R|400|500|20\n"
			    "10|Running|500|700|\n10|S|700||\n"
			    "20|400|10|[waiting for a CPU]|400\n");
	synth_free(s);
}

/* One thread is never named. Another is named late, and has the pid of one that has died. */
static void a_trace_without_wakeups_has_a_schedule(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f");

	become(s, 0, 10, "first");
	synth_entry(s, 0, f, 0);
	synth_switch(s, 100, 20, KSLED_SWITCH_SLEEP);
	synth_switch(s, 200, 10, KSLED_SWITCH_SLEEP);
	synth_exit(s, 250, f, 0);
	synth_switch(s, 300, 0, KSLED_SWITCH_DEAD);
	synth_switch(s, 400, 10, KSLED_SWITCH_PREEMPT);
	s->comm = "second";
	s->cpus[0].announced = 0;
	synth_call(s, 450, 500, f, 0);
	synth_save(s);

	assert_string_equal(ASK(s, "", COUNTS, RUNS, THREADS),
			    "3|6|8|0\n"
			    "0|10|0|100|S\n0|20|100|200|S\n0|10|200|300|X\n0|100000006|400|500|I\n"
			    "10|first|10\n20||\n100000006|second (10)|100000006\n");
	synth_free(s);
}

/* By the clocks, the task arrives on CPU 1 before it has left CPU 0. */
static void no_task_is_on_two_cpus(void **state)
{
	struct synth *s = with_wakeups(2);
	u32 f = synth_func(s, "f");

	become(s, 0, 10, "task");
	synth_call(s, 0, 50, f, 0);
	sleep_for(s, 110, 0, "swapper");
	become(s, 1, 0, "swapper");
	sleep_for(s, 100, 10, "task");
	sleep_for(s, 200, 0, "swapper");
	synth_save(s);

	assert_string_equal(ASK(s, "", RUNS, STATES),
			    "1|10|100|200|S\n10|Running|100|200|\n10|S|200||\n");
	synth_free(s);
}

/* Whatever is missing or at odds, Perfetto counts no error, and no run or state is left open. */
static void random_events_make_a_consistent_schedule(void **state)
{
	struct synth *s = with_wakeups(3);
	u32 f = synth_func(s, "f");
	u64 seed = 1;

	for (u64 now = 0; now < 30000; now += 10) {
		u32 pid = synth_random(&seed, 12), what = synth_random(&seed, 100);

		s->cpu = synth_random(&seed, 3);
		if (what < 55)
			synth_switch_detail(s, now, pid, "task", what % 2, "");
		else if (what < 80)
			synth_wake(s, now, pid, "task", KSLED_WAKE_TASK, "");
		else if (what < 96)
			synth_entry(s, now, f, 0);
		else if (what < 98)
			synth_on(s, s->cpu, pid);
		else if (s->cpus[s->cpu].synced)
			synth_gap(s, now, 1);
	}
	synth_save(s);

	assert_string_equal(ASK(s, "--since 2005ns --until 28005ns",
				"select count(*) > 500, min(ts), max(ts + dur), min(dur) >= 0 from sched where utid",
				"select ts, dur, utid from sched where utid except select ts, dur, utid from thread_state where state = 'Running'",
				"select * from thread_state a where dur < 0 and (state = 'Running' or exists (select * from thread_state where utid = a.utid and ts > a.ts))"),
			    "1|2005|28005|1\n");
	synth_free(s);
}

/* Four tasks take turns on two CPUs, more often than the first pass keeps in memory. */
static void a_long_trace_has_every_row(void **state)
{
	enum { TURNS = 17000 };
	struct synth *s = with_wakeups(2);
	u32 f = synth_func(s, "f");
	char rows[64];

	for (u32 cpu = 0; cpu < 2; cpu++) {
		u32 pid = 10 + 2 * cpu;

		become(s, cpu, pid, "task");
		for (u64 turn = 0; turn < TURNS; turn++) {
			if (turn >= 2)
				synth_exit(s, 100 * turn + 5, f, 0);
			synth_entry(s, 100 * turn + 10, f, 0);
			pid ^= 1;
			synth_wake(s, 100 * turn + 50, pid, "task", KSLED_WAKE_TASK, "");
			sleep_for(s, 100 * turn + 100, pid, "task");
		}
	}
	synth_save(s);

	/* Each turn has a call, and each but the first an arrow and its three slices. */
	snprintf(rows, sizeof(rows), "%d|%d|%d|%d\n", 2 * (TURNS + 3 * (TURNS - 1)),
		 2 * (TURNS + 2), 2 * (3 * TURNS + 2), 2 * (TURNS - 1));
	assert_string_equal(ASK(s, "", COUNTS), rows);
	synth_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(has_runs_states_arrows_and_return_values),
		cmocka_unit_test(the_window_clips_the_schedule),
		cmocka_unit_test(an_arrow_stays_with_its_sleep_under_filters),
		cmocka_unit_test(a_wakeup_before_its_sleep_leaves_the_task_runnable),
		cmocka_unit_test(a_gap_is_blank),
		cmocka_unit_test(tasks_that_were_not_chosen_are_blank),
		cmocka_unit_test(a_trace_without_wakeups_has_a_schedule),
		cmocka_unit_test(no_task_is_on_two_cpus),
		cmocka_unit_test(random_events_make_a_consistent_schedule),
		cmocka_unit_test(a_long_trace_has_every_row),
	};

	return cmocka_run_group_tests_name("perfetto", tests, NULL, NULL);
}
