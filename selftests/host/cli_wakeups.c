// SPDX-License-Identifier: GPL-2.0
/* What tree and dump say of sleeps and wakeups, on synthetic traces. */
#include "command.h"

static struct synth *with_wakeups(void)
{
	struct synth *s = synth_new(2);

	s->serial = 1;
	s->info.options |= KSLED_RECORD_WAKEUPS;
	return s;
}

/* "dd" (42) sleeps on CPU 0, and something on CPU 1, where "worker" (11) runs, goes on. */
static void fall_asleep(struct synth *s, u64 tsc, const char *place)
{
	synth_switch_detail(s, tsc, 0, "idle", KSLED_SWITCH_SLEEP, place);
	s->comm = "worker";
	synth_on(s, 1, 11);
}

static void come_back(struct synth *s, u64 tsc)
{
	s->comm = "idle";
	synth_on(s, 0, 0);
	synth_switch_detail(s, tsc, 42, "dd", KSLED_SWITCH_PREEMPT, "");
}

static const char *pauses(const struct synth *s, const char *options)
{
	return shell("ksled tree -i %s %s | grep -oE '\\[(asleep|preempted).*'", s->path, options)->out;
}

/* sync() > wait() sleeps for 1000 until done() wakes it, and then sync() for 500 by a timer. */
static int setup(void **state)
{
	struct synth *s = with_wakeups();
	u32 sync = synth_func(s, "sync"), wait = synth_func(s, "wait"), done = synth_func(s, "done");

	s->comm = "dd";
	synth_on(s, 0, 42);
	synth_entry(s, 100, sync, 0);
	synth_entry(s, 200, wait, 1);
	fall_asleep(s, 300, "io_schedule");
	synth_entry(s, 1000, done, 0);
	synth_wake(s, 1100, 42, "dd", KSLED_WAKE_TASK, "");
	synth_exit(s, 1150, done, 0);
	come_back(s, 1300);
	synth_exit(s, 1400, wait, 1);
	fall_asleep(s, 1500, "msleep");
	s->context = CONTEXT_SOFTIRQ;
	synth_wake(s, 1970, 42, "dd", KSLED_WAKE_TIMER, "process_timeout");
	come_back(s, 2000);
	synth_exit(s, 2100, sync, 0);
	synth_save(s);
	*state = s;
	return 0;
}

static int teardown(void **state)
{
	synth_free(*state);
	return 0;
}

static void a_sleep_names_its_place_and_waker(void **state)
{
	assert_string_equal(pauses(*state, ""),
			    "[asleep in io_schedule; woken by worker (11) in done, then 200 ns waiting for a CPU]\n"
			    "[asleep in msleep; woken by softirq (timer process_timeout) on worker (11), then 30 ns waiting for a CPU]\n");
	assert_string_equal(pauses(*state, "--slowest sync --depth 1 --min-time 600ns"),
			    "[asleep in io_schedule under wait; woken by worker (11) in done, then 200 ns waiting for a CPU]\n");
}

static void every_kind_of_waker_is_named(void **state)
{
	static const struct {
		u16 context;
		enum ksled_wake_source source;
		const char *name;
	} wakers[] = {
		{ CONTEXT_HARDIRQ, KSLED_WAKE_DEVICE, "nvme0q1" },
		{ CONTEXT_SOFTIRQ, KSLED_WAKE_SOFTIRQ, "NET_RX" },
		{ CONTEXT_HARDIRQ, KSLED_WAKE_OTHER, "" },
	};
	struct synth *s = with_wakeups();
	u32 f = synth_func(s, "f"), g = synth_func(s, "g");
	u64 now = 100;

	s->comm = "dd";
	synth_on(s, 0, 42);
	synth_entry(s, 0, f, 0);
	synth_entry(s, 10, g, 1);
	for (size_t i = 0; i < ARRAY_SIZE(wakers); i++, now += 100) {
		fall_asleep(s, now, i ? "g" : "");
		s->context = wakers[i].context;
		synth_wake(s, now + 10 + i, 42, "dd", wakers[i].source, wakers[i].name);
		come_back(s, now + 50);
	}
	/* The trace does not say what ends this one. */
	fall_asleep(s, now, "lost");
	come_back(s, now + 50);
	synth_exit(s, 900, g, 1);
	synth_exit(s, 1000, f, 0);
	synth_save(s);

	assert_string_equal(pauses(s, "--depth 1"),
			    "[asleep in g; woken by hardirq (device nvme0q1) on worker (11), then 40 ns waiting for a CPU]\n"
			    "[asleep in g; woken by softirq (NET_RX) on worker (11), then 39 ns waiting for a CPU]\n"
			    "[asleep in g; woken by hardirq on worker (11), then 38 ns waiting for a CPU]\n"
			    "[asleep in lost under g]\n");
	assert_string_equal(shell("ksled dump -a -i %s | grep -o 'wakes.*'", s->path)->out,
			    "wakes dd (42); from device nvme0q1\n"
			    "wakes dd (42); from softirq NET_RX\n"
			    "wakes dd (42); from interrupt\n");
	synth_free(s);
}

