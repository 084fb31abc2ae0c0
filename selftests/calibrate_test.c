// SPDX-License-Identifier: GPL-2.0
/* Calibration gives what an empty call is then seen to cost. The TSC counts instructions. */
#include <sys/param.h>

#include "kselftest_harness.h"

#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"
#include "support/tracefs.h"

#define CALLS	100
/* fix_empty() has an instruction of its own. */
#define OWN	1
/* With a filter, each event has this many more. */
#define GUARD	3

#define ITS	"/sys/devices/system/cpu/vulnerabilities/indirect_target_selection"

FIXTURE(calibrate) {
	struct rig rig;
};

FIXTURE_VARIANT(calibrate) {
	__u32 flags;
};

FIXTURE_VARIANT_ADD(calibrate, plain) { 0 };
FIXTURE_VARIANT_ADD(calibrate, values) { KSLED_RECORD_ARGS | KSLED_RECORD_RETVAL };

FIXTURE_SETUP(calibrate)
{
	rig_open(&self->rig);
	ASSERT_EQ(0, rig_configure(&self->rig, variant->flags, 1 << 20));
}

FIXTURE_TEARDOWN(calibrate)
{
	rig_close(&self->rig);
}

TEST_F_TIMEOUT(calibrate, inside, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	__u64 entry = 0, least = ~0ULL;
	struct ksled_cost cost;

	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_CALIBRATE, &cost));
	ASSERT_EQ(0, rig_patch(rig, rig_attach(rig, "ksled_fix", 0), "fix_empty"));
	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_START, NULL));
	fixture_run("fix_empty", 0, CALLS);
	rig_stop(rig);
	ASSERT_EQ(2 * CALLS, rig->delivered);

	for (struct rig_event *event = rig->events; event < rig->events + rig->nr_events; event++) {
		if (event->kind == KSLED_EV_ENTRY)
			entry = event->tsc;
		else if (event->kind == KSLED_EV_EXIT && event->tsc - entry < least)
			least = event->tsc - entry;
	}
	TH_LOG("calibrated %llu millicycles, recorded %llu cycles", cost.inside_millicycles, least);
	EXPECT_EQ(least * 1000, cost.inside_millicycles + OWN * 1000);
}

static void expect_lower_bound(struct __test_metadata *_metadata, __u64 calibrated, __u64 seen)
{
	EXPECT_LE(calibrated, seen);
	EXPECT_GE(calibrated, seen * 9 / 10);
}

/* The first call after a sleep has to name its task, and has a little more to do besides. */
TEST_F_TIMEOUT(calibrate, detour, SLOW_TEST_SECONDS)
{
	__u64 entry = 0, plain = ~0ULL, first = ~0ULL, whole = ~0ULL, more = ~0ULL, cycles;
	struct rig *rig = &self->rig;
	struct ksled_cost cost;
	int calls = 0;

	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_CALIBRATE, &cost));
	ASSERT_EQ(0, rig_patch(rig, rig_attach(rig, "ksled_fix", 0), "fix_empty"));
	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_START, NULL));
	for (int i = 0; i < 20; i++) {
		usleep(1000);
		cycles = fixture_run("fix_empty", 0, 1).cycles;
		more = MIN(more, cycles);
		cycles = fixture_run("fix_empty", 0, 1).cycles;
		whole = MIN(whole, cycles);
	}
	rig_stop(rig);

	for (struct rig_event *event = rig->events; event < rig->events + rig->nr_events; event++) {
		if (event->kind == KSLED_EV_ENTRY)
			entry = event->tsc;
		else if (event->kind == KSLED_EV_EXIT && calls++ % 2)
			plain = MIN(plain, event->tsc - entry);
		else if (event->kind == KSLED_EV_EXIT)
			first = MIN(first, event->tsc - entry);
	}
	TH_LOG("calibrated %u and %u cycles, added %llu, of which %llu inside", cost.before_cycles,
	       cost.after_cycles, more - whole, first - plain);
	expect_lower_bound(_metadata, cost.before_cycles + cost.after_cycles, more - whole);
	expect_lower_bound(_metadata, cost.after_cycles, first - plain);
}

/* The least of some runs, so one with no interrupt and no new block. */
static __u64 instructions(const char *function)
{
	__u64 least = ~0ULL, cycles;

	for (int i = 0; i < 20; i++) {
		cycles = fixture_run(function, 0, CALLS).cycles;
		least = cycles < least ? cycles : least;
	}
	return least;
}

/* Under ITS, a return in the upper half of a cache line needs no thunk. Its stub takes one. */
static bool gains_a_thunk(const struct rig_module *fix, const char *function)
{
	unsigned long site = rig_sled(fix, function, 0)->offset_bytes;
	struct text text;

	text_read(&text, "ksled_fix");
	site += text_symbol(&text, function);
	text_free(&text);
	return !access(ITS, R_OK) && knob_count(ITS, "Aligned") && site & 32;
}

TEST_F_TIMEOUT(calibrate, whole_call, SLOW_TEST_SECONDS)
{
	static const char *const functions[] = { "fix_empty", "fix_leaf", "fix_other" };
	struct rig *rig = &self->rig;
	__u64 bare[ARRAY_SIZE(functions)], added;
	struct rig_module *fix;
	struct ksled_cost cost;

	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_CALIBRATE, &cost));
	for (size_t i = 0; i < ARRAY_SIZE(functions); i++)
		bare[i] = instructions(functions[i]);
	fix = rig_attach(rig, "ksled_fix", 0);
	ASSERT_EQ(0, rig_patch(rig, fix, "fix_empty fix_leaf fix_other"));
	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_START, NULL));

	for (size_t i = 0; i < ARRAY_SIZE(functions); i++) {
		added = (instructions(functions[i]) - bare[i]) * 1000 / CALLS;
		TH_LOG("%s: calibrated %llu millicycles, added %llu", functions[i],
		       cost.call_millicycles, added);
		EXPECT_EQ(added, cost.call_millicycles + 1000 * gains_a_thunk(fix, functions[i]));
	}
	EXPECT_EQ(0, rig_lost(rig));
}

/* The command calibrates in a thread whose own calls are not recorded. */
TEST_F_TIMEOUT(calibrate, by_a_task_that_is_left_out, SLOW_TEST_SECONDS)
{
	static const __u32 filters[] = { KSLED_RECORD_NOT_SELF, KSLED_RECORD_FILTER };
	struct ksled_cost expected, cost;
	struct rig *rig = &self->rig;
	__u64 guard;

	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_CALIBRATE, &expected));
	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		rig_close(rig);
		rig_open(rig);
		ASSERT_EQ(0, rig_configure(rig, variant->flags | filters[i], 1 << 20));
		ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_CALIBRATE, &cost));
		guard = filters[i] == KSLED_RECORD_FILTER ? GUARD * 1000 : 0;
		EXPECT_EQ(expected.call_millicycles + 2 * guard, cost.call_millicycles);
		EXPECT_EQ(expected.inside_millicycles + guard, cost.inside_millicycles);
	}
}

TEST_HARNESS_MAIN
