// SPDX-License-Identifier: GPL-2.0
/* Pairing across tasks, CPUs, interrupts, gaps and clocks that disagree. */
#include "calls.h"

enum { F = 1, G };

static struct synth *start(u32 nr_cpus)
{
	struct synth *s = synth_new(nr_cpus);

	synth_func(s, "f");
	synth_func(s, "g");
	synth_on(s, 0, 1);
	return s;
}

static void five_hundred_sleepers(void **state)
{
	struct synth *s = start(1);
	struct calls *c;

	for (u32 pid = 1; pid <= 500; pid++) {
		synth_entry(s, 100 * pid, F, 0);
		synth_switch(s, 100 * pid + 10, pid % 500 + 1, KSLED_SWITCH_SLEEP);
	}
	for (u32 pid = 1; pid <= 500; pid++) {
		synth_exit(s, 50000 + 100 * pid, F, 0);
		synth_switch(s, 50000 + 100 * pid + 10, pid + 1, KSLED_SWITCH_DEAD);
	}

	c = calls_pair(s);
	assert_int_equal(c->count, 500);
	for (u32 i = 0; i < 500; i++) {
		assert_int_equal(c->list[i].call.thread->pid, i + 1);
		assert_int_equal(c->list[i].call.time.total, 50000);
		assert_int_equal(c->list[i].call.time.sleep, 49900);
	}
	calls_free(c);
}

static void migration_is_one_call(void **state)
{
	struct synth *s = start(2);
	struct calls *c;

	synth_entry(s, 100, F, 0);
	synth_switch(s, 110, 0, KSLED_SWITCH_PREEMPT);
	synth_on(s, 1, 0);
	synth_switch(s, 150, 1, KSLED_SWITCH_PREEMPT);
	synth_exit(s, 200, F, 0);

	c = calls_pair(s);
	assert_int_equal(c->count, 1);
	assert_int_equal(call_at(c, 100)->time.total, 100);
	assert_int_equal(call_at(c, 100)->time.preempt, 40);
	assert_int_equal(call_at(c, 100)->migrations, 1);
	assert_int_equal(c->last_pause.start, 110);
	assert_int_equal(c->last_pause.end_cpu, 1);
	calls_free(c);
}

static void calls_after_the_switch_are_the_old_tasks(void **state)
{
	struct synth *s = start(1);
	struct calls *c;

	synth_entry(s, 100, F, 0);
	synth_switch(s, 110, 2, KSLED_SWITCH_SLEEP);
	synth_on(s, 0, 1);
	synth_call(s, 115, 120, G, 1);
	synth_on(s, 0, 2);
	synth_switch(s, 190, 1, KSLED_SWITCH_SLEEP);
	synth_exit(s, 200, F, 0);

	c = calls_pair(s);
	assert_int_equal(to_paired(call_at(c, 115))->parent_start, 100);
	assert_int_equal(call_at(c, 100)->time.sleep, 70);
	assert_int_equal(c->sum->anomalies, 0);
	calls_free(c);
}

static void interrupts_have_their_own_trees(void **state)
{
	struct synth *s = start(1);
	struct calls *c;

	synth_entry(s, 100, F, 0);
	s->context = CONTEXT_SOFTIRQ;
	synth_event(s, 110, KSLED_EV_IRQ_ENTER, 0, 0);
	synth_entry(s, 120, F, 0);
	s->context = CONTEXT_HARDIRQ | CONTEXT_SOFTIRQ;
	synth_event(s, 130, KSLED_EV_IRQ_ENTER, 0, 0);
	s->context = CONTEXT_NMI | CONTEXT_SOFTIRQ;
	synth_call(s, 132, 135, F, 0);
	s->context = CONTEXT_HARDIRQ | CONTEXT_SOFTIRQ;
	synth_event(s, 140, KSLED_EV_IRQ_EXIT, 0, 0);
	s->context = CONTEXT_SOFTIRQ;
	synth_exit(s, 150, F, 0);
	synth_event(s, 160, KSLED_EV_IRQ_EXIT, 0, 0);
	s->context = CONTEXT_TASK;
	synth_exit(s, 200, F, 0);

	c = calls_pair(s);
	for (size_t i = 0; i < 3; i++)
		assert_int_equal(c->list[i].call.flags, KSLED_CALL_OUTERMOST);
	assert_int_equal(call_at(c, 100)->time.irq, 50);
	assert_int_equal(call_at(c, 120)->time.irq, 10);
	assert_int_equal(call_at(c, 132)->context, KSLED_CTX_NMI);
	calls_free(c);
}

