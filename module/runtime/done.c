// SPDX-License-Identifier: GPL-2.0
/*
 * Say when a system call, a work item or an interrupt is over.
 *
 * A function that leaves by an indirect jump records no exit. If no traced
 * call is around it, nothing else would show that it has ended.
 *
 * Nearly all such work runs no traced code, and must not fill the rings. So a
 * DONE record is written only if the ring's head has moved meanwhile. That
 * costs the recorder nothing. A task can also sleep or move to another CPU, so
 * a bit remembers whether it has written since its last DONE.
 */
#include "done.h"
#include "ring.h"
#include "task.h"

/* No ring's head has this value. */
#define NO_HEAD	U64_MAX

/**
 * struct ksled_marks - where one CPU's ring stood
 * @heads: For tasks and NMIs, after the last DONE. For the others, when the
 *	handler began.
 * @hardirq: When the outermost hardirq handler began.
 * @nesting: The hardirq handlers that are running.
 */
struct ksled_marks {
	u64 heads[KSLED_LEVELS];
	struct ksled_handled hardirq;
	u32 nesting;
};

/* No probe may be registered yet. */
int ksled_done_init(struct ksled_recording *rec)
{
	int cpu;

	rec->marks = alloc_percpu(struct ksled_marks);
	if (!rec->marks)
		return -ENOMEM;
	for_each_possible_cpu(cpu)
		per_cpu_ptr(rec->marks, cpu)->heads[KSLED_LEVEL_TASK] = NO_HEAD;
	return 0;
}

void ksled_done_uninit(struct ksled_recording *rec)
{
	free_percpu(rec->marks);
}

static u64 head_now(void)
{
	return raw_cpu_read(ksled_ring.head) | KSLED_HEAD_NO_ROOM | KSLED_HEAD_USED_MASK;
}

static void write_done(struct ksled_recording *rec, enum ksled_level level,
		       enum ksled_done_kind kind, const void *payload, u32 size)
{
	if (raw_cpu_read(rec->marks->heads[level]) == head_now() ||
	    !ksled_scope_takes_current(&rec->scope))
		return;
	ksled_ring_write(ksled_what(KSLED_EV_DONE, kind), 0, payload, size);
	raw_cpu_write(rec->marks->heads[level], head_now());
}

/* May the work that runs now have recorded a call? Preemption is off. */
bool ksled_done_is_pending(struct ksled_recording *rec)
{
	return !ksled_in_task() || (ksled_task_is_unfinished(rec->tasks) &&
				    raw_cpu_read(rec->marks->heads[KSLED_LEVEL_TASK]) != head_now());
}

/* Write a record that is no part of a call, and so needs no DONE after it. Preemption is off. */
void ksled_done_write_aside(struct ksled_recording *rec, u32 what, const void *payload, u32 size)
{
	u64 *mark = &raw_cpu_ptr(rec->marks)->heads[ksled_level()];
	bool done = *mark == head_now();

	ksled_ring_write(what, ksled_on_irq_stack(), payload, size);
	if (done)
		*mark = head_now();
}

/* The current task leaves its CPU. This comes before the SWITCH record. */
void ksled_done_switch_out(struct ksled_recording *rec)
{
	if (raw_cpu_read(rec->marks->heads[KSLED_LEVEL_TASK]) == head_now())
		ksled_task_finish(rec->tasks);
	raw_cpu_write(rec->marks->heads[KSLED_LEVEL_TASK], NO_HEAD);
}

/*
 * A handler starts or is done. Hardirq handlers nest when one interrupt stands
 * for several, and traced code may be what runs them. So their record says
 * since when calls are theirs.
 */
void ksled_done_irq(struct ksled_recording *rec, enum ksled_kind kind)
{
	struct ksled_marks *here = raw_cpu_ptr(rec->marks);

	if (kind == KSLED_EV_IRQ_ENTER) {
		if (!in_hardirq()) {
			here->heads[KSLED_LEVEL_SOFTIRQ] = head_now();
		} else if (!here->nesting++) {
			here->heads[KSLED_LEVEL_HARDIRQ] = head_now();
			here->hardirq.since_tsc = ksled_clock();
		}
	} else if (!in_hardirq()) {
		write_done(rec, KSLED_LEVEL_SOFTIRQ, KSLED_DONE_IRQ, NULL, 0);
	} else if (here->nesting && !--here->nesting) {
		write_done(rec, KSLED_LEVEL_HARDIRQ, KSLED_DONE_IRQ, &here->hardirq,
			   sizeof(here->hardirq));
	}
}

/* The kernel has no tracepoint at the start of an NMI's handler. */
void ksled_done_nmi(struct ksled_recording *rec)
{
	ksled_stacks_done(&rec->stacks, KSLED_END_INFERRED);
	write_done(rec, KSLED_LEVEL_NMI, KSLED_DONE_IRQ, NULL, 0);
}

/* The current task is through with a piece of work. Preemption may be on. */
void ksled_done_work(struct ksled_recording *rec, enum ksled_done_kind kind,
		     const struct ksled_syscall *syscall)
{
	bool with_result = syscall && (rec->flags & KSLED_RECORD_RETVAL ||
				       (rec->flags & KSLED_RECORD_ERRORS && IS_ERR_VALUE(syscall->result)));

	preempt_disable_notrace();
	/* Pairs with ksled_recording_start(). */
	if (smp_load_acquire(&rec->running)) {
		ksled_stacks_done(&rec->stacks,
				  kind == KSLED_DONE_USER ? KSLED_END_CUT : KSLED_END_INFERRED);
		if (ksled_task_is_unfinished(rec->tasks))
			write_done(rec, ksled_level(), kind, syscall,
				   with_result ? sizeof(*syscall) : 0);
	}
	preempt_enable_notrace();
}
