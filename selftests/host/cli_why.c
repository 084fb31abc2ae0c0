// SPDX-License-Identifier: GPL-2.0
/* ksled why, on synthetic traces. */
#include "command.h"

enum { IDLE, DD, HOLDER, WORKER, TASKS };

static const char *comms[TASKS] = { "idle", "dd", "holder", "worker" };

static void on(struct synth *s, u32 cpu)
{
	synth_on(s, cpu, s->cpus[cpu].pid);
	s->comm = comms[s->cpus[cpu].pid];
}

/* DD runs on the first CPU, and @other on the second. */
static struct synth *start(u32 other)
{
	struct synth *s = synth_new(2);

	s->serial = 1;
	s->info.options |= KSLED_RECORD_WAKEUPS;
	s->cpus[0].pid = DD;
	s->cpus[1].pid = other;
	on(s, 0);
	return s;
}

static void sleep_for(struct synth *s, u64 tsc, u32 next, const char *place)
{
	synth_switch_detail(s, tsc, next, comms[next], KSLED_SWITCH_SLEEP, place);
}

static void give_way(struct synth *s, u64 tsc, u32 next)
{
	synth_switch_detail(s, tsc, next, comms[next], KSLED_SWITCH_PREEMPT, "");
}

static void wake(struct synth *s, u64 tsc, u32 pid)
{
	synth_wake(s, tsc, pid, comms[pid], KSLED_WAKE_TASK, "");
}

static const char *ask(const struct synth *s, const char *arguments)
{
	const struct result *result = shell("ksled why -i %s %s", s->path, arguments);

	assert_int_equal(result->status, 0);
	return result->out;
}

/* The task, function, state, time, place and cause of each row. */
static const char *rows(const struct synth *s)
{
	return ask(s, "sync --format csv | sed 1d | cut -d, -f2,5-");
}

enum flaw { FLAWLESS, NO_WAKEUP, GAP };

/* sync() waits for hold() on the other CPU, which waits for spin() on the first. */
static struct synth *chain(enum flaw flaw)
{
	struct synth *s = start(HOLDER);
	u32 sync = synth_func(s, "sync"), hold = synth_func(s, "hold");
	u32 spin = synth_func(s, "spin");

	synth_func(s, "uncalled");
	synth_entry(s, 100, sync, 0);
	sleep_for(s, 110, IDLE, "lock");
	give_way(s, 160, WORKER);
	synth_entry(s, 160, spin, 0);
	if (flaw != NO_WAKEUP)
		wake(s, 960, HOLDER);
	synth_exit(s, 965, spin, 0);
	sleep_for(s, 970, IDLE, "");
	give_way(s, 1080, DD);
	synth_exit(s, 1100, sync, 0);

	on(s, 1);
	synth_entry(s, 0, hold, 0);
	wake(s, 140, WORKER);
	sleep_for(s, 150, IDLE, "flush");
	if (flaw == GAP)
		synth_gap(s, 980, 7);
	give_way(s, 1000, HOLDER);
	wake(s, 1030, DD);
	synth_exit(s, 1040, hold, 0);
	synth_save(s);
	return s;
}

static void a_chain_crosses_cpus(void **state)
{
	struct synth *s = chain(FLAWLESS);

	assert_string_equal(rows(s),
			    "worker,spin,running,800,,\n"
			    "holder,hold,running,70,,\n"
			    "dd,sync,runnable,50,,\n"
			    "holder,hold,runnable,40,,\n"
			    "dd,sync,running,30,,\n"
			    "worker,,runnable,10,,\n");
	assert_contains(ask(s, "sync"), "in spin on worker, which sync waited for\n");
	assert_string_equal(ask(s, "sync | grep -o ' *[a-z]* waits.*'"),
			    "    sync waits in lock for holder\n"
			    "      hold waits in flush for worker\n");
	synth_free(s);
}

static void a_missing_wakeup_is_unknown(void **state)
{
	struct synth *s = chain(NO_WAKEUP);

	assert_contains(rows(s), "holder,hold,unknown,850,flush,\n");
	assert_null(strstr(rows(s), "worker"));
	synth_free(s);
}

static void a_call_across_a_gap_is_left_out(void **state)
{
	struct synth *s = chain(GAP);

	assert_string_equal(rows(s), "");
	assert_contains(shell("ksled why -i %s sync", s->path)->err,
			"1 call of sync had no exact time, and is left out");
	synth_free(s);
}

