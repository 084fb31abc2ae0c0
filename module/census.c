// SPDX-License-Identifier: GPL-2.0
/*
 * Find the calls that are under way, whenever they began.
 *
 * A driver's thread may have entered its main function days ago, and never leave
 * it. No sled will tell of that call, so each task's stack is unwound instead.
 * The task stands still meanwhile: the scheduler is held off it or, if it is
 * running, an interrupt does the work on its CPU.
 *
 * A trace gets a record for each call found. A profile gets a frame for each at
 * the start, and at a later census adds what its open calls have taken so far.
 */
#include <linux/delay.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>
#include <linux/smp.h>
#include <asm/unwind.h>

#include "census.h"
#include "client.h"
#include "done.h"
#include "filter.h"
#include "kernel.h"
#include "profile.h"
#include "task.h"

/* No more fit on a kernel stack. */
#define MAX_FOUND	(THREAD_SIZE / 16)
/* How often a task is looked at while it keeps moving, or is in a softirq. */
#define MAX_LOOKS	50

/**
 * struct census - the one that is being taken
 * @client: Holds the recording.
 * @task: The one that is being looked at.
 * @looks: How often that has been tried.
 * @done: It has succeeded.
 * @first: This is the first census since the start.
 * @began_ns: When the first began. A younger task is in no call from before.
 * @next_pid: The tasks from this one up have not been looked at yet.
 * @count: The length of @found.
 * @found: The calls of @task, the innermost first.
 *
 * It is static because a profile's recorder asks it which tasks are still to come.
 */
static struct census {
	struct ksled_client *client;
	struct task_struct *task;
	int looks;
	bool done;
	bool first;
	u64 began_ns;
	int next_pid;
	u32 count;
	struct ksled_found found[MAX_FOUND];
} census;

/* The recording is about to start, and a census to follow. */
void ksled_census_prepare(void)
{
	census.first = true;
	census.began_ns = ktime_get_ns();
	census.next_pid = 1;
}

/* A profile passes over a task's calls until it knows the calls around them. */
bool ksled_census_awaits_current(void)
{
	return in_task() && current->pid >= READ_ONCE(census.next_pid) &&
	       current->start_time < census.began_ns;
}

void ksled_census_mark(enum ksled_census_mark mark)
{
	if (!(ksled_flags & KSLED_RECORD_CENSUS))
		return;
	preempt_disable();
	ksled_ring_write(ksled_what(KSLED_EV_CENSUS, mark), 0, NULL, 0);
	preempt_enable();
}

/* Note the call that is at @addr, if it is selected. Its return address is at @slot. */
static void note_call(unsigned long addr, const unsigned long *slot)
{
	struct ksled_func *func;
	struct ksled_view *view;
	unsigned long id;

	xa_for_each(&census.client->views, id, view) {
		if (!view->target->mod || !within_module(addr, view->target->mod))
			continue;
		func = ksled_target_func_running(view->target, addr);
		if (func && func->owner == view && func->selected && census.count < MAX_FOUND)
			census.found[census.count++] = (struct ksled_found) {
				.id = ksled_view_func_id(view, func),
				.sp = ksled_record_sp(slot - 1),
				.unseen = func->unseen,
			};
	}
}

/* Where the return address was found that the last step has led to, or NULL. */
static const unsigned long *return_slot(struct unwind_state *state)
{
#if defined(CONFIG_UNWINDER_ORC)
	return (unsigned long *)state->sp - 1;
#elif defined(CONFIG_UNWINDER_FRAME_POINTER)
	return state->bp + 1;
#else
	return NULL;
#endif
}

/*
 * Frame pointers take code that is interrupted while it has no frame for its caller.
 * Then a return address is at the top of the stack, or next to a %rbp just pushed.
 */
static bool may_lack_frame(struct pt_regs *regs)
{
	const unsigned long *top = (unsigned long *)regs->sp;

	if (!IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER) || user_mode(regs))
		return false;
	return within_module(regs->ip, THIS_MODULE) || ksled_is_ftrace_caller(regs->ip) ||
	       READ_ONCE_NOCHECK(top[0]) >= __START_KERNEL_map ||
	       READ_ONCE_NOCHECK(top[0]) == regs->bp;
}

