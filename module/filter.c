// SPDX-License-Identifier: GPL-2.0
/*
 * Record only some processes.
 *
 * The assembly knows nothing of this. A ring has no room after a task switch
 * until the C code has written an event, and for other processes it never does.
 */
#include <linux/pid.h>
#include <linux/threads.h>
#include <linux/vmalloc.h>

#include "filter.h"

unsigned long *ksled_filter __read_mostly;

/* The processes whose children pass too. */
static unsigned long *heritable;

int ksled_filter_init(void)
{
	ksled_filter = vzalloc(2 * BITS_TO_BYTES(PID_MAX_LIMIT));
	if (!ksled_filter)
		return -ENOMEM;
	heritable = ksled_filter + BITS_TO_LONGS(PID_MAX_LIMIT);
	return 0;
}

void ksled_filter_uninit(void)
{
	vfree(ksled_filter);
	ksled_filter = NULL;
}

int ksled_filter_add(const struct ksled_task_filter *request)
{
	struct task_struct *task;

	if (request->flags & ~KSLED_TASK_CHILDREN || !(ksled_flags & KSLED_RECORD_FILTER))
		return -EINVAL;

	rcu_read_lock();
	task = pid_task(find_vpid(request->pid), PIDTYPE_PID);
	if (task) {
		if (request->flags & KSLED_TASK_CHILDREN)
			set_bit(task->tgid, heritable);
		set_bit(task->tgid, ksled_filter);
	}
	rcu_read_unlock();
	return task ? 0 : -ESRCH;
}

/* This also clears what an earlier process with the same id has left. */
void ksled_filter_fork(const struct task_struct *parent, const struct task_struct *child)
{
	bool passes = test_bit(parent->tgid, heritable);

	if (child->tgid == parent->tgid)
		return;
	assign_bit(child->tgid, heritable, passes);
	assign_bit(child->tgid, ksled_filter, passes);
}
