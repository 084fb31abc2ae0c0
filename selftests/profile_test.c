// SPDX-License-Identifier: GPL-2.0
/* The profile and its counters, in every context and at the limits of its tables. */
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "kselftest_harness.h"

#include "ksled.h"
#include "support/child.h"
#include "support/fixture.h"
#include "support/machine.h"
#include "support/profiled.h"

#define STACK_DEPTH	63
#define ALL_SOURCES	(FIX_SOURCE_SOFTIRQ | FIX_SOURCE_HARDIRQ | FIX_SOURCE_NMI)
#define CPU1_ONLINE	"/sys/devices/system/cpu/cpu1/online"

#define SUMS(name)	profiled_sums(&self->p, name)

/* EXPECT_CALLS(function, calls, of which exact, inferred, untracked) */
#define EXPECT_CALLS(name, begun, exact, nr_inferred, nr_untracked) do {	\
	const struct ksled_sums *sums_ = SUMS(name);				\
										\
	EXPECT_EQ(begun, sums_->calls);						\
	EXPECT_EQ(exact, sums_exact(sums_));					\
	EXPECT_EQ(nr_inferred, sums_->inferred);				\
	EXPECT_EQ(nr_untracked, sums_->untracked);				\
} while (0)

enum { FAULTS, SWITCHES, CLOCK };

FIXTURE(profile) {
	struct profiled p;
};

FIXTURE_SETUP(profile)
{
}

FIXTURE_TEARDOWN(profile)
{
	profiled_close(&self->p);
}

static void start(struct profiled *p, const char *globs, bool counters)
{
	static const int events[] = {
		[FAULTS] = PERF_COUNT_SW_PAGE_FAULTS,
		[SWITCHES] = PERF_COUNT_SW_CONTEXT_SWITCHES,
		[CLOCK] = PERF_COUNT_SW_CPU_CLOCK,
	};

	profiled_open(p, globs, 0);
	for (size_t i = 0; counters && i < ARRAY_SIZE(events); i++)
		must_work(ksled_profiler_add_counter(p->profiler, PERF_TYPE_SOFTWARE, events[i]));
	must_work(ksled_profiler_start(p->profiler));
}

static void *wait_at_gate(void *unused)
{
	fixture_call("fix_gate", 0);
	return NULL;
}

/* Returns once the thread, which has our affinity, is inside fix_gate(). */
static pthread_t sleeper_start(void)
{
	pthread_t thread;

	if (pthread_create(&thread, NULL, wait_at_gate, NULL))
		abort();
	fixture_call("fix_open_gate", -1);
	return thread;
}

static void sleeper_finish(pthread_t thread)
{
	fixture_call("fix_open_gate", 1);
	pthread_join(thread, NULL);
}

TEST_F_TIMEOUT(profile, time, SLOW_TEST_SECONDS)
{
	const struct ksled_sums *sums;
	uint64_t cycles, khz;

	start(&self->p, "fix_sleep fix_migrate fix_recurse fix_spin", false);
	khz = ksled_profiler_get_info(self->p.profiler)->tsc_khz;

	cycles = fixture_run("fix_sleep", 20, 1).cycles;
	sums = SUMS("fix_sleep");
	EXPECT_LE(19 * khz, sums->total);
	EXPECT_GT(cycles, sums->total);
	EXPECT_EQ(sums->total, sums->self);
	EXPECT_EQ(sums->total, sums->max);
	EXPECT_EQ(1, sums->histogram[63 - __builtin_clzll(sums->total)]);

	machine_pin(0);
	cycles = fixture_run("fix_migrate", 1, 1).cycles + fixture_run("fix_migrate", 0, 1).cycles;
	EXPECT_CALLS("fix_migrate", 2, 2, 0, 0);
	EXPECT_GT(cycles, SUMS("fix_migrate")->total);

	/* Ten levels count as long as the outermost takes, to the cycle. */
	cycles = fixture_run("fix_recurse", 10, 1).cycles;
	EXPECT_CALLS("fix_recurse", 10, 10, 0, 0);
	sums = SUMS("fix_recurse");
	EXPECT_LE(khz - 10, SUMS("fix_spin")->total);
	EXPECT_GT(cycles, sums->total);
	EXPECT_EQ(sums->max, sums->total);
	EXPECT_EQ(sums->total, sums->self + SUMS("fix_spin")->total);
}