/* Returns false if a call may be missing, which another look could find. */
static bool find_calls(struct task_struct *task)
{
	struct unwind_state state;
	struct pt_regs *regs;
	bool whole = true;
	unsigned long addr;

	census.count = 0;
	for (unwind_start(&state, task, NULL, NULL); !unwind_done(&state);) {
		regs = unwind_get_entry_regs(&state, NULL);
		/* A function can end in a call, so that its return address is past its end. */
		addr = unwind_get_return_address(&state) - !regs;
		if (!unwind_next_frame(&state) || unwind_error(&state) || !return_slot(&state))
			break;
		if (regs && may_lack_frame(regs))
			whole = false;
		else
			note_call(addr, return_slot(&state));
	}
	return whole;
}

static void record_calls(struct task_struct *task)
{
	struct ksled_open open = {
		.pid = task->pid,
		.cpu = task_cpu(task),
		.state = task == current ? KSLED_OPEN_RUNNING :
			 task_is_running(task) ? KSLED_OPEN_PREEMPTED : KSLED_OPEN_SLEEPING,
	};
	u32 i;

	if (!census.count)
		return;
	ksled_task_describe(task, &open.task);
	ksled_done_note_task(task);
	for (i = 0; i < census.count; i++)
		ksled_ring_write(ksled_what(KSLED_EV_OPEN, census.found[i].id), census.found[i].sp,
				 &open, sizeof(open));
}

/* @task cannot run meanwhile. Returns false if this is a bad moment. */
static bool look_at(struct task_struct *task)
{
	bool profiles = ksled_flags & KSLED_RECORD_PROFILE;

	/* Its stack may be gone. */
	if (READ_ONCE(task->__state) == TASK_DEAD)
		return true;
	if (profiles && !census.first)
		return ksled_profile_update_open(task);
	/* The softirq's calls would be taken for the task's. */
	if (ksled_task_serves_softirq(task))
		return false;

	if (!find_calls(task) && task == current && census.looks < MAX_LOOKS / 2)
		return false;
	if (!profiles)
		record_calls(task);
	else if (!ksled_profile_add_open(task, census.found, census.count))
		return false;
	WRITE_ONCE(census.next_pid, task->pid + 1);
	return true;
}

/* Returns 1 if @task is running, and must be interrupted instead. */
static int look_at_pinned(struct task_struct *task, void *unused)
{
	if (ksled_task_is_on_cpu(task))
		return 1;
	census.done = look_at(task);
	return 0;
}

static void look_at_interrupted(void *unused)
{
	census.done = current == census.task && look_at(current);
}

static void visit(struct task_struct *task)
{
	census.task = task;
	census.done = false;
	for (census.looks = 0; !census.done && census.looks < MAX_LOOKS; census.looks++) {
		if (census.looks > 2)
			usleep_range(20, 100);
		if (ksled_task_call(task, look_at_pinned, NULL))
			smp_call_function_single(task_cpu(task), look_at_interrupted, NULL, true);
	}
}

static bool is_wanted(struct task_struct *task)
{
	if (task == current || !ksled_filter_passes(task) || ksled_filter_is_own_thread(task))
		return false;
	if (census.first)
		return task->start_time < census.began_ns;
	return !(ksled_flags & KSLED_RECORD_PROFILE) || ksled_stack_of(task, false);
}

/* The recording must be running. */
void ksled_census_take(struct ksled_client *client)
{
	struct task_struct *task;
	int nr = 1;

	lockdep_assert_held(&ksled_lock);

	census.client = client;
	while ((task = ksled_task_get_next(&nr))) {
		if (is_wanted(task))
			visit(task);
		put_task_struct(task);
		WRITE_ONCE(census.next_pid, nr);
	}
	census.first = false;
	ksled_census_mark(KSLED_CENSUS_END);
}
