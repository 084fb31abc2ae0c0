// SPDX-License-Identifier: GPL-2.0
/*
 * Keep only the calls that are inside a root, or only so many levels of calls.
 *
 * Calls are paired as they happen, and a stack has just those that were kept. So a
 * call is inside a root if its stack is not empty, and an exit is kept if it finds its
 * call there. An interrupt has a stack of its own, and needs a root of its own.
 *
 * The target of a kept call's tail call is always kept, since its end is that call's
 * too. If it is too deep it is recorded as hidden.
 */
#include "gate.h"
#include "runtime/census.h"
#include "runtime/follow.h"

int ksled_gate_prepare(struct ksled_tracer *tracer)
{
	return ksled_tracer_is_gated(tracer) ? ksled_triggers_pair(&tracer->triggers) : 0;
}

/* NULL stands for every function. */
int ksled_gate_add_roots(struct ksled_owner *owner, const unsigned long *funcs)
{
	u32 count = owner->text->nr_funcs;

	if (!ksled_tracer_of(owner->recording)->gate.under)
		return -EINVAL;
	if (owner->text->gone)
		return -ESTALE;
	if (!bitmap_empty(owner->patched, count))
		return -EBUSY;
	if (funcs)
		bitmap_or(owner->roots, owner->roots, funcs, count);
	else
		bitmap_set(owner->roots, 0, count);
	return 0;
}

/*
 * @frame has just been pushed. Returns the kind of entry that it is to be recorded
 * with, or pops it again and returns %KSLED_EV_NONE.
 */
static __always_inline enum ksled_kind gate_admit(const struct ksled_gate *gate,
						  struct ksled_stack *stack,
						  struct ksled_frame *frame, bool selected, bool opens)
{
	bool outermost = frame == stack->frames;

	frame->level = outermost ? 0 : frame[-1].level;
	if (selected && (opens || !outermost) && (!gate->depth || frame->level < gate->depth)) {
		frame->level++;
		return KSLED_EV_ENTRY;
	}
	/* A shared call would take any exit below it for its own, unless that finds a frame. */
	if (frame->chained || (!outermost && frame[-1].shared))
		return KSLED_EV_HIDDEN;
	stack->depth--;
	return KSLED_EV_NONE;
}

/* A call finds no room on a stack that is full. With no limit on depth it is kept all the same. */
static __always_inline bool gate_keeps_overflow(const struct ksled_gate *gate,
						const struct ksled_stack *stack)
{
	return !gate->depth && stack->depth == KSLED_STACK_DEPTH;
}

/* An event has been left out for want of a root. So may the next ones be. */
static noinline void gate_pass_over(struct ksled_tracer *tracer)
{
	u64 epoch = ksled_epoch_now();

	if (tracer->gate.under && ksled_stacks_are_empty_here(&tracer->rec.stacks))
		ksled_mute_for_epoch(epoch);
}

static __always_inline void gate_enter(struct ksled_tracer *tracer, u32 what, u16 sp,
				       struct ksled_arguments args, bool shared)
{
	bool opens = !tracer->gate.under || what & KSLED_WHAT_ROOT ||
		     (what & KSLED_WHAT_VALUES &&
		      ksled_values_admit(&tracer->rec, what & KSLED_MAX_ID, args));
	bool selected = KSLED_ENTRY_KIND(what) != KSLED_EV_HIDDEN;
	struct ksled_stack *stack = ksled_stack_get(&tracer->rec.stacks, sp, opens);
	struct ksled_frame *frame;
	enum ksled_kind kind;

	if (!stack) {
		if (opens && selected)
			this_cpu_inc(ksled_ring.untracked);
		gate_pass_over(tracer);
		return;
	}
	if (!opens && !stack->depth) {
		ksled_stack_put(stack);
		gate_pass_over(tracer);
		return;
	}

	ksled_shortcut_stop_skipping();
	frame = ksled_stack_push(stack, what & KSLED_MAX_ID, sp, what & KSLED_WHAT_UNSEEN, shared);
	kind = frame ? gate_admit(&tracer->gate, stack, frame, selected, opens) : KSLED_EV_NONE;
	if (kind == KSLED_EV_HIDDEN)
		what = ksled_what(kind, what & KSLED_MAX_ID);

	if (kind)
		ksled_triggers_begin(frame, ksled_tracer_put_entry(tracer, what, sp, args),
				     what & KSLED_WHAT_WATCHED);
	else if (gate_keeps_overflow(&tracer->gate, stack))
		ksled_tracer_put_entry(tracer, what, sp, args);
	if (!frame && (tracer->gate.depth || what & KSLED_WHAT_WATCHED))
		this_cpu_inc(ksled_ring.untracked);
	ksled_stack_put(stack);
}

