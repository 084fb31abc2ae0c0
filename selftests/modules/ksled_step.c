// SPDX-License-Identifier: GPL-2.0
/* /dev/ksled_step: single-step a call, to act between two chosen instructions of the recorder. */
#include <linux/fs.h>
#include <linux/kdebug.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "fix.h"
#include "step_abi.h"

static DEFINE_MUTEX(step_lock);
static struct task_struct *stepper;
/* Called after each instruction until it returns true, or the call is over. */
static bool (*action)(void);
static bool acted, over;

static struct step_interrupt request;
static u8 copy[STEP_COPY_BYTES];
static unsigned long uncopied;

static traced long step_leaf(long arg)
{
	return arg + 1;
}

static traced long step_irq(long arg)
{
	return arg + 2;
}

static bool interrupt_if_due(void)
{
	if (request.steps--)
		return false;
	uncopied = copy_from_user_nmi(copy, u64_to_user_ptr(request.from), sizeof(copy));
	step_irq(0);
	return true;
}

static bool resched_if_pinned(void)
{
	if (!(preempt_count() & PREEMPT_MASK))
		return false;
	set_tsk_need_resched(current);
	set_preempt_need_resched();
	return true;
}

static int step_on_trap(struct notifier_block *block, unsigned long trap, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;

	if (trap != DIE_DEBUG || current != stepper || !(regs->flags & X86_EFLAGS_TF))
		return NOTIFY_DONE;
	acted = !over && action();
	if (acted || over)
		regs->flags &= ~X86_EFLAGS_TF;
	return NOTIFY_STOP;
}

static struct notifier_block step_block = {
	.notifier_call = step_on_trap,
};

static bool step_through(bool (*func)(void))
{
	stepper = current;
	action = func;
	over = false;
	asm volatile("pushfq; orq %0, (%%rsp); popfq" : : "i" (X86_EFLAGS_TF) : "cc", "memory");
	step_leaf(0);
	WRITE_ONCE(over, true);
	barrier();
	return acted;
}

static long step_interrupt(const void __user *user)
{
	bool interrupted;

	if (copy_from_user(&request, user, sizeof(request)))
		return -EFAULT;

	/* The first call names the task, so that the second stays in the assembly. */
	local_irq_disable();
	step_leaf(0);
	interrupted = step_through(interrupt_if_due);
	local_irq_enable();

	if (interrupted && (uncopied || copy_to_user(u64_to_user_ptr(request.to), copy, sizeof(copy))))
		return -EFAULT;
	return interrupted;
}

static long step_resched(void)
{
	step_leaf(0);
	if (!step_through(resched_if_pinned))
		return STEP_NEVER_ASKED;
	return should_resched(0) ? STEP_STILL_DUE : STEP_RESCHEDULED;
}

static long step_ioctl(struct file *file, unsigned int cmd, unsigned long value)
{
	long result = -ENOTTY;

	mutex_lock(&step_lock);
	if (cmd == STEP_IOC_INTERRUPT)
		result = step_interrupt((void __user *)value);
	else if (cmd == STEP_IOC_RESCHED)
		result = step_resched();
	stepper = NULL;
	mutex_unlock(&step_lock);
	return result;
}

static const struct file_operations step_fops = {
	.owner = THIS_MODULE,
	.unlocked_ioctl = step_ioctl,
};

static struct miscdevice step_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "ksled_step",
	.fops = &step_fops,
};

static int __init step_init(void)
{
	int err = misc_register(&step_device);

	if (!err)
		register_die_notifier(&step_block);
	return err;
}

static void __exit step_exit(void)
{
	unregister_die_notifier(&step_block);
	misc_deregister(&step_device);
}

module_init(step_init);
module_exit(step_exit);

MODULE_DESCRIPTION("Single-steps ksled's recorder, for its tests");
MODULE_LICENSE("GPL");
