// SPDX-License-Identifier: GPL-2.0
/*
 * Record only some processes, and leave out the recorder's own threads.
 *
 * The assembly knows nothing of this. A ring has no room after a task switch
 * until the C code has written an event, and for other processes it never does.
 */
#include <linux/pid.h>
#include <linux/sched/signal.h>
#include <linux/threads.h>
#include <linux/vmalloc.h>

#include "filter.h"

unsigned long *ksled_filter __read_mostly;
pid_t ksled_filter_own_tgid __read_mostly = -1;

/* The processes whose children pass too. */
static unsigned long *heritable;
/* The process that holds the recording. Its id alone could come to mean another. */
static struct pid *own_process;
/* A bit for each of its threads that has asked to be left out, or NULL if none has. */
static unsigned long *own_threads;

/* The current task is taking a recording with these KSLED_RECORD_* @flags. */
int ksled_filter_init(u32 flags)
{
	own_process = get_pid(task_tgid(current));
	if (flags & KSLED_RECORD_NOT_SELF)
		ksled_filter_own_tgid = current->tgid;
	if (!(flags & KSLED_RECORD_FILTER))
		return 0;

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
	ksled_filter_own_tgid = -1;
	vfree(own_threads);
	own_threads = NULL;
	put_pid(own_process);
	own_process = NULL;
}

bool ksled_filter_is_own_thread(struct task_struct *task)
{
	unsigned long *threads = READ_ONCE(own_threads);

	return task_tgid(task) == own_process &&
	       (ksled_flags & KSLED_RECORD_NOT_SELF || (threads && test_bit(task->pid, threads)));
}

int ksled_filter_leave_out_current(void)
{
	unsigned long *threads = own_threads;

	lockdep_assert_held(&ksled_lock);

	if (task_tgid(current) != own_process)
		return -EPERM;
	threads = threads ?: vzalloc(BITS_TO_BYTES(PID_MAX_LIMIT));
	if (!threads)
		return -ENOMEM;
	set_bit(current->pid, threads);
	/* The other threads of its process may be looking. */
	smp_store_release(&own_threads, threads);
	WRITE_ONCE(ksled_filter_own_tgid, current->tgid);
	ksled_ring_forget_task();
	return 0;
}

/* The id of @task is free for another thread. */
void ksled_filter_death(const struct task_struct *task)
{
	unsigned long *threads = READ_ONCE(own_threads);

	if (threads)
		clear_bit(task->pid, threads);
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
