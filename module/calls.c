// SPDX-License-Identifier: GPL-2.0
/*
 * Pair calls as they happen, by the library's rules, for triggers or a profile.
 *
 * A task takes a stack from a fixed table at its first call, and gives it back
 * when it leaves its CPU with none open. Each CPU has a stack for each kind of
 * interrupt; but on PREEMPT_RT softirqs can be preempted, and use the table.
 * No return address is replaced, so a call that finds no room is merely not
 * followed, and is counted.
 *
 * Only the context that a stack belongs to touches it, or a census while that
 * stands still, so it needs no lock. An exception, a probe or a census that lands
 * in this code finds the stack busy.
 */
#include <linux/hash.h>
#include <linux/vmalloc.h>

#include "calls.h"
#include "profile.h"
#include "ring.h"
#include "tails.h"
#include "trigger.h"

#define TABLE_BITS	11
#define TABLE_PROBES	16
#define TABLE_STACKS	(BIT(TABLE_BITS) + TABLE_PROBES)
#define IRQ_STACKS	(KSLED_LEVELS - KSLED_LEVEL_SOFTIRQ)

DEFINE_PER_CPU(struct ksled_stack *, ksled_stacks_here[KSLED_LEVELS]);
u32 ksled_calls_generation __read_mostly;

/* The scheduler's tracepoint has fired for this task, which can still call traced code. */
static DEFINE_PER_CPU(struct task_struct *, leaving);
/* ksled_calls_done() has looked for the current task's stack since the last switch. */
static DEFINE_PER_CPU(bool, looked);

/* Those of the table, and then those of the CPUs. */
static struct ksled_stack *stacks __read_mostly;
/* Who holds each stack of the table: a task, plus 1 for its softirqs; or 0. */
static unsigned long owners[TABLE_STACKS];

u32 ksled_calls_nr_stacks(void)
{
	return TABLE_STACKS + nr_cpu_ids * IRQ_STACKS;
}

/* The probes must be registered, so that none of them sees half of an interrupt. */
int ksled_calls_init(void)
{
	struct ksled_stack *all;
	u32 i;

	if (stacks)
		return 0;
	all = vcalloc(ksled_calls_nr_stacks(), sizeof(*all));
	if (!all)
		return -ENOMEM;
	for (i = 0; i < ksled_calls_nr_stacks(); i++)
		all[i].index = i;
	/* Pairs with ksled_calls_are_paired(). */
	smp_store_release(&stacks, all);
	return 0;
}

/* Nothing may be left in a recorder or a probe. */
void ksled_calls_uninit(void)
{
	int cpu, level;

	for_each_possible_cpu(cpu) {
		for (level = 0; level < KSLED_LEVELS; level++)
			per_cpu(ksled_stacks_here[level], cpu) = NULL;
		per_cpu(leaving, cpu) = NULL;
		per_cpu(looked, cpu) = false;
	}
	memset(owners, 0, sizeof(owners));
	ksled_tails_uninit();
	vfree(stacks);
	stacks = NULL;
}

bool ksled_calls_are_paired(void)
{
	/* Pairs with ksled_calls_init(). */
	return smp_load_acquire(&stacks);
}

/* Exits may have been missed. Each stack empties itself when it is next used. */
void ksled_calls_forget_all(void)
{
	WRITE_ONCE(ksled_calls_generation, ksled_calls_generation + 1);
}

static void count_untracked(void)
{
	this_cpu_inc(ksled_ring.untracked);
}

/* End the top call without an exit, and those that reached it by jumps. */
static void stack_abandon(struct ksled_stack *stack, enum ksled_ending how)
{
	if (ksled_flags & KSLED_RECORD_PROFILE) {
		ksled_profile_abandon(stack, how);
		return;
	}
	do {
		if (how == KSLED_END_INFERRED)
			count_untracked();
	} while (stack->frames[--stack->depth].chained);
}

static void stack_unwind(struct ksled_stack *stack, u32 depth, enum ksled_ending how)
{
	while (stack->depth > depth)
		stack_abandon(stack, how);
}

