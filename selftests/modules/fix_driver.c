// SPDX-License-Identifier: GPL-2.0
/* /dev/ksled_fix: call the fixture's functions on a test's behalf. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/uaccess.h>
#include <asm/tsc.h>

#include "fix.h"

#define CALL(name) { "fix_" #name, fix_##name }

static const struct {
	const char *name;
	long (*func)(long arg);
} functions[] = {
	CALL(empty), CALL(leaf), CALL(other), CALL(irq), CALL(pair),
	CALL(nest), CALL(spin), CALL(sleep), CALL(migrate), CALL(gate),
	CALL(open_gate), CALL(recurse), CALL(abi), CALL(stack), CALL(key),
	CALL(set_key), CALL(static), CALL(static_tail), CALL(set_static), CALL(helpers),
	CALL(clone), CALL(echo), CALL(echo_int), CALL(returns), CALL(cold),
	CALL(tail), CALL(short), CALL(cond), CALL(indirect), CALL(leave),
	CALL(leave_kernel), CALL(self), CALL(canaries), CALL(padded), CALL(loop),
	CALL(back), CALL(echo_tail), CALL(repeat), CALL(rcu_barrier),
	CALL(faults), CALL(faults_deep), CALL(around), CALL(doze),
};

DEFINE_PER_CPU(struct task_struct *, fix_caller);
unsigned long fix_loop_return;

long fix_rcu_barrier(long arg)
{
	rcu_barrier();
	return 0;
}

static noinline void fix_run(struct fix_call *call, long (*func)(long arg))
{
	/* The task may move, and must not stay marked on a CPU that it has left. */
	struct task_struct **caller = raw_cpu_ptr(&fix_caller);
	long room[100];
	u64 i, start;

	/* See fix_leave(). */
	barrier_data(room);
	WRITE_ONCE(fix_loop_return, _RET_IP_);
	WRITE_ONCE(*caller, current);
	start = rdtsc_ordered();
	for (i = 1; i <= call->count; i++) {
		call->result = func(call->arg);
		if (!(i % 4096))
			cond_resched();
	}
	call->cycles = rdtsc_ordered() - start;
	WRITE_ONCE(*caller, NULL);
}

static long fix_ioctl(struct file *file, unsigned int cmd, unsigned long value)
{
	void __user *user = (void __user *)value;
	union {
		struct fix_call call;
		struct fix_sources sources;
	} arg;
	int i;

	if (cmd != FIX_IOC_CALL && cmd != FIX_IOC_SOURCES)
		return -ENOTTY;
	if (copy_from_user(&arg, user, _IOC_SIZE(cmd)))
		return -EFAULT;

	if (cmd == FIX_IOC_SOURCES) {
		fix_sources_set(&arg.sources);
	} else {
		for (i = 0; i < ARRAY_SIZE(functions); i++)
			if (!strncmp(functions[i].name, arg.call.name, sizeof(arg.call.name)))
				break;
		if (i == ARRAY_SIZE(functions))
			return -ENOENT;
		fix_run(&arg.call, functions[i].func);
	}
	return copy_to_user(user, &arg, _IOC_SIZE(cmd)) ? -EFAULT : 0;
}

static const struct file_operations fix_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = fix_ioctl,
};

static struct miscdevice fix_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "ksled_fix",
	.fops = &fix_fops,
	.mode = 0666,
};

static int __init fix_init(void)
{
	return misc_register(&fix_device);
}

static void __exit fix_exit(void)
{
	misc_deregister(&fix_device);
	fix_sources_set(&(struct fix_sources) { });
}

module_init(fix_init);
module_exit(fix_exit);

MODULE_DESCRIPTION("Functions of known shape for ksled's tests");
MODULE_LICENSE("GPL");
