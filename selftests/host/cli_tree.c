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
	};

	return cmocka_run_group_tests_name("tree", tests, setup, teardown);
}