static void unseen_exit_ends_with_its_handler(void **state)
{
	struct synth *s = start(1);
	struct calls *c;

	s->context = CONTEXT_HARDIRQ;
	synth_event(s, 100, KSLED_EV_IRQ_ENTER, 0, 0);
	synth_entry(s, 110, F, 0);
	synth_event(s, 120, KSLED_EV_IRQ_EXIT, 0, 0);
	synth_event(s, 200, KSLED_EV_IRQ_ENTER, 0, 0);
	synth_call(s, 210, 220, G, 1);

	c = calls_pair(s);
	assert_int_equal(ENDING(call_at(c, 110)), KSLED_CALL_INFERRED);
	assert_int_equal(call_at(c, 110)->end, 120);
	assert_int_equal(call_at(c, 210)->depth, 0);
	calls_free(c);
}

/* The kernel notes no start of a softirq on a task that has recorded nothing yet. */
static void unseen_exit_ends_with_a_softirq_whose_start_is_missing(void **state)
{
	struct synth *s = start(1);
	struct calls *c;

	synth_on(s, 0, 1);
	s->context = CONTEXT_SOFTIRQ;
	synth_entry(s, 100, F, 0);
	synth_event(s, 130, KSLED_EV_IRQ_EXIT, 0, 0);
	synth_event(s, 900, KSLED_EV_IRQ_ENTER, 0, 0);
	synth_call(s, 910, 920, G, 1);
	synth_event(s, 930, KSLED_EV_IRQ_EXIT, 0, 0);

	c = calls_pair(s);
	assert_int_equal(ENDING(call_at(c, 100)), KSLED_CALL_INFERRED);
	assert_int_equal(call_at(c, 100)->time.total, 30);
	assert_int_equal(call_at(c, 910)->depth, 0);
	calls_free(c);
}

/* F is a chained handler, which runs the handler that calls G. */
static void a_handler_ends_only_the_calls_that_it_made(void **state)
{
	struct ksled_handled handled = { .since_tsc = 110 };
	struct synth *s = start(1);
	struct calls *c;

	s->context = CONTEXT_HARDIRQ;
	synth_entry(s, 100, F, 0);
	synth_entry(s, 120, G, 1);
	synth_record(s, 150, KSLED_EV_DONE, KSLED_DONE_IRQ, 0, &handled, sizeof(handled));
	synth_exit(s, 200, F, 0);

	c = calls_pair(s);
	assert_int_equal(ENDING(call_at(c, 120)), KSLED_CALL_INFERRED);
	assert_int_equal(call_at(c, 120)->time.total, 30);
	assert_int_equal(ENDING(call_at(c, 100)), 0);
	assert_int_equal(call_at(c, 100)->time.total, 100);
	calls_free(c);
}

static void idle_tasks_are_not_merged(void **state)
{
	struct synth *s = start(2);
	struct calls *c;

	for (u32 cpu = 0; cpu < 2; cpu++) {
		synth_on(s, cpu, 0);
		s->context = CONTEXT_SOFTIRQ;
		synth_call(s, 100 + cpu, 200 + 50 * cpu, F, 0);
	}

	c = calls_pair(s);
	assert_int_equal(call_at(c, 100)->time.total, 100);
	assert_int_equal(call_at(c, 101)->time.total, 149);
	assert_int_equal(c->sum->threads, 2);
	calls_free(c);
}

static void a_pid_can_be_used_again(void **state)
{
	struct synth *s = start(1);
	struct calls *c;

	synth_entry(s, 100, F, 0);
	synth_switch(s, 110, 0, KSLED_SWITCH_DEAD);
	synth_switch(s, 200, 1, KSLED_SWITCH_PREEMPT);
	synth_call(s, 210, 220, G, 1);

	c = calls_pair(s);
	assert_int_equal(ENDING(call_at(c, 100)), KSLED_CALL_CUT);
	assert_int_equal(call_at(c, 210)->depth, 0);
	calls_free(c);
}

