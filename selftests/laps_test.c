// SPDX-License-Identifier: GPL-2.0
/* A ring's position is still right when the lap in its head, of 13 bits, has wrapped. */
#include "kselftest_harness.h"

#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define LAPS	(8192 + 100)

FIXTURE(laps) {
	struct rig rig;
};

FIXTURE_SETUP(laps)
{
}

FIXTURE_TEARDOWN(laps)
{
	rig_close(&self->rig);
}

TEST_F_TIMEOUT(laps, the_head_goes_on_counting, SLOW_TEST_SECONDS)
{
	struct rig *rig = &self->rig;
	struct ksled_stats stats = { };
	__u64 events;

	ASSERT_EQ(0, rig_patch(rig, rig_record(rig, "ksled_fix", KSLED_RECORD_OVERWRITE, 64 << 10),
			       "fix_empty"));
	machine_pin(0);
	events = LAPS * rig->ring_slots;
	fixture_run("fix_empty", 0, events / 2);

	/* The rest of the slots tell of blocks, tasks and switches. */
	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_GET_STATS, &stats));
	EXPECT_LE(events, stats.head);
	EXPECT_GT(events + events / 10, stats.head);
}

TEST_HARNESS_MAIN
