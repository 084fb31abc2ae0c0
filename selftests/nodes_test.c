// SPDX-License-Identifier: GPL-2.0
/* On a machine of several NUMA nodes, each ring is on the node of its CPU. */
#include <linux/mempolicy.h>
#include <sched.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"

#include "support/machine.h"
#include "support/rig.h"

static int node_of(const void *addr)
{
	int node;

	if (syscall(SYS_get_mempolicy, &node, NULL, 0, addr, MPOL_F_NODE | MPOL_F_ADDR))
		return -errno;
	return node;
}

FIXTURE(nodes) {
	struct rig rig;
};

FIXTURE_SETUP(nodes)
{
	rig_open(&self->rig);
}

FIXTURE_TEARDOWN(nodes)
{
	rig_close(&self->rig);
}

TEST_F_TIMEOUT(nodes, rings_are_near_their_cpus, SLOW_TEST_SECONDS)
{
	const size_t step = getpagesize() / sizeof(struct ksled_record);
	struct rig *rig = &self->rig;
	unsigned int node, seen = 0;

	machine_pin(0);
	ASSERT_EQ(0, rig_configure(rig, 0, 0));
	for (int cpu = 0; cpu < machine_cpus(); cpu++) {
		machine_pin(cpu);
		ASSERT_EQ(0, getcpu(NULL, &node));
		seen |= 1U << node;
		for (size_t slot = 0; slot < rig->ring_slots; slot += step)
			ASSERT_EQ((int)node, node_of(&rig->rings[cpu * rig->ring_slots + slot]));
	}
	EXPECT_LT(1, __builtin_popcount(seen));
}

TEST_HARNESS_MAIN