static void a_gap_spares_only_tasks_running_elsewhere(void **state)
{
	struct synth *s = start(3);
	struct calls *c;

	/* Task 2 sleeps through the gap, and task 1 is in it. */
	synth_on(s, 0, 2);
	synth_entry(s, 10, F, 0);
	synth_switch(s, 20, 1, KSLED_SWITCH_SLEEP);
	synth_entry(s, 100, F, 0);
	synth_gap(s, 200, 8);
	synth_exit(s, 210, F, 0);
	synth_switch(s, 220, 2, KSLED_SWITCH_SLEEP);
	synth_exit(s, 230, F, 0);
	/* Task 3 runs throughout. */
	synth_on(s, 1, 3);
	synth_call(s, 30, 300, F, 0);
	/* Task 4 is off its CPU for a part. */
	synth_on(s, 2, 4);
	synth_entry(s, 40, F, 0);
	synth_switch(s, 150, 0, KSLED_SWITCH_SLEEP);
	synth_switch(s, 160, 4, KSLED_SWITCH_PREEMPT);
	synth_exit(s, 170, F, 0);

	c = calls_pair(s);
	assert_int_equal(call_at(c, 30)->time.total, 270);
	assert_int_equal(c->sum->cut, 3);
	assert_int_equal(c->sum->unmatched, 3);
	assert_int_equal(c->sum->lost, 8);
	assert_int_equal(c->sum->anomalies, 0);
	calls_free(c);
}

static void gaps_at_either_end(void **state)
{
	struct synth *s = start(2);
	struct calls *c;

	for (u64 t = 100; t <= 500; t += 200) {
		synth_entry(s, t, F, 0);
		synth_switch(s, t + 10, 0, KSLED_SWITCH_SLEEP);
		synth_switch(s, t + 20, 1, KSLED_SWITCH_PREEMPT);
		synth_exit(s, t + 30, F, 0);
	}
	synth_on(s, 1, 2);
	synth_call(s, 200, 400, G, 0);
	s->cpus[1].end = (struct file_cpu){ 5, FILE_CPU_WRAPPED | FILE_CPU_GAP };

	c = calls_pair(s);
	assert_int_equal(ENDING(call_at(c, 100)), KSLED_CALL_CUT);
	assert_int_equal(call_at(c, 300)->time.total, 30);
	assert_int_equal(ENDING(call_at(c, 500)), KSLED_CALL_CUT);
	assert_int_equal(c->sum->gaps, 2);
	assert_int_equal(c->sum->lost, 5);
	calls_free(c);
}

static void skewed_clocks_give_no_wrong_time(void **state)
{
	struct synth *s = start(2);
	struct calls *c;

	synth_call(s, 1000, 1010, G, 0);
	synth_entry(s, 1100, F, 0);
	synth_switch(s, 1110, 0, KSLED_SWITCH_PREEMPT);
	/* This CPU is 70 behind, so the second call seems to hold the first one's entry. */
	synth_on(s, 1, 0);
	synth_switch(s, 1050, 1, KSLED_SWITCH_PREEMPT);
	synth_exit(s, 1060, F, 0);
	synth_call(s, 1070, 1200, F, 0);

	c = calls_pair(s);
	assert_int_equal(ENDING(call_at(c, 1100)), KSLED_CALL_CUT);
	assert_int_equal(ENDING(call_at(c, 1070)), KSLED_CALL_CUT);
	assert_true(c->sum->anomalies > 0);
	calls_free(c);
}

static void a_cpu_goes_offline_without_a_switch(void **state)
{
	struct synth *s = start(1);
	struct calls *c;

	synth_on(s, 0, 0);
	synth_call(s, 1000, 1010, G, 0);
	synth_switch(s, 1020, 11, KSLED_SWITCH_PREEMPT);
	synth_entry(s, 1100, F, 0);
	synth_on(s, 0, 0);
	synth_call(s, 9000, 9010, G, 0);
	synth_switch(s, 9020, 11, KSLED_SWITCH_PREEMPT);
	synth_exit(s, 9030, F, 0);

	c = calls_pair(s);
	assert_int_equal(ENDING(call_at(c, 1100)), KSLED_CALL_CUT);
	assert_int_equal(c->sum->anomalies, 0);
	calls_free(c);
}