/* The waker was preempted when last seen, but may have run and gone to sleep in the gap. */
static void a_wait_from_before_a_gap_is_unknown(void **state)
{
	for (int gap = 0; gap < 2; gap++) {
		struct synth *s = start(HOLDER);
		u32 sync = synth_func(s, "sync");

		synth_entry(s, 100, sync, 0);
		sleep_for(s, 100, IDLE, "lock");
		give_way(s, 1000, DD);
		synth_exit(s, 1000, sync, 0);
		on(s, 1);
		synth_call(s, 0, 5, synth_func(s, "hold"), 0);
		give_way(s, 10, WORKER);
		if (gap)
			synth_gap(s, 50, 7);
		sleep_for(s, 900, HOLDER, "");
		wake(s, 950, DD);
		synth_save(s);

		assert_contains(rows(s), gap ? "holder,,unknown,800," : "holder,,runnable,800,");
		synth_free(s);
	}
}

static void json_has_the_rows_of_csv(void **state)
{
	struct synth *s = chain(FLAWLESS);

	assert_string_equal(ask(s, "sync --format csv | sed -n 1,2p"),
			    "pid,comm,context,module,function,state,ns,place,cause\n"
			    "3,worker,task,mod,spin,running,800,,\n");
	assert_string_equal(ask(s, "sync --format json | jq -c 'length, [.[0][]]'"),
			    "6\n"
			    "[3,\"worker\",\"task\",\"mod\",\"spin\",\"running\",800,\"\",\"\"]\n");
	synth_free(s);
}

static void a_wrong_function_is_refused(void **state)
{
	struct synth *s = chain(FLAWLESS);

	assert_refused(shell("ksled why -i %s synk", s->path),
		       "no function in the trace matches 'synk'");
	assert_refused(shell("ksled why -i %s", s->path), "needs one function");
	assert_refused(shell("ksled why -i %s sync hold", s->path), "needs one function");
	assert_contains(shell("ksled why -i %s uncalled", s->path)->err, "no timed call");
	assert_string_equal(ask(s, "uncalled --format json | jq length"), "0\n");
	synth_free(s);
}

static void a_trace_without_wakeups_says_so(void **state)
{
	struct synth *s = synth_new(1);
	u32 sync = synth_func(s, "sync");

	synth_on(s, 0, DD);
	synth_entry(s, 0, sync, 0);
	synth_switch(s, 10, IDLE, KSLED_SWITCH_SLEEP);
	synth_switch(s, 80, DD, KSLED_SWITCH_PREEMPT);
	synth_exit(s, 100, sync, 0);
	synth_save(s);

	assert_string_equal(rows(s), "task,sync,unknown,70,,\ntask,sync,running,30,,\n");
	assert_contains(ask(s, "sync"), "The trace has no wakeups");
	assert_contains(shell("ksled why -i %s sync --format csv", s->path)->err, "has no wakeups");
	synth_free(s);
}

/* Only the handler's time is known. What came before is the device's. */
static void an_interrupt_ends_the_path(void **state)
{
	struct synth *s = start(WORKER);
	u32 sync = synth_func(s, "sync"), nvme = synth_func(s, "nvme");

	synth_entry(s, 0, sync, 0);
	sleep_for(s, 10, IDLE, "io");
	give_way(s, 905, DD);
	synth_exit(s, 905, sync, 0);
	on(s, 1);
	s->context = CONTEXT_HARDIRQ;
	synth_event(s, 700, KSLED_EV_IRQ_ENTER, 0, 0);
	synth_entry(s, 700, nvme, 0);
	synth_wake(s, 900, DD, "dd", KSLED_WAKE_DEVICE, "nvme0q1");
	synth_exit(s, 910, nvme, 0);
	synth_event(s, 910, KSLED_EV_IRQ_EXIT, 0, 0);
	synth_save(s);

	assert_string_equal(rows(s),
			    "dd,sync,blocked,690,io,device nvme0q1 in nvme\n"
			    "worker,nvme,running,200,,\n"
			    "dd,sync,running,10,,\n"
			    "dd,sync,runnable,5,,\n");
	synth_free(s);
}

