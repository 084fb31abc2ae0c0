// SPDX-License-Identifier: GPL-2.0
/* The tracer's share of a wait, and the corrected times that people are shown. */
#include "command.h"

enum { IDLE, DD, DRAIN, WORKER, TASKS };

static const char *comms[TASKS] = { "idle", "dd", "ksled-drain", "worker" };
static u32 sync_id, work_id, tiny_id;

static void go_to(struct synth *s, u64 tsc, u32 next, enum ksled_switch_reason reason)
{
	synth_switch_detail(s, tsc, next, comms[next], reason, "");
	s->comm = comms[next];
}

static void wake(struct synth *s, u64 tsc, u32 pid, enum ksled_wake_source source)
{
	s->context = source == KSLED_WAKE_TASK ? CONTEXT_TASK : CONTEXT_HARDIRQ;
	synth_wake(s, tsc, pid, comms[pid], source, source == KSLED_WAKE_TASK ? "" : "disk");
	s->context = CONTEXT_TASK;
}

/* Recording costs 30 a call, 10 of them inside it. DD enters sync() at 1,000. */
static struct synth *start(void)
{
	struct synth *s = synth_new(1);

	s->serial = 1;
	s->info.options |= KSLED_RECORD_WAKEUPS;
	s->info.inside_millicycles = 10000;
	s->info.call_millicycles = 30000;
	sync_id = synth_func(s, "sync");
	work_id = synth_func(s, "work");
	tiny_id = synth_func(s, "tiny");
	s->comm = comms[DD];
	synth_on(s, 0, DD);
	synth_entry(s, 1000, sync_id, 0);
	return s;
}

/* Ten calls, and so 300 of the tracer's, in the 900 from @tsc on. */
static void work(struct synth *s, u64 tsc)
{
	synth_entry(s, tsc + 20, work_id, 0);
	for (u64 i = 1; i < 10; i++)
		synth_call(s, tsc + 80 * i, tsc + 80 * i + 30, tiny_id, 1);
	synth_exit(s, tsc + 880, work_id, 0);
}

/* sync() returns at 10,000. Check its total, sleep, preemption and the tracer's share. */
static void finish(struct synth *s, const char *raw, const char *corrected)
{
	static const char report[] = "ksled report -i %s -f sync --format json %s | jq -j '.[0] | %s'";
	static const char times[] = "[.total_ns, .sleep_ns, .preempt_ns, .tracer_ns] | join(\" \")";

	synth_exit(s, 10000, sync_id, 0);
	synth_save(s);
	assert_string_equal(shell(report, s->path, "", times)->out, raw);
	assert_string_equal(shell(report, s->path, "--subtract", times)->out, corrected);
}

static struct synth *drained(void)
{
	struct synth *s = start();

	go_to(s, 2000, DRAIN, KSLED_SWITCH_PREEMPT);
	go_to(s, 7000, DD, KSLED_SWITCH_SLEEP);
	finish(s, "9000 0 5000 5010", "3990 0 0 5010");
	return s;
}

static const char *why_total(const struct synth *s, const char *option)
{
	return shell("ksled why -i %s sync %s --format json | jq -j 'map(.ns) | add'", s->path, option)->out;
}

static void the_drain_is_the_tracers(void **state)
{
	struct synth *s = drained();

	assert_string_equal(why_total(s, "--subtract"), "3990");
	assert_string_equal(why_total(s, ""), "9000");
	synth_free(s);
}

static void people_see_corrected_times(void **state)
{
	static const char * const views[] = { "report", "tree", "tree --merge", "why sync" };
	struct synth *s = drained();
	const char *out;

	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		out = shell("ksled %s -i %s", views[i], s->path)->out;
		assert_contains(out, "Times are corrected");
		assert_contains(out, " 3.99 us");
		out = shell("ksled %s -i %s --raw", views[i], s->path)->out;
		assert_null(strstr(out, "corrected"));
		assert_null(strstr(out, "3.99 us"));
		assert_refused(shell("ksled %s -i %s --raw --subtract", views[i], s->path), "only one of");
	}
	synth_free(s);
}

static void wait_for_work(struct synth *s)
{
	wake(s, 1900, WORKER, KSLED_WAKE_TASK);
	go_to(s, 2000, WORKER, KSLED_SWITCH_SLEEP);
	work(s, 2000);
	wake(s, 3000, DD, KSLED_WAKE_TASK);
	work(s, 3000);
	go_to(s, 4000, DD, KSLED_SWITCH_SLEEP);
}

static void so_is_recording_the_work_that_a_sleep_waits_for(void **state)
{
	struct synth *s = start();

	wait_for_work(s);
	finish(s, "9000 2000 0 610", "8390 1400 0 610");
	assert_string_equal(why_total(s, "--subtract"), "8390");
	synth_free(s);
}

