/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_STACK_H
#define _KSLED_STACK_H

#include <linux/percpu.h>

#include "arch/x86/layout.h"
#include "shortcut.h"
#include "tails.h"

/**
 * struct ksled_usage - what a call has used of time, or of a counter
 * @children: The part that its children have used.
 * @inner: The part that calls of the same function inside it have used.
 */
struct ksled_usage {
	u64 children;
	u64 inner;
};

/**
 * struct ksled_frame - a call that is under way
 * @tsc: When it began.
 * @id: Its function.
 * @sp: As in &struct ksled_record.
 * @unseen: Its function has a way out that no record shows.
 * @shared: It came by the slow route, so its exit can lie below @sp.
 * @jumped: It has recorded a tail call.
 * @stands_in: Its tail call found no room, so that function's exit is its own.
 * @chained: It is the tail call of the frame before it, and both end together.
 * @level: In a gated trace: how many of the frames up to this one are selected.
 * @hidden: In a profile, it is not selected. In a trace, no trigger watches it.
 * @earlier: It began before the recording, so @tsc is not its start.
 * @same: How many frames back the nearest call of its function is, or 0. This member
 *	and the rest are a profile's.
 * @funcs: A bit, by hash, for the function of this frame and of each before it.
 * @time: In cycles.
 * @sums: Its function's.
 */
struct ksled_frame {
	u64 tsc;
	u32 id;
	u16 sp;
	bool unseen;
	bool shared;
	bool jumped;
	bool stands_in;
	bool chained;
	u8 level;
	bool hidden;
	bool earlier;
	u8 same;
	u64 funcs;
	struct ksled_usage time;
	struct ksled_profile __percpu *sums;
} __aligned(64);	/* so that one shift finds a frame */

/**
 * struct ksled_stack - the open calls of one task, or of one CPU in one kind of interrupt
 * @depth: Their number.
 * @busy: Between ksled_stack_get() and ksled_stack_put().
 * @key: Tells the assembly which events belong on it. See shortcut.c.
 * @hint: What else that needs: a profile's sums, or the least time that can fire a trigger.
 * @generation: Unless it is that of all the stacks, their exits may have been missed.
 * @index: Below ksled_stacks_count().
 * @stood_for: The function that the last frame stands in for, if it does.
 * @loose: It goes back to the table as soon as it is empty.
 * @nesting: The hardirq handlers that are running.
 * @floor: @depth when the outermost of those began.
 * @all: The stacks that it is one of.
 * @frames: The outermost call is first.
 */
struct ksled_stack {
	u32 depth;
	u32 busy;
	u64 key;
	u64 hint;
	u32 generation;
	u32 index;
	u32 stood_for;
	bool loose;
	u8 nesting;
	u8 floor;
	struct ksled_stacks *all;
	struct ksled_frame frames[KSLED_STACK_DEPTH];
};

/*
 * In the word of an entry whose calls are paired in the kernel: its function can leave
 * with no record to show it. The bit lies above the kind, and never reaches a ring.
 */
#define KSLED_WHAT_UNSEEN	BIT(30)

/* How a call ends. */
enum ksled_ending {
	KSLED_END_RETURNED,
	KSLED_END_LEFT,		/* by a jump to code that is not followed */
	KSLED_END_INFERRED,	/* unseen, at some time before now */
	KSLED_END_CUT,		/* nothing is known */
};

/* Where a call that begins goes. */
enum ksled_place {
	KSLED_PLACE_NONE,	/* the stack is full */
	KSLED_PLACE_CHILD,
	KSLED_PLACE_CHAINED,
};

#define KSLED_TABLE_BITS	11
#define KSLED_TABLE_PROBES	16
#define KSLED_TABLE_STACKS	(BIT(KSLED_TABLE_BITS) + KSLED_TABLE_PROBES)

/**
 * struct ksled_stacks_here - what one CPU remembers
 * @task: The current task's stack, once it has been found.
 * @leaving: The scheduler's tracepoint has fired for this task, which can still call
 *	traced code.
 * @looked: ksled_stacks_done() has looked for the current task's stack since the last switch.
 */
struct ksled_stacks_here {
	struct ksled_stack *task;
	struct task_struct *leaving;
	bool looked;
};

/* End the top call of @stack without an exit, and those that reached it by jumps. */
typedef void ksled_abandon_fn(struct ksled_stack *stack, enum ksled_ending how);

/**
 * struct ksled_stacks - the open calls of one recording
 * @here: One for each CPU.
 * @generation: Changes whenever exits may have been missed.
 * @each: Those of the table, and then those of the CPUs. NULL until calls are paired.
 * @abandon: The consumer's.
 * @owners: The recording's list of them.
 * @holders: Who holds each stack of the table: a task, plus 1 for its softirqs; or 0.
 * @tails: The jumps that no record shows.
 */
struct ksled_stacks {
	struct ksled_stacks_here __percpu *here;
	u32 generation;
	struct ksled_stack *each;
	ksled_abandon_fn *abandon;
	const struct list_head *owners;
	unsigned long holders[KSLED_TABLE_STACKS] ____cacheline_aligned;
	struct ksled_tails tails;
};

