// SPDX-License-Identifier: GPL-2.0
/*
 * Find the calls that are under way, whenever they began.
 *
 * A driver's thread may have entered its main function days ago, and never leave
 * it. No sled will tell of that call, so each task's stack is unwound instead.
 * The task stands still meanwhile: the scheduler is held off it or, if it is
 * running, an interrupt does the work on its CPU.
 *
 * A trace gets a record for each call found. A profile gets a frame for each at
 * the start, and at a later census adds what its open calls have taken so far.
 */
#include <linux/delay.h>
#include <linux/pid_namespace.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <asm/unwind.h>

#include "arch/x86/recorder.h"
#include "base/kernel.h"
#include "base/util.h"
#include "census.h"
#include "ring.h"
#include "task.h"

/* No more fit on a kernel stack. */
#define MAX_FOUND	(THREAD_SIZE / 16)
/* How often a task is looked at while it keeps moving, or is in a softirq. */
#define MAX_LOOKS	50

/**
 * struct ksled_census - the latest census of a recording
 * @task: The one that is being looked at.
 * @looks: How often that has been tried.
 * @done: It has succeeded.
 * @first: This is the first census since the start.
 * @began_ns: When the first began. A younger task is in no call from before.
 * @next_pid: The tasks from this one up have not been looked at yet.
 * @count: The length of @found.
 * @found: The calls of @task, the innermost first.
 */
struct ksled_census {
	struct task_struct *task;
	int looks;
	bool done;
	bool first;
	u64 began_ns;
	int next_pid;
	u32 count;
	struct ksled_found found[MAX_FOUND];
};

int ksled_census_init(struct ksled_recording *rec)
{
	rec->census = kzalloc(sizeof(*rec->census), GFP_KERNEL);
	return rec->census ? 0 : -ENOMEM;
}

void ksled_census_uninit(struct ksled_recording *rec)
{
	kfree(rec->census);
}

/* The recording is about to start. */
void ksled_census_prepare(struct ksled_recording *rec)
{
	rec->census->first = true;
	rec->census->began_ns = ktime_get_ns();
	rec->census->next_pid = 1;
}

/* A profile passes over a task's calls until it knows the calls around them. */
bool ksled_census_awaits_current(const struct ksled_recording *rec)
{
	return rec->flags & KSLED_RECORD_CENSUS && ksled_in_task() &&
	       current->pid >= READ_ONCE(rec->census->next_pid) &&
	       current->start_time < rec->census->began_ns;
}

void ksled_census_mark(const struct ksled_recording *rec, enum ksled_census_mark mark)
{
	if (!(rec->flags & KSLED_RECORD_CENSUS))
		return;
	preempt_disable();
	ksled_ring_write(ksled_what(KSLED_EV_CENSUS, mark), 0, NULL, 0);
	preempt_enable();
}

/* Note the call that is at @addr, if it is selected. Its return address is at @slot. */
static void note_call(struct ksled_recording *rec, unsigned long addr, const unsigned long *slot)
{
	struct ksled_census *census = rec->census;
	const struct ksled_text_func *func;
	const struct ksled_owner *owner;
	u32 index;

	list_for_each_entry(owner, &rec->owners, sibling) {
		if (!ksled_text_contains(owner->text, addr))
			continue;
		func = ksled_text_func_running(owner->text, addr);
		index = func ? func - owner->text->funcs : 0;
		if (func && test_bit(index, owner->selected) && census->count < MAX_FOUND)
			census->found[census->count++] = (struct ksled_found) {
				.id = owner->first_function + index,
				.sp = ksled_record_sp(slot - 1),
				.unseen = test_bit(index, owner->unseen),
				.root = test_bit(index, owner->roots),
			};
	}
}

/* Where the return address was found that the last step has led to, or NULL. */
static const unsigned long *return_slot(struct unwind_state *state)
{
#if defined(CONFIG_UNWINDER_ORC)
	return (unsigned long *)state->sp - 1;
#elif defined(CONFIG_UNWINDER_FRAME_POINTER)
	return state->bp + 1;
#else
	return NULL;
#endif
}

/*
 * Frame pointers take code that is interrupted while it has no frame for its caller.
 * Then a return address is at the top of the stack, or next to a %rbp just pushed.
 */