/* Preemption must be off. */
void ksled_gate_enter(struct ksled_tracer *tracer, u32 what, u16 sp, struct ksled_arguments args,
		      bool shared)
{
	gate_enter(tracer, what, sp, args, shared);
}

asmlinkage void ksled_gate_entry(u32 what, const struct ksled_regs *regs, u32 sp)
{
	struct ksled_tracer *tracer;

	preempt_disable_notrace();
	tracer = ksled_tracer_here();
	if (tracer)
		gate_enter(tracer, what, sp, ksled_arguments_of(regs), false);
	preempt_enable_notrace();
}

static __always_inline void gate_exit(struct ksled_tracer *tracer, struct ksled_stack *stack,
				      u32 what, u16 sp, const struct ksled_regs *regs)
{
	enum ksled_kind kind = what >> 24;

	/* The id of a LEAVE is a sled's. */
	if (ksled_stack_exit(stack, kind, kind == KSLED_EV_LEAVE ? 0 : what & KSLED_MAX_ID, sp)) {
		ksled_tracer_end_call(tracer, stack, what, sp, regs);
	} else if (gate_keeps_overflow(&tracer->gate, stack) ||
		   (kind == KSLED_EV_TAIL && stack->depth && ksled_stack_top(stack)->sp == sp)) {
		ksled_tracer_put_exit(tracer, what, sp, regs);
	}
}

asmlinkage void ksled_gate_exit(u32 what, const struct ksled_regs *regs, u32 sp)
{
	struct ksled_tracer *tracer;
	struct ksled_stack *stack;

	preempt_disable_notrace();
	tracer = ksled_tracer_here();
	stack = tracer ? ksled_stack_get(&tracer->rec.stacks, sp, false) : NULL;
	if (stack) {
		if (stack->depth)
			gate_exit(tracer, stack, ksled_follow(what, regs, 0), sp, regs);
		ksled_stack_put(stack);
	}
	preempt_enable_notrace();
}

/* Is what runs now inside a root, if it has to be? Preemption must be off. */
bool ksled_gate_is_open(struct ksled_tracer *tracer)
{
	struct ksled_stack *stack;
	bool open;

	if (!tracer->gate.under)
		return true;
	stack = ksled_stacks_are_used(&tracer->rec.stacks) ?
		ksled_stack_find(&tracer->rec.stacks, false) : NULL;
	if (!stack)
		return false;
	open = stack->depth;
	ksled_stack_put(stack);
	return open;
}

/*
 * Calls are being paired, but the rings have not started. Find the roots that are under
 * way, and the calls that may be stuck already. Every kept call that has no entry in the
 * rings then began before they did.
 */
void ksled_gate_seed(struct ksled_tracer *tracer)
{
	if (!(ksled_tracer_is_gated(tracer) || tracer->triggers.stuck.period) ||
	    !ksled_stacks_are_used(&tracer->rec.stacks))
		return;
	tracer->gate.seeding = true;
	ksled_census_take(&tracer->rec);
	tracer->gate.seeding = false;
	ksled_census_prepare(&tracer->rec);
}

/* With no gate, only a watched function tells of its exit. */
static bool is_paired(struct ksled_tracer *tracer, const struct ksled_found *call)
{
	return ksled_tracer_is_gated(tracer) || ksled_rules_watch_id(&tracer->rec, call->id);
}

/* That census has found these @calls of @task, the innermost first. The task stands still. */
void ksled_gate_found(struct ksled_tracer *tracer, struct task_struct *task,
		      const struct ksled_found *calls, u32 count)
{
	struct ksled_stack *stack;
	struct ksled_frame *frame;

	while (count && (tracer->gate.under ? !calls[count - 1].root : !is_paired(tracer, &calls[count - 1])))
		count--;
	stack = count ? ksled_stack_borrow(&tracer->rec.stacks, task) : NULL;
	if (!stack)
		return;

	ksled_stack_empty(stack);
	while (count--) {
		if (!is_paired(tracer, &calls[count]))
			continue;
		frame = ksled_stack_push(stack, calls[count].id, calls[count].sp, calls[count].unseen,
					 false);
		if (!frame || !gate_admit(&tracer->gate, stack, frame, true, true))
			break;
		ksled_triggers_begin(frame, 0, false);
	}
	/* Until now an NMI could find the stack empty, and have the task's calls skipped. */
	ksled_shortcuts_end();
}

/* Is this a kept call of @task, which stands still? */
bool ksled_gate_has(struct ksled_tracer *tracer, struct task_struct *task,
		    const struct ksled_found *call)
{
	const struct ksled_stack *stack = ksled_stack_of(&tracer->rec.stacks, task, false);
	u32 i;

	for (i = 0; stack && i < stack->depth; i++)
		if (stack->frames[i].id == call->id && stack->frames[i].sp == call->sp)
			return !i || stack->frames[i].level > stack->frames[i - 1].level;
	return false;
}
