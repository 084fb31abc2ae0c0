/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_SCOPE_H
#define _KSLED_SCOPE_H

#include <linux/sched.h>

#include "mute.h"

/**
 * struct ksled_scope - the tasks that a recording takes
 * @narrow: It takes only the processes of @members.
 * @own_tgid: The process that holds the recording, if any of its threads are left out.
 *	Otherwise -1.
 * @members: A bit for each process id.
 * @heritable: Those of @members whose children become members too.
 * @own_process: The process that holds the recording. Its id alone could come to mean another.
 * @not_self: All of its threads are left out.
 * @own_threads: A bit for each of its threads that has asked to be, or NULL if none has.
 */
struct ksled_scope {
	bool narrow;
	pid_t own_tgid;
	unsigned long *members;
	unsigned long *heritable;
	struct pid *own_process;
	bool not_self;
	unsigned long *own_threads;
};

int ksled_scope_init(struct ksled_scope *scope, u32 flags);
void ksled_scope_uninit(struct ksled_scope *scope);
int ksled_scope_add(struct ksled_scope *scope, const struct ksled_task_filter *request);
int ksled_scope_leave_out_current(struct ksled_scope *scope);
bool ksled_scope_is_own_thread(const struct ksled_scope *scope, struct task_struct *task);
void ksled_scope_pass_over(const struct ksled_scope *scope);
void ksled_scope_death(struct ksled_scope *scope, const struct task_struct *task);
void ksled_scope_fork(struct ksled_scope *scope, const struct task_struct *parent,
		      const struct task_struct *child);

static __always_inline bool ksled_scope_has(const struct ksled_scope *scope,
					    const struct task_struct *task)
{
	return likely(!scope->narrow) || test_bit(READ_ONCE(task->tgid), scope->members);
}

/* Is the current thread one of the recorder's own? */
static __always_inline bool ksled_scope_leaves_out(const struct ksled_scope *scope)
{
	return unlikely(current->tgid == READ_ONCE(scope->own_tgid)) &&
	       ksled_scope_is_own_thread(scope, current);
}

/* Is what runs now to be recorded? An interrupt is no work of the recorder's, wherever it lands. */
static __always_inline bool ksled_scope_takes_current(const struct ksled_scope *scope)
{
	if (ksled_is_muted())
		return false;
	if (!ksled_scope_has(scope, current)) {
		ksled_scope_pass_over(scope);
		return false;
	}
	return !(ksled_scope_leaves_out(scope) && ksled_in_task());
}

#endif /* _KSLED_SCOPE_H */
