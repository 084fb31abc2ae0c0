// SPDX-License-Identifier: GPL-2.0
/*
 * Record only some processes, and leave out the recorder's own threads.
 *
 * A ring has no room after a task switch until the C code has written an event, and for
 * other processes it never does. It has the recorder's guard pass over those instead.
 */
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/threads.h>
#include <linux/vmalloc.h>

#include "head.h"
#include "scope.h"
#include "shortcut.h"

/* The current task is taking a recording with these KSLED_RECORD_* @flags. */
int ksled_scope_init(struct ksled_scope *scope, u32 flags)
{
	scope->own_process = get_pid(task_tgid(current));
	scope->not_self = flags & KSLED_RECORD_NOT_SELF;
	scope->own_tgid = scope->not_self ? current->tgid : -1;
	scope->narrow = flags & KSLED_RECORD_FILTER;
	if (!scope->narrow)
		return 0;

	scope->members = vzalloc(2 * BITS_TO_BYTES(PID_MAX_LIMIT));
	if (!scope->members)
		return -ENOMEM;
	scope->heritable = scope->members + BITS_TO_LONGS(PID_MAX_LIMIT);
	return 0;
}

void ksled_scope_uninit(struct ksled_scope *scope)
{
	vfree(scope->members);
	vfree(scope->own_threads);
	put_pid(scope->own_process);
}

bool ksled_scope_is_own_thread(const struct ksled_scope *scope, struct task_struct *task)
{
	unsigned long *threads = READ_ONCE(scope->own_threads);

	return task_tgid(task) == scope->own_process &&
	       (scope->not_self || (threads && test_bit(task->pid, threads)));
}

int ksled_scope_leave_out_current(struct ksled_scope *scope)
{
	unsigned long *threads = scope->own_threads;

	lockdep_assert_held(&ksled_lock);

	if (task_tgid(current) != scope->own_process)
		return -EPERM;
	threads = threads ?: vzalloc(BITS_TO_BYTES(PID_MAX_LIMIT));
	if (!threads)
		return -ENOMEM;
	set_bit(current->pid, threads);
	/* The other threads of its process may be looking. */
	smp_store_release(&scope->own_threads, threads);
	WRITE_ONCE(scope->own_tgid, current->tgid);
	ksled_ring_forget_task();
	ksled_shortcuts_end();
	return 0;
}

/* The current task has been found to be no member. Preemption is off. */
void ksled_scope_pass_over(const struct ksled_scope *scope)
{
	u64 epoch = ksled_epoch_now();

	if (!ksled_scope_has(scope, current))
		ksled_mute_for_epoch(epoch);
}

/* The id of @task is free for another thread. */
void ksled_scope_death(struct ksled_scope *scope, const struct task_struct *task)
{
	unsigned long *threads = READ_ONCE(scope->own_threads);

	if (threads)
		clear_bit(task->pid, threads);
}

int ksled_scope_add(struct ksled_scope *scope, const struct ksled_task_filter *request)
{
	struct task_struct *task;

	if (request->flags & ~KSLED_TASK_CHILDREN || !scope->narrow)
		return -EINVAL;

	rcu_read_lock();
	task = pid_task(find_vpid(request->pid), PIDTYPE_PID);
	if (task) {
		if (request->flags & KSLED_TASK_CHILDREN)
			set_bit(task->tgid, scope->heritable);
		set_bit(task->tgid, scope->members);
	}
	rcu_read_unlock();
	ksled_shortcuts_end();
	return task ? 0 : -ESRCH;
}

/* This also clears what an earlier process with the same id has left. */
void ksled_scope_fork(struct ksled_scope *scope, const struct task_struct *parent,
		      const struct task_struct *child)
{
	bool inherits = test_bit(parent->tgid, scope->heritable);

	if (child->tgid == parent->tgid)
		return;
	assign_bit(child->tgid, scope->heritable, inherits);
	assign_bit(child->tgid, scope->members, inherits);
}