/* The calls that lie below @sp must have ended unseen. Returns the top one of the rest. */
static struct ksled_frame *stack_end_below(struct ksled_stack *stack, u16 sp)
{
	while (stack->depth && ksled_sp_below(ksled_stack_top(stack)->sp, sp))
		stack_abandon(stack, KSLED_END_INFERRED);
	return stack->depth ? ksled_stack_top(stack) : NULL;
}

/* The stack that @task holds, or NULL. */
struct ksled_stack *ksled_stack_of(const struct task_struct *task, bool softirq)
{
	unsigned long owner = (unsigned long)task + softirq;
	u32 i, first = hash_long(owner, TABLE_BITS);

	for (i = first; i < first + TABLE_PROBES; i++)
		if (READ_ONCE(owners[i]) == owner)
			return &stacks[i];
	return NULL;
}

static struct ksled_stack *table_take(const struct task_struct *task, bool softirq)
{
	unsigned long owner = (unsigned long)task + softirq;
	u32 i, first = hash_long(owner, TABLE_BITS);

	for (i = first; i < first + TABLE_PROBES; i++)
		if (!READ_ONCE(owners[i]) && !cmpxchg(&owners[i], 0, owner))
			return &stacks[i];
	return NULL;
}

/* @stack must be empty. */
void ksled_stack_release(struct ksled_stack *stack)
{
	/* Pairs with the cmpxchg() of its next owner. */
	smp_store_release(&owners[stack->index], 0);
}

static struct ksled_stack *table_find(bool softirq, bool create)
{
	struct ksled_stack *stack = ksled_stack_of(current, softirq);

	if (!stack && create)
		stack = table_take(current, softirq);
	if (stack)
		stack->loose = softirq || current == raw_cpu_read(leaving);
	return stack;
}

static struct ksled_stack *irq_stack(enum ksled_level level)
{
	return &stacks[TABLE_STACKS + raw_smp_processor_id() * IRQ_STACKS + level - KSLED_LEVEL_SOFTIRQ];
}

static void stack_refresh(struct ksled_stack *stack)
{
	u32 generation = READ_ONCE(ksled_calls_generation);

	if (stack->generation != generation) {
		stack_unwind(stack, 0, KSLED_END_CUT);
		stack->generation = generation;
	}
}

/*
 * The stack of @task, which stands still until the caller is done with it. The
 * stack must not be busy. Returns NULL if the table is full.
 */
struct ksled_stack *ksled_stack_borrow(struct task_struct *task)
{
	struct ksled_stack *stack = ksled_stack_of(task, false) ?: table_take(task, false);

	if (task == current)
		raw_cpu_write(looked, false);
	if (stack)
		stack_refresh(stack);
	return stack;
}

/* ksled_stack_get(), the long way. */
struct ksled_stack *ksled_stack_find(bool create)
{
	enum ksled_level level = ksled_level();
	struct ksled_stack *stack;

	if (level <= (IS_ENABLED(CONFIG_PREEMPT_RT) ? KSLED_LEVEL_SOFTIRQ : KSLED_LEVEL_TASK))
		stack = table_find(level == KSLED_LEVEL_SOFTIRQ, create);
	else
		stack = irq_stack(level);
	if (!stack || stack->busy)
		return NULL;

	stack->busy = true;
	barrier();
	if (!stack->loose)
		raw_cpu_write(ksled_stacks_here[level], stack);
	stack_refresh(stack);
	return stack;
}

static bool stack_top_jumps_to(struct ksled_stack *stack, u32 id)
{
	const struct ksled_frame *top = ksled_stack_top(stack);

	if (top->jumped)
		return true;
	/* With no room for the next call, a doubt about this one could not be kept. */
	if (top->unseen && stack->depth == KSLED_STACK_DEPTH)
		return false;
	return ksled_tails_has(top->stands_in ? stack->stood_for : top->id, id);
}

/* For an entry that is no plain child of the top call. */
enum ksled_place ksled_stack_make_way(struct ksled_stack *stack, u32 id, u16 sp, bool unseen)
{
	struct ksled_frame *top = stack_end_below(stack, sp);
	bool chained = top && top->sp == sp && stack_top_jumps_to(stack, id);

	if (!chained)
		stack_end_below(stack, sp + 1);
	if (stack->depth < KSLED_STACK_DEPTH)
		return chained ? KSLED_PLACE_CHAINED : KSLED_PLACE_CHILD;