TEST_F_TIMEOUT(profile, overflow_of_a_stack, SLOW_TEST_SECONDS)
{
	const struct ksled_sums *sums;

	start(&self->p, "fix_recurse fix_spin fix_self fix_leaf", false);

	/* The deepest level that is followed has no room for its fix_spin(). */
	fixture_call("fix_recurse", 100);
	EXPECT_CALLS("fix_recurse", 100, STACK_DEPTH, 0, 100 - STACK_DEPTH);
	EXPECT_CALLS("fix_spin", 100, STACK_DEPTH - 1, 0, 101 - STACK_DEPTH);
	sums = SUMS("fix_recurse");
	EXPECT_EQ(sums->max, sums->total);
	EXPECT_EQ(sums->total, sums->self + SUMS("fix_spin")->total);

	/* A loop of tail calls, which all end together. */
	fixture_call("fix_self", 1000);
	EXPECT_CALLS("fix_self", 1000, STACK_DEPTH, 0, 1000 - STACK_DEPTH);
	sums = SUMS("fix_self");
	EXPECT_EQ(sums->max, sums->total);
	EXPECT_EQ(sums->total, sums->self);

	fixture_call("fix_leaf", 0);
	EXPECT_CALLS("fix_leaf", 1, 1, 0, 0);
}

/* With counters, so that they are read in each context too. */
TEST_F_TIMEOUT(profile, every_context_at_once, SLOW_TEST_SECONDS)
{
	struct load load = { "fix_nest", 0, 4, .burst = 200 };
	uint64_t interrupts, parts = 0;
	struct fix_sources made;

	start(&self->p, "fix_nest fix_pair fix_leaf fix_other fix_irq fix_empty", true);
	fixture_sources(ALL_SOURCES, 4000);
	load_start(&load);
	while (SUMS("fix_irq")->calls < 500 || SUMS("fix_nest")->calls < 2000)
		usleep(20000);
	load_stop(&load);
	made = fixture_sources(0, 0);
	ASSERT_TRUE(made.softirq && made.hardirq && made.nmi);
	interrupts = made.softirq + made.hardirq + made.nmi;

	EXPECT_CALLS("fix_irq", interrupts, interrupts, 0, 0);
	EXPECT_CALLS("fix_empty", interrupts, interrupts, 0, 0);
	EXPECT_CALLS("fix_nest", load.calls, load.calls, 0, 0);
	EXPECT_CALLS("fix_leaf", 2 * load.calls, 2 * load.calls, 0, 0);

	/* Each tree adds up by itself, so no interrupt was taken for a child. */
	EXPECT_EQ(SUMS("fix_irq")->total, SUMS("fix_irq")->self + SUMS("fix_empty")->total);
	parts = SUMS("fix_nest")->self + SUMS("fix_pair")->self + SUMS("fix_leaf")->self +
		SUMS("fix_other")->self;
	EXPECT_EQ(SUMS("fix_nest")->total, parts);
	EXPECT_EQ(0, SUMS("fix_nest")->uncounted + SUMS("fix_irq")->uncounted);
	EXPECT_LT(0, SUMS("fix_irq")->counter_total[CLOCK]);
}

