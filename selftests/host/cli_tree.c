// SPDX-License-Identifier: GPL-2.0
/* tree's options, on synthetic traces. */
#include "command.h"

/* What people see, less the heading and blank lines, with the indentation as dots. */
static const char *shown(const struct synth *s, const char *options)
{
	return shell("ksled tree -i %s %s | sed -E '1d; /^$/d; s/^ *([0-9])(.{20})  /\\1\\2|/; %s'",
		     s->path, options, ":a; s/\\|(\\.*)  /|\\1./; ta; s/ +/ /g; s/ ?\\|/ /")->out;
}

/*
 * sync() is called three times. The first two call step() > leaf() twice. The
 * third takes 5000: step() sleeps in leaf() for 3000 and wakes on CPU 1.
 */
static int setup(void **state)
{
	struct synth *s = synth_new(2);
	u32 sync = synth_func(s, "sync"), step = synth_func(s, "step"), leaf = synth_func(s, "leaf");

	synth_on(s, 0, 7);
	for (u64 at = 0; at < 2000; at += 1000) {
		synth_entry(s, at, sync, 0);
		for (u64 t = at + 100; t < at + 300; t += 100) {
			synth_entry(s, t, step, 1);
			synth_call(s, t + 10, t + 20, leaf, 2);
			synth_exit(s, t + 50, step, 1);
		}
		synth_exit(s, at + 400 + at / 10, sync, 0);
	}
	synth_entry(s, 10000, sync, 0);
	synth_call(s, 10010, 10020, leaf, 1);
	synth_entry(s, 10100, step, 1);
	synth_entry(s, 10200, leaf, 2);
	synth_switch(s, 10300, 0, KSLED_SWITCH_SLEEP);
	synth_on(s, 1, 0);
	synth_switch(s, 13300, 7, KSLED_SWITCH_PREEMPT);
	synth_exit(s, 13400, leaf, 2);
	synth_exit(s, 13500, step, 1);
	synth_exit(s, 15000, sync, 0);
	synth_save(s);
	*state = s;
	return 0;
}

static int teardown(void **state)
{
	synth_free(*state);
	return 0;
}

static void repeats_fold(void **state)
{
	assert_string_equal(shown(*state, "--until 5us"),
			    "task (7) at 0.000000 s\n"
			    "0 900 ns 700 ns sync [2 calls, max 500 ns]\n"
			    "0 200 ns 160 ns .step [4 calls, max 50 ns]\n"
			    "0 40 ns 40 ns ..leaf [4 calls, max 10 ns]\n");
	assert_string_equal(shown(*state, "--until 1us --no-fold --depth 2"),
			    "task (7) at 0.000000 s\n"
			    "0 400 ns 300 ns sync\n"
			    "0 50 ns 40 ns .step\n"
			    "0 50 ns 40 ns .step\n");
}

static void slowest_shows_its_pauses(void **state)
{
	assert_string_equal(shown(*state, "--slowest sync --min-time 11ns"),
			    "task (7) at 0.000010 s\n"
			    "0 5.00 us 1.59 us sync\n"
			    "0 3.40 us 200 ns .step\n"
			    "0 3.20 us 3.20 us ..leaf\n"
			    "0 3.00 us ...[asleep, moves to CPU 1]\n");
	assert_string_equal(shown(*state, "--slowest step --depth 1"),
			    "task (7) at 0.000010 s\n"
			    "# in sync\n"
			    "0 3.40 us 200 ns step\n"
			    "0 3.00 us .[asleep in leaf, moves to CPU 1]\n");
	assert_string_equal(shown(*state, "--min-time 4us"),
			    "task (7) at 0.000010 s\n"
			    "0 5.00 us 1.59 us sync\n"
			    "0 3.00 us .[asleep in leaf, moves to CPU 1]\n");
}

static void slowest_come_in_order(void **state)
{
	const struct synth *s = *state;

	assert_string_equal(shell("ksled tree -i %s --slowest sync -n 2 -d 1 --format json | jq -c '%s'",
				  s->path, "map([.total_ns, .sleep_ns, .migrations])")->out,
			    "[[5000,3000,1],[500,0,0]]\n");
}

static void paths_merge(void **state)
{
	static const char * const cases[][2] = {
		{ "", "0 sync 3 5900, 1 step 5 3600, 2 leaf 5 3240, 1 leaf 1 10" },
		{ "--depth 1", "0 sync 3 5900" },
		{ "--under step", "0 step 5 3600, 1 leaf 5 3240" },
		{ "-x step", "0 sync 3 5900, 1 leaf 6 3250" },
		{ "--min-time 50ns", "0 sync 3 5900, 1 step 5 3600, 2 leaf 1 3200" },
	};
	const struct synth *s = *state;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(shell("ksled tree -i %s --merge %s --format json | jq -j '%s'",
					  s->path, cases[i][0],
					  "map([.depth, .function, .calls, .total_ns] | join(\" \")) | join(\", \")")->out,
				    cases[i][1]);
}

