// SPDX-License-Identifier: GPL-2.0
/* Ask for a snapshot when a call takes too long or returns an error. */
#include <linux/err.h>

#include "runtime/ring.h"
#include "runtime/task.h"
#include "runtime/wake.h"
#include "trigger.h"

#define TIMES	(KSLED_TRIGGER_SLOW | KSLED_TRIGGER_STUCK)
#define ERRORS	(KSLED_TRIGGER_ERROR32 | KSLED_TRIGGER_ERROR64)

/* A call whose end was not seen has no time, so it can fire nothing. It is counted instead. */
static void abandon_call(struct ksled_stack *stack, enum ksled_ending how)
{
	do {
		if (how == KSLED_END_INFERRED && !ksled_stack_top(stack)->hidden)
			this_cpu_inc(ksled_ring.untracked);
	} while (stack->frames[--stack->depth].chained);
}

void ksled_triggers_init(struct ksled_triggers *triggers, struct ksled_recording *rec)
{
	triggers->rec = rec;
	triggers->least_cycles = S64_MAX;
	ksled_snapshots_init(&triggers->snapshots);
	ksled_stuck_init(&triggers->stuck, rec, &triggers->snapshots);
}

/* Have the trace pair calls, for triggers or for its gate. */
int ksled_triggers_pair(struct ksled_triggers *triggers)
{
	return ksled_stacks_init(&triggers->rec->stacks, abandon_call);
}

bool ksled_trigger_is_valid(const struct ksled_recording *rec, const struct ksled_trigger *request)
{
	return request->flags && !(request->flags & ~(TIMES | ERRORS)) && !request->padding &&
	       !(request->flags & TIMES) == !request->min_cycles &&
	       request->error <= (request->flags & ERRORS ? MAX_ERRNO : 0) &&
	       rec->flags & KSLED_RECORD_OVERWRITE;
}

/* The request must be valid, and its function one of @owner's text. */
int ksled_triggers_add(struct ksled_triggers *triggers, struct ksled_owner *owner,
		       const struct ksled_trigger *request)
{
	struct ksled_rule rule = { .kind = KSLED_RULE_TRIGGER, .trigger = *request };
	int err = ksled_triggers_pair(triggers) ?: ksled_snapshots_allow_firings(&triggers->snapshots);

	if (!err && request->flags & KSLED_TRIGGER_STUCK)
		err = ksled_stuck_allow(&triggers->stuck, request->min_cycles);
	if (request->flags & KSLED_TRIGGER_SLOW && request->min_cycles < triggers->least_cycles) {
		WRITE_ONCE(triggers->least_cycles, request->min_cycles);
		ksled_shortcuts_end();
	}
	return err ?: ksled_rules_add(owner, request->function, &rule, true);
}

static u32 trigger_causes(const struct ksled_trigger *trigger, s64 cycles, bool returned, u64 rax)
{
	u32 causes = 0;

	/* Negative if the call has moved to a CPU whose clock is behind. */
	if (cycles >= 0 && cycles >= trigger->min_cycles)
		causes |= KSLED_TRIGGER_SLOW;
	if (trigger->error && (u32)rax != -trigger->error)
		returned = false;
	if (returned && IS_ERR_VALUE((long)(s32)rax))
		causes |= KSLED_TRIGGER_ERROR32;
	if (returned && IS_ERR_VALUE(rax))
		causes |= KSLED_TRIGGER_ERROR64;
	return causes & trigger->flags;
}

static noinline void trigger_fire(struct ksled_triggers *triggers, const struct ksled_frame *frame,
				  u32 what, u64 tsc, u64 value, u32 cause)
{
	struct ksled_fired fired = { .entry_tsc = frame->tsc, .value = value, .cause = cause };
	struct ksled_firing firing = {
		.entry_tsc = frame->tsc,
		.exit_tsc = tsc,
		.value = value,
		.function = frame->id,
		.cause = cause,
		.cpu = raw_smp_processor_id(),
		.exit_what = what,
		.sp = frame->sp,
		.context = ksled_ring_context(),
		.pid = current->pid,
	};

	firing.trigger_tsc = ksled_ring_write(ksled_what(KSLED_EV_TRIGGER, frame->id), frame->sp,
					      &fired, sizeof(fired)) ?: tsc;
	ksled_task_describe(triggers->rec->tasks, current, &firing.task);
	if (ksled_snapshot_request(&triggers->snapshots, &firing, ksled_can_wake()))
		ksled_wake_fired();
}

/* A result can be a kernel address, so unless the user asked for results only an errno is kept. */
static u64 value_to_keep(const struct ksled_recording *rec, u64 rax, u32 causes)
{
	if (ksled_result_is_wanted(rec, rax))
		return rax;
	return causes & ERRORS ? (s32)rax : 0;
}

/* The call of @frame has ended at @tsc, with the record @what. Only an EXIT has a result in @rax. */
static void check_call(struct ksled_triggers *triggers, const struct ksled_frame *frame, u32 what,
		       u64 tsc, u64 rax)
{
	bool returned = what >> 24 == KSLED_EV_EXIT;
	const struct ksled_rule *rule;
	u32 causes = 0;

	ksled_for_each_rule(rule, ksled_rules_of(triggers->rec, frame->id), KSLED_RULE_TRIGGER)
		causes |= trigger_causes(&rule->trigger, tsc - frame->tsc, returned, rax);
	if (causes)
		trigger_fire(triggers, frame, what, tsc,
			     returned ? value_to_keep(triggers->rec, rax, causes) : 0,
			     BIT(__ffs(causes)));
}

/* The top call has ended at @tsc with the record @what, and so have those that jumped to it. */
void ksled_triggers_end(struct ksled_triggers *triggers, struct ksled_stack *stack, u32 what,
			u64 tsc, u64 rax)
{
	struct ksled_frame *frame = ksled_stack_top(stack);

	for (;; frame--) {
		if (tsc && !frame->hidden && !frame->earlier)
			check_call(triggers, frame, what, tsc, rax);
		stack->depth--;
		if (!frame->chained)
			return;
		if (ksled_jump_is_doubtful(frame - 1)) {
			abandon_call(stack, KSLED_END_INFERRED);
			return;
		}
	}
}
