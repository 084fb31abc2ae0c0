// SPDX-License-Identifier: GPL-2.0
/*
 * Take a stack trace whenever the function @symbol is reached from ksled's recorder.
 * Reading @traces gives a line for each, from the recorder outwards, and forgets them.
 */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/stacktrace.h>

#define TRACE_DEPTH	32
#define FRAMES_SHOWN	4

static char *symbol;
module_param(symbol, charp, 0);
MODULE_PARM_DESC(symbol, "The function to probe");

/* Lockdep takes a breakpoint for an NMI, but the probe never locks while interrupts were off. */
static arch_spinlock_t log_lock = __ARCH_SPIN_LOCK_UNLOCKED;
static char log[PAGE_SIZE];
static int log_size;

static bool is_recorder(const char *name)
{
	return strstarts(name, "ksled_entry_") || strstarts(name, "ksled_exit_") ||
	       strstarts(name, "ksled_event_sled") || strstarts(name, "ksled_resched");
}

static int unwind_hit(struct kprobe *probe, struct pt_regs *regs)
{
	static char name[KSYM_SYMBOL_LEN];
	unsigned long trace[TRACE_DEPTH];
	unsigned int i, depth, shown = 0;

	/* The scheduler's and interrupts' events are of no interest. */
	if (!(regs->flags & X86_EFLAGS_IF))
		return 0;

	depth = stack_trace_save(trace, ARRAY_SIZE(trace), 0);
	arch_spin_lock(&log_lock);
	for (i = 0; i < depth && shown < FRAMES_SHOWN; i++) {
		/* A call can be the last instruction of its function. */
		sprint_symbol_no_offset(name, trace[i] - 1);
		name[strcspn(name, " .")] = '\0';
		if (shown || is_recorder(name))
			log_size += scnprintf(log + log_size, sizeof(log) - log_size, "%s%s",
					      shown++ ? " " : "", name);
	}
	if (shown)
		log_size += scnprintf(log + log_size, sizeof(log) - log_size, "\n");
	arch_spin_unlock(&log_lock);
	return 0;
}

static struct kprobe probe = { .pre_handler = unwind_hit };

static int traces_get(char *buffer, const struct kernel_param *param)
{
	int size;

	local_irq_disable();
	arch_spin_lock(&log_lock);
	size = sysfs_emit(buffer, "%.*s", log_size, log);
	log_size = 0;
	arch_spin_unlock(&log_lock);
	local_irq_enable();
	return size;
}

static const struct kernel_param_ops traces_ops = { .get = traces_get };
module_param_cb(traces, &traces_ops, NULL, 0400);

/* Having one keeps the kernel from optimizing the probe into code that cannot be unwound. */
static void unwind_after(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static int __init unwind_init(void)
{
	probe.symbol_name = symbol;
	probe.post_handler = unwind_after;
	return register_kprobe(&probe);
}

static void __exit unwind_exit(void)
{
	unregister_kprobe(&probe);
}

module_init(unwind_init);
module_exit(unwind_exit);

MODULE_DESCRIPTION("Takes stack traces inside ksled's recorder, for its tests");
MODULE_LICENSE("GPL");
