// SPDX-License-Identifier: GPL-2.0
/* Call fix_irq() from softirqs, hardirqs and NMIs on every CPU, and count. */
#include <linux/cpu.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/kallsyms.h>
#include <linux/stacktrace.h>
#include <linux/version.h>
#include <asm/apic.h>
#include <asm/nmi.h>

#include "fix.h"

#define TRACE_DEPTH	96

struct source {
	struct hrtimer timer;
	struct tasklet_struct tasklet;
	atomic_t nmi_due;
};

static DEFINE_PER_CPU(struct source, sources);
static DEFINE_MUTEX(sources_lock);
static u32 contexts;
static ktime_t period;
static atomic64_t softirqs, hardirqs, nmis, unwound, unwound_in_stub, unwind_failed;

/* The kernel has no ORC data for these, so any trace ends where an interrupt has landed in one. */
static noinline bool is_retpoline(unsigned long addr)
{
	char symbol[KSYM_SYMBOL_LEN];

	sprint_symbol_no_offset(symbol, addr);
	return strstr(symbol, "__x86_indirect_");
}

/* If the fixture's caller was caught inside ksled.ko, its stack must lead back. */
static void source_unwind(struct pt_regs *regs)
{
	unsigned long trace[TRACE_DEPTH];
	char symbol[KSYM_SYMBOL_LEN];
	unsigned int depth, all;

	if (user_mode(regs) || this_cpu_read(fix_caller) != current)
		return;
	sprint_symbol_no_offset(symbol, regs->ip);
	if (!strstarts(symbol, "ksled_pool") && !strstarts(symbol, "ksled_entry_") &&
	    !strstarts(symbol, "ksled_exit_"))
		return;

	all = stack_trace_save(trace, ARRAY_SIZE(trace), 0);
	for (depth = all; depth && trace[depth - 1] != READ_ONCE(fix_loop_return); depth--)
		;
	if (!depth && all && is_retpoline(trace[all - 1]))
		return;
	if (!depth && all)
		pr_info("ksled_fix: a stack trace of %u frames from %s ends at %pS\n", all, symbol,
			(void *)trace[all - 1]);
	atomic64_inc(depth ? &unwound : &unwind_failed);
	if (depth && strstarts(symbol, "ksled_pool"))
		atomic64_inc(&unwound_in_stub);
}

/*
 * No further NMI is sent until this one is done. After a breakpoint in here it would nest, and
 * overwrite the frame by which the kernel's unwinder leaves the NMI's stack.
 */
static int source_nmi(unsigned int type, struct pt_regs *regs)
{
	if (!atomic_read(this_cpu_ptr(&sources.nmi_due)))
		return NMI_DONE;
	if (contexts & FIX_SOURCE_UNWIND)
		source_unwind(regs);
	fix_irq(0);
	atomic64_inc(&nmis);
	atomic_set_release(this_cpu_ptr(&sources.nmi_due), 0);
	return NMI_HANDLED;
}

static void source_softirq(struct tasklet_struct *tasklet)
{
	fix_irq(0);
	atomic64_inc(&softirqs);
}

/* The NMI goes to the next CPU, so that it lands in whatever that is running. */
static enum hrtimer_restart source_tick(struct hrtimer *timer)
{
	struct source *source = container_of(timer, struct source, timer);
	unsigned int next = cpumask_next(smp_processor_id(), cpu_online_mask);

	if (next >= nr_cpu_ids)
		next = cpumask_first(cpu_online_mask);
	if (contexts & FIX_SOURCE_HARDIRQ) {
		fix_irq(0);
		atomic64_inc(&hardirqs);
	}
	if (contexts & FIX_SOURCE_SOFTIRQ)
		tasklet_schedule(&source->tasklet);
	if (contexts & FIX_SOURCE_NMI && !atomic_xchg(&per_cpu(sources.nmi_due, next), 1))
		apic->send_IPI(next, NMI_VECTOR);

	hrtimer_forward_now(timer, period);
	return HRTIMER_RESTART;
}

static void source_start(void *unused)
{
	hrtimer_start(this_cpu_ptr(&sources.timer), period, HRTIMER_MODE_REL_PINNED_HARD);
}

static void sources_start(void)
{
	struct source *source;
	int cpu;

	for_each_possible_cpu(cpu) {
		source = per_cpu_ptr(&sources, cpu);
		tasklet_setup(&source->tasklet, source_softirq);
#if KERNEL_VERSION(6, 13, 0) <= LINUX_VERSION_CODE
		hrtimer_setup(&source->timer, source_tick, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
#else
		hrtimer_init(&source->timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
		source->timer.function = source_tick;
#endif
	}
	register_nmi_handler(NMI_LOCAL, source_nmi, NMI_FLAG_FIRST, "ksled_fix");
	on_each_cpu(source_start, NULL, true);
}

static void sources_stop(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		hrtimer_cancel(per_cpu_ptr(&sources.timer, cpu));
	for_each_possible_cpu(cpu) {
		tasklet_kill(per_cpu_ptr(&sources.tasklet, cpu));
		while (cpu_online(cpu) && atomic_read(per_cpu_ptr(&sources.nmi_due, cpu)))
			schedule_timeout_uninterruptible(1);
	}
	unregister_nmi_handler(NMI_LOCAL, "ksled_fix");
}

void fix_sources_set(struct fix_sources *request)
{
	mutex_lock(&sources_lock);
	if (contexts)
		sources_stop();
	request->softirq = atomic64_xchg(&softirqs, 0);
	request->hardirq = atomic64_xchg(&hardirqs, 0);
	request->nmi = atomic64_xchg(&nmis, 0);
	request->unwound = atomic64_xchg(&unwound, 0);
	request->unwound_in_stub = atomic64_xchg(&unwound_in_stub, 0);
	request->unwind_failed = atomic64_xchg(&unwind_failed, 0);

	contexts = request->contexts;
	period = ns_to_ktime((u64)max(request->period_us, 100U) * NSEC_PER_USEC);
	if (contexts)
		sources_start();
	mutex_unlock(&sources_lock);
}
