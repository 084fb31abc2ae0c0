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
#include <linux/vmalloc.h>

#include "head.h"
#include "task.h"

#define NAME_HASH_BITS	6

/*
 * The latest name that a task was given. The kernel tells of a name before it stores
 * it, and a record that had the old one would hold for every call until the next switch.
 */
struct new_name {
	seqcount_t seq;
	const struct task_struct *task;
	u64 start_time;
	char comm[KSLED_COMM_LEN];
};

/**
 * struct ksled_tasks - what a recording knows of tasks
 * @recorder: The recorder's pid, if that is in a namespace of its own. It keeps that alive.
 * @new_names: By a hash of the task.
 * @rename_lock: For writing @new_names and sending a rename_call.
 * @unfinished: A bit for each thread id: it may have recorded a call since its last DONE.
 */
struct ksled_tasks {
	struct pid *recorder;
	struct new_name new_names[1 << NAME_HASH_BITS];
	raw_spinlock_t rename_lock;
	DECLARE_BITMAP(unfinished, PID_MAX_LIMIT);
};

/* Tells a CPU that a task there has a new name. One can outlast the recording that sent it. */
static DEFINE_PER_CPU(call_single_data_t, rename_call);

static void forget_task_here(void *unused)
{
	ksled_ring_forget_task();
}

void __init ksled_task_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		INIT_CSD(per_cpu_ptr(&rename_call, cpu), forget_task_here, NULL);
}

/* Does the current task see other pids than those of the initial namespace? */
bool ksled_task_is_in_namespace(void)
{
	return task_pid(current)->level;
}

/* The current task is taking the recording. */
struct ksled_tasks *ksled_tasks_create(void)
{
	struct ksled_tasks *tasks = vzalloc(sizeof(*tasks));

	if (!tasks)
		return NULL;
	raw_spin_lock_init(&tasks->rename_lock);
	tasks->recorder = ksled_task_is_in_namespace() ? get_pid(task_pid(current)) : NULL;
	return tasks;
}

/* Nothing may be left in a recorder or a probe. */
void ksled_tasks_destroy(struct ksled_tasks *tasks)
{
	if (tasks)
		put_pid(tasks->recorder);
	vfree(tasks);
}

/* A &struct pid is freed by RCU, and preemption is off. pid_nr_ns() may be being traced. */
static u32 local_nr(const struct ksled_tasks *tasks, struct pid *pid, pid_t nr)
{
	const struct pid *own = tasks->recorder;

	if (!own || !nr)
		return 0;
	if (pid && pid->level >= own->level && pid->numbers[own->level].ns == own->numbers[own->level].ns)
		return pid->numbers[own->level].nr;
	return KSLED_PID_OUTSIDE + nr;
}

static struct new_name *new_name_of(struct ksled_tasks *tasks, const struct task_struct *task)
{
	return &tasks->new_names[hash_ptr(task, NAME_HASH_BITS)];
}

/* This may have interrupted a writer, and so never waits for one. */
static bool copy_new_name(struct ksled_tasks *tasks, const struct task_struct *task, char *comm)
{
	struct new_name *name = new_name_of(tasks, task);
	unsigned int seq = raw_seqcount_begin(&name->seq);

	if (name->task != task || name->start_time != task->start_time)
		return false;
	memcpy(comm, name->comm, KSLED_COMM_LEN - 1);
	return !read_seqcount_retry(&name->seq, seq);
}

void ksled_task_identify(struct ksled_tasks *tasks, struct task_struct *task, struct ksled_task *out)
{
	*out = (struct ksled_task) {
		.tgid = task->tgid,
		.serial = hash_64(task->start_time, 32) | 1,
		.local_pid = local_nr(tasks, task_pid(task), task->pid),
		.local_tgid = local_nr(tasks, task_tgid(task), task->tgid),
	};
	if (!copy_new_name(tasks, task, out->comm))
		memcpy(out->comm, task->comm, sizeof(out->comm) - 1);
}

/* The same for a record that has to do with calls, so that @task can have open ones from now on. */
void ksled_task_describe(struct ksled_tasks *tasks, struct task_struct *task, struct ksled_task *out)
{
	if (!test_bit(task->pid, tasks->unfinished))
		set_bit(task->pid, tasks->unfinished);
	ksled_task_identify(tasks, task, out);
}

/* Fills in all but the reason, and returns how much of @out is worth recording. */
u32 ksled_task_describe_switch(const struct ksled_tasks *tasks, struct task_struct *prev,
			       struct task_struct *next, struct ksled_switch *out)
{
	out->prev = prev->pid;
	if (!tasks->recorder)
		return offsetof(struct ksled_switch, local_prev);
	out->local_prev = local_nr(tasks, task_pid(prev), prev->pid);
	out->local_next = local_nr(tasks, task_pid(next), next->pid);
	return sizeof(*out);
}

/* @task is about to be called @comm. Have its next event say so, on whichever CPU it runs. */
void ksled_task_renamed(struct ksled_tasks *tasks, struct task_struct *task, const char *comm)
{
	struct new_name *name = new_name_of(tasks, task);
	int cpu;

	raw_spin_lock(&tasks->rename_lock);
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
	raw_spin_unlock(&tasks->rename_lock);
}

/* May the current task have open calls? */
bool ksled_task_is_unfinished(const struct ksled_tasks *tasks)
{
	return test_bit(current->pid, tasks->unfinished);
}

/* It has none. */
void ksled_task_finish(struct ksled_tasks *tasks)
{
	clear_bit(current->pid, tasks->unfinished);
}
