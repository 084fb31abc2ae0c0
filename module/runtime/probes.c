// SPDX-License-Identifier: GPL-2.0
/* Tell a recording what tasks and interrupts do, from the kernel's tracepoints. */
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/kthread.h>
#include <linux/tracepoint.h>
#include <asm/syscall.h>

#include "done.h"
#include "patch/quiesce.h"
#include "probes.h"
#include "ring.h"
#include "task.h"
#include "wake.h"
#include "wakeup.h"

static void probe_switch(void *data, bool preempt, struct task_struct *prev,
			 struct task_struct *next, unsigned int prev_state)
{
	struct ksled_recording *rec = data;
	u32 reason = KSLED_SWITCH_SLEEP;

	if (prev_state & TASK_DEAD) {
		reason = KSLED_SWITCH_DEAD;
		ksled_scope_death(&rec->scope, prev);
	} else if (preempt || task_is_running(prev)) {
		reason = KSLED_SWITCH_PREEMPT;
	}
	if (unlikely(prev->exit_state)) {
		unsigned long irqs = ksled_mute_begin();

		ksled_quiesce_note_exited(reason == KSLED_SWITCH_DEAD);
		ksled_mute_end(irqs);
	}
	ksled_mute_switch();
	ksled_stacks_switch_out(&rec->stacks, reason == KSLED_SWITCH_DEAD);
	rec->ops->switched(rec, prev, next, reason, __builtin_frame_address(0));
}

static void probe_waking(void *data, struct task_struct *task)
{
	ksled_wakeups_record(data, task);
}

static void probe_timer_entry(void *data, struct timer_list *timer)
{
	ksled_wakeups_in_timer(data, timer->function);
}

static void probe_hrtimer_entry(void *data, struct hrtimer *timer)
{
	ksled_wakeups_in_timer(data, ACCESS_PRIVATE(timer, function));
}

static void probe_timer_exit(void *data, void *timer)
{
	ksled_wakeups_in_timer(data, NULL);
}

static void probe_rename(void *data, struct task_struct *task, const char *comm)
{
	unsigned long irqs = ksled_mute_begin();

	ksled_task_renamed(((struct ksled_recording *)data)->tasks, task, comm);
	ksled_mute_end(irqs);
}

static void probe_fork(void *data, struct task_struct *parent, struct task_struct *child)
{
	ksled_scope_fork(&((struct ksled_recording *)data)->scope, parent, child);
}

static void probe_sys_enter(void *data, struct pt_regs *regs, long id)
{
	ksled_done_work(data, KSLED_DONE_USER, NULL);
}

static void probe_sys_exit(void *data, struct pt_regs *regs, long ret)
{
	struct ksled_syscall syscall = { .result = ret, .nr = syscall_get_nr(current, regs) };

	ksled_done_work(data, KSLED_DONE_SYSCALL, &syscall);
}

static void probe_user_fault(void *data, unsigned long address, struct pt_regs *regs,
			     unsigned long error_code)
{
	ksled_done_work(data, KSLED_DONE_USER, NULL);
}

static void probe_work_end(void *data, struct work_struct *work, work_func_t function)
{
	ksled_done_work(data, KSLED_DONE_WORK, NULL);
}

/* A module's own thread function may be what runs the worker's loop, and that goes on. */
static void probe_kthread_work_end(void *data, struct kthread_work *work,
				   kthread_work_func_t function)
{
	unsigned long irqs = ksled_mute_begin();
	void *thread_fn = kthread_func(current);

	ksled_mute_end(irqs);
	if (thread_fn == kthread_worker_fn)
		ksled_done_work(data, KSLED_DONE_WORK, NULL);
}

static void probe_nmi(void *data, void *handler, s64 delta_ns, int handled)
{
	ksled_done_nmi(data);
}

/* A device's handler can also be run from a thread or a softirq, as their work. */
static void record_irq(struct ksled_recording *rec, enum ksled_kind kind, bool is_interrupt)
{
	if (!is_interrupt)
		return;
	preempt_disable_notrace();
	ksled_stacks_irq(&rec->stacks, kind);
	if (!(rec->flags & KSLED_RECORD_IRQS))
		ksled_done_irq(rec, kind);
	else if (ksled_scope_has(&rec->scope, current))
		ksled_ring_write(ksled_what(kind, 0), 0, NULL, 0);
	preempt_enable_notrace();
}

static void probe_handler_entry(void *data, int irq, struct irqaction *action)
{
	ksled_wakeups_in_device(data, action->name);
	record_irq(data, KSLED_EV_IRQ_ENTER, in_hardirq());
}

static void probe_handler_exit(void *data, int irq, struct irqaction *action, int ret)
{
	ksled_wakeups_in_device(data, NULL);
	record_irq(data, KSLED_EV_IRQ_EXIT, in_hardirq());
}

static void probe_vector_entry(void *data, int vector)
{
	record_irq(data, KSLED_EV_IRQ_ENTER, in_hardirq());
}

static void probe_vector_exit(void *data, int vector)
{
	record_irq(data, KSLED_EV_IRQ_EXIT, in_hardirq());
}

static void probe_softirq_entry(void *data, unsigned int nr)
{
	ksled_wakeups_in_softirq(data, nr);
	record_irq(data, KSLED_EV_IRQ_ENTER, true);
}

