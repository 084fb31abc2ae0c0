// SPDX-License-Identifier: GPL-2.0
/*
 * Fire a trigger for a call that has run for too long, and is still running.
 *
 * No sled tells of that, so a work item searches the stacks of open calls. Their tasks
 * go on meanwhile and take no lock, so the search only reads, and checks afterwards that
 * what it has read was at rest. A call fires in the one round in which it passes its limit.
 */
#include <linux/slab.h>
#include <asm/tsc.h>

#include "rules.h"
#include "runtime/ring.h"
#include "runtime/task.h"
#include "runtime/wake.h"
#include "stuck.h"

#define MIN_PERIOD_MS	10
#define MAX_PERIOD_MS	200

/* A call that can leave unseen may be long over, as may one that has jumped to such a call. */
static void frames_read(const struct ksled_stack *stack, u32 depth, struct ksled_sighting *seen)
{
	const struct ksled_frame *frame;
	bool doubt = false;

	while (depth--) {
		frame = &stack->frames[depth];
		doubt |= READ_ONCE(frame->unseen) && !READ_ONCE(frame->jumped);
		seen[depth] = (struct ksled_sighting) {
			READ_ONCE(frame->tsc), READ_ONCE(frame->id), READ_ONCE(frame->sp),
			READ_ONCE(frame->earlier), !doubt
		};
		doubt &= READ_ONCE(frame->chained);
	}
}

/* A stack is busy from before a frame changes until the frame has its new time. */
static bool is_still_open(const struct ksled_stack *stack, u32 index, const struct ksled_sighting *seen)
{
	/* x86 keeps stores in order, so the reads need only be. */
	smp_rmb();
	if (READ_ONCE(stack->busy))
		return false;
	smp_rmb();	/* as above */
	return READ_ONCE(stack->depth) > index && READ_ONCE(stack->frames[index].tsc) == seen->tsc &&
	       READ_ONCE(stack->frames[index].id) == seen->id;
}

static bool passes_limit(const struct ksled_recording *rec, u32 id, u64 begun, u64 since, u64 now)
{
	const struct ksled_rule *rule;

	ksled_for_each_rule(rule, ksled_rules_of(rec, id), KSLED_RULE_TRIGGER)
		if (rule->trigger.flags & KSLED_TRIGGER_STUCK && now > begun &&
		    now - begun >= rule->trigger.min_cycles &&
		    (since <= begun || since - begun < rule->trigger.min_cycles))
			return true;
	return false;
}

static void fire(struct ksled_stuck_watch *watch, struct task_struct *task,
		 const struct ksled_sighting *seen, u64 begun, u64 now)
{
	struct ksled_stuck stuck = { .cycles = now - begun, .pid = task->pid };
	struct ksled_firing firing = {
		.entry_tsc = begun,
		.exit_tsc = now,
		.function = seen->id,
		.cause = KSLED_TRIGGER_STUCK,
		.sp = seen->sp,
		.pid = task->pid,
	};

	preempt_disable();
	ksled_task_describe(watch->rec->tasks, task, &stuck.task);
	firing.task = stuck.task;
	firing.cpu = smp_processor_id();
	firing.trigger_tsc = ksled_ring_write(ksled_what(KSLED_EV_STUCK, seen->id), seen->sp, &stuck,
					      offsetofend(struct ksled_stuck, task)) ?: now;
	if (ksled_snapshot_request(watch->snapshots, &firing, true))
		ksled_wake_fired();
	preempt_enable();
}

/* A task gives its stack back before it is freed, which RCU holds off. */
static void search_stack(struct ksled_stuck_watch *watch, u32 index)
{
	struct ksled_stacks *stacks = &watch->rec->stacks;
	const struct ksled_stack *stack = &stacks->each[index];
	unsigned long holder = READ_ONCE(stacks->holders[index]), due = 0;
	u64 now = ksled_clock(), since = watch->searched[index];
	struct ksled_sighting *seen = watch->seen;
	u32 i, depth;

	/* The other holders are softirqs. */
	if (!holder || holder % 2 || READ_ONCE(stack->generation) != READ_ONCE(stacks->generation))
		return;
	depth = min_t(u32, READ_ONCE(stack->depth), KSLED_STACK_DEPTH);
	frames_read(stack, depth, seen);

	for (i = 0; i < depth; i++) {
		if (!seen[i].sure ||
		    !passes_limit(watch->rec, seen[i].id,
				  seen[i].earlier ? watch->started : seen[i].tsc, since, now))
			continue;
		if (!is_still_open(stack, i, &seen[i]) || READ_ONCE(stacks->holders[index]) != holder)
			return;
		__set_bit(i, &due);
	}
	watch->searched[index] = now;
	for_each_set_bit(i, &due, depth)
		fire(watch, (struct task_struct *)holder, &seen[i],
		     seen[i].earlier ? watch->started : seen[i].tsc, now);
}

static void search(struct work_struct *work)
{
	struct ksled_stuck_watch *watch = container_of(work, struct ksled_stuck_watch, work.work);
	u32 index;

	rcu_read_lock();
	for (index = 0; index < KSLED_TABLE_STACKS; index++)
		if (READ_ONCE(watch->rec->stacks.holders[index]))
			search_stack(watch, index);
	rcu_read_unlock();
	queue_delayed_work(KSLED_UNBOUND_WQ, &watch->work, READ_ONCE(watch->period));
}

void ksled_stuck_init(struct ksled_stuck_watch *watch, struct ksled_recording *rec,
		      struct ksled_snapshots *snapshots)
{
	watch->rec = rec;
	watch->snapshots = snapshots;
	INIT_DELAYED_WORK(&watch->work, search);
}

/* There is to be a trigger with a limit of @cycles. Calls must be being paired. */
int ksled_stuck_allow(struct ksled_stuck_watch *watch, u64 cycles)
{
	unsigned long period = msecs_to_jiffies(clamp_t(u64, cycles / (tsc_khz ?: 1) / 8,
							MIN_PERIOD_MS, MAX_PERIOD_MS));

	watch->searched = watch->searched ?: kvcalloc(KSLED_TABLE_STACKS, sizeof(u64), GFP_KERNEL);
	if (!watch->searched)
		return -ENOMEM;
	WRITE_ONCE(watch->period, min_not_zero(watch->period, period));
	if (watch->rec->running)
		queue_delayed_work(KSLED_UNBOUND_WQ, &watch->work, watch->period);
	return 0;
}

void ksled_stuck_start(struct ksled_stuck_watch *watch)
{
	watch->started = ksled_clock();
	if (watch->period)
		queue_delayed_work(KSLED_UNBOUND_WQ, &watch->work, watch->period);
}

void ksled_stuck_halt(struct ksled_stuck_watch *watch)
{
	if (watch->period)
		cancel_delayed_work_sync(&watch->work);
}

void ksled_stuck_uninit(struct ksled_stuck_watch *watch)
{
	kvfree(watch->searched);
}
