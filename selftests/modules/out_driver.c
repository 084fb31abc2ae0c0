// SPDX-License-Identifier: GPL-2.0
/*
 * The part of ksled_out that cannot be traced. Writing to "run" makes the calls of one
 * &enum step, and reading gives the result.
 */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/kthread.h>
#include <linux/sched/signal.h>
#include <linux/stacktrace.h>

#include "out.h"
#include "run.h"

#define DOZE_MS	3600000
#define BOUNCES	10000

enum step {
	JUMPS, EIGHT, EIGHT_INDIRECT, KEYED, FORMAT, STACK, LOCK, DOZE, RETARGET, GOTO, BOUNCE,
	BOUNCE_IN_IRQ, NEIGHBOUR,
};

long (*far_pointer)(long value) = far_echo;
long (*far_pointer_eight)(long a, long b, long c, long d, long e, long f, long g, long h) = far_eight;
long (*far_pointer_bounce)(long count) = far_bounce;
DEFINE_STATIC_CALL(far_static, far_echo);
DEFINE_STATIC_KEY_FALSE(far_key);

static char stack[512];
module_param_string(stack, stack, sizeof(stack), 0400);

long far_echo(long value)
{
	mdelay(FAR_MS);
	return value;
}

long far_zero(long value)
{
	mdelay(FAR_MS);
	return 0;
}

long far_eight(long a, long b, long c, long d, long e, long f, long g, long h)
{
	return ((((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f) * 10 + g) * 10 + h;
}

long far_keyed(long a, long b, long c, long d, long e, long f, long g, long h)
{
	if (static_branch_unlikely(&far_key))
		return 12345600 + g * 10 + h;
	return 0;
}

long far_stack(long unused)
{
	unsigned long entries[8];
	unsigned int i, at = 0, count = stack_trace_save(entries, ARRAY_SIZE(entries), 0);

	for (i = 0; i < count; i++)
		at += scnprintf(stack + at, sizeof(stack) - at, "%ps\n", (void *)entries[i]);
	return count;
}

long far_bounce(long count)
{
	return count ? out_bounce(count - 1) : 1;
}

static long bounced;

static void bounce(struct irq_work *work)
{
	bounced = out_bounce(BOUNCES);
}

static long bounce_in_irq(void)
{
	struct irq_work work = IRQ_WORK_INIT_HARD(bounce);

	irq_work_queue(&work);
	irq_work_sync(&work);
	return bounced;
}

static long with_key(void)
{
	long result;

	static_branch_enable(&far_key);
	result = out_keyed(1, 2, 3, 4, 5, 6, 7, 8);
	static_branch_disable(&far_key);
	return result;
}

static long with_other_target(void)
{
	long result;

	static_call_update(far_static, far_zero);
	result = out_static(5);
	static_call_update(far_static, far_echo);
	return result * 10 + out_static(7);
}

static int dozer(void *ms)
{
	allow_signal(SIGKILL);
	return out_doze(ms);
}

static long doze(void)
{
	struct task_struct *task = kthread_run(dozer, (void *)DOZE_MS, "out_doze");

	return IS_ERR(task) ? PTR_ERR(task) : task->pid;
}

static long run_calls(long arg)
{
	switch (arg) {
	case JUMPS:
		return out_direct(-EINVAL) + out_conditional(-ENOENT) + out_indirect(-EIO) +
		       out_static(-ENOSPC);
	case EIGHT:
		return out_eight(1, 2, 3, 4, 5, 6, 7, 8);
	case EIGHT_INDIRECT:
		return out_eight_indirect(1, 2, 3, 4, 5, 6, 7, 8);
	case KEYED:
		return with_key();
	case FORMAT:
		return out_format(0);
	case STACK:
		return out_stack(0) > 0;
	case LOCK:
		return out_lock(0);
	case DOZE:
		return doze();
	case RETARGET:
		return with_other_target();
	case GOTO:
		return out_goto(77);
	case BOUNCE:
		return out_bounce(BOUNCES);
	case BOUNCE_IN_IRQ:
		return bounce_in_irq();
	default:
		return far_echo(0);
	}
}

MODULE_DESCRIPTION("Jumps and calls out of traced code, for ksled's tests");
MODULE_LICENSE("GPL");
