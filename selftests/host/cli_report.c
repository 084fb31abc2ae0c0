// SPDX-License-Identifier: GPL-2.0
/* report and diff, and the filters, on synthetic traces. */
#include "command.h"

/* The rows of a report on @s, each as the values of @keys. */
#define assert_report(s, options, keys, rows)						\
	assert_string_equal(shell("ksled report -i %s --format json %s | jq -c 'map([%s])'",	\
				  (s)->path, options, keys)->out, rows "\n")

/*
 * On CPU 0, "dd" (10) is in write() from 0 to 1000. That calls alloc(), which
 * sleeps for 200, and then lock(). It is preempted for 100 and interrupted for
 * 30 and 20, the second time by irq(). On CPU 1, "cat" (20) calls lock() twice.
 */
static int setup(void **state)
{
	struct synth *s = synth_new(2);
	u32 write = synth_func(s, "write"), alloc = synth_func(s, "alloc");
	u32 lock = synth_func(s, "lock"), irq = synth_func(s, "irq");

	s->comm = "dd";
	synth_on(s, 0, 10);
	synth_entry(s, 5000, write, 0);
	synth_entry(s, 5100, alloc, 1);
	synth_switch(s, 5150, 0, KSLED_SWITCH_SLEEP);
	synth_switch(s, 5350, 10, KSLED_SWITCH_PREEMPT);
	synth_call(s, 5360, 5400, lock, 2);
	synth_exit(s, 5500, alloc, 1);
	synth_switch(s, 5600, 99, KSLED_SWITCH_PREEMPT);
	synth_switch(s, 5700, 10, KSLED_SWITCH_SLEEP);
	s->context = CONTEXT_HARDIRQ;
	synth_event(s, 5800, KSLED_EV_IRQ_ENTER, 0, 0);
	synth_event(s, 5830, KSLED_EV_IRQ_EXIT, 0, 0);
	synth_event(s, 5900, KSLED_EV_IRQ_ENTER, 0, 0);
	synth_call(s, 5905, 5910, irq, 0);
	synth_event(s, 5920, KSLED_EV_IRQ_EXIT, 0, 0);
	s->context = CONTEXT_TASK;
	synth_exit(s, 6000, write, 0);

	s->comm = "cat";
	synth_on(s, 1, 20);
	synth_call(s, 5200, 5210, lock, 0);
	synth_call(s, 5700, 5770, lock, 0);
	synth_save(s);
	*state = s;
	return 0;
}

static int teardown(void **state)
{
	synth_free(*state);
	return 0;
}

static void time_is_told_apart(void **state)
{
	struct synth *s = *state;

	assert_report(s, "", ".function, .total_ns, .self_ns, .sleep_ns, .preempt_ns, .irq_ns, .self_cpu_ns",
		      "[[\"write\",1000,600,200,100,50,450],[\"alloc\",400,360,200,0,0,160],[\"lock\",120,120,0,0,0,120],[\"irq\",5,5,0,0,0,5]]");
	assert_report(s, "-f lock", ".calls, .p50_ns, .p99_ns, .max_ns, .mean_ns, .tracer_ns",
		      "[[3,40,70,70,40,null]]");
	assert_contains(shell("ksled report -i %s --format csv", s->path)->out,
			"module,function,calls,total_ns,self_ns,sleep_ns,preempt_ns,irq_ns,p50_ns,p99_ns,max_ns,");
}

static void filters_choose_whole_calls(void **state)
{
	static const char * const cases[][2] = {
		{ "--under alloc", "alloc 400 lock 40" },
		{ "--under write -f lock", "lock 40" },
		{ "-x write -x 'l*'", "alloc 400 irq 5" },
		{ "--pid 20", "lock 80" },
		{ "--pid 1,5-10", "write 1000 alloc 400 lock 40 irq 5" },
		{ "--comm 'c*'", "lock 80" },
		{ "--cpu 1", "lock 80" },
		{ "--context hardirq", "irq 5" },
		{ "--since 100ns --until 360ns", "alloc 400 lock 10" },
		{ "--since 101ns --until 361ns", "lock 50" },
		{ "--min-time 70ns", "write 1000 alloc 400 lock 70" },
		{ "--min-time 71ns", "write 1000 alloc 400" },
		{ "--sort calls -n 1", "lock 120" },
		{ "--sort p50 -x write", "alloc 400 lock 120 irq 5" },
	};
	struct synth *s = *state;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(shell("ksled report -i %s --format json %s | jq -j '%s'", s->path,
					  cases[i][0], "map(.function, .total_ns) | join(\" \")")->out,
				    cases[i][1]);
	assert_contains(shell("ksled report -i %s --pid 7", s->path)->err, "no call passes");
}