static void calls_have_their_wait_for_a_cpu(void **state)
{
	const struct synth *woken = *state;
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f");

	assert_string_equal(shell("ksled tree -i %s --comm dd --format csv | cut -d, -f7,10,20-22",
				  woken->path)->out,
			    "function,sleep_ns,earlier,runnable_ns,self_sleep_ns\n"
			    "sync,1500,0,230,500\n"
			    "wait,1000,0,200,1000\n");

	synth_on(s, 0, 1);
	synth_entry(s, 0, f, 0);
	synth_switch(s, 10, 0, KSLED_SWITCH_SLEEP);
	synth_switch(s, 80, 1, KSLED_SWITCH_PREEMPT);
	synth_exit(s, 100, f, 0);
	synth_entry(s, 200, f, 0);
	assert_string_equal(shell("ksled tree -i %s --format json | jq -c '%s'", synth_save(s),
				  "map([.runnable_ns, .self_sleep_ns])")->out,
			    "[[null,70],[null,null]]\n");
	assert_string_equal(pauses(s, ""), "[asleep]\n");
	synth_free(s);
}

static void dump_shows_wakeups_and_places(void **state)
{
	const struct synth *s = *state;

	assert_string_equal(shell("ksled dump -a -i %s --format json | jq -r '.[] | %s'", s->path,
				  "select(.function == \"\") | [.event, .comm, .detail] | join(\"|\")")->out,
			    "switch|dd|sleeps in io_schedule; next is 0\n"
			    "wake|worker|wakes dd (42)\n"
			    "switch|idle|preempted; next is 42\n"
			    "switch|dd|sleeps in msleep; next is 0\n"
			    "wake|worker|wakes dd (42); from timer process_timeout\n"
			    "switch|idle|preempted; next is 42\n");
	assert_null(strstr(shell("ksled dump -i %s", s->path)->out, "wake"));
}

static void names_stay_text(void **state)
{
	struct synth *s = with_wakeups();
	u32 f = synth_func(s, "f");

	s->comm = "dd";
	synth_on(s, 0, 42);
	synth_entry(s, 0, f, 0);
	fall_asleep(s, 10, "%s\033");
	s->comm = "=1,\"\n";
	s->context = CONTEXT_HARDIRQ;
	synth_wake(s, 20, 42, "dd", KSLED_WAKE_DEVICE, "a,\"\033");
	come_back(s, 30);
	synth_exit(s, 40, f, 0);
	synth_save(s);

	assert_string_equal(pauses(s, ""),
			    "[asleep in %s\\x1b; woken by hardirq (device a,\"\\x1b) on =1,\"\\x0a (11), then 10 ns waiting for a CPU]\n");
	assert_contains(shell("ksled dump -a -i %s --format csv", s->path)->out,
			",\"'=1,\"\"\\x0a\",\"wakes dd (42); from device a,\"\"\\x1b\",");
	synth_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_sleep_names_its_place_and_waker),
		cmocka_unit_test(every_kind_of_waker_is_named),
		cmocka_unit_test(calls_have_their_wait_for_a_cpu),
		cmocka_unit_test(dump_shows_wakeups_and_places),
		cmocka_unit_test(names_stay_text),
	};

	return cmocka_run_group_tests_name("wakeups", tests, setup, teardown);
}