static bool may_lack_frame(struct pt_regs *regs)
{
	const unsigned long *top = (unsigned long *)regs->sp;

	if (!IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER) || user_mode(regs))
		return false;
	return within_module(regs->ip, THIS_MODULE) || ksled_is_ftrace_caller(regs->ip) ||
	       READ_ONCE_NOCHECK(top[0]) >= __START_KERNEL_map ||
	       READ_ONCE_NOCHECK(top[0]) == regs->bp;
}

/* Between two of an interrupt's handlers, calls are on another stack, and not the task's. */
static bool is_task_stack(struct task_struct *task, const unsigned long *slot)
{
	return (unsigned long)slot - (unsigned long)task_stack_page(task) < THREAD_SIZE;
}

/* Returns false if a call may be missing, which another look could find. */
static bool find_calls(struct ksled_recording *rec, struct task_struct *task)
{
	struct unwind_state state;
	struct pt_regs *regs;
	bool whole = true, reached = task != current;
	unsigned long addr;

	rec->census->count = 0;
	for (unwind_start(&state, task, NULL, NULL); !unwind_done(&state);) {
		regs = unwind_get_entry_regs(&state, NULL);
		/* What comes before the interrupted code is this very look. */
		reached |= !!regs;
		/* A function can end in a call, so that its return address is past its end. */
		addr = unwind_get_return_address(&state) - !regs;
		if (!unwind_next_frame(&state) || unwind_error(&state) || !return_slot(&state))
			break;
		if (regs && may_lack_frame(regs))
			whole = false;
		else if (reached && is_task_stack(task, return_slot(&state)))
			note_call(rec, addr, return_slot(&state));
	}
	return whole;
}

/* The task cannot run meanwhile. Returns false if this is a bad moment. */
static bool look(struct ksled_recording *rec)
{
	struct ksled_census *census = rec->census;
	struct task_struct *task = census->task;

	/* Its stack may be gone. */
	if (READ_ONCE(task->__state) == TASK_DEAD)
		return true;
	if (rec->ops->revisit && !census->first)
		return rec->ops->revisit(rec, task);
	/* The softirq's calls would be taken for the task's. */
	if (ksled_task_serves_softirq(task))
		return false;

	if (!find_calls(rec, task) && task == current && census->looks < MAX_LOOKS / 2)
		return false;
	if (!rec->ops->found(rec, task, census->found, census->count))
		return false;
	WRITE_ONCE(census->next_pid, task->pid + 1);
	return true;
}

/* Returns 1 if @task is running, and must be interrupted instead. */
static int look_at_pinned(struct task_struct *task, void *data)
{
	struct ksled_recording *rec = data;

	if (ksled_task_is_on_cpu(task))
		return 1;
	rec->census->done = look(rec);
	return 0;
}

static void look_at_interrupted(void *data)
{
	struct ksled_recording *rec = data;

	rec->census->done = current == rec->census->task && look(rec);
}

static void visit(struct ksled_recording *rec, struct task_struct *task)
{
	struct ksled_census *census = rec->census;

	census->task = task;
	census->done = false;
	for (census->looks = 0; !census->done && census->looks < MAX_LOOKS; census->looks++) {
		if (census->looks > 2)
			usleep_range(20, 100);
		if (ksled_task_call(task, look_at_pinned, rec))
			smp_call_function_single(task_cpu(task), look_at_interrupted, rec, true);
	}
}

static bool is_wanted(struct ksled_recording *rec, struct task_struct *task)
{
	if (task == current || !ksled_scope_has(&rec->scope, task) ||
	    ksled_scope_is_own_thread(&rec->scope, task))
		return false;
	if (rec->census->first)
		return task->start_time < rec->census->began_ns;
	return !rec->ops->revisit || ksled_stack_of(&rec->stacks, task, false);
}

/* Does nothing unless the recording runs, and has asked for censuses. */
void ksled_census_take(struct ksled_recording *rec)
{
	struct task_struct *task;
	int nr = 1;

	lockdep_assert_held(&ksled_lock);

	if (!rec->running || !(rec->flags & KSLED_RECORD_CENSUS))
		return;
	while ((task = ksled_task_get_next(&nr))) {
		if (is_wanted(rec, task))
			visit(rec, task);
		put_task_struct(task);
		WRITE_ONCE(rec->census->next_pid, nr);
	}
	rec->census->first = false;
	ksled_census_mark(rec, KSLED_CENSUS_END);
}