static void a_preempted_call_names_who_had_its_cpu(void **state)
{
	struct synth *s = start(IDLE);
	u32 sync = synth_func(s, "sync");

	synth_call(s, 0, 5, sync, 0);
	synth_entry(s, 100, sync, 0);
	give_way(s, 110, WORKER);
	sleep_for(s, 190, DD, "");
	synth_exit(s, 200, sync, 0);
	synth_save(s);

	assert_string_equal(rows(s), "dd,sync,runnable,80,,worker\ndd,sync,running,25,,\n");
	assert_contains(ask(s, "sync"), "waiting for a CPU in sync while worker ran");
	assert_contains(ask(s, "--slowest sync"), "took 100 ns, in dd (1)");
	synth_free(s);
}

/* WORKER has the CPU in two turns, and it comes back by way of HOLDER. */
static void the_longest_on_the_cpu_is_named(void **state)
{
	for (u64 turn = 20; turn <= 40; turn += 20) {
		struct synth *s = start(IDLE);
		u32 sync = synth_func(s, "sync");

		synth_entry(s, 0, sync, 0);
		give_way(s, 0, WORKER);
		give_way(s, turn, IDLE);
		give_way(s, 95 - turn, WORKER);
		give_way(s, 95, HOLDER);
		sleep_for(s, 100, DD, "");
		synth_exit(s, 100, sync, 0);
		synth_save(s);

		assert_string_equal(rows(s), turn == 40 ? "dd,sync,runnable,100,,worker\n" :
							  "dd,sync,runnable,100,,\n");
		synth_free(s);
	}
}

/* No kernel writes this: each of two tasks is woken by the other, while both sleep. */
static void a_cycle_of_wakeups_ends(void **state)
{
	struct synth *s = start(HOLDER);
	u32 sync = synth_func(s, "sync");

	synth_entry(s, 0, sync, 0);
	sleep_for(s, 10, IDLE, "a");
	on(s, 1);
	wake(s, 5, WORKER);
	sleep_for(s, 10, IDLE, "b");
	for (u32 pid = DD; pid <= HOLDER; pid++) {
		s->cpus[0].pid = pid;
		on(s, 0);
		wake(s, 90, DD + HOLDER - pid);
	}
	s->cpus[0].pid = IDLE;
	give_way(s, 90, HOLDER);
	give_way(s, 90, DD);
	synth_exit(s, 100, sync, 0);
	synth_save(s);

	assert_string_equal(ask(s, "sync | grep -c waits"), "2\n");
	assert_string_equal(rows(s), "dd,,unknown,80,,\ndd,sync,running,20,,\n");
	synth_free(s);
}

/* Two tasks that wake each other in turn are one wait deep, however often they do. */
static void turns_do_not_nest(void **state)
{
	struct synth *s = start(IDLE);
	u32 sync = synth_func(s, "sync");

	synth_entry(s, 0, sync, 0);
	for (u64 now = 0; now < 100000; now += 100) {
		wake(s, now + 30, HOLDER);
		sleep_for(s, now + 30, HOLDER, "ping");
		wake(s, now + 100, DD);
		sleep_for(s, now + 100, DD, "");
	}
	synth_exit(s, 100000, sync, 0);
	synth_save(s);

	assert_string_equal(rows(s), "holder,,running,70000,,\ndd,sync,running,30000,,\n");
	assert_string_equal(ask(s, "sync | grep -c waits"), "1\n");
	synth_free(s);
}

static void random_step(struct synth *s, u64 *seed, u64 now, u32 func, bool *inside)
{
	u32 next = synth_random(seed, TASKS), pid = s->cpus[s->cpu].pid;
	bool off_cpu = !next || (next != s->cpus[0].pid && next != s->cpus[1].pid);
	u32 choice = synth_random(seed, 6);

	if (choice == 0 && pid) {
		synth_event(s, now, inside[pid] ? KSLED_EV_EXIT : KSLED_EV_ENTRY, func, 0);
		inside[pid] = !inside[pid];
	} else if (choice == 1 && next) {
		s->context = CONTEXT_HARDIRQ;
		synth_wake(s, now, next, comms[next], KSLED_WAKE_TIMER, "tick");
	} else if (choice == 2 && next) {
		wake(s, now, next);
	} else if (choice == 3 && off_cpu && next != pid) {
		give_way(s, now, next);
	} else if (pid && off_cpu) {
		sleep_for(s, now, next, "somewhere");
	}
}

