// SPDX-License-Identifier: GPL-2.0
/*
 * A driver whose thread stays in its main function, and calls one small function
 * from there. Writing to the parameter "mode" ends the thread and starts another:
 *
 *	stop	no thread
 *	sleep	it sleeps between steps
 *	poll	it never sleeps, and calls cond_resched() between steps
 *	spin	it does neither for spin_ms, and then goes on as for "sleep"
 *	blind	as "poll", beneath a frame that ORC cannot unwind, like one of BPF's
 *
 * The write returns once the new thread is in poller_main().
 */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/objtool.h>
#include <linux/pid.h>
#include <linux/sched/clock.h>

#include "fix.h"

enum { STOP, SLEEP, POLL, SPIN, BLIND };

static const char *const mode_names[] = { "stop", "sleep", "poll", "spin", "blind" };
static struct task_struct *thread;
static DECLARE_COMPLETION(started);
static int mode;

static uint step_us = 1000;
module_param(step_us, uint, 0600);
MODULE_PARM_DESC(step_us, "The time between steps");

static uint spin_ms = 3000;
module_param(spin_ms, uint, 0600);
MODULE_PARM_DESC(spin_ms, "How long the mode \"spin\" lasts");

static ulong steps;
module_param(steps, ulong, 0400);
MODULE_PARM_DESC(steps, "How often poller_step() has run");

static int pid;
module_param(pid, int, 0400);
MODULE_PARM_DESC(pid, "That of the latest thread");

static traced void poller_step(void)
{
	WRITE_ONCE(steps, steps + 1);
}

static traced int poller_main(void *unused)
{
	u64 spin_end = local_clock() + (u64)spin_ms * NSEC_PER_MSEC, next;

	complete(&started);
	while (!kthread_should_stop()) {
		poller_step();
		if (mode == SLEEP || (mode == SPIN && local_clock() > spin_end)) {
			usleep_range(step_us, step_us + 100);
			continue;
		}
		next = local_clock() + (u64)READ_ONCE(step_us) * NSEC_PER_USEC;
		/* No cpu_relax(): an emulator would leave the CPU at each one. */
		while (local_clock() < next)
			barrier();
		if (mode != SPIN)
			cond_resched();
	}
	return 0;
}

static notrace int blind_main(void *unused)
{
	int ret = poller_main(NULL);

	barrier();
	return ret;
}
STACK_FRAME_NON_STANDARD(blind_main);

static notrace int change_mode(int to)
{
	struct task_struct *task;

	if (thread)
		kthread_stop(thread);
	thread = NULL;
	mode = to;
	if (mode == STOP)
		return 0;

	task = kthread_run(mode == BLIND ? blind_main : poller_main, NULL, KBUILD_MODNAME);
	if (IS_ERR(task))
		return PTR_ERR(task);
	thread = task;
	pid = task_pid_nr(task);
	wait_for_completion(&started);
	return 0;
}

/* Before init, a thread could outlive a load that fails. */
static notrace int mode_set(const char *text, const struct kernel_param *param)
{
	int to = sysfs_match_string(mode_names, text);

	if (THIS_MODULE->state != MODULE_STATE_LIVE)
		return -EBUSY;
	return to < 0 ? to : change_mode(to);
}

static const struct kernel_param_ops mode_ops = { .set = mode_set };
module_param_cb(mode, &mode_ops, NULL, 0200);
MODULE_PARM_DESC(mode, "stop, sleep, poll, spin or blind");

static void __exit poller_exit(void)
{
	kernel_param_lock(THIS_MODULE);
	change_mode(STOP);
	kernel_param_unlock(THIS_MODULE);
}

module_exit(poller_exit);

MODULE_DESCRIPTION("A thread that polls, for ksled's tests");
MODULE_LICENSE("GPL");
