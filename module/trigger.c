// SPDX-License-Identifier: GPL-2.0
/* Ask for a snapshot when a call takes too long or returns an error. */
#include <linux/err.h>

#include "calls.h"
#include "client.h"
#include "ring.h"
#include "snapshot.h"
#include "task.h"
#include "trigger.h"

#define MAX_TRIGGERS	64
#define TRIGGER_FLAGS	(KSLED_TRIGGER_SLOW | KSLED_TRIGGER_ERROR32 | KSLED_TRIGGER_ERROR64)

/*
 * A function of 0 marks a free slot. A slot changes only while the recording has
 * nothing in its module patched, so no call that could match it is under way.
 * What a handler has patched never comes here.
 */
static struct ksled_trigger triggers[MAX_TRIGGERS];
static u32 triggers_end;

#define for_each_trigger(t) for ((t) = triggers; (t) < triggers + READ_ONCE(triggers_end); (t)++)

/* The call ends where its last tail call does, so all of those are watched too. */
static void trigger_watch(struct ksled_target *target, const struct ksled_func *root)
{
	struct ksled_func *func;

	ksled_for_each_func(func, target)
		func->wanted = func->watched || func == root;
	ksled_target_follow_tails(target, false);
	ksled_for_each_func(func, target)
		func->watched = func->wanted;
}

int ksled_trigger_add(struct ksled_client *client, const struct ksled_trigger *request)
{
	struct ksled_view *view = ksled_client_view_of(client, request->function);
	struct ksled_func *func, *root;
	struct ksled_trigger *trigger;
	int err;

	if (!request->flags || request->flags & ~TRIGGER_FLAGS ||
	    !(request->flags & KSLED_TRIGGER_SLOW) != !request->min_cycles ||
	    !(ksled_flags & KSLED_RECORD_OVERWRITE))
		return -EINVAL;
	if (!view)
		return -ENOENT;
	if (!view->target->mod)
		return -ESTALE;
	root = ksled_view_func(view, request->function);
	if (root->reason)
		return -EINVAL;
	ksled_for_each_func(func, view->target)
		if (func->owner == view)
			return -EBUSY;

	for_each_trigger(trigger)
		if (!trigger->function)
			break;
	if (trigger == triggers + MAX_TRIGGERS)
		return -ENOSPC;
	err = ksled_calls_init() ?: ksled_snapshots_init();
	if (err)
		return err;

	trigger->flags = request->flags;
	trigger->min_cycles = request->min_cycles;
	WRITE_ONCE(trigger->function, request->function);
	WRITE_ONCE(triggers_end, max_t(u32, triggers_end, trigger + 1 - triggers));
	trigger_watch(view->target, root);
	return 0;
}

/* Nothing of @view may be patched. */
void ksled_triggers_remove(struct ksled_view *view)
{
	struct ksled_trigger *trigger;
	struct ksled_func *func;

	for_each_trigger(trigger)
		if (ksled_view_func(view, trigger->function))
			WRITE_ONCE(trigger->function, 0);
	ksled_for_each_func(func, view->target)
		func->watched = false;
}

static u32 trigger_causes(const struct ksled_trigger *trigger, s64 cycles, bool returned, u64 rax)
{
	u32 causes = 0;

	/* Negative if the call has moved to a CPU whose clock is behind. */
	if (cycles >= 0 && cycles >= trigger->min_cycles)
		causes |= KSLED_TRIGGER_SLOW;
	if (returned && IS_ERR_VALUE((long)(s32)rax))
		causes |= KSLED_TRIGGER_ERROR32;
	if (returned && IS_ERR_VALUE(rax))
		causes |= KSLED_TRIGGER_ERROR64;
	return causes & trigger->flags;
}

static noinline void trigger_fire(const struct ksled_frame *frame, u32 what, u64 tsc, u64 value,
				  u32 cause)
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
	ksled_task_describe(current, &firing.task);
	ksled_snapshot_request(&firing);
}

/* A result can be a kernel address, so unless the user asked for results only an errno is kept. */
static u64 value_to_keep(u64 rax, u32 causes)
{
	if (ksled_flags & KSLED_RECORD_RETVAL)
		return rax;
	return causes & (KSLED_TRIGGER_ERROR32 | KSLED_TRIGGER_ERROR64) ? (s32)rax : 0;
}

/* The call of @frame has ended at @tsc, with the record @what. Only an EXIT has a result in @rax. */
void ksled_trigger_check(const struct ksled_frame *frame, u32 what, u64 tsc, u64 rax)
{
	bool returned = what >> 24 == KSLED_EV_EXIT;
	const struct ksled_trigger *trigger;
	u32 causes = 0;

	for_each_trigger(trigger)
		if (READ_ONCE(trigger->function) == frame->id)
			causes |= trigger_causes(trigger, tsc - frame->tsc, returned, rax);
	if (causes)
		trigger_fire(frame, what, tsc, returned ? value_to_keep(rax, causes) : 0,
			     BIT(__ffs(causes)));
}