/* A cycle is no whole number of nanoseconds here, and wakeups come or are missing at random. */
static void the_parts_add_up(void **state)
{
	for (u64 round = 1; round <= 20; round++) {
		struct synth *s = start(HOLDER);
		u32 sync = synth_func(s, "sync");
		u64 seed = round, now = 0, total;
		bool inside[TASKS] = {};

		s->info.tsc_khz = 2345678;
		for (int i = 0; i < 2000; i++) {
			on(s, synth_random(&seed, 2));
			now += 1 + synth_random(&seed, 1000);
			random_step(s, &seed, now, sync, inside);
		}
		total = atol(csv_field(shell("ksled report --format csv -i %s", synth_save(s))->out,
				       "sync", "total_ns"));
		assert_int_not_equal(total, 0);
		assert_int_equal(atol(ask(s, "sync --format json | jq 'map(.ns) | add'")), total);
		synth_free(s);
	}
}

/* sync() > @caller > @leaf, which is a callee, sleeps in @place. */
static void check_sleeper(const char *caller, const char *leaf, const char *place, const char *text)
{
	struct synth *s = start(WORKER);
	u32 funcs[3];

	funcs[0] = synth_func(s, "sync");
	funcs[1] = synth_func(s, caller);
	synth_module(s, "vmlinux");
	s->modules[1].head.flags |= KSLED_MODULE_CALLEES;
	funcs[2] = synth_func(s, leaf);

	for (u32 depth = 0; depth < 3; depth++)
		synth_entry(s, depth, funcs[depth], depth);
	sleep_for(s, 10, IDLE, place);
	give_way(s, 910, DD);
	for (u32 depth = 3; depth--;)
		synth_exit(s, 1000 - depth, funcs[depth], depth);
	on(s, 1);
	wake(s, 900, DD);
	synth_save(s);

	assert_contains(ask(s, "sync"), text);
	synth_free(s);
}

static void the_caller_of_the_scheduler_is_who_waits(void **state)
{
	check_sleeper("log_wait", "schedule", "log_wait", " log_wait waits for worker\n");
	check_sleeper("log_wait", "schedule", "log_wait", "which log_wait waited for\n");
	check_sleeper("log.isra.0", "schedule", "log", " log.isra.0 waits for worker\n");
	check_sleeper("log_wait", "down", "__down", " down waits in __down for worker\n");
}

static void a_place_is_not_taken_for_a_longer_name(void **state)
{
	check_sleeper("down_all", "down_read", "down", " down_read waits in down for worker\n");
}

static void names_stay_text(void **state)
{
	struct synth *s;

	comms[HOLDER] = "=1,\"\n";
	comms[WORKER] = "%s%n\033[2J\xff";
	s = chain(FLAWLESS);
	comms[HOLDER] = "holder";
	comms[WORKER] = "worker";

	assert_contains(ask(s, "sync"), "in spin on %s%n\\x1b[2J\\xff, which");
	assert_contains(ask(s, "sync"), "for =1,\"\\x0a\n");
	assert_contains(ask(s, "--slowest hold"), "in =1,\"\\x0a (2)");
	assert_null(strchr(ask(s, "sync"), '\033'));
	assert_contains(ask(s, "sync --format csv"), "\n2,\"'=1,\"\"\\x0a\",task,");
	assert_string_equal(ask(s, "sync --format json | jq length"), "6\n");
	synth_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_chain_crosses_cpus),
		cmocka_unit_test(a_missing_wakeup_is_unknown),
		cmocka_unit_test(a_call_across_a_gap_is_left_out),
		cmocka_unit_test(a_wait_from_before_a_gap_is_unknown),
		cmocka_unit_test(json_has_the_rows_of_csv),
		cmocka_unit_test(a_wrong_function_is_refused),
		cmocka_unit_test(a_trace_without_wakeups_says_so),
		cmocka_unit_test(an_interrupt_ends_the_path),
		cmocka_unit_test(a_preempted_call_names_who_had_its_cpu),
		cmocka_unit_test(the_longest_on_the_cpu_is_named),
		cmocka_unit_test(a_cycle_of_wakeups_ends),
		cmocka_unit_test(turns_do_not_nest),
		cmocka_unit_test(the_parts_add_up),
		cmocka_unit_test(the_caller_of_the_scheduler_is_who_waits),
		cmocka_unit_test(a_place_is_not_taken_for_a_longer_name),
		cmocka_unit_test(names_stay_text),
	};

	return cmocka_run_group_tests_name("why", tests, NULL, NULL);
}
