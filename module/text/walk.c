// SPDX-License-Identifier: GPL-2.0
/*
 * Follow the stack pointer along every path through some code.
 *
 * This answers two questions that would otherwise need types. Whatever is not understood
 * makes the answer no. The caller holds the lock of the kprobes.
 */
#include "arch/x86/quick.h"
#include "base/kernel.h"
#include "walk.h"

#define WINDOW_BYTES	64

static void walk_reach(struct ksled_walk *walk, unsigned long addr, struct ksled_depth depth)
{
	struct ksled_block *block;

	if (walk->is_inside && !walk->is_inside(walk, addr))
		return;
	for (block = walk->blocks; block < walk->blocks + walk->count; block++)
		if (block->addr == addr && block->depth.sp == depth.sp && block->depth.bp == depth.bp)
			return;
	if (walk->count == ARRAY_SIZE(walk->blocks))
		walk->fits = false;
	else
		walk->blocks[walk->count++] = (struct ksled_block) { addr, depth };
}

/* Its present bytes say nothing of where it may go. Returns whether it can go on. */
static bool walk_landmark(struct ksled_walk *walk, const struct ksled_insn *insn,
			  const struct ksled_landmark *mark, struct ksled_depth *depth)
{
	if (mark->kind == KSLED_LANDMARK_FIXUP)
		walk->plain &= ksled_keeps_to_its_frame(insn, depth);
	if (mark->kind == KSLED_LANDMARK_FIXUP || mark->kind == KSLED_LANDMARK_JUMP_LABEL)
		walk_reach(walk, mark->dest, *depth);
	if (mark->kind != KSLED_LANDMARK_STATIC_TAIL)
		return true;
	walk->plain = false;
	return insn->op == KSLED_OP_BRANCH;
}

/* Returns whether the next instruction is part of the same block. */
static bool walk_step(struct ksled_walk *walk, const struct ksled_insn *insn,
		      struct ksled_depth *depth)
{
	bool jumps = insn->op == KSLED_OP_JUMP || insn->op == KSLED_OP_BRANCH;

	if (insn->op == KSLED_OP_RETURN || (jumps && insn->dest == ksled_return_thunk()))
		walk->plain &= !depth->sp;
	else if (jumps)
		walk_reach(walk, insn->dest, *depth);

	switch (insn->op) {
	case KSLED_OP_PLAIN:
		walk->plain &= ksled_keeps_to_its_frame(insn, depth);
		return true;
	case KSLED_OP_PADDING:
		/* A retpoline comes to a trap after its call, and goes on elsewhere. */
		walk->plain &= insn->bytes[0] != 0xcc;
		return insn->bytes[0] != 0xcc;
	case KSLED_OP_CALL:
		return !ksled_never_returns(insn->dest);
	case KSLED_OP_BRANCH:
		walk_reach(walk, insn->addr + insn->len, *depth);
		return false;
	case KSLED_OP_JUMP:
	case KSLED_OP_RETURN:
		walk->plain &= !ksled_is_static_trampoline(insn);
		return false;
	case KSLED_OP_TRAP:
		return false;
	default:
		walk->plain = false;
		return false;
	}
}

static void walk_block(struct ksled_walk *walk, u32 index)
{
	struct ksled_block block = walk->blocks[index];
	const struct ksled_landmarks *marks = walk->landmarks(walk, block.addr);
	const struct ksled_landmark *mark = marks ? ksled_landmarks_from(marks, block.addr) : NULL;
	u8 window[WINDOW_BYTES + KSLED_QUICK_BYTES];
	struct ksled_insn insn = { .addr = block.addr, .bytes = window };

	ksled_code_read_some(window, block.addr, sizeof(window));
	for (; insn.bytes < window + WINDOW_BYTES; insn.addr += insn.len, insn.bytes += insn.len) {
		insn.left = window + sizeof(window) - insn.bytes;
		if (!mark || ksled_decode(&insn)) {
			walk->fits = false;
			return;
		}
		if (walk->goal - insn.addr < insn.len)
			walk->goal_depths |= block.depth.sp ? 2 : 1;
		while (mark->addr < insn.addr)
			mark++;
		if (!(mark->addr == insn.addr ? walk_landmark(walk, &insn, mark, &block.depth) :
						walk_step(walk, &insn, &block.depth))) {
			walk->blocks[index].end = insn.addr + insn.len;
			return;
		}
	}
	walk_reach(walk, insn.addr, block.depth);
}

static void walk_from(struct ksled_walk *walk, unsigned long start)
{
	u32 i;

	walk->count = 0;
	walk->fits = true;
	walk->plain = true;
	walk->goal_depths = 0;
	walk_reach(walk, start, KSLED_DEPTH_AT_ENTRY);
	for (i = 0; i < walk->count && walk->fits && (walk->plain || walk->is_inside); i++)
		walk_block(walk, i);
	cond_resched();
}

/* Is it certain that neither the function at @start nor a tail call of it has arguments there? */
bool ksled_walk_takes_no_stack(struct ksled_walk *walk, unsigned long start)
{
	walk->goal = 0;
	walk_from(walk, start);
	return walk->fits && walk->plain;
}

static bool walk_has_block_at(const struct ksled_walk *walk, unsigned long addr)
{
	u32 i;

	for (i = 0; i < walk->count; i++)
		if (walk->blocks[i].addr == addr)
			return true;
	return false;
}

/* Does code follow @end, in the same function, that no path has led to? */
static bool walk_missed_after(struct ksled_walk *walk, unsigned long end)
{
	u8 window[WINDOW_BYTES];
	struct ksled_insn insn = { .addr = end, .bytes = window };

	for (; walk->is_inside(walk, insn.addr); insn.addr += insn.len) {
		if (walk_has_block_at(walk, insn.addr))
			return false;
		ksled_code_read_some(window, insn.addr, sizeof(window));
		insn.left = sizeof(window);
		if (ksled_decode(&insn) || (insn.op != KSLED_OP_PADDING && insn.op != KSLED_OP_TRAP))
			return true;
	}
	return false;
}

/*
 * Is the stack as it was at a function's @start, whenever the instruction at @addr is reached?
 * An indirect jump is then a tail call, by the same rule as objtool's. But if there is code
 * that nothing else leads to, it may be a computed goto.
 */
bool ksled_walk_has_no_frame_at(struct ksled_walk *walk, unsigned long start, unsigned long addr)
{
	u32 i;

	walk->goal = addr;
	walk_from(walk, start);
	if (!walk->fits || walk->goal_depths != 1)
		return false;
	for (i = 0; i < walk->count; i++)
		if (walk->blocks[i].end && walk_missed_after(walk, walk->blocks[i].end))
			return false;
	return true;
}
