// SPDX-License-Identifier: GPL-2.0
/*
 * Tell whether a function has a loop. A backward jump is not enough: compilers
 * put unlikely blocks last, and jump back from them.
 *
 * Only the instructions that may not go on to the next are kept.
 */
#include <linux/slab.h>
#include <linux/sort.h>

#include "base/util.h"
#include "flow.h"

enum step_state { STEP_NEW, STEP_ON_PATH, STEP_DONE };

struct ksled_step {
	unsigned long addr;
	unsigned long branch;
	struct ksled_step *parent;
	bool goes_on;
	u8 tried;
	u8 state;
};

void ksled_flow_reset(struct ksled_flow *flow)
{
	flow->count = 0;
	flow->jumps_back = false;
}

/* The instruction at @addr can go to @branch, unless that is 0. The last of a part must not go on. */
int ksled_flow_add(struct ksled_flow *flow, unsigned long addr, bool goes_on, unsigned long branch)
{
	struct ksled_step *steps = flow->steps;

	if (goes_on && !branch)
		return 0;
	if (unlikely(flow->count == flow->room)) {
		steps = ksled_grow(steps, flow->count, 1, &flow->room, sizeof(*steps));
		if (!steps)
			return -ENOMEM;
		flow->steps = steps;
	}
	steps[flow->count++] = (struct ksled_step) { addr, branch, .goes_on = goes_on };
	if (branch && branch <= addr)
		flow->jumps_back = true;
	return 0;
}

/* Does a jump go to any of the @len bytes at @addr but the first? */
bool ksled_flow_jumps_into(const struct ksled_flow *flow, unsigned long addr, u32 len)
{
	u32 i;

	for (i = 0; i < flow->count; i++)
		if (flow->steps[i].branch > addr && flow->steps[i].branch < addr + len)
			return true;
	return false;
}

static int step_compare(const void *a, const void *b)
{
	const struct ksled_step *x = a, *y = b;

	return (x->addr > y->addr) - (x->addr < y->addr);
}

static void flow_sort(struct ksled_flow *flow)
{
	u32 i;

	/* Only a cold part that lies before its function comes out of order. */
	for (i = 1; i < flow->count; i++) {
		if (flow->steps[i].addr < flow->steps[i - 1].addr) {
			sort(flow->steps, flow->count, sizeof(*flow->steps), step_compare, NULL);
			return;
		}
	}
}

/* The first step that is reached from @addr, or NULL. */
static struct ksled_step *flow_step_from(struct ksled_flow *flow, unsigned long addr)
{
	u32 i = ksled_find_by_address(flow->steps, flow->count, sizeof(*flow->steps), addr);

	return addr && i < flow->count ? flow->steps + i : NULL;
}

/* A depth-first search that meets its own path has found a cycle. */
bool ksled_flow_has_cycle(struct ksled_flow *flow, unsigned long start)
{
	struct ksled_step *step, *next;

	if (!flow->jumps_back)
		return false;
	flow_sort(flow);

	step = flow_step_from(flow, start);
	while (step) {
		step->state = STEP_ON_PATH;
		if (step->tried == 2) {
			step->state = STEP_DONE;
			step = step->parent;
			continue;
		}
		next = step->tried++ ? flow_step_from(flow, step->branch) : step->goes_on ? step + 1 : NULL;
		if (!next || next->state == STEP_DONE)
			continue;
		if (next->state == STEP_ON_PATH)
			return true;
		next->parent = step;
		step = next;
	}
	return false;
}

void ksled_flow_free(struct ksled_flow *flow)
{
	kvfree(flow->steps);
}
