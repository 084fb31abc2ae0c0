/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TRACE_H
#define _KSLED_TRACE_H

#include "arch/x86/recorder.h"
#include "base/area.h"
#include "events.h"
#include "panic.h"
#include "runtime/ring.h"
#include "trigger.h"
#include "values.h"

#define KSLED_MIN_RING_BYTES	SZ_64K
#define KSLED_MAX_RING_BYTES	SZ_1G

/* In the word of an entry, beside KSLED_WHAT_UNSEEN. They never reach a ring. */
#define KSLED_WHAT_WATCHED	BIT(31)
#define KSLED_WHAT_ARGS		BIT(29)
#define KSLED_WHAT_ROOT		BIT(28)
#define KSLED_WHAT_VALUES	BIT(27)

static_assert(KSLED_WORD_WATCHED == KSLED_WHAT_WATCHED);
static_assert(KSLED_WORD_OPENS == (KSLED_WHAT_ROOT | KSLED_WHAT_VALUES));

/**
 * struct ksled_gate - which calls a trace keeps, going by the calls around them
 * @under: Only roots, and the calls inside those.
 * @depth: Only this many levels, unless it is 0.
 * @seeding: A census is to put the calls that it finds on their stacks.
 */
struct ksled_gate {
	bool under;
	u32 depth;
	bool seeding;
};

/**
 * struct ksled_tracer - a recording that writes each event to a ring
 * @rec: What any recording has.
 * @rings: What the rings' writer consults.
 * @slots: The rings themselves.
 * @cursors: Where the reader says how far it has got.
 * @pinned: The kernel preempts, so its recorders keep it from that.
 * @guarded: It may leave out whole stretches of calls, so its recorders have a guard.
 * @gate: What it keeps.
 * @triggers: What makes it ask for a snapshot.
 * @events: The kernel's own that it records.
 * @reads_results: Some fetch starts from a return value.
 * @panic: Prints the last events.
 */
struct ksled_tracer {
	struct ksled_recording rec;
	struct ksled_rings rings;
	struct ksled_area slots, cursors;
	bool pinned;
	bool guarded;
	struct ksled_gate gate;
	struct ksled_triggers triggers;
	struct ksled_events events;
	bool reads_results;
	struct ksled_panic panic;
};

#define ksled_tracer_of(recording)	container_of(recording, struct ksled_tracer, rec)

extern const struct ksled_recording_ops ksled_trace_ops;
/*
 * The trace that is running, or NULL. It is global because a sled passes on nothing
 * but a word. It stays valid for as long as its reader keeps preemption off.
 */
extern struct ksled_tracer *ksled_tracing;
/* For recorder.S: a result whose lower half is above this is recorded. */
extern u32 ksled_below_errors;

static inline bool ksled_tracer_is_gated(const struct ksled_tracer *tracer)
{
	return tracer->gate.under || tracer->gate.depth;
}

/* The trace that is to take what runs now, or NULL. Preemption must be off. */
static __always_inline struct ksled_tracer *ksled_tracer_here(void)
{
	struct ksled_tracer *tracer = READ_ONCE(ksled_tracing);

	return tracer && ksled_scope_takes_current(&tracer->rec.scope) ? tracer : NULL;
}

/* These two write a function event, with the values that are wanted, as ksled_ring_write(). */
static __always_inline u64 ksled_tracer_put_entry(const struct ksled_tracer *tracer, u32 what,
						  u16 sp, struct ksled_arguments args)
{
	bool with_args = what & KSLED_WHAT_ARGS || tracer->rec.flags & KSLED_RECORD_ARGS;
	u64 tsc = ksled_ring_write(ksled_what(KSLED_ENTRY_KIND(what), what & KSLED_MAX_ID), sp,
				   args.regs, with_args ? sizeof(*args.regs) : 0);

	if (unlikely(what & KSLED_WHAT_VALUES))
		ksled_values_enter(&tracer->rec, what & KSLED_MAX_ID, sp, args);
	return tsc;
}

static __always_inline u64 ksled_tracer_put_exit(const struct ksled_tracer *tracer, u32 what, u16 sp,
						 const struct ksled_regs *regs)
{
	bool returns = what >> 24 != KSLED_EV_TAIL && what >> 24 != KSLED_EV_LEAVE;
	bool wanted = ksled_result_is_wanted(&tracer->rec, regs->rax);

	return ksled_ring_write(what, sp, &regs->rax, returns && wanted ? sizeof(regs->rax) : 0);
}

/* The same for the way out that ends the top call of @stack, which is then popped. */
static __always_inline void ksled_tracer_end_call(struct ksled_tracer *tracer, struct ksled_stack *stack,
						  u32 what, u16 sp, const struct ksled_regs *regs)
{
	if (unlikely(tracer->reads_results) && what >> 24 == KSLED_EV_EXIT)
		ksled_values_return(&tracer->rec, stack, regs->rax);
	ksled_triggers_end(&tracer->triggers, stack, what, ksled_tracer_put_exit(tracer, what, sp, regs),
			   regs->rax);
}

/* Past the recorder's return address is that of the function, and then come its arguments. */
static inline struct ksled_arguments ksled_arguments_of(const struct ksled_regs *regs)
{
	return (struct ksled_arguments) { &regs->args, &regs->return_address + 2 };
}

const struct ksled_variant *ksled_trace_variant(const struct ksled_tracer *tracer, u32 values, bool watched);
int ksled_trace_add_fetch(struct ksled_owner *owner, const struct ksled_fetch *request);
int ksled_trace_map(struct ksled_tracer *tracer, struct vm_area_struct *vma);

/* For recorder.S. */
asmlinkage void ksled_trace_entry(u32 what, const struct ksled_regs *regs, u32 sp);
asmlinkage void ksled_trace_exit(u32 what, const struct ksled_regs *regs, u32 sp);
asmlinkage void ksled_trace_watched_exit(u32 what, const struct ksled_regs *regs, u32 sp);
asmlinkage void ksled_trace_resched(void);
asmlinkage void ksled_message_event(u32 what, const struct ksled_regs *regs);

void ksled_message_log(struct ksled_recording *rec, const char *text, size_t len);
void ksled_message_tracepoint(u32 id, const void *record, u32 bytes);

#endif /* _KSLED_TRACE_H */