static void rows_split(void **state)
{
	struct synth *s = *state;

	assert_report(s, "-f lock --by task", ".pid, .comm, .total_ns",
		      "[[20,\"cat\",80],[10,\"dd\",40]]");
	assert_report(s, "-f lock --by cpu", ".cpu, .calls", "[[1,2],[0,1]]");
	assert_report(s, "-f lock -f irq --by context", ".context, .calls",
		      "[[\"task\",3],[\"hardirq\",1]]");
	assert_report(s, "--callers lock", ".caller, .total_ns", "[[\"\",80],[\"alloc\",40]]");
	assert_report(s, "--interval 300ns -n 1", ".since_ns, .total_ns",
		      "[[0,1000],[300,40],[600,70],[900,5]]");
	assert_report(s, "--histogram lock", ".from_ns, .below_ns, .calls, .total_ns",
		      "[[10,20,1,10],[20,50,1,40],[50,100,1,70]]");
	assert_contains(shell("ksled report -i %s --histogram lock", s->path)->out, "####");
}

static void bad_options_get_one_line(void **state)
{
	static const char * const cases[][2] = {
		{ "report --under aloc", "did you mean alloc" },
		{ "report --sort speed", "p99" },
		{ "report --cpu 3-1", "3-1" },
		{ "report --pid 1,", "1," },
		{ "report --context irq", "hardirq" },
		{ "report --since 2s --until 1s", "later" },
		{ "report --interval 0", "1ns or more" },
		{ "report --by cpu --callers lock", "only one" },
		{ "report --subtract", "cannot subtract" },
		{ "tree --slowest lok", "did you mean lock" },
		{ "tree --depth 0", "1 or more" },
		{ "tree -n 2", "--slowest" },
	};
	struct synth *s = *state;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(shell("ksled %s -i %s", cases[i][0], s->path), cases[i][1]);
	assert_refused(shell("ksled diff %s", s->path), "two traces");
	assert_refused(shell("ksled diff %s /nonexistent", s->path), "No such file");
	assert_refused(shell("ksled diff %s %s -f nil", s->path, s->path), "nil");
}

/* Level n begins at 10n and ends at 2000 - 10n. */
static void recursion_counts_once(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f");

	synth_on(s, 0, 1);
	for (u32 n = 0; n < 100; n++)
		synth_entry(s, 10 * n, f, n);
	for (u32 n = 100; n--;)
		synth_exit(s, 2000 - 10 * n, f, n);
	synth_save(s);

	assert_report(s, "", ".calls, .total_ns, .self_ns, .p50_ns", "[[100,2000,2000,1000]]");
	assert_report(s, "--min-time 1us", ".calls, .total_ns, .self_ns", "[[51,2000,1020]]");
	assert_report(s, "--since 100ns --until 200ns", ".calls, .total_ns", "[[10,1800]]");
	synth_free(s);
}

/* slow() fires a trigger after a gap. Later, around() calls a function whose exit is unseen. */
static void doubtful_self_times_are_counted(void **state)
{
	struct synth *s = synth_new(1);
	u32 slow = synth_func(s, "slow"), around = synth_func(s, "around");
	u32 unseen = synth_func(s, "unseen");
	u64 fires_at = 901;

	synth_on(s, 0, 1);
	synth_entry(s, 200, slow, 0);
	synth_record(s, 200, KSLED_EVENT_CULPRIT, slow, synth_sp(0), &fires_at, sizeof(fires_at));
	synth_gap(s, 800, 2);
	synth_exit(s, 900, slow, 0);
	synth_call(s, 1000, 1010, around, 0);
	synth_entry(s, 1100, around, 0);
	synth_entry(s, 1110, unseen, 1);
	synth_exit(s, 1200, around, 0);
	synth_save(s);

	assert_report(s, "", ".function, .calls, .inferred, .partial, .self_bound",
		      "[[\"slow\",1,0,1,1],[\"around\",2,0,0,1],[\"unseen\",1,1,0,0]]");
	assert_contains(shell("ksled report -i %s -f slow", s->path)->out, "1 partial");
	assert_contains(shell("ksled report -i %s -f around", s->path)->out, "~20 ns");
	synth_free(s);
}