static void interrupts_and_results_do_not_fold(void **state)
{
	struct synth *s = synth_new(2);
	u32 f = synth_func(s, "f");

	for (u32 cpu = 0; cpu < 2; cpu++) {
		synth_on(s, cpu, 0);
		s->context = CONTEXT_HARDIRQ;
		synth_call(s, 100 * cpu, 100 * cpu + 5, f, 0);
	}
	synth_on(s, 0, 0);
	for (u64 i = 1; i <= 3; i++) {
		synth_entry(s, 200 * i, f, 0);
		synth_return(s, 200 * i + 10, f, 0, i / 3);
	}
	synth_save(s);
	assert_string_equal(shown(s, ""),
			    "hardirq on task (0) at 0.000000 s\n0 5 ns 5 ns f\n"
			    "hardirq on task (0) at 0.000000 s\n1 5 ns 5 ns f\n"
			    "task (0) at 0.000000 s\n0 20 ns 20 ns f = 0x0 [2 calls, max 10 ns]\n"
			    "task (0) at 0.000000 s\n0 10 ns 10 ns f = 0x1\n");
	assert_string_equal(shell("ksled tree -i %s --merge --format json | jq -c '%s'", s->path,
				  "map([.context, .calls])")->out, "[[\"task\",3],[\"hardirq\",2]]\n");
	synth_free(s);
}

/* A call that is too long to keep is printed as it begins, with the same lines. */
static void slowest_can_be_huge(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f"), g = synth_func(s, "g");
	const struct result *r;

	synth_on(s, 0, 1);
	synth_entry(s, 0, f, 0);
	for (u64 i = 0; i < 200000; i++)
		synth_call(s, 10 * i, 10 * i + 4, g, 1);
	synth_switch(s, 2000000, 2, KSLED_SWITCH_PREEMPT);
	synth_switch(s, 3000000, 1, KSLED_SWITCH_SLEEP);
	synth_exit(s, 4000000, f, 0);
	synth_entry(s, 5000000, f, 0);
	synth_gap(s, 6000000, 9);
	synth_save(s);

	assert_string_equal(shown(s, "--slowest f"),
			    "task (1) at 0.000000 s\n"
			    "0 4.00 ms 3.20 ms f\n"
			    "0 800 us 800 us .g [200,000 calls, max 4 ns]\n"
			    "0 1.00 ms .[preempted]\n");
	r = shell("ksled tree -i %s --slowest f", s->path);
	assert_contains(r->err, "1 call of f had no exact time");
	assert_contains(r->err, "9 lost");
	synth_free(s);
}

static void messages_lie_in_their_calls(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f"), g = synth_func(s, "g");

	synth_on(s, 0, 1);
	synth_message(s, 0, KSLED_EV_MARK, 0, 1, "alone", 5);
	synth_record(s, 10, KSLED_EV_ENTRY, f, synth_sp(0), &(struct ksled_args){ { 41 } },
		     sizeof(struct ksled_args));
	for (u64 t = 20; t < 23; t++)
		synth_message(s, t, KSLED_EV_MARK, 0, 2, "\33[2J\n", 5);
	synth_entry(s, 30, g, 1);
	synth_message(s, 31, KSLED_EV_TYPED, g, 7, "deep", 4);
	synth_exit(s, 40, g, 1);
	synth_exit(s, 110, f, 0);
	synth_save(s);

	assert_contains(shown(s, ""), "[mark \"alone\" = 1]\n");
	assert_string_equal(shown(s, "--under f"),
			    "task (1) at 0.000000 s\n"
			    "0 100 ns 90 ns f(0x29 0x0 0x0 0x0 0x0 0x0)\n"
			    "0 .[mark \"\\x1b[2J\\x0a\" = 2, 3 times]\n"
			    "0 10 ns 10 ns .g\n"
			    "0 ..[typed 7: \"deep\"]\n");
	assert_contains(shown(s, "-f f"), "0 .[typed 7: \"deep\" in g]\n");
	assert_contains(shown(s, "--slowest g"), "g\n0 .[typed 7: \"deep\"]\n");
	assert_null(strstr(shown(s, "--slowest g"), "mark"));
	assert_null(strstr(shown(s, "--min-time 50ns"), "deep"));
	assert_null(strstr(shown(s, "--pid 2"), "mark"));
	assert_string_equal(shell("ksled tree -i %s --format json | jq -c 'map(.function)'",
				  s->path)->out, "[\"f\",\"g\"]\n");
	synth_free(s);
}

