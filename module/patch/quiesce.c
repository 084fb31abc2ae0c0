// SPDX-License-Identifier: GPL-2.0
/*
 * Wait until nothing that was in a stub or the recorder is still there.
 *
 * RCU covers whatever runs with preemption off. But a task enters and leaves
 * the recorder with preemption on, and can be preempted on the way. Tasks RCU is
 * meant for that, and waits for every runnable task to sleep. A thread that
 * polls never does, and such a thread is just what people trace.
 *
 * So the stack of each runnable task is looked at instead, as livepatch does. A
 * task has left once it is seen without a frame in that code, or has slept, as
 * nothing there sleeps. One that is seen inside is looked at again. Only a task
 * that really is inside is waited for, and only until it has run a few more
 * instructions. One that is in the target of a wrapper is not inside; see linger.c.
 *
 * Tasks are found by their pids. One that has exited can lose its pid while it still
 * runs the kernel's own code, so those are noted as they are preempted instead.
 */
#include <linux/delay.h>
#include <linux/sched/task.h>
#include <linux/smp.h>

#include "base/kernel.h"
#include "base/util.h"
#include "look.h"
#include "quiesce.h"
#include "stub.h"

/* How many tasks are waited for at a time. */
#define MAX_SUSPECTS	16
#define MAX_STRAYS	64

/* The exited tasks that were inside when they last left a CPU; and whether more would not fit. */
static struct task_struct *strays[MAX_STRAYS];
static bool strays_overflowed;
/* A recording, which alone can patch the kernel's own code, is telling of them. */
static bool strays_are_noted;

struct suspect {
	struct task_struct *task;
	unsigned long sleeps;
	bool cleared;
};

/* Code that another module's frame seems to have called is the target of a wrapper, at the most. */
static bool note_tracer(void *unused, unsigned long addr, enum ksled_sighting how)
{
	return how != KSLED_SEEN_ELSEWHERE && ksled_is_tracer_text(addr);
}

/* @task is current, or cannot run meanwhile. */
static bool stack_is_clear(struct task_struct *task)
{
	return !ksled_look_at_stack(task, note_tracer, NULL);
}

static bool note_tracer_or_wrapper(void *unused, unsigned long addr, enum ksled_sighting how)
{
	return ksled_stub_returned_to(addr) || note_tracer(NULL, addr, how);
}

/* linger.c cannot find a task that has exited, so that must leave its wrappers too. */
static bool exited_is_inside(void)
{
	return ksled_look_at_stack(current, note_tracer_or_wrapper, NULL);
}

/* The scheduler is held off @task. Returns 1 if it is running, and so cannot be looked at. */
static int look_at_pinned(struct task_struct *task, void *data)
{
	struct suspect *suspect = data;

	if (ksled_task_is_on_cpu(task))
		return 1;
	suspect->cleared = !task->on_rq || stack_is_clear(task);
	return 0;
}

static void look_at_interrupted(void *data)
{
	struct suspect *suspect = data;

	suspect->cleared = current == suspect->task && stack_is_clear(current);
}

static bool suspect_has_left(struct suspect *suspect)
{
	if (READ_ONCE(suspect->task->nvcsw) != suspect->sleeps)
		return true;
	if (ksled_task_call(suspect->task, look_at_pinned, suspect))
		smp_call_function_single(task_cpu(suspect->task), look_at_interrupted, suspect, 1);
	return suspect->cleared;
}

/* The first runnable task from pid *@next on, with a reference; or NULL. */
static struct task_struct *next_runnable(int *next)
{
	struct task_struct *task;

	while ((task = ksled_task_get_next(next)) && (task == current || !READ_ONCE(task->on_rq)))
		put_task_struct(task);
	return task;
}

static void wait_for_tasks(void)
{
	struct suspect suspects[MAX_SUSPECTS];
	u32 i, count = 0, pause_us = 0;
	struct task_struct *task;
	int next = 1;

	/* A task that is seen asleep here sees, when it wakes, what the caller has changed. */
	smp_mb();
	do {
		while (count < MAX_SUSPECTS && (task = next_runnable(&next))) {
			suspects[count] = (struct suspect) { task, READ_ONCE(task->nvcsw) };
			if (suspect_has_left(&suspects[count]))
				put_task_struct(task);
			else
				count++;
		}
		if (!count)
			return;

		/* The pause varies, so as not to keep step with a loop of traced calls. */
		pause_us = (pause_us + 37) % USEC_PER_MSEC;
		usleep_range(pause_us + 20, pause_us + 50);
		for (i = count; i--;) {
			if (suspect_has_left(&suspects[i])) {
				put_task_struct(suspects[i].task);
				suspects[i] = suspects[--count];
			}
		}
	} while (true);
}

/* The current task has exited, and leaves its CPU. If it is not @dead it will be back. */
void ksled_quiesce_note_exited(bool dead)
{
	bool inside = !dead && exited_is_inside();
	u32 i;

	for (i = 0; i < MAX_STRAYS; i++) {
		if (READ_ONCE(strays[i]) == current) {
			WRITE_ONCE(strays[i], inside ? current : NULL);
			return;
		}
	}
	for (i = 0; inside && i < MAX_STRAYS; i++)
		if (!cmpxchg(&strays[i], NULL, current))
			return;
	if (inside)
		WRITE_ONCE(strays_overflowed, true);
}

static void look_at_exited(void *caught)
{
	if (current->exit_state && exited_is_inside())
		WRITE_ONCE(*(bool *)caught, true);
}

static bool exited_tasks_have_left(void)
{
	bool caught = false;
	u32 i;

	on_each_cpu(look_at_exited, &caught, true);
	for (i = 0; i < MAX_STRAYS; i++)
		caught |= !!READ_ONCE(strays[i]);
	return !caught;
}

static void wait_for_exited(void)
{
	if (!strays_are_noted)
		return;
	while (!exited_tasks_have_left())
		usleep_range(100, 200);
	if (xchg(&strays_overflowed, false))
		synchronize_rcu_tasks();
}

/* Calls of ksled_quiesce_note_exited() are about to begin. */
void ksled_quiesce_begin_notes(void)
{
	memset(strays, 0, sizeof(strays));
	strays_are_noted = true;
}

/* They are about to end, and the kernel's own code has been restored. */
void ksled_quiesce_end_notes(void)
{
	wait_for_exited();
	strays_are_noted = false;
}

static void look_at_idle(void *caught)
{
	if (is_idle_task(current) && !in_serving_softirq() && !stack_is_clear(current))
		WRITE_ONCE(*(bool *)caught, true);
}

/*
 * Wait for the calls of handlers and of ftrace's callbacks, and for all else that
 * runs with preemption off. Older kernels trace code in the idle task where RCU
 * is not watching. The rude flavour covers that, but needs every CPU to schedule,
 * so it is used only when an idle task is caught there.
 */
void ksled_quiesce_atomic(void)
{
	bool caught = false;

	on_each_cpu(look_at_idle, &caught, true);
	if (caught)
		synchronize_rcu_tasks_rude();
	ksled_synchronize_rcu();
}

/* Wait for those, and for tasks that are on their way into the recorder or out of it. */
void ksled_quiesce(void)
{
	wait_for_tasks();
	wait_for_exited();
	ksled_quiesce_atomic();
}
