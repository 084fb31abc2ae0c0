// SPDX-License-Identifier: GPL-2.0
/* CPUs go offline and come back at each stage of a recording, and no event is lost count of. */
#include "kselftest_harness.h"

#include "support/child.h"
#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define NEST_EVENTS	10
#define LEAF_CALL	"+fix_leaf -fix_leaf"

static void set_online(int cpu, bool online)
{
	knob_set(online ? "1" : "0", "/sys/devices/system/cpu/cpu%d/online", cpu);
}

FIXTURE(hotplug) {
	struct rig rig;
	int cpus;
};

FIXTURE_SETUP(hotplug)
{
	self->cpus = machine_cpus();
	ASSERT_LE(2, self->cpus);
}

FIXTURE_TEARDOWN(hotplug)
{
	rig_close(&self->rig);
	for (int cpu = 1; cpu < self->cpus; cpu++)
		set_online(cpu, true);
}

static const char *call_on(struct rig *rig, int cpu)
{
	machine_pin(cpu);
	fixture_call("fix_leaf", 0);
	machine_pin(0);
	return rig_sequence(rig, gettid());
}

TEST_F_TIMEOUT(hotplug, absent_at_start_and_stop, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	int last = self->cpus - 1;

	set_online(last, false);
	ASSERT_EQ(0, rig_patch(rig, rig_record(rig, "ksled_fix", 0, 1 << 16), "fix_leaf"));
	set_online(last, true);
	EXPECT_STREQ(LEAF_CALL, call_on(rig, last));

	/* What a CPU wrote before it went can still be read. */
	machine_pin(last);
	fixture_call("fix_leaf", 0);
	machine_pin(0);
	set_online(last, false);
	rig_stop(rig);
	EXPECT_STREQ(LEAF_CALL, rig_sequence(rig, gettid()));

	set_online(last, true);
	EXPECT_STREQ("", call_on(rig, last));
}

struct cycler {
	int cpus, rounds;
	bool stop;
};

/* Each CPU but the first goes at least once. */
static void *cycle_cpus(void *data)
{
	struct cycler *cycler = data;
	int others = cycler->cpus - 1;

	while (cycler->rounds < others || !__atomic_load_n(&cycler->stop, __ATOMIC_RELAXED)) {
		int cpu = 1 + cycler->rounds++ % others;

		set_online(cpu, false);
		set_online(cpu, true);
	}
	return NULL;
}

TEST_F_TIMEOUT(hotplug, under_load, SLOW_TEST_SECONDS)
{
	struct load load = { "fix_nest", 0, 4, .burst = 200, .pause_us = 5000 };
	struct rig *rig = &self->rig;
	struct rig_module *fix = rig_record(rig, "ksled_fix", KSLED_RECORD_IRQS, 1 << 20);
	struct cycler cycler = { .cpus = self->cpus };
	struct text text;
	pthread_t thread;

	rig->count_only = true;
	text_read(&text, "ksled_fix");
	ASSERT_EQ(0, rig_patch(rig, fix, "fix_nest fix_pair fix_leaf fix_other"));
	rig_drain_in_background(rig);
	load_start(&load);

	ASSERT_EQ(0, pthread_create(&thread, NULL, cycle_cpus, &cycler));
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(0, rig_patch(rig, fix, "fix_returns fix_cold"));
		EXPECT_EQ(0, rig_unpatch(rig, fix, "fix_returns fix_cold"));
	}
	__atomic_store_n(&cycler.stop, true, __ATOMIC_RELAXED);
	pthread_join(thread, NULL);

	load_stop(&load);
	rig_stop(rig);
	EXPECT_EQ(load.calls * NEST_EVENTS, rig->delivered + rig_lost(rig));
	TH_LOG("%d CPUs went and came, %llu events", cycler.rounds, rig->delivered);

	set_online(1, false);
	rig_close(rig);
	EXPECT_TRUE(text_is_unchanged(&text));
	text_free(&text);
}

TEST_HARNESS_MAIN