static int compare(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

/* Both sides of where the values stop being kept, and durations from 1 ns to minutes. */
static void percentiles_are_within_one_percent(void **state)
{
	static const size_t counts[] = { 1, 100, 256, 257, 1000, 20000 };
	static u64 durations[20000];
	u64 seed = 1;

	for (size_t round = 0; round < 3 * ARRAY_SIZE(counts); round++) {
		size_t count = counts[round / 3];
		struct synth *s = synth_new(1);
		u32 f = synth_func(s, "f");
		const char *csv;
		u64 now = 0;

		synth_on(s, 0, 1);
		for (size_t i = 0; i < count; now += durations[i++]) {
			durations[i] = synth_random(&seed, 2ULL << synth_random(&seed, 9 + round % 3 * 14));
			synth_call(s, now, now + durations[i], f, 0);
		}
		qsort(durations, count, sizeof(*durations), compare);

		csv = shell("ksled report -i %s --format csv", synth_save(s))->out;
		for (size_t percent = 50; percent < 100; percent += 49) {
			u64 exact = durations[(count * percent + 99) / 100 - 1];

			assert_in_range(atoll(csv_field(csv, "f", percent == 50 ? "p50_ns" : "p99_ns")),
					exact - exact / 100, exact + exact / 100);
		}
		assert_int_equal(atoll(csv_field(csv, "f", "max_ns")), durations[count - 1]);
		synth_free(s);
	}
}

/* Recording costs 30 a call, 10 of them inside it. Untraced, tiny takes 2 and its loop 3. */
static void tracer_share_is_subtracted(void **state)
{
	struct synth *s = synth_new(1);
	u32 parent = synth_func(s, "parent"), tiny = synth_func(s, "tiny");
	const char *out;

	s->info.inside_millicycles = 10000;
	s->info.call_millicycles = 30000;
	synth_on(s, 0, 1);
	synth_entry(s, 0, parent, 0);
	for (u64 i = 0; i < 2000; i++)
		synth_call(s, 35 * i + 20, 35 * i + 32, tiny, 1);
	synth_exit(s, 35 * 2000 + 10, parent, 0);
	synth_save(s);

	assert_report(s, "", ".total_ns, .self_ns, .p50_ns, .tracer_ns",
		      "[[70010,46010,70010,60010],[24000,24000,12,20000]]");
	assert_report(s, "--subtract", ".total_ns, .self_ns, .p50_ns, .tracer_ns",
		      "[[10000,6000,10000,60010],[4000,4000,2,20000]]");
	out = shell("ksled tree -i %s --subtract --depth 1 --format csv", s->path)->out;
	assert_string_equal(csv_field(out, "parent", "total_ns"), "10000");
	assert_string_equal(csv_field(out, "parent", "self_ns"), "6000");

	out = shell("ksled report -i %s", s->path)->out;
	assert_contains(out, "(86%)");
	assert_contains(out, "record with -x tiny\n");
	synth_free(s);
}

struct timed {
	const char *name;
	u64 ns;		/* 0: it is not called */
};

static struct synth *build(const struct timed *calls, u32 tsc_ghz)
{
	struct synth *s = synth_new(1);

	s->info.tsc_khz = tsc_ghz * 1000000;
	synth_on(s, 0, 1);
	for (u64 now = 0; calls->name; calls++, now += 10000) {
		u32 func = synth_func(s, calls->name);

		if (calls->ns)
			synth_call(s, now, now + calls->ns * tsc_ghz, func, 0);
		if (!strcmp(calls->name, "unselected"))
			synth_function(s, func)->flags = calls->ns ? KSLED_FUNC_SELECTED : 0;
	}
	synth_save(s);
	return s;
}

static void diff_pairs_across_a_rebuild(void **state)
{
	struct synth *old = build((struct timed[]){
		{ "faster", 1000 }, { "clone.isra.0", 100 }, { "inlined", 50 }, { "idle", 40 },
		{ "unselected", 30 }, { "split", 20 }, {}
	}, 1);
	struct synth *new = build((struct timed[]){
		{ "split.part.0", 5 }, { "split", 20 }, { "unselected" }, { "idle" },
		{ "clone.constprop.0", 300 }, { "faster", 400 }, {}
	}, 2);
	const char *out;

	assert_string_equal(shell("ksled diff %s %s --format json | jq -r '.[] | [%s] | join(\",\")'",
				  old->path, new->path,
				  ".function, .old_total_ns, .new_total_ns, .change, .note")->out,
			    "faster,1000,400,-600,\n"
			    "clone.constprop.0,100,300,200,was clone.isra.0\n"
			    "inlined,50,,,not in new\n"
			    "idle,40,0,-40,\n"
			    "unselected,30,,,not traced in new\n"
			    "split.part.0,,5,,not in old\n"
			    "split,20,20,0,\n");
	out = shell("ksled diff %s %s -n 1", old->path, new->path)->out;
	assert_contains(out, "-600 ns  -60%");
	assert_null(strstr(out, "clone"));

	out = shell("ksled diff -f inlined -f idle -s calls --format csv %s %s", old->path,
		    new->path)->out;
	assert_string_equal(csv_field(out, "idle", "change"), "-1");
	assert_string_equal(csv_field(out, "inlined", "new_calls"), "");

	synth_gap(old, 100000, 3);
	assert_contains(shell("ksled diff %s %s", synth_save(old), new->path)->err, "3 lost");
	synth_free(old);
	synth_free(new);
}

/* The headings of a report on a terminal that is @narrower than the whole table. */
static const char *headings(const struct synth *s, const char *options, int narrower)
{
	int width = atoi(shell("ksled report -i %s %s | grep -v '^#' | wc -L", s->path, options)->out);

	return shell("script -qec 'stty cols %d -onlcr; NO_COLOR=1 $KSLED report --no-pager -i %s %s' /dev/null </dev/null | grep CALLS | xargs",
		     width - narrower, s->path, options)->out;
}

static void own_sleep_is_told_apart(void **state)
{
	struct synth *s = *state;

	assert_report(s, "--sort self-sleep -f alloc -f write", ".function, .sleep_ns, .self_sleep_ns",
		      "[[\"alloc\",200,200],[\"write\",200,0]]");
	assert_contains(shell("ksled report -i %s --format csv", s->path)->out,
			",tracer_ns,inferred,untimed,partial,self_bound,left,left_to,id,earlier,open,self_sleep_ns\n");
	assert_string_equal(shell("ksled report -i %s -n 2 | grep -v '^#' | cut -c-42", s->path)->out,
			    "CALLS    TOTAL    SELF   SLEEP  SELF-SLEEP\n"
			    "    1  1.00 us  600 ns  200 ns           -\n"
			    "    1   400 ns  360 ns  200 ns      200 ns\n");

	assert_string_equal(headings(s, "", 1), "CALLS TOTAL SELF SLEEP PREEMPT IRQ P50 P99 MAX FUNCTION\n");
	assert_string_equal(headings(s, "-s self-sleep", 1),
			    "CALLS TOTAL SELF SLEEP SELF-SLEEP PREEMPT P50 P99 MAX FUNCTION\n");
	assert_string_equal(headings(s, "-f lock", 0), "CALLS TOTAL SELF P50 P99 MAX FUNCTION\n");
}

static void diff_compares_own_sleep(void **state)
{
	struct synth *old = *state, *new = build((struct timed[]){ { "alloc", 70 }, {} }, 1);

	assert_string_equal(shell("ksled diff %s %s -f alloc -s self-sleep --format csv | cut -d, -f25-",
				  old->path, new->path)->out,
			    "old_tracer_ns,new_tracer_ns,change,note,old_self_sleep_ns,new_self_sleep_ns\n"
			    ",,-200,,200,0\n");
	assert_string_equal(shell("ksled diff %s %s -f alloc -s self-sleep | tail -n 1 | xargs",
				  old->path, new->path)->out, "1 1 200 ns - -200 ns -100% -82% alloc\n");
	synth_free(new);
}

struct turn {
	const char *comm;
	u32 pid;
	u64 ns;
};

/* Each task in turn calls the function @name. */
static struct synth *take_turns(const char *name, const struct turn *turns)
{
	struct synth *s = synth_new(1);
	u32 func = synth_func(s, name);

	for (u64 now = 0; turns->comm; turns++, now += 10000) {
		s->comm = turns->comm;
		synth_on(s, 0, turns->pid);
		synth_call(s, now, now + turns->ns, func, 0);
	}
	synth_save(s);
	return s;
}

static void diff_pairs_tasks_by_name(void **state)
{
	static const struct turn before[] = {
		{ "dd", 10, 100 }, { "cat", 11, 50 }, { "dd", 12, 300 }, { "gone", 13, 20 }, {}
	}, after[] = {
		{ "=a,b", 10, 7 }, { "cat", 12, 90 }, { "dd", 21, 150 }, {}
	};
	struct synth *old = take_turns("f", before), *new = take_turns("f", after);
	struct synth *clone = take_turns("f.isra.0", after);
	const char *keys = ".comm, .old_calls, .new_calls, .old_max_ns, .change, .note";

	assert_string_equal(shell("ksled diff --by task %s %s --format json | jq -r '.[] | [%s] | join(\"|\")'",
				  old->path, new->path, keys)->out,
			    "dd|2|1|300|-250|\ncat|1|1|50|40|\ngone|1|0|20|-20|\n=a,b|0|1||7|\n");
	assert_string_equal(shell("ksled diff --by task -n 2 %s %s --format json | jq -r '.[] | [%s] | join(\"|\")'",
				  old->path, clone->path, keys)->out,
			    "dd|2|1|300|-250|was f\ncat|1|1|50|40|was f\n");
	assert_string_equal(shell("ksled diff --by task %s %s --format csv | cut -d, -f30- | sed -n '1p;$p'",
				  old->path, new->path)->out, "new_self_sleep_ns,comm\n0,\"'=a,b\"\n");
	assert_string_equal(shell("ksled diff --by task %s %s | awk '!/^#/ { print $1 }' | xargs",
				  old->path, new->path)->out, "TASK dd cat gone =a,b\n");
	assert_refused(shell("ksled diff --by cpu %s %s", old->path, new->path), "needs task");
	synth_free(old);
	synth_free(new);
	synth_free(clone);
}

/* Only one of the rows has a note. */
static void no_row_ends_in_a_space(void **state)
{
	struct synth *s = synth_new(1);

	synth_on(s, 0, 1);
	synth_call(s, 10, 20, synth_func(s, "whole"), 0);
	synth_entry(s, 30, synth_func(s, "never_ends"), 0);
	assert_contains(shell("ksled report -i %s", synth_save(s))->out, "  whole\n");
	synth_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(time_is_told_apart),
		cmocka_unit_test(filters_choose_whole_calls),
		cmocka_unit_test(rows_split),
		cmocka_unit_test(bad_options_get_one_line),
		cmocka_unit_test(recursion_counts_once),
		cmocka_unit_test(doubtful_self_times_are_counted),
		cmocka_unit_test(percentiles_are_within_one_percent),
		cmocka_unit_test(tracer_share_is_subtracted),
		cmocka_unit_test(diff_pairs_across_a_rebuild),
		cmocka_unit_test(own_sleep_is_told_apart),
		cmocka_unit_test(diff_compares_own_sleep),
		cmocka_unit_test(diff_pairs_tasks_by_name),
		cmocka_unit_test(no_row_ends_in_a_space),
	};

	return cmocka_run_group_tests_name("report", tests, setup, teardown);
}