/* In one system call, as the kernel starts each at a random depth of its stack. */
TEST_F_TIMEOUT(profile, calls_that_are_cut_off, SLOW_TEST_SECONDS)
{
	struct ksled_profiler *profiler;
	pthread_t sleeper;
	__u32 id;

	start(&self->p, "fix_gate fix_indirect fix_other", false);
	profiler = self->p.profiler;

	sleeper = sleeper_start();
	EXPECT_CALLS("fix_gate", 1, 0, 0, 0);
	must_work(ksled_profiler_stop(profiler));
	fixture_call("fix_other", 0);
	must_work(ksled_profiler_start(profiler));
	sleeper_finish(sleeper);
	EXPECT_CALLS("fix_gate", 1, 0, 0, 1);
	EXPECT_EQ(0, SUMS("fix_gate")->total);
	EXPECT_CALLS("fix_other", 0, 0, 0, 0);

	/* An exit that is not seen shows at the task's next call, or as its system call ends. */
	fixture_run("fix_indirect", 0, 2);
	EXPECT_CALLS("fix_indirect", 2, 0, 2, 0);
	EXPECT_EQ(0, SUMS("fix_indirect")->max);

	/* Sums outlast the patch. */
	fixture_call("fix_other", 0);
	id = SUMS("fix_other")->func->id;
	ASSERT_EQ(0, ioctl(ksled_device_fd(self->p.device), KSLED_IOC_UNPATCH,
			   &(struct ksled_selection) { 1, 0, 1, 0, (unsigned long)&id }));
	fixture_call("fix_other", 0);
	EXPECT_CALLS("fix_other", 1, 1, 0, 0);
}

TEST_F_TIMEOUT(profile, counters, SLOW_TEST_SECONDS)
{
	const struct ksled_sums *sums;
	pthread_t sleeper;

	start(&self->p, "fix_faults fix_faults_deep fix_migrate fix_gate", true);

	machine_pin(0);
	ASSERT_EQ(100, fixture_call("fix_faults", 100));
	EXPECT_EQ(100, SUMS("fix_faults")->counter_total[FAULTS]);
	EXPECT_EQ(100, SUMS("fix_faults")->counter_self[FAULTS]);

	/* The CPUs' own counts now differ, and each level moves to the next CPU. */
	ASSERT_EQ(5 * 13, fixture_call("fix_faults_deep", 5));
	sums = SUMS("fix_faults_deep");
	EXPECT_EQ(5 * 13, sums->counter_total[FAULTS]);
	EXPECT_EQ(5 * 3, sums->counter_self[FAULTS]);
	EXPECT_EQ(0, sums->uncounted);
	EXPECT_EQ(150, SUMS("fix_faults")->counter_total[FAULTS]);
	EXPECT_EQ(0, SUMS("fix_migrate")->counter_total[FAULTS]);
	EXPECT_LE(5, SUMS("fix_migrate")->counter_total[SWITCHES]);

	/* We fault and spin on the CPU that the sleeper left, and comes back to. */
	machine_pin(0);
	sleeper = sleeper_start();
	ASSERT_EQ(200, fixture_call("fix_faults", 200));
	fixture_call("fix_spin", 400000);
	sleeper_finish(sleeper);
	sums = SUMS("fix_gate");
	EXPECT_EQ(0, sums->uncounted);
	EXPECT_EQ(0, sums->counter_total[FAULTS]);
	EXPECT_LE(1, sums->counter_total[SWITCHES]);
	EXPECT_LT(0, sums->counter_total[CLOCK]);
	EXPECT_LE(sums->counter_total[CLOCK] + 390000000,
		  ksled_profiler_ns(self->p.profiler, sums->total));
	EXPECT_EQ(350, SUMS("fix_faults")->counter_total[FAULTS]);

	/* A CPU that has been offline has no counters, which spoils the calls that touch it. */
	knob_set("0", CPU1_ONLINE);
	knob_set("1", CPU1_ONLINE);
	fixture_call("fix_migrate", 1);
	fixture_call("fix_faults", 7);
	fixture_call("fix_migrate", 0);
	fixture_call("fix_faults", 1);
	EXPECT_EQ(2, SUMS("fix_migrate")->uncounted);
	EXPECT_EQ(1, SUMS("fix_faults")->uncounted);
	EXPECT_EQ(351, SUMS("fix_faults")->counter_total[FAULTS]);
	EXPECT_CALLS("fix_faults", 9, 9, 0, 0);
}

TEST_HARNESS_MAIN