	if (chained) {
		top->stands_in = true;
		top->jumped = false;
		top->unseen = unseen;
		stack->stood_for = id;
	}
	return KSLED_PLACE_NONE;
}

/* For an exit that is not plainly the top call's. Brings its call to the top, if it is open. */
struct ksled_frame *ksled_stack_seek_exit(struct ksled_stack *stack, u32 id, u16 sp)
{
	struct ksled_frame *top = stack_end_below(stack, sp);

	/* With the stack full, an exit from below may be that of a call not followed. */
	if (top && (!id || id == top->id || top->stands_in) &&
	    (top->sp == sp || (top->shared && stack->depth < KSLED_STACK_DEPTH)))
		return top;
	stack_end_below(stack, sp + 1);
	return NULL;
}

/* The current task leaves its CPU. If it is @dead, for good. */
void ksled_calls_switch_out(bool dead)
{
	struct ksled_stack *stack;

	if (!ksled_calls_are_paired())
		return;
	stack = dead ? ksled_stack_of(current, false) :
		       raw_cpu_read(ksled_stacks_here[KSLED_LEVEL_TASK]);
	raw_cpu_write(ksled_stacks_here[KSLED_LEVEL_TASK], NULL);
	raw_cpu_write(leaving, current);
	raw_cpu_write(looked, false);

	if (stack && dead)
		stack_unwind(stack, 0, KSLED_END_CUT);
	if (stack && !stack->depth)
		ksled_stack_release(stack);
}

/*
 * A handler starts or is done. The calls that began in it end with it. Hardirq
 * handlers nest when one interrupt stands for several, and softirqs never do.
 */
void ksled_calls_irq(enum ksled_kind kind)
{
	struct ksled_stack *stack;

	stack = ksled_calls_are_paired() && !in_task() ? ksled_stack_find(false) : NULL;
	if (!stack)
		return;
	if (!in_hardirq()) {
		stack_unwind(stack, 0, KSLED_END_INFERRED);
	} else if (kind == KSLED_EV_IRQ_ENTER) {
		if (!stack->nesting++)
			stack->floor = stack->depth;
	} else if (stack->nesting && !--stack->nesting) {
		stack_unwind(stack, stack->floor, KSLED_END_INFERRED);
	}
	ksled_stack_put(stack);
}

/*
 * This context is through with its work, and so are its calls. Every system call
 * gets here, so a task searches the table only once for each time that it runs.
 */
void ksled_calls_done(enum ksled_ending how)
{
	struct ksled_stack *stack;

	if (!ksled_calls_are_paired())
		return;
	if (in_task()) {
		if (raw_cpu_read(looked) && !raw_cpu_read(ksled_stacks_here[KSLED_LEVEL_TASK]))
			return;
		raw_cpu_write(looked, true);
	}
	stack = ksled_stack_get(false);
	if (stack) {
		stack_unwind(stack, 0, how);
		ksled_stack_put(stack);
	}
}

/* The entry of a function that a trigger watches. Of @call, the members up to @shared matter. */
void ksled_calls_enter(const struct ksled_frame *call)
{
	struct ksled_stack *stack = ksled_stack_get(true);
	struct ksled_frame *frame = NULL;

	if (stack) {
		frame = ksled_stack_push(stack, call->id, call->sp, call->unseen, call->shared);
		if (frame)
			frame->tsc = call->tsc;
		ksled_stack_put(stack);
	}
	if (!frame)
		count_untracked();
}

/* A way out of such a function, which recorded @what. */
void ksled_calls_exit(u32 what, u16 sp, u64 tsc, u64 rax)
{
	struct ksled_stack *stack = ksled_stack_get(false);
	struct ksled_frame *frame;

	if (!stack)
		return;
	frame = ksled_stack_exit(stack, what >> 24, 0, sp);
	while (frame) {
		ksled_trigger_check(frame, what, tsc, rax);
		stack->depth--;
		frame = frame->chained ? frame - 1 : NULL;
		if (frame && ksled_jump_is_doubtful(frame)) {
			stack_abandon(stack, KSLED_END_INFERRED);
			break;
		}
	}
	ksled_stack_put(stack);
}
