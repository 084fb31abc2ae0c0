// SPDX-License-Identifier: GPL-2.0
/*
 * Calls that wait 100 ms, each for another reason. The number that is written to the
 * parameter "run" chooses one. They count on a machine with one CPU.
 */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/mutex.h>
#include <linux/sched/task.h>
#include <linux/version.h>
#include <linux/workqueue.h>

#include "run.h"

#define WAIT_MS		100
#define IRQ_AFTER_US	200

/* A tail call would take the caller off the stack, where the place of a sleep is found. */
#define no_tail_call()	barrier()

enum { RUN_MUTEX = 1, RUN_IRQ, RUN_TIMER, RUN_HOG };

static DEFINE_MUTEX(lock);
static DECLARE_COMPLETION(done);
static struct hrtimer timer;

/* It calls nothing, so the time is its own even where callees are recorded. */
static noinline void wait_spin(void)
{
	u64 end = rdtsc() + (u64)tsc_khz * WAIT_MS;
	int i;

	while (rdtsc() < end) {
		/* Reading the clock is slow in an emulator. */
		for (i = 0; i < 1000; i++)
			barrier();
	}
}

static void wait_work(struct work_struct *work)
{
	wait_spin();
	no_tail_call();
}

static DECLARE_WORK(work, wait_work);

static int wait_hold(void *unused)
{
	/* It must get to its wait before the worker takes the CPU. */
	sched_set_fifo_low(current);
	mutex_lock(&lock);
	complete(&done);
	schedule_work(&work);
	flush_work(&work);
	mutex_unlock(&lock);
	return 0;
}

static noinline void wait_for_mutex(void)
{
	mutex_lock(&lock);
	mutex_unlock(&lock);
	no_tail_call();
}

static enum hrtimer_restart wait_interrupt(struct hrtimer *timer)
{
	wait_spin();
	complete(&done);
	return HRTIMER_NORESTART;
}

static noinline void wait_for_irq(void)
{
	hrtimer_start(&timer, IRQ_AFTER_US * NSEC_PER_USEC, HRTIMER_MODE_REL_HARD);
	wait_for_completion(&done);
	no_tail_call();
}

/* It calls the scheduler itself, and so is the place of its own sleep. */
static noinline void wait_for_timer(void)
{
	schedule_timeout_uninterruptible(msecs_to_jiffies(WAIT_MS));
	no_tail_call();
}

static int wait_hog(void *unused)
{
	sched_set_fifo(current);
	complete(&done);
	wait_spin();
	return 0;
}

static noinline void wait_for_cpu(struct task_struct *hog)
{
	wake_up_process(hog);
	wait_for_completion(&done);
	no_tail_call();
}

static notrace long run_with_thread(long which)
{
	struct task_struct *thread = which == RUN_HOG ? kthread_create(wait_hog, NULL, "hog") :
							kthread_create(wait_hold, NULL, "holder");

	if (IS_ERR(thread))
		return PTR_ERR(thread);
	get_task_struct(thread);

	if (which == RUN_HOG) {
		wait_for_cpu(thread);
	} else {
		wake_up_process(thread);
		wait_for_completion(&done);
		wait_for_mutex();
	}

	kthread_stop(thread);
	put_task_struct(thread);
	return 0;
}

static notrace long run_one(long which)
{
	switch (which) {
	case RUN_MUTEX:
	case RUN_HOG:
		return run_with_thread(which);
	case RUN_IRQ:
#if KERNEL_VERSION(6, 13, 0) <= LINUX_VERSION_CODE
		hrtimer_setup(&timer, wait_interrupt, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
#else
		hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_HARD);
		timer.function = wait_interrupt;
#endif
		wait_for_irq();
		hrtimer_cancel(&timer);
		return 0;
	case RUN_TIMER:
		wait_for_timer();
		return 0;
	}
	return -EINVAL;
}

/* The caller gives way to the hog, and to no ordinary task. */
static notrace long run_calls(long which)
{
	long err;

	sched_set_fifo_low(current);
	err = run_one(which);
	sched_set_normal(current, 0);
	return err;
}

MODULE_DESCRIPTION("Waits for a mutex, an interrupt, a timer or a CPU");
MODULE_LICENSE("GPL");