int ksled_stacks_init(struct ksled_stacks *stacks, ksled_abandon_fn *abandon);
void ksled_stacks_uninit(struct ksled_stacks *stacks);
u32 ksled_stacks_count(void);
void ksled_stacks_forget(struct ksled_stacks *stacks);
void ksled_stacks_switch_out(struct ksled_stacks *stacks, bool dead);
void ksled_stacks_irq(struct ksled_stacks *stacks, enum ksled_kind kind);
void ksled_stacks_done(struct ksled_stacks *stacks, enum ksled_ending how);

struct ksled_stack *ksled_stack_of(struct ksled_stacks *stacks, const struct task_struct *task,
				   bool softirq);
struct ksled_stack *ksled_stack_find(struct ksled_stacks *stacks, bool create);
struct ksled_stack *ksled_stack_borrow(struct ksled_stacks *stacks, struct task_struct *task);
void ksled_stack_open_shortcut(struct ksled_stack *stack, u64 epoch, u64 hint);
bool ksled_stacks_are_empty_here(struct ksled_stacks *stacks);
void ksled_stack_empty(struct ksled_stack *stack);
void ksled_stack_release(struct ksled_stack *stack);
enum ksled_place ksled_stack_make_way(struct ksled_stack *stack, u32 id, u16 sp, bool unseen);
struct ksled_frame *ksled_stack_seek_exit(struct ksled_stack *stack, u32 id, u16 sp);

static inline bool ksled_stacks_are_used(const struct ksled_stacks *stacks)
{
	/* Pairs with ksled_stacks_init(). */
	return smp_load_acquire(&stacks->each);
}

/* @task stands still. Was it stopped while it was using its stack? */
static inline bool ksled_stack_is_busy(struct ksled_stacks *stacks, const struct task_struct *task)
{
	const struct ksled_stack *stack = ksled_stack_of(stacks, task, false);

	return stack && stack->busy;
}

/*
 * The stack for an event at @sp, or NULL. Preemption must stay off until it is put.
 * This and the rest are inline for the usual case, and leave the others to stack.c.
 */
static __always_inline struct ksled_stack *ksled_stack_get(struct ksled_stacks *stacks, u16 sp,
							   bool create)
{
	struct ksled_stack *stack = likely(in_task() && !(sp & KSLED_SP_IRQ_STACK)) ?
				    raw_cpu_read(stacks->here->task) : NULL;

	if (unlikely(!stack || stack->busy || stack->generation != READ_ONCE(stacks->generation)))
		return ksled_stack_find(stacks, create);
	stack->busy = true;
	barrier();
	return stack;
}

static __always_inline void ksled_stack_put(struct ksled_stack *stack)
{
	barrier();
	stack->busy = false;
	if (unlikely(stack->loose) && !stack->depth)
		ksled_stack_release(stack);
}

/* The stack must not be empty. */
static __always_inline struct ksled_frame *ksled_stack_top(struct ksled_stack *stack)
{
	return stack->frames + stack->depth - 1;
}

/* Stack pointers wrap at 64 KiB. */
static __always_inline bool ksled_sp_below(u16 sp, u16 other)
{
	return (s16)(sp - other) < 0;
}

/*
 * The frame after @frame is chained to it. If no record showed the jump, @frame may
 * have left by its unseen way instead. Then that call only gives it an upper bound.
 */
static __always_inline bool ksled_jump_is_doubtful(const struct ksled_frame *frame)
{
	return frame->unseen && !frame->jumped;
}

/* A call begins. Returns its frame, with the members from @id to @chained set, or NULL. */
static __always_inline struct ksled_frame *ksled_stack_push(struct ksled_stack *stack, u32 id,
							    u16 sp, bool unseen, bool shared)
{
	struct ksled_frame *frame = stack->frames + stack->depth;
	enum ksled_place place = KSLED_PLACE_CHILD;

	if (stack->depth &&
	    unlikely(stack->depth == KSLED_STACK_DEPTH || !ksled_sp_below(sp, frame[-1].sp))) {
		place = ksled_stack_make_way(stack, id, sp, unseen);
		if (place == KSLED_PLACE_NONE)
			return NULL;
		frame = stack->frames + stack->depth;
	}
	/* Or the compiler works it out anew, from the depth, at each use. */
	OPTIMIZER_HIDE_VAR(frame);
	stack->depth++;
	frame->id = id;
	frame->sp = sp;
	frame->unseen = unseen;
	frame->shared = shared;
	frame->jumped = false;
	frame->stands_in = false;
	frame->chained = place == KSLED_PLACE_CHAINED;
	return frame;
}

/*
 * Function @id, which is 0 if it is not known, takes a way out. Returns the frame
 * that ends there, or NULL. The caller pops that, and goes on while frames are chained.
 */
static __always_inline struct ksled_frame *ksled_stack_exit(struct ksled_stack *stack,
							    enum ksled_kind kind, u32 id, u16 sp)
{
	struct ksled_frame *top;

	if (unlikely(!stack->depth))
		return NULL;
	top = ksled_stack_top(stack);
	if (unlikely(top->sp != sp || top->id != id)) {
		top = ksled_stack_seek_exit(stack, id, sp);
		if (!top)
			return NULL;
	}
	if (kind != KSLED_EV_TAIL)
		return top;
	top->jumped = true;
	top->sp = sp;
	return NULL;
}

#endif /* _KSLED_STACK_H */