/*
 * "dd" (1) is in lock() from 1000 to 2000, and briefly twice more. "holder" (2) is in
 * hold() from 0 to 3000, with calls, pauses and messages before, in and after that time.
 */
static struct synth *contended(void)
{
	struct synth *s = synth_new(2);
	u32 lock = synth_func(s, "lock"), hold = synth_func(s, "hold"), irq = synth_func(s, "irq");
	u32 early = synth_func(s, "early"), into = synth_func(s, "into");
	u32 out = synth_func(s, "out"), late = synth_func(s, "late");

	synth_func(s, "unused");
	s->comm = "dd";
	synth_on(s, 0, 1);
	synth_call(s, 100, 200, lock, 0);
	synth_entry(s, 1000, lock, 0);
	s->context = CONTEXT_HARDIRQ;
	synth_call(s, 1500, 1510, irq, 0);
	s->context = CONTEXT_TASK;
	synth_exit(s, 2000, lock, 0);
	synth_call(s, 2000, 2005, late, 0);
	synth_call(s, 2700, 2900, lock, 0);

	s->comm = "holder";
	synth_on(s, 1, 2);
	synth_entry(s, 0, hold, 0);
	synth_message(s, 10, KSLED_EV_MARK, 0, 1, "early", 5);
	synth_switch(s, 20, 0, KSLED_SWITCH_PREEMPT);
	synth_switch(s, 30, 2, KSLED_SWITCH_PREEMPT);
	synth_entry(s, 500, into, 1);
	synth_call(s, 600, 1000, early, 2);
	synth_exit(s, 1200, into, 1);
	synth_message(s, 1300, KSLED_EV_MARK, 0, 2, "in", 2);
	synth_entry(s, 1800, out, 1);
	synth_switch(s, 1900, 0, KSLED_SWITCH_SLEEP);
	synth_switch(s, 2100, 2, KSLED_SWITCH_PREEMPT);
	synth_call(s, 2200, 2300, late, 2);
	synth_exit(s, 2400, out, 1);
	synth_message(s, 2500, KSLED_EV_MARK, 0, 3, "late", 4);
	synth_switch(s, 2600, 0, KSLED_SWITCH_PREEMPT);
	synth_switch(s, 2610, 2, KSLED_SWITCH_PREEMPT);
	synth_exit(s, 3000, hold, 0);
	synth_save(s);
	return s;
}

static void during_shows_what_overlaps(void **state)
{
	struct synth *s = contended();

	assert_string_equal(shell("ksled tree -i %s --during 'lo*' | sed -n 1p", s->path)->out,
			    "# During the slowest call of lock: 1.00 us in dd (1), from 0.000001 s.\n");
	assert_string_equal(shown(s, "--during 'lo*' | sed 1d"),
			    "hardirq on dd (1) at 0.000001 s\n"
			    "0 10 ns 10 ns irq\n"
			    "dd (1) at 0.000001 s\n"
			    "0 1.00 us 1.00 us lock [irq 10 ns]\n"
			    "holder (2) at 0.000000 s\n"
			    "1 3.00 us 1.70 us hold\n"
			    "1 700 ns 300 ns .into\n"
			    "1 .[mark \"in\" = 2]\n"
			    "1 600 ns 500 ns .out\n"
			    "1 200 ns ..[asleep]\n");
	synth_free(s);
}

static void during_takes_filters(void **state)
{
	static const char * const cases[][2] = {
		{ "--comm holder", "hold 3000 into 700 out 600" },
		{ "--context hardirq", "irq 10" },
		{ "-x lock -x hold", "into 700 irq 10 out 600" },
		{ "--min-time 650ns", "lock 1000 hold 3000 into 700" },
		{ "--depth 1", "irq 10 lock 1000 hold 3000" },
		{ "--since 2us", "lock 200 hold 3000" },
		{ "--until 1us", "lock 100 hold 3000" },
	};
	struct synth *s = contended();
	const struct result *r;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(shell("ksled tree -i %s --during lock %s --format json | jq -j '%s'",
					  s->path, cases[i][0],
					  "map(.function, .total_ns) | join(\" \")")->out,
				    cases[i][1]);

	r = shell("ksled tree -i %s --during unused --format json", s->path);
	assert_string_equal(r->out, "[]\n");
	assert_contains(r->err, "holds no timed call of that function");
	assert_contains(shell("ksled tree -i %s --during lock -p 9", s->path)->err, "no call passes");
	assert_refused(shell("ksled tree -i %s --during lok", s->path), "did you mean lock");
	assert_refused(shell("ksled tree -i %s --during lock --merge", s->path),
		       "only one of --during and --merge");
	assert_refused(shell("ksled tree -i %s --during lock --slowest lock", s->path),
		       "only one of --during and --slowest");
	synth_free(s);
}