static void probe_softirq_exit(void *data, unsigned int nr)
{
	ksled_wakeups_in_softirq(data, -1);
	record_irq(data, KSLED_EV_IRQ_EXIT, true);
}

static void probe_console(void *data, const char *text, size_t len)
{
	struct ksled_recording *rec = data;

	rec->ops->logged(rec, text, len);
}

static void probe_suspend(void *data, const char *action, int value, bool start)
{
	struct ksled_clocks *clocks = &((struct ksled_recording *)data)->clocks;

	ksled_clocks_suspend_step(clocks, action, start);
	if (!clocks->suspend.asleep || !strcmp(action, "syscore_suspend"))
		ksled_wake_suspend(clocks->suspend.asleep);
	/* Suspend-to-idle has this step too, but keeps every CPU and its clock. */
	if (!strcmp(action, "machine_suspend") && irqs_disabled())
		ksled_mute_sleep(start);
}

struct probe {
	const char *name;
	void *func;
	u32 flag;		/* that asks for it; 0 if it is always needed */
	struct tracepoint *tracepoint;
};

/* The end of a handler comes before its start, so that no start is seen without its end. */
static struct probe probes[] __ro_after_init = {
	{ "sched_switch", probe_switch },
	{ "sched_waking", probe_waking, KSLED_RECORD_WAKEUPS },
	{ "sched_wakeup_new", probe_waking, KSLED_RECORD_WAKEUPS },
	{ "timer_expire_exit", probe_timer_exit, KSLED_RECORD_WAKEUPS },
	{ "timer_expire_entry", probe_timer_entry, KSLED_RECORD_WAKEUPS },
	{ "hrtimer_expire_exit", probe_timer_exit, KSLED_RECORD_WAKEUPS },
	{ "hrtimer_expire_entry", probe_hrtimer_entry, KSLED_RECORD_WAKEUPS },
	{ "task_rename", probe_rename },
	{ "sched_process_fork", probe_fork, KSLED_RECORD_FILTER },
	{ "console", probe_console, KSLED_RECORD_LOG },
	{ "suspend_resume", probe_suspend },
	{ "sys_enter", probe_sys_enter },
	{ "sys_exit", probe_sys_exit },
	{ "page_fault_user", probe_user_fault },
	{ "workqueue_execute_end", probe_work_end },
	{ "sched_kthread_work_execute_end", probe_kthread_work_end },
	{ "nmi_handler", probe_nmi },
	{ "irq_handler_exit", probe_handler_exit },
	{ "irq_handler_entry", probe_handler_entry },
	{ "softirq_exit", probe_softirq_exit },
	{ "softirq_entry", probe_softirq_entry },
	{ "local_timer_exit", probe_vector_exit },
	{ "local_timer_entry", probe_vector_entry },
	{ "reschedule_exit", probe_vector_exit },
	{ "reschedule_entry", probe_vector_entry },
	{ "call_function_exit", probe_vector_exit },
	{ "call_function_entry", probe_vector_entry },
	{ "call_function_single_exit", probe_vector_exit },
	{ "call_function_single_entry", probe_vector_entry },
	{ "irq_work_exit", probe_vector_exit },
	{ "irq_work_entry", probe_vector_entry },
};

static_assert(ARRAY_SIZE(probes) <= BITS_PER_LONG);

#define for_each_probe(p) for ((p) = probes; (p) < probes + ARRAY_SIZE(probes); (p)++)

static void __init probes_match(struct tracepoint *tracepoint, void *data)
{
	struct probe *probe;

	for_each_probe(probe)
		if (!strcmp(probe->name, tracepoint->name))
			probe->tracepoint = tracepoint;
}

int __init ksled_probes_init(void)
{
	struct probe *probe;

	for_each_kernel_tracepoint(probes_match, NULL);

	/* A kernel without SMP lacks some of the vectors, and their tracepoints. */
	for_each_probe(probe) {
		if (probe->tracepoint || probe->func == probe_vector_entry ||
		    probe->func == probe_vector_exit)
			continue;
		pr_err("the kernel has no tracepoint %s\n", probe->name);
		return -EOPNOTSUPP;
	}
	return 0;
}

/*
 * A probe that runs with preemption off may still be running afterwards, until
 * ksled_quiesce(). Only the others are waited for here, since SRCU needs workers
 * on CPUs where a thread may be spinning.
 */
void ksled_probes_unregister(struct ksled_recording *rec)
{
	struct probe *probe;

	ksled_quiesce_end_notes();
	for_each_probe(probe)
		if (__test_and_clear_bit(probe - probes, &rec->probes))
			tracepoint_probe_unregister(probe->tracepoint, probe->func, rec);
	if (KSLED_PROBES_PREEMPTIBLE)
		tracepoint_synchronize_unregister();
}

/* After a failure too, the caller must unregister. */
int ksled_probes_register(struct ksled_recording *rec)
{
	struct probe *probe;
	int err;

	ksled_mute_reset();
	ksled_quiesce_begin_notes();
	for_each_probe(probe) {
		if (!probe->tracepoint || (rec->flags & probe->flag) != probe->flag)
			continue;
		/* There, any probe on it makes the kernel warn when an NMI prints something. */
		if (!KSLED_KERNEL(6, 3) && probe->func == probe_console)
			continue;
		err = tracepoint_probe_register(probe->tracepoint, probe->func, rec);
		if (err)
			return err;
		__set_bit(probe - probes, &rec->probes);
	}
	return 0;
}
