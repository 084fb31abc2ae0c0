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
#include <linux/threads.h>
#include <linux/vmalloc.h>

#include "calls.h"
#include "clock.h"
#include "done.h"
#include "filter.h"
#include "ring.h"

/* No ring's head has this value. */
#define NO_HEAD	U64_MAX

/**
 * struct marks - where one CPU's ring stood
 * @heads: For tasks and NMIs, after the last DONE. For the others, when the
 *	handler began.
 * @hardirq: When the outermost hardirq handler began.
 * @nesting: The hardirq handlers that are running.
 */
struct marks {
	u64 heads[KSLED_LEVELS];
	struct ksled_handled hardirq;
	u32 nesting;
};

static DEFINE_PER_CPU(struct marks, marks);
/* A bit for each thread id: it may have recorded a call since its last DONE. */
static unsigned long *unfinished __read_mostly;
static bool enabled __read_mostly;

/* No probe may be registered yet. */
int ksled_done_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(marks, cpu) = (struct marks) { .heads[KSLED_LEVEL_TASK] = NO_HEAD };
	unfinished = vzalloc(BITS_TO_BYTES(PID_MAX_LIMIT));
	return unfinished ? 0 : -ENOMEM;
}

void ksled_done_uninit(void)
{
	vfree(unfinished);
	unfinished = NULL;
}

void ksled_done_enable(bool on)
{
	/* Pairs with ksled_done_work(). */
	smp_store_release(&enabled, on);
}

static u64 head_now(void)
{
	return raw_cpu_read(ksled_ring.head) & ~(u64)KSLED_HEAD_ROOM_MASK;
}

static void write_done(enum ksled_level level, enum ksled_done_kind kind, const void *payload,
		       u32 size)
{
	if (raw_cpu_read(marks.heads[level]) == head_now() || !ksled_filter_takes_current())
		return;
	ksled_ring_write(ksled_what(KSLED_EV_DONE, kind), 0, payload, size);
	raw_cpu_write(marks.heads[level], head_now());
}

/* A record has named @task, so it can have open calls from now on. */
void ksled_done_note_task(const struct task_struct *task)
{
	if (!test_bit(task->pid, unfinished))
		set_bit(task->pid, unfinished);
}

/* The current task leaves its CPU. This comes before the SWITCH record. */
void ksled_done_switch_out(void)
{
	if (raw_cpu_read(marks.heads[KSLED_LEVEL_TASK]) == head_now())
		clear_bit(current->pid, unfinished);
	raw_cpu_write(marks.heads[KSLED_LEVEL_TASK], NO_HEAD);
}

/*
 * A handler starts or is done. Hardirq handlers nest when one interrupt stands
 * for several, and traced code may be what runs them. So their record says
 * since when calls are theirs.
 */
void ksled_done_irq(enum ksled_kind kind)
{
	struct marks *here = raw_cpu_ptr(&marks);

	if (kind == KSLED_EV_IRQ_ENTER) {
		if (!in_hardirq()) {
			here->heads[KSLED_LEVEL_SOFTIRQ] = head_now();
		} else if (!here->nesting++) {
			here->heads[KSLED_LEVEL_HARDIRQ] = head_now();
			here->hardirq.since_tsc = ksled_clock();
		}
	} else if (!in_hardirq()) {
		write_done(KSLED_LEVEL_SOFTIRQ, KSLED_DONE_IRQ, NULL, 0);
	} else if (here->nesting && !--here->nesting) {
		write_done(KSLED_LEVEL_HARDIRQ, KSLED_DONE_IRQ, &here->hardirq,
			   sizeof(here->hardirq));
	}
}

/* The kernel has no tracepoint at the start of an NMI's handler. */
void ksled_done_nmi(void)
{
	ksled_calls_done(KSLED_END_INFERRED);
	write_done(KSLED_LEVEL_NMI, KSLED_DONE_IRQ, NULL, 0);
}

/*
 * The current task is through with a piece of work. From Linux 6.13 the probes of
 * system calls can be preempted, so one may get here after its recording has ended.
 */
void ksled_done_work(enum ksled_done_kind kind, const struct ksled_syscall *syscall)
{
	preempt_disable_notrace();
	/* Pairs with ksled_done_enable(). */
	if (smp_load_acquire(&enabled)) {
		ksled_calls_done(kind == KSLED_DONE_USER ? KSLED_END_CUT : KSLED_END_INFERRED);
		if (test_bit(current->pid, unfinished))
			write_done(ksled_level(), kind, syscall,
				   syscall && ksled_flags & KSLED_RECORD_RETVAL ? sizeof(*syscall) : 0);
	}
	preempt_enable_notrace();
}