/* The window is an instant, inside a call that is too long to keep. */
static void during_can_be_brief_or_huge(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f"), g = synth_func(s, "g"), brief = synth_func(s, "brief");

	synth_on(s, 0, 1);
	synth_entry(s, 0, f, 0);
	for (u64 i = 0; i < 200000; i++)
		synth_call(s, 10 * i, 10 * i + 4, g, 1);
	synth_call(s, 3000000, 3000000, brief, 1);
	synth_exit(s, 4000000, f, 0);
	synth_entry(s, 5000000, brief, 0);
	synth_save(s);

	assert_string_equal(shown(s, "--during brief | sed 1d"),
			    "task (1) at 0.000000 s\n"
			    "0 4.00 ms 3.20 ms f\n"
			    "0 0 ns 0 ns .brief\n");
	assert_contains(shell("ksled tree -i %s --during brief", s->path)->err,
			"1 call of brief had no exact time");
	synth_free(s);
}

static const char *shares(const struct synth *s, const char *options)
{
	return shell("ksled tree -i %s --merge %s --format json | jq -j '%s'", s->path, options,
		     "map([.function, .calls, .total_ns, .percent] | join(\" \")) | join(\", \")")->out;
}

static void small_shares_are_pruned(void **state)
{
	static const char * const bad[] = { "-1", "101", "nan", "1e1", "1.2.3", "''", "5%%" };
	const struct synth *s = *state;

	assert_string_equal(shares(s, "--min-percent 0.16"),
			    "sync 3 5900 100, step 5 3600 61.02, leaf 5 3240 54.92, leaf 1 10 0.17");
	assert_string_equal(shares(s, "--min-percent 0.2"),
			    "sync 3 5900 100, step 5 3600 61.02, leaf 5 3240 54.92");
	assert_string_equal(shares(s, "--min-percent 100%"), "sync 3 5900 100");
	assert_string_equal(shares(s, "--under step"), "step 5 3600 100, leaf 5 3240 90");
	assert_string_equal(shell("ksled tree -i %s --merge | awk '{ print $1 }' | xargs", s->path)->out,
			    "% 100% 61% 55% 0.2%\n");
	assert_contains(shell("ksled tree -i %s --merge --format csv", s->path)->out,
			",left_to,earlier,open,self_sleep_ns,percent\n");

	assert_refused(shell("ksled tree -i %s --min-percent 0", s->path), "needs --merge");
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_refused(shell("ksled tree -i %s --merge --min-percent %s", s->path, bad[i]),
			       "from 0 to 100");
}

/* stuck() never ends, so it weighs as much as its callee. */
static void shares_are_of_one_context(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f"), g = synth_func(s, "g"), stuck = synth_func(s, "stuck");

	synth_on(s, 0, 1);
	synth_call(s, 0, 100, f, 0);
	s->context = CONTEXT_HARDIRQ;
	synth_call(s, 200, 205, f, 0);
	synth_call(s, 210, 225, g, 0);
	s->context = CONTEXT_TASK;
	synth_entry(s, 300, stuck, 0);
	synth_call(s, 400, 700, g, 1);
	synth_save(s);

	assert_string_equal(shares(s, "--min-percent 25"),
			    "stuck 1  , g 1 300 75, f 1 100 25, g 1 15 75, f 1 5 25");
	assert_string_equal(shares(s, "--min-percent 25.1"), "stuck 1  , g 1 300 75, g 1 15 75");
	assert_contains(shell("ksled tree -i %s --merge -x stuck --min-percent 80", s->path)->err,
			"no path with that share");
	synth_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(repeats_fold),
		cmocka_unit_test(slowest_shows_its_pauses),
		cmocka_unit_test(slowest_come_in_order),
		cmocka_unit_test(paths_merge),
		cmocka_unit_test(interrupts_and_results_do_not_fold),
		cmocka_unit_test(messages_lie_in_their_calls),
		cmocka_unit_test(slowest_can_be_huge),
		cmocka_unit_test(during_shows_what_overlaps),
		cmocka_unit_test(during_takes_filters),
		cmocka_unit_test(during_can_be_brief_or_huge),
		cmocka_unit_test(small_shares_are_pruned),
		cmocka_unit_test(shares_are_of_one_context),
	};

	return cmocka_run_group_tests_name("tree", tests, setup, teardown);
}
