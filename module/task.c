// SPDX-License-Identifier: GPL-2.0
/*
 * What the records say of a task: who it is, what it is called, and which
 * numbers the recording's user knows it by.
 *
 * Records are keyed by the thread's id in the initial pid namespace, because
 * every task has one, even after it has been reaped.
 */
#include <linux/hash.h>
#include <linux/pid_namespace.h>
#include <linux/sched/signal.h>
#include <linux/seqlock.h>
#include <linux/smp.h>

#include "ring.h"
#include "task.h"

/* The recorder's pid, if that is in a namespace of its own. It keeps the namespace alive. */
static struct pid *recorder __read_mostly;

#define NAME_HASH_BITS	6

/*
 * The latest name that each of some tasks was given. The kernel tells of a name
 * before it stores it, and a record that had the old one would hold for every
 * call until the next switch.
 */
static struct new_name {
	seqcount_t seq;
	const struct task_struct *task;
	u64 start_time;
	char comm[KSLED_COMM_LEN];
} new_names[1 << NAME_HASH_BITS];

/* For writing @new_names and sending a @rename_call. */
static DEFINE_RAW_SPINLOCK(new_names_lock);

static void forget_task_here(void *unused)
{
	ksled_ring_forget_task();
}

static DEFINE_PER_CPU(call_single_data_t, rename_call);

/* Does the current task see other pids than those of the initial namespace? */
bool ksled_task_is_in_namespace(void)
{
	return task_pid(current)->level;
}

/* The current task is taking the recording. */
void ksled_task_init(void)
{
	int cpu;

	/* An initialiser would not do: older kernels do not relocate a module's per-CPU data. */
	for_each_possible_cpu(cpu)
		INIT_CSD(per_cpu_ptr(&rename_call, cpu), forget_task_here, NULL);
	memset(new_names, 0, sizeof(new_names));
	recorder = ksled_task_is_in_namespace() ? get_pid(task_pid(current)) : NULL;
}

/* Nothing may be left in a recorder or a probe. */
void ksled_task_uninit(void)
{
	/* This waits for the calls that ksled_task_renamed() has sent. */
	kick_all_cpus_sync();
	put_pid(recorder);
	recorder = NULL;
}

/* A &struct pid is freed by RCU, and preemption is off. */
static u32 local_nr(struct pid *pid, pid_t nr)
{
	if (!recorder || !nr)
		return 0;
	return pid_nr_ns(pid, ns_of_pid(recorder)) ?: KSLED_PID_OUTSIDE + nr;
}

static struct new_name *new_name_of(const struct task_struct *task)
{
	return &new_names[hash_ptr(task, NAME_HASH_BITS)];
}

/* This may have interrupted a writer, and so never waits for one. */
static bool copy_new_name(const struct task_struct *task, char *comm)
{
	struct new_name *name = new_name_of(task);
	unsigned int seq = raw_seqcount_begin(&name->seq);

	if (name->task != task || name->start_time != task->start_time)
		return false;
	memcpy(comm, name->comm, KSLED_COMM_LEN - 1);
	return !read_seqcount_retry(&name->seq, seq);
}

void ksled_task_describe(struct task_struct *task, struct ksled_task *out)
{
	*out = (struct ksled_task) {
		.tgid = task->tgid,
		.serial = hash_64(task->start_time, 32) | 1,
		.local_pid = local_nr(task_pid(task), task->pid),
		.local_tgid = local_nr(task_tgid(task), task->tgid),
	};
	if (!copy_new_name(task, out->comm))
		memcpy(out->comm, task->comm, sizeof(out->comm) - 1);
}

/* Fills in all but the reason, and returns how much of @out is worth recording. */
u32 ksled_task_describe_switch(struct task_struct *prev, struct task_struct *next,
			       struct ksled_switch *out)
{
	out->prev = prev->pid;
	if (!recorder)
		return offsetof(struct ksled_switch, local_prev);
	out->local_prev = local_nr(task_pid(prev), prev->pid);
	out->local_next = local_nr(task_pid(next), next->pid);
	return sizeof(*out);
}

/* @task is about to be called @comm. Have its next event say so, on whichever CPU it runs. */
void ksled_task_renamed(struct task_struct *task, const char *comm)
{
	struct new_name *name = new_name_of(task);
	int cpu;

	raw_spin_lock(&new_names_lock);
	raw_write_seqcount_begin(&name->seq);
	name->task = task;
	name->start_time = task->start_time;
	strscpy_pad(name->comm, comm, sizeof(name->comm));
	raw_write_seqcount_end(&name->seq);

	if (task == current) {
		ksled_ring_forget_task();
	} else {
		/* If it moves to another CPU after this, it finds the name there. */
		smp_mb();
		cpu = task_cpu(task);
		/* A call that is still on its way to that CPU will do for this one too. */
		smp_call_function_single_async(cpu, per_cpu_ptr(&rename_call, cpu));
	}
	raw_spin_unlock(&new_names_lock);
}

/* The first task whose id is *@nr or more, with a reference; or NULL. Moves *@nr past it. */
struct task_struct *ksled_task_get_next(int *nr)
{
	struct task_struct *task;
	struct pid *pid;

	do {
		cond_resched();
		rcu_read_lock();
		pid = find_ge_pid(*nr, &init_pid_ns);
		*nr = pid ? pid_nr(pid) + 1 : PID_MAX_LIMIT;
		task = get_pid_task(pid, PIDTYPE_PID);
		rcu_read_unlock();
	} while (pid && !task);
	return task;
}
