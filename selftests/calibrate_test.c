// SPDX-License-Identifier: GPL-2.0
/* Calibration gives what an empty call is then seen to cost. The TSC counts instructions. */
#include "kselftest_harness.h"

#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define CALLS	100
/* fix_empty() has an instruction of its own, and its stub may return by a thunk. */
#define SLACK	3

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
	EXPECT_GE(SLACK, llabs((__s64)(least - cost.inside_millicycles / 1000)));
}

TEST_HARNESS_MAIN
