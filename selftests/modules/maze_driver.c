// SPDX-License-Identifier: GPL-2.0
/*
 * Calls that are hard to pair. Nothing in this file is traced.
 *
 * Writing a number to the parameter "walk" runs a random program of calls, which is
 * the same for the same number. The rest has maze_escape() called, whose exit no
 * tracer sees:
 *
 *	escape		writing to this parameter calls it, as the setter
 *	later		this one has it called from a "work" item, a "kwork" item, a
 *			"softirq", a "hardirq" or a "thread", and waits for that; or from
 *			an "fput", which the kernel leaves until the system call is over
 */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/prandom.h>
#include <linux/proc_fs.h>
#include <linux/static_call.h>

#include "maze.h"

#define WALK_CALLS	2000
#define MAX_DEPTH	6
#define MAX_JUMPS	5

DEFINE_STATIC_CALL(maze_static, maze_outside);

int (*maze_target)(void);

static struct rnd_state random;
static u32 calls_left, depth;
static u32 jumps[MAX_DEPTH + 1];

static u32 pick(u32 limit)
{
	return prandom_u32_state(&random) % limit;
}

/* All of these calls are made from one place, and so begin at one stack pointer. */
static __always_inline void call_rooms(u32 count)
{
	if (depth == MAX_DEPTH)
		return;
	depth++;
	for (; count && calls_left; count--) {
		calls_left--;
		jumps[depth] = 0;
		maze_rooms[pick(NR_ROOMS)]();
	}
	depth--;
}

static noinline void visit_from_small_frame(u32 count)
{
	call_rooms(count);
}

/* No wrapper can copy this one, so some jumps out of its rooms give only a bound. */
static noinline void visit_from_large_frame(u32 count)
{
	long space[100];

	barrier_data(space);
	call_rooms(count);
	barrier_data(space);
}

static void visit_rooms(u32 count)
{
	if (depth % 2)
		visit_from_large_frame(count);
	else
		visit_from_small_frame(count);
}

/* A room's body. Returns which of its @ways out it is to take. */
int maze_linger(u32 ways)
{
	u32 way;

	visit_rooms(pick(3));
	if (jumps[depth]++ >= MAX_JUMPS)
		return WAY_RETURN;
	do {
		way = pick(NR_WAYS);
	} while (!(ways & BIT(way)));
	maze_target = pick(2) ? maze_outside : maze_rooms[pick(NR_ROOMS)];
	return way;
}

int maze_outside(void)
{
	visit_rooms(pick(2));
	return 0;
}

static int walk_set(const char *text, const struct kernel_param *param)
{
	u64 seed;
	int err = kstrtou64(text, 0, &seed);

	if (err)
		return err;
	prandom_seed_state(&random, seed);
	calls_left = WALK_CALLS;
	visit_rooms(WALK_CALLS);
	return 0;
}

static const struct kernel_param_ops walk_ops = { .set = walk_set };
module_param_cb(walk, &walk_ops, NULL, 0200);

static const struct kernel_param_ops escape_ops = { .set = (void *)maze_escape };
module_param_cb(escape, &escape_ops, NULL, 0200);

static DECLARE_WORK(work, (void *)maze_escape);
static DEFINE_KTHREAD_WORK(kwork, (void *)maze_escape);
static DEFINE_TIMER(timer, (void *)maze_escape);
static struct irq_work hardirq = IRQ_WORK_INIT_HARD((void *)maze_escape);
static struct kthread_worker *worker;

static struct task_struct *thread;
static DECLARE_COMPLETION(thread_called);

/* As the thread of an interrupt does, it calls a handler and sleeps, with nothing in between. */
static int thread_main(void *unused)
{
	maze_relay();
	complete(&thread_called);
	while (!kthread_should_stop())
		msleep(100);
	return 0;
}

static int thread_call(void)
{
	if (!IS_ERR_OR_NULL(thread))
		kthread_stop(thread);
	thread = kthread_run(thread_main, NULL, KBUILD_MODNAME);
	if (!IS_ERR(thread))
		wait_for_completion(&thread_called);
	return PTR_ERR_OR_ZERO(thread);
}

static int later_set(const char *text, const struct kernel_param *param)
{
	if (THIS_MODULE->state != MODULE_STATE_LIVE)
		return -EBUSY;

	if (sysfs_streq(text, "work")) {
		schedule_work(&work);
		flush_work(&work);
	} else if (sysfs_streq(text, "kwork")) {
		kthread_queue_work(worker, &kwork);
		kthread_flush_work(&kwork);
	} else if (sysfs_streq(text, "softirq")) {
		mod_timer(&timer, jiffies);
		while (timer_pending(&timer))
			msleep(20);
	} else if (sysfs_streq(text, "hardirq")) {
		irq_work_queue(&hardirq);
		irq_work_sync(&hardirq);
	} else if (sysfs_streq(text, "thread")) {
		return thread_call();
	} else if (sysfs_streq(text, "fput")) {
		struct file *file = filp_open("/proc/" KBUILD_MODNAME, O_RDONLY, 0);

		if (IS_ERR(file))
			return PTR_ERR(file);
		fput(file);
	} else {
		return -EINVAL;
	}
	return 0;
}

static const struct kernel_param_ops later_ops = { .set = later_set };
module_param_cb(later, &later_ops, NULL, 0200);

static const struct proc_ops file_ops = { .proc_release = (void *)maze_escape };

static int __init maze_init(void)
{
	worker = kthread_create_worker(0, KBUILD_MODNAME);
	if (IS_ERR(worker))
		return PTR_ERR(worker);
	/* Newer kernels leave that to the caller. */
	wake_up_process(worker->task);
	if (proc_create(KBUILD_MODNAME, 0400, NULL, &file_ops))
		return 0;
	kthread_destroy_worker(worker);
	return -ENOMEM;
}

static void __exit maze_exit(void)
{
	if (!IS_ERR_OR_NULL(thread))
		kthread_stop(thread);
	remove_proc_entry(KBUILD_MODNAME, NULL);
	kthread_destroy_worker(worker);
	/* The timer's function may still be running. */
	synchronize_rcu();
}

module_init(maze_init);
module_exit(maze_exit);

MODULE_DESCRIPTION("Calls that are hard to pair, for ksled's tests");
MODULE_LICENSE("GPL");
