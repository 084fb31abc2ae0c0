/* SPDX-License-Identifier: GPL-2.0 */
/* A simulated machine that makes a random trace, and knows the truth about it. */
#ifndef KSLED_TEST_FOREST_H
#define KSLED_TEST_FOREST_H

#include "synth.h"

struct true_call {
	u32 func;
	u32 pid;
	u32 context;
	u32 migrations;
	u64 start;		/* no two calls share one */
	u64 end;		/* 0 if it never ends */
	u64 parent_start;
	struct ksled_span time;
	u64 self;
	u64 retval;
	bool hidden;
	bool tail;
	bool entry_lost;
	bool spoilt;		/* a record was lost from its task or CPU while it was open */
	bool near_gap;		/* some CPU had a gap while it was open */
};

struct forest {
	/* Set by the caller. */
	u64 seed;
	u32 nr_cpus;
	u32 steps;
	bool gaps;
	bool skew;		/* each CPU's clock is off by its own amount */

	struct synth *synth;
	struct true_call *calls;	/* the caller frees both */
	size_t nr_calls;
	u64 events;
};

void forest_grow(struct forest *forest);

#endif /* KSLED_TEST_FOREST_H */
