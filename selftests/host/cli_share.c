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

static void the_drain_is_the_tracers(void **state)
{
	struct synth *s = drained();

	assert_string_equal(shell("ksled why -i %s sync --subtract --format json | jq -j 'map(.ns) | add'",
				  s->path)->out, "3990");
	assert_string_equal(shell("ksled why -i %s sync --format json | jq -j 'map(.ns) | add'",
				  s->path)->out, "9000");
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

static void so_is_recording_the_work_that_a_sleep_waits_for(void **state)
{
	struct synth *s = start();

	wake(s, 1900, WORKER, KSLED_WAKE_TASK);
	go_to(s, 2000, WORKER, KSLED_SWITCH_SLEEP);
	work(s, 2000);
	wake(s, 3000, DD, KSLED_WAKE_TASK);
	work(s, 3000);
	go_to(s, 4000, DD, KSLED_SWITCH_SLEEP);
	finish(s, "9000 2000 0 610", "8390 1400 0 610");
	assert_string_equal(shell("ksled why -i %s sync --subtract --format json | jq -j 'map(.ns) | add'",
				  s->path)->out, "8390");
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

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_drain_is_the_tracers),
		cmocka_unit_test(people_see_corrected_times),
		cmocka_unit_test(so_is_recording_the_work_that_a_sleep_waits_for),
		cmocka_unit_test(but_not_what_ran_while_a_device_was_busy),
		cmocka_unit_test(nor_a_time_slice),
	};

	return cmocka_run_group_tests_name("share", tests, NULL, NULL);
}
