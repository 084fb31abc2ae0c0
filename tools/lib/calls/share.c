// SPDX-License-Identifier: GPL-2.0
/*
 * The tracer's share of the time that a task waits.
 *
 * A task that waits for a CPU is held up by the threads that read the rings there, and by the
 * recording of the work that is done first. So is one that sleeps until such work wakes it.
 *
 * Only what is sure to have held it up is counted. A thread whose time slice ends would have had
 * that in any case. Work that an interrupt or another CPU has started would have started
 * then in any case, so the tracer's time before that has not made a sleep longer.
 */
#include "calls/pair.h"

static bool reads_rings(const struct ksled_thread *thread)
{
	return thread && thread->is_tracer;
}

/* What recording has cost @thread so far, in thousandths of a cycle. */
static u64 cost_of(const struct pairing *p, const struct ksled_thread *thread)
{
	const struct task *task = task_of(thread);

	if (!task)
		return 0;
	return task->stack.clock.descendants * p->reader->trace->info.call_millicycles +
	       task->stack.detours * 1000;
}

u64 ksled__share_now(const struct pairing *p, const struct ksled_event *event)
{
	const struct share *share = &p->cpus[event->cpu].share;
	u64 ran = event->tsc - share->since;

	if (!share->running || share->running != event->thread)
		return share->clock;
	if (reads_rings(share->running))
		return share->clock + ran;
	return share->clock + min_u64(ran, (cost_of(p, share->running) - share->cost) / 1000);
}

/* Has @thread been made to run by nothing but the work on @cpu? */
static bool comes_from_inside(const struct ksled_thread *thread, u32 cpu)
{
	const struct ksled_wakeup *wakeup = to_thread(thread)->wakeup;
	const struct task *task = task_of(thread);

	if (task && task->state == TASK_PAUSED && task->reason == KSLED_PAUSE_PREEMPT)
		return task->cpu == cpu;
	return wakeup && wakeup->thread && wakeup->kind == KSLED_WAKER_TASK && wakeup->cpu == cpu;
}

void ksled__share_switch(struct pairing *p, const struct ksled_event *event)
{
	struct share *share = &p->cpus[event->cpu].share;
	const struct ksled_thread *next = event->id ? event->next : NULL;
	bool by_wakeup = next && to_thread(next)->wakeup && to_thread(next)->wakeup->thread;

	/* A thread that gives way to one that has just woken has not come to the end of a slice. */
	if (event->reason != KSLED_PAUSE_PREEMPT || by_wakeup || reads_rings(event->thread))
		share->clock = ksled__share_now(p, event);
	if (!next || !(reads_rings(next) || comes_from_inside(next, event->cpu)))
		share->floor = share->clock;
	share->running = next;
	share->since = event->tsc;
	share->cost = cost_of(p, next);
}

static u64 since(const struct share *share, u64 clock, u64 limit)
{
	return min_u64(share->clock - min_u64(share->clock, clock), limit);
}

void ksled__share_of_pause(const struct pairing *p, struct ksled_pause *pause)
{
	const struct share *share = &p->cpus[pause->end_cpu].share;
	const struct ksled_wakeup *wakeup = pause->wakeup;
	const struct task *task = task_of(pause->thread);

	if (task->state != TASK_PAUSED || pause->cpu != pause->end_cpu)
		return;
	if (pause->reason == KSLED_PAUSE_PREEMPT) {
		pause->tracer_runnable = since(share, task->paused_share, pause->end - pause->start);
	} else if (wakeup && wakeup->cpu == pause->cpu) {
		u64 woken = to_wakeup(to_thread(pause->thread)->wakeup)->share;

		pause->tracer_runnable = since(share, max_u64(woken, task->paused_share),
					       pause->end - wakeup->tsc);
		pause->tracer = since(share, max_u64(share->floor, task->paused_share),
				      pause->tracer_runnable + wakeup->tsc - pause->start);
	}
	pause->tracer = max_u64(pause->tracer, pause->tracer_runnable);
}
