/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_CALLS_H
#define _KSLED_CALLS_H

#include <linux/percpu.h>
#include <linux/preempt.h>

#include "ksled.h"

#define KSLED_STACK_DEPTH	63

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
 * @hidden: It is not selected. This member and the rest are a profile's.
 * @earlier: It began before the profile, so @tsc is when a census found it.
 * @same: How many frames back the nearest call of its function is, or 0.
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
	bool hidden;
	bool earlier;
	u8 same;
	u64 funcs;
	struct ksled_usage time;
	struct ksled_profile __percpu *sums;
};

/**
 * struct ksled_stack - the open calls of one task, or of one CPU in one kind of interrupt
 * @depth: Their number.
 * @generation: Unless it is ksled_calls_generation, their exits may have been missed.
 * @index: Below ksled_calls_nr_stacks().
 * @stood_for: The function that the last frame stands in for, if it does.
 * @busy: Between ksled_stack_get() and ksled_stack_put().
 * @loose: It goes back to the table as soon as it is empty.
 * @nesting: The hardirq handlers that are running.
 * @floor: @depth when the outermost of those began.
 * @frames: The outermost call is first.
 */
struct ksled_stack {
	u32 depth;
	u32 generation;
	u32 index;
	u32 stood_for;
	bool busy;
	bool loose;
	u8 nesting;
	u8 floor;
	struct ksled_frame frames[KSLED_STACK_DEPTH];
} ____cacheline_aligned;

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

enum ksled_level {
	KSLED_LEVEL_TASK,
	KSLED_LEVEL_SOFTIRQ,
	KSLED_LEVEL_HARDIRQ,
	KSLED_LEVEL_NMI,
	KSLED_LEVELS
};

/* The stack of each context, once it has been found. A task's is forgotten at each switch. */
DECLARE_PER_CPU(struct ksled_stack *, ksled_stacks_here[KSLED_LEVELS]);
extern u32 ksled_calls_generation;

int ksled_calls_init(void);
void ksled_calls_uninit(void);
bool ksled_calls_are_paired(void);
u32 ksled_calls_nr_stacks(void);
void ksled_calls_forget_all(void);
void ksled_calls_switch_out(bool dead);
void ksled_calls_irq(enum ksled_kind kind);
void ksled_calls_done(enum ksled_ending how);
void ksled_calls_enter(const struct ksled_frame *call);
void ksled_calls_exit(u32 what, u16 sp, u64 tsc, u64 rax);

struct ksled_stack *ksled_stack_of(const struct task_struct *task, bool softirq);
struct ksled_stack *ksled_stack_find(bool create);
struct ksled_stack *ksled_stack_borrow(struct task_struct *task);
void ksled_stack_release(struct ksled_stack *stack);
enum ksled_place ksled_stack_make_way(struct ksled_stack *stack, u32 id, u16 sp, bool unseen);
struct ksled_frame *ksled_stack_seek_exit(struct ksled_stack *stack, u32 id, u16 sp);

static __always_inline enum ksled_level ksled_level(void)
{
	if (likely(in_task()))
		return KSLED_LEVEL_TASK;
	return in_nmi() ? KSLED_LEVEL_NMI : in_hardirq() ? KSLED_LEVEL_HARDIRQ : KSLED_LEVEL_SOFTIRQ;
}

/*
 * The stack of this context, or NULL. Preemption must stay off until it is put.
 * This and the rest are inline for the usual case, and leave the others to calls.c.
 */
static __always_inline struct ksled_stack *ksled_stack_get(bool create)
{
	struct ksled_stack *stack = raw_cpu_read(ksled_stacks_here[ksled_level()]);

	if (unlikely(!stack || stack->busy ||
		     stack->generation != READ_ONCE(ksled_calls_generation)))
		return ksled_stack_find(create);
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
	enum ksled_place place = KSLED_PLACE_CHILD;
	struct ksled_frame *frame;

	if (stack->depth && unlikely(stack->depth == KSLED_STACK_DEPTH ||
				     !ksled_sp_below(sp, ksled_stack_top(stack)->sp)))
		place = ksled_stack_make_way(stack, id, sp, unseen);
	if (place == KSLED_PLACE_NONE)
		return NULL;

	frame = &stack->frames[stack->depth++];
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

#endif /* _KSLED_CALLS_H */
