/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_WALK_H
#define _KSLED_WALK_H

#include "arch/x86/operands.h"
#include "landmarks.h"

#define KSLED_WALK_BLOCKS	1024

/**
 * struct ksled_walk - through all the code that one place can lead to, but for its calls
 * @landmarks: The caller's. Returns those of the code at @addr, or NULL if it cannot.
 * @blocks: The places that have been reached, each with the stack as it was there, and
 *	the end of the instruction at which its path stops or forks, or 0.
 * @count: Their number.
 * @fits: There was room for them all.
 * @plain: No instruction so far could mind a frame between its function and the caller.
 * @is_inside: Tells the code that the walk keeps to. NULL lets it follow tail calls.
 * @goal: An instruction whose depth is wanted.
 * @goal_depths: A bit for each way that it was reached: 1 with no frame, and 2 otherwise.
 */
struct ksled_walk {
	const struct ksled_landmarks *(*landmarks)(struct ksled_walk *walk, unsigned long addr);
	struct ksled_block {
		unsigned long addr;
		struct ksled_depth depth;
		unsigned long end;
	} blocks[KSLED_WALK_BLOCKS];
	u32 count;
	bool fits;
	bool plain;
	bool (*is_inside)(struct ksled_walk *walk, unsigned long addr);
	unsigned long goal;
	u8 goal_depths;
};

bool ksled_walk_takes_no_stack(struct ksled_walk *walk, unsigned long start);
bool ksled_walk_has_no_frame_at(struct ksled_walk *walk, unsigned long start, unsigned long addr);

#endif /* _KSLED_WALK_H */