/* CPU 1's events would skip the merge, if order did not matter. At a tie, the lower CPU is first. */
static void unpatching_reaches_other_cpus_at_its_time(void **state)
{
	for (u32 cpu = 0; cpu <= 2; cpu += 2) {
		struct synth *s = start(3);
		struct calls *c;

		synth_on(s, 1, 11);
		for (u64 tsc = 100; tsc < 200; tsc += 10)
			synth_call(s, tsc, tsc + 5, F, 0);
		synth_on(s, cpu, 12);
		synth_event(s, 123, KSLED_EV_UNPATCH, F, 0);
		synth_event(s, 155, KSLED_EV_UNPATCH, F, 0);

		c = calls_pair(s);
		assert_int_equal(ENDING(call_at(c, 120)), KSLED_CALL_CUT);
		assert_int_equal(ENDING(call_at(c, 150)), cpu ? 0 : KSLED_CALL_CUT);
		assert_int_equal(c->sum->cut, cpu ? 1 : 2);
		calls_free(c);
	}
}

static void a_clock_that_steps_back_is_counted(void **state)
{
	struct synth *s = start(1);
	struct calls *c;

	synth_call(s, 1000, 900, F, 0);
	synth_call(s, 1100, 1150, F, 0);

	c = calls_pair(s);
	assert_int_equal(call_at(c, 1000)->time.total, 0);
	assert_int_equal(call_at(c, 1100)->time.total, 50);
	assert_int_equal(c->sum->anomalies, 1);
	calls_free(c);
}

/* Thread 8 calls exec and takes the id 7, while the first thread is still on its way out. */
static void ids_that_an_exec_exchanges_are_no_anomaly(void **state)
{
	for (int slow = 0; slow < 2; slow++) {
		struct synth *s = start(2);
		struct calls *c;

		s->tgid = 7;
		synth_on(s, 0, 7);
		synth_call(s, 100, 110, F, 0);
		synth_on(s, 1, 8);
		synth_call(s, 120, 130, F, 0);
		synth_on(s, 1, 7);
		synth_call(s, 300, 310, F, 0);
		synth_on(s, 0, 8);
		synth_switch(s, slow ? 400 : 200, 0, KSLED_SWITCH_DEAD);

		c = calls_pair(s);
		assert_int_equal(call_at(c, 300)->time.total, 10);
		assert_int_equal(c->sum->anomalies, 0);
		calls_free(c);
	}
}

static void rdtsc_may_step_back_only_a_little(void **state)
{
	for (u64 step = 4096; step <= 4097; step++) {
		struct synth *s = start(1);
		struct calls *c;

		s->info.options |= KSLED_RECORD_RDTSC;
		synth_call(s, 10000, 10000 - step, F, 0);

		c = calls_pair(s);
		assert_int_equal(call_at(c, 10000)->time.total, 0);
		assert_int_equal(c->sum->anomalies, step > 4096);
		calls_free(c);
	}
}

static void the_stamp_can_wrap(void **state)
{
	const u64 wrap = 3ULL << 56;
	struct synth *s = start(1);
	struct calls *c;

	synth_call(s, wrap - 100000, wrap + 100000, F, 0);

	c = calls_pair(s);
	assert_int_equal(call_at(c, wrap - 100000)->time.total, 200000);
	calls_free(c);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(five_hundred_sleepers),
		cmocka_unit_test(migration_is_one_call),
		cmocka_unit_test(calls_after_the_switch_are_the_old_tasks),
		cmocka_unit_test(interrupts_have_their_own_trees),
		cmocka_unit_test(unseen_exit_ends_with_its_handler),
		cmocka_unit_test(unseen_exit_ends_with_a_softirq_whose_start_is_missing),
		cmocka_unit_test(a_handler_ends_only_the_calls_that_it_made),
		cmocka_unit_test(idle_tasks_are_not_merged),
		cmocka_unit_test(a_pid_can_be_used_again),
		cmocka_unit_test(a_gap_spares_only_tasks_running_elsewhere),
		cmocka_unit_test(gaps_at_either_end),
		cmocka_unit_test(skewed_clocks_give_no_wrong_time),
		cmocka_unit_test(a_cpu_goes_offline_without_a_switch),
		cmocka_unit_test(unpatching_reaches_other_cpus_at_its_time),
		cmocka_unit_test(a_clock_that_steps_back_is_counted),
		cmocka_unit_test(ids_that_an_exec_exchanges_are_no_anomaly),
		cmocka_unit_test(rdtsc_may_step_back_only_a_little),
		cmocka_unit_test(the_stamp_can_wrap),
	};

	return cmocka_run_group_tests_name("pair", tests, NULL, NULL);
}
