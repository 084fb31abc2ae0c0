/* SPDX-License-Identifier: GPL-2.0 */
/* The open calls of one task, or of one kind of interrupt. */
#ifndef KSLED_LIB_STACK_H
#define KSLED_LIB_STACK_H

#include "file/trace.h"

struct frame;

/**
 * struct stack - open calls, and running totals from which theirs are taken
 * @top: The innermost, which may be hidden.
 * @height: Their number.
 * @migrations: Moves between CPUs.
 * @clock: Each member counts up. Its total counts only &ksled_call.tracer_wait.
 * @detours: The same for &ksled_call.detours.
 */
struct stack {
	struct frame *top;
	u32 height;
	u32 migrations;
	struct ksled_span clock;
	u64 detours;
};

/* What all stacks of a pairing share. */
struct matcher {
	const struct ksled_pair_ops *ops;
	void *ctx;
	struct ksled_summary *summary;
	u64 less_waits;		/* all ones with KSLED_PAIR_LESS_WAITS, and otherwise 0 */
	u64 *unpatched;		/* by func->index: 1 + the time of its last UNPATCH */
	u64 last_unpatched;	/* the greatest of those */
	/* If it is set, it gets each way out whose call is not open, while no other is. */
	void (*stray)(struct matcher *matcher, const struct ksled_event *event);
	struct plain *plain;	/* if there is a callback for plain calls */
	struct frame *free;
	struct slab *slabs;
	size_t nr_frames;
	int ret;		/* once it is set, no more callbacks are made */
};

#define matcher_call(from, op, ...) do {				\
	struct matcher *m__ = (from);					\
									\
	if (m__->ops->op && likely(!m__->ret))				\
		m__->ret = m__->ops->op(m__->ctx, __VA_ARGS__);		\
} while (0)

void ksled__matcher_uninit(struct matcher *matcher);

/* Apply function events, CULPRITs, values or messages. */
void ksled__stack_apply(struct matcher *matcher, struct stack *stack,
			const struct ksled_event *events, size_t count);
/*
 * Whether @levels of plain calls, from @tsc on, could be left out of @stack and then told of
 * with ksled__stack_add_ended(). If so, they must lie below *@sp.
 */
bool ksled__stack_takes_children(const struct matcher *matcher, const struct stack *stack, u64 tsc,
				 u32 levels, u16 *sp);
/* So many @calls have ended inside the top one. @children of them were its own, and took @cycles. */
void ksled__stack_add_ended(struct matcher *matcher, struct stack *stack, u32 calls, u32 children,
			    u64 cycles);
/* End all but the lowest @height calls at @event, as INFERRED, CUT or OPEN. */
void ksled__stack_unwind(struct matcher *matcher, struct stack *stack, u32 height,
			 const struct ksled_event *event, u32 how);
/* The same at the end of a piece of work. It stops at a call that is sure to go on. */
void ksled__stack_end_work(struct matcher *matcher, struct stack *stack, u32 height,
			   const struct ksled_event *event, u32 how);
/* These count a pause that is over, or a part of a detour, towards the open calls. */
void ksled__stack_charge_pause(const struct matcher *matcher, struct stack *stack,
			       const struct ksled_pause *pause);
void ksled__stack_charge_detour(struct stack *stack, u32 cycles);
/* Whether @event is on the stack for interrupts, and the open calls are on a task's. */
bool ksled__stack_is_elsewhere(const struct stack *stack, const struct ksled_event *event);
/* Begin a call that began before @event, unless one is open whose entry was seen. */
void ksled__stack_begin_earlier(struct matcher *matcher, struct stack *stack,
				const struct ksled_event *event);
/* End all calls at @event, with a time for those that are sure to be open until then. */
void ksled__stack_end_unfinished(struct matcher *matcher, struct stack *stack,
				 const struct ksled_event *event);
/* Whether every open call lies inside the one that @event names. */
bool ksled__stack_is_inside(const struct stack *stack, const struct ksled_event *event);
/* Flag the call that a STUCK event names, and return it; or NULL if it is not open. */
struct ksled_call *ksled__stack_mark_stuck(struct stack *stack, const struct ksled_event *event);
/* The number of calls that began before @tsc. */
u32 ksled__stack_height_before(const struct stack *stack, u64 tsc);
/* The innermost call that is not hidden, or NULL. */
struct ksled_call *ksled__stack_call(const struct stack *stack);

#endif /* KSLED_LIB_STACK_H */
