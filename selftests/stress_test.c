// SPDX-License-Identifier: GPL-2.0
/*
 * Patch and unpatch a module over and over, while every CPU runs it in every
 * context. $KSLED_CYCLES is the number of cycles, over all recorders.
 */
#include "kselftest_harness.h"

#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define DEFAULT_CYCLES	6
#define NR_VARIANTS	3
/* The runner's own limit applies first. */
#define NO_TIMEOUT	(24 * 60 * 60)

/* A load that took all of the host would leave none for the CPU that patches. */
#define BURST		600
#define PAUSE_US	20000

#define NEST_EVENTS	10
#define COND_EVENTS	4

struct loads {
	struct load nest, cond;
};

FIXTURE(stress) {
	struct rig rig;
	struct rig_module *fix;
	struct text text;
	struct loads loads;
};

FIXTURE_VARIANT(stress) {
	int index;
	__u32 flags;
};

FIXTURE_VARIANT_ADD(stress, plain) { 0, 0 };
FIXTURE_VARIANT_ADD(stress, irqs) { 1, KSLED_RECORD_IRQS | KSLED_RECORD_RDTSC };
FIXTURE_VARIANT_ADD(stress, values) { 2, KSLED_RECORD_ARGS | KSLED_RECORD_RETVAL };

FIXTURE_SETUP(stress)
{
	self->fix = rig_record(&self->rig, "ksled_fix", variant->flags, 1 << 20);
	self->rig.count_only = true;
	text_read(&self->text, "ksled_fix");
	rig_drain_in_background(&self->rig);
}

FIXTURE_TEARDOWN(stress)
{
	fixture_sources(0, 0);
	rig_close(&self->rig);
	text_free(&self->text);
}

/* Calls and returns, and a conditional tail call. Each thread checks its results. */
static void loads_start(struct loads *loads)
{
	loads->nest = (struct load) { "fix_nest", 0, 4, .burst = BURST, .pause_us = PAUSE_US };
	loads->cond = (struct load) { "fix_cond", 1, 2, .burst = BURST, .pause_us = PAUSE_US };
	load_start(&loads->nest);
	load_start(&loads->cond);
}

/* Returns the events that they made, if all was patched. */
static __u64 loads_stop(struct loads *loads)
{
	load_stop(&loads->nest);
	load_stop(&loads->cond);
	return loads->nest.calls * NEST_EVENTS + loads->cond.calls * COND_EVENTS;
}

static void let_run(struct load *load)
{
	__u64 until = __atomic_load_n(&load->calls, __ATOMIC_RELAXED) +
		      2 * load->nr_threads * load->burst;

	while (__atomic_load_n(&load->calls, __ATOMIC_RELAXED) < until)
		usleep(1000);
}

static __u64 accounted(struct rig *rig)
{
	rig_stop(rig);
	return rig->delivered + rig_lost(rig);
}

TEST_F_TIMEOUT(stress, patch_cycles, NO_TIMEOUT)
{
	const char *wanted = getenv("KSLED_CYCLES");
	int total = wanted ? atoi(wanted) : DEFAULT_CYCLES;
	int cycles = (total + variant->index) / NR_VARIANTS;
	struct loads *loads = &self->loads;
	struct rig *rig = &self->rig;
	__u64 before, made;

	ASSERT_LE(NR_VARIANTS, total);
	fixture_sources(FIX_SOURCE_SOFTIRQ | FIX_SOURCE_HARDIRQ | FIX_SOURCE_NMI, 5000);
	loads_start(loads);
	for (int cycle = 0; cycle < cycles; cycle++) {
		ASSERT_EQ(0, rig_patch(rig, self->fix, NULL));
		ASSERT_TRUE(rig_sled(self->fix, "fix_leaf", 0)->flags & KSLED_SLED_PATCHED);
		let_run(&loads->nest);
		/* Taking a few out of a batch is the longer way. */
		if (cycle % 2)
			ASSERT_EQ(0, rig_unpatch(rig, self->fix, "fix_pair fix_cond fix_empty"));
		ASSERT_EQ(0, rig_unpatch(rig, self->fix, NULL));
		ASSERT_TRUE(text_is_unchanged(&self->text))
			TH_LOG("in cycle %d", cycle);
		if (cycle % 50 == 49)
			TH_LOG("%d cycles so far", cycle + 1);
	}

	/* After all that, what is patched under load still counts exactly. */
	ASSERT_EQ(0, rig_patch(rig, self->fix, NULL));
	loads_stop(loads);
	fixture_sources(0, 0);
	before = accounted(rig);
	EXPECT_LE((__u64)cycles * loads->nest.burst * NEST_EVENTS, before);
	TH_LOG("%d cycles, %llu events", cycles, before);

	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_START, NULL));
	loads_start(loads);
	let_run(&loads->nest);
	made = loads_stop(loads);
	EXPECT_EQ(made, accounted(rig) - before);

	loads_start(loads);
	rig_close(rig);
	loads_stop(loads);
	EXPECT_TRUE(text_is_unchanged(&self->text));
}

TEST_HARNESS_MAIN
