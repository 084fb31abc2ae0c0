/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_FLOW_H
#define _KSLED_FLOW_H

#include <linux/types.h>

/* The control flow of one function. Zero it to start, and reuse it. */
struct ksled_flow {
	struct ksled_step *steps;
	u32 count;
	u32 room;
	bool jumps_back;
};

void ksled_flow_reset(struct ksled_flow *flow);
int ksled_flow_add(struct ksled_flow *flow, unsigned long addr, bool goes_on, unsigned long branch);
bool ksled_flow_jumps_into(const struct ksled_flow *flow, unsigned long addr, u32 len);
bool ksled_flow_has_cycle(struct ksled_flow *flow, unsigned long start);
void ksled_flow_free(struct ksled_flow *flow);

#endif /* _KSLED_FLOW_H */