/* Both ends of sync() name its task, and so does the worker's first entry. */
static void and_each_detour_to_name_a_task(void **state)
{
	static const char report[] = "ksled report -i %s --subtract --format json | jq -j '%s | sort | join(\",\")'";
	static const char times[] = "map([.function, .total_ns, .self_ns] | join(\" \"))";
	struct synth *s = start();

	s->info.before_cycles = 4;
	s->info.after_cycles = 7;
	wait_for_work(s);
	finish(s, "9000 2000 0 632", "8368 1389 0 632");
	assert_string_equal(shell(report, s->path, times)->out, "sync 8368 8368,tiny 360 360,work 1153 793");
	assert_string_equal(why_total(s, "--subtract"), "8368");
	assert_string_equal(why_total(s, ""), "9000");
	synth_free(s);
}

/* One exit ends both calls, and its detour falls to sync(). */
static void also_at_the_end_of_a_tail_call(void **state)
{
	struct synth *s = start();

	s->info.after_cycles = 100;
	synth_entry(s, 1500, work_id, 1);
	synth_event(s, 1600, KSLED_EV_TAIL, work_id, 1);
	synth_entry(s, 1700, tiny_id, 1);
	go_to(s, 2000, WORKER, KSLED_SWITCH_PREEMPT);
	work(s, 2000);
	go_to(s, 3000, DD, KSLED_SWITCH_PREEMPT);
	synth_exit(s, 4000, tiny_id, 1);
	finish(s, "9000 0 1000 270", "8730 0 1000 270");
	assert_string_equal(why_total(s, "--subtract"), "8730");
	synth_free(s);
}

static void detours_take_no_time_below_zero(void **state)
{
	struct synth *s = start();

	s->info.after_cycles = 20000;
	finish(s, "9000 0 0 9000", "0 0 0 9000");
	synth_free(s);
}

/* The disk would have answered at 8,000 in any case. */
static void but_not_what_ran_while_a_device_was_busy(void **state)
{
	struct synth *s = start();

	wake(s, 1900, WORKER, KSLED_WAKE_TASK);
	go_to(s, 2000, WORKER, KSLED_SWITCH_SLEEP);
	work(s, 2000);
	go_to(s, 3000, DRAIN, KSLED_SWITCH_SLEEP);
	go_to(s, 6000, IDLE, KSLED_SWITCH_SLEEP);
	wake(s, 7900, WORKER, KSLED_WAKE_DEVICE);
	go_to(s, 8000, WORKER, KSLED_SWITCH_PREEMPT);
	work(s, 8000);
	wake(s, 8950, DD, KSLED_WAKE_TASK);
	go_to(s, 9000, DD, KSLED_SWITCH_SLEEP);
	finish(s, "9000 7000 0 310", "8690 6700 0 310");
	synth_free(s);
}

static void nor_a_time_slice(void **state)
{
	struct synth *s = start();

	go_to(s, 2000, WORKER, KSLED_SWITCH_PREEMPT);
	work(s, 2000);
	go_to(s, 3000, DD, KSLED_SWITCH_PREEMPT);
	finish(s, "9000 0 1000 10", "8990 0 1000 10");
	synth_free(s);
}

static void what_is_left_of_a_wait_is_not_put_on_the_drain(void **state)
{
	struct synth *s = start();

	go_to(s, 2000, DRAIN, KSLED_SWITCH_PREEMPT);
	go_to(s, 7000, WORKER, KSLED_SWITCH_SLEEP);
	go_to(s, 9000, DD, KSLED_SWITCH_PREEMPT);
	finish(s, "9000 0 7000 5010", "3990 0 2000 5010");
	assert_contains(shell("ksled why -i %s sync", s->path)->out,
			"2.00 us  waiting for a CPU in sync while worker ran");
	assert_contains(shell("ksled why -i %s sync --raw", s->path)->out,
			"7.00 us  waiting for a CPU in sync while ksled-drain ran");
	synth_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_drain_is_the_tracers),
		cmocka_unit_test(people_see_corrected_times),
		cmocka_unit_test(so_is_recording_the_work_that_a_sleep_waits_for),
		cmocka_unit_test(and_each_detour_to_name_a_task),
		cmocka_unit_test(also_at_the_end_of_a_tail_call),
		cmocka_unit_test(detours_take_no_time_below_zero),
		cmocka_unit_test(but_not_what_ran_while_a_device_was_busy),
		cmocka_unit_test(nor_a_time_slice),
		cmocka_unit_test(what_is_left_of_a_wait_is_not_put_on_the_drain),
	};

	return cmocka_run_group_tests_name("share", tests, NULL, NULL);
}
