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

#include "mute.h"
#include "patch/owner.h"
#include "stack.h"

#define IRQ_STACKS	(KSLED_LEVELS - KSLED_LEVEL_SOFTIRQ)

/* arch/x86/pair.S does the usual cases in assembly. */
static_assert(offsetof(struct ksled_stack, depth) == KSLED_STACK_CALLS);
static_assert(offsetof(struct ksled_stack, busy) == KSLED_STACK_BUSY);
static_assert(offsetof(struct ksled_stack, key) == KSLED_STACK_KEY);
static_assert(offsetof(struct ksled_stack, hint) == KSLED_STACK_HINT);
static_assert(offsetof(struct ksled_stack, frames) == KSLED_FRAME_BYTES);
static_assert(sizeof(struct ksled_frame) == KSLED_FRAME_BYTES);
static_assert(offsetof(struct ksled_frame, tsc) == KSLED_FRAME_TSC);
static_assert(offsetof(struct ksled_frame, id) == KSLED_FRAME_ID);
static_assert(offsetof(struct ksled_frame, sp) == KSLED_FRAME_SP);
static_assert(offsetof(struct ksled_frame, jumped) == KSLED_FRAME_ODD);
static_assert(offsetof(struct ksled_frame, funcs) == KSLED_FRAME_FUNCS);
static_assert(offsetof(struct ksled_frame, time.children) == KSLED_FRAME_CHILDREN);
static_assert(offsetof(struct ksled_frame, time.inner) == KSLED_FRAME_INNER);
static_assert(offsetof(struct ksled_frame, sums) == KSLED_FRAME_SUMS);

u32 ksled_stacks_count(void)
{
	return KSLED_TABLE_STACKS + nr_cpu_ids * IRQ_STACKS;
}

/*
 * Begin to pair calls, unless that has been done. @stacks starts as zeros. The probes
 * must be registered, so that none of them sees half of an interrupt.
 */
int ksled_stacks_init(struct ksled_stacks *stacks, ksled_abandon_fn *abandon)
{
	struct ksled_stack *each;
	u32 i;

	if (stacks->each)
		return 0;
	stacks->abandon = abandon;
	stacks->here = stacks->here ?: alloc_percpu(struct ksled_stacks_here);
	each = stacks->here ? vcalloc(ksled_stacks_count(), sizeof(*each)) : NULL;
	if (!each)
		return -ENOMEM;
	for (i = 0; i < ksled_stacks_count(); i++) {
		each[i].index = i;
		each[i].all = stacks;
	}
	/* Pairs with ksled_stacks_are_used(). */
	smp_store_release(&stacks->each, each);
	return 0;
}

/* Nothing may be left in a recorder or a probe. */
void ksled_stacks_uninit(struct ksled_stacks *stacks)
{
	ksled_tails_uninit(&stacks->tails);
	vfree(stacks->each);
	free_percpu(stacks->here);
}

/* Exits may have been missed. Each stack empties itself when it is next used. */
void ksled_stacks_forget(struct ksled_stacks *stacks)
{
	WRITE_ONCE(stacks->generation, stacks->generation + 1);
	ksled_shortcuts_end();
}

static void stack_unwind(struct ksled_stack *stack, u32 depth, enum ksled_ending how)
{
	while (stack->depth > depth)
		stack->all->abandon(stack, how);
}

/* For when the stack's task stands still. */
void ksled_stack_empty(struct ksled_stack *stack)
{
	stack_unwind(stack, 0, KSLED_END_CUT);
}

/* Is the top call one of the kernel's own, or a callee, that is sure to be open? */
static bool stack_top_goes_on(struct ksled_stack *stack)
{
	const struct ksled_frame *top = ksled_stack_top(stack);
	const struct ksled_owner *owner;

	if (top->unseen || top->jumped)
		return false;
	/* None leaves the list while the recording runs. */
	list_for_each_entry_lockless(owner, stack->all->owners, sibling)
		if (top->id - owner->first_function < owner->text->nr_funcs)
			return owner->text->caller || ksled_source_is_kernel(&owner->text->source);
	return false;
}

/* Some work is over. The calls above @depth end with it, but for those that have run it. */
static void stack_end_work(struct ksled_stack *stack, u32 depth, enum ksled_ending how)
{
	while (stack->depth > depth && !stack_top_goes_on(stack))
		stack->all->abandon(stack, how);
}

/* The calls that lie below @sp must have ended unseen. Returns the top one of the rest. */
static struct ksled_frame *stack_end_below(struct ksled_stack *stack, u16 sp)
{
	while (stack->depth && ksled_sp_below(ksled_stack_top(stack)->sp, sp))
		stack->all->abandon(stack, KSLED_END_INFERRED);
	return stack->depth ? ksled_stack_top(stack) : NULL;
}

/* The stack that @task holds, or NULL. */
struct ksled_stack *ksled_stack_of(struct ksled_stacks *stacks, const struct task_struct *task,
				   bool softirq)
{
	unsigned long holder = (unsigned long)task + softirq;
	u32 i, first = hash_long(holder, KSLED_TABLE_BITS);

	for (i = first; i < first + KSLED_TABLE_PROBES; i++)
		if (READ_ONCE(stacks->holders[i]) == holder)
			return &stacks->each[i];
	return NULL;
}

static struct ksled_stack *table_take(struct ksled_stacks *stacks, const struct task_struct *task,
				      bool softirq)
{
	unsigned long holder = (unsigned long)task + softirq;
	u32 i, first = hash_long(holder, KSLED_TABLE_BITS);

	for (i = first; i < first + KSLED_TABLE_PROBES; i++)
		if (!READ_ONCE(stacks->holders[i]) && !cmpxchg(&stacks->holders[i], 0, holder))
			return &stacks->each[i];
	return NULL;
}

/* @stack must be empty. */
void ksled_stack_release(struct ksled_stack *stack)
{
	/* Pairs with the cmpxchg() of its next holder. */
	smp_store_release(&stack->all->holders[stack->index], 0);
}

static struct ksled_stack *table_find(struct ksled_stacks *stacks, bool softirq, bool create)
{
	struct ksled_stack *stack = ksled_stack_of(stacks, current, softirq);

	if (!stack && create)
		stack = table_take(stacks, current, softirq);
	if (stack)
		stack->loose = softirq || current == raw_cpu_read(stacks->here->leaving) ||
			       ksled_mute_is_dying();
	return stack;
}

static struct ksled_stack *irq_stack(struct ksled_stacks *stacks, enum ksled_level level)
{
	return &stacks->each[KSLED_TABLE_STACKS + raw_smp_processor_id() * IRQ_STACKS +
			     level - KSLED_LEVEL_SOFTIRQ];
}

static void stack_refresh(struct ksled_stack *stack)
{
	u32 generation = READ_ONCE(stack->all->generation);

	if (stack->generation != generation) {
		stack_unwind(stack, 0, KSLED_END_CUT);
		stack->generation = generation;
	}
}

/*
 * The stack of @task, which stands still until the caller is done with it. The
 * stack must not be busy. Returns NULL if the table is full.
 */
struct ksled_stack *ksled_stack_borrow(struct ksled_stacks *stacks, struct task_struct *task)
{
	struct ksled_stack *stack = ksled_stack_of(stacks, task, false) ?:
				    table_take(stacks, task, false);

	if (task == current)
		raw_cpu_write(stacks->here->looked, false);
	if (stack)
		stack_refresh(stack);
	return stack;
}

/*
 * What follows a hardirq's handlers counts as a softirq. But if it has interrupted one
 * that runs on a task's stack, its calls must be kept apart from that one's.
 */
static bool is_beside_softirq(struct ksled_stacks *stacks)
{
	struct ksled_stack *softirq = irq_stack(stacks, KSLED_LEVEL_SOFTIRQ);

	if (!ksled_on_irq_stack())
		return false;
	return IS_ENABLED(CONFIG_PREEMPT_RT) || softirq->busy ||
	       (softirq->depth && !(ksled_stack_top(softirq)->sp & KSLED_SP_IRQ_STACK));
}

/* ksled_stack_get(), the long way. */
struct ksled_stack *ksled_stack_find(struct ksled_stacks *stacks, bool create)
{
	enum ksled_level level = ksled_level();
	struct ksled_stack *stack;

	if (level == KSLED_LEVEL_SOFTIRQ && is_beside_softirq(stacks))
		level = KSLED_LEVEL_HARDIRQ;
	if (level <= (IS_ENABLED(CONFIG_PREEMPT_RT) ? KSLED_LEVEL_SOFTIRQ : KSLED_LEVEL_TASK))
		stack = table_find(stacks, level == KSLED_LEVEL_SOFTIRQ, create);
	else
		stack = irq_stack(stacks, level);
	if (!stack || stack->busy)
		return NULL;

	stack->busy = true;
	barrier();
	if (level == KSLED_LEVEL_TASK && !stack->loose)
		raw_cpu_write(stacks->here->task, stack);
	stack_refresh(stack);
	return stack;
}

/* The caller has @stack. Will that be the one for this context until the next task switch? */
static bool stack_is_lasting(const struct ksled_stack *stack)
{
	enum ksled_level level = ksled_level();

	return level == KSLED_LEVEL_TASK ? !stack->loose : stack == irq_stack(stack->all, level);
}

/* The caller has @stack, which is that of what runs now. @hint is for the assembly. */
void ksled_stack_open_shortcut(struct ksled_stack *stack, u64 epoch, u64 hint)
{
	/* These are over soon, and what they have interrupted goes on. */
	if (in_hardirq() || in_nmi())
		return;
	if (!ksled_mute_is_over() || !stack_is_lasting(stack)) {
		ksled_shortcut_close();
		return;
	}
	stack->hint = hint;
	stack->key = epoch + (in_serving_softirq() ? KSLED_CONTEXT_SOFTIRQ << 16 : 0) + ksled_on_irq_stack();
	raw_cpu_write(ksled_shortcut.stack, stack);
}

static bool stack_is_empty(const struct ksled_stack *stack)
{
	return !stack || (!stack->busy &&
			  (!stack->depth || stack->generation != READ_ONCE(stack->all->generation)));
}

/* Has neither the current task nor any interrupt on this CPU an open call? Preemption is off. */
bool ksled_stacks_are_empty_here(struct ksled_stacks *stacks)
{
	enum ksled_level level;

	for (level = KSLED_LEVEL_SOFTIRQ; level < KSLED_LEVELS; level++)
		if (!stack_is_empty(irq_stack(stacks, level)))
			return false;
	return stack_is_empty(raw_cpu_read(stacks->here->task) ?: ksled_stack_of(stacks, current, false)) &&
	       (!IS_ENABLED(CONFIG_PREEMPT_RT) || stack_is_empty(ksled_stack_of(stacks, current, true)));
}

static bool stack_top_jumps_to(struct ksled_stack *stack, u32 id)
{
	const struct ksled_frame *top = ksled_stack_top(stack);

	if (top->jumped)
		return true;
	/* With no room for the next call, a doubt about this one could not be kept. */
	if (top->unseen && stack->depth == KSLED_STACK_DEPTH)
		return false;
	return ksled_tails_has(&stack->all->tails, top->stands_in ? stack->stood_for : top->id, id);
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
void ksled_stacks_switch_out(struct ksled_stacks *stacks, bool dead)
{
	struct ksled_stack *stack;

	if (!ksled_stacks_are_used(stacks))
		return;
	stack = dead ? ksled_stack_of(stacks, current, false) : raw_cpu_read(stacks->here->task);
	raw_cpu_write(stacks->here->task, NULL);
	raw_cpu_write(stacks->here->leaving, current);
	raw_cpu_write(stacks->here->looked, false);

	if (stack && dead)
		stack_unwind(stack, 0, KSLED_END_CUT);
	if (stack && !stack->depth)
		ksled_stack_release(stack);
}

/*
 * A handler starts or is done. The calls that began in it end with it. Hardirq
 * handlers nest when one interrupt stands for several, and softirqs never do.
 */
void ksled_stacks_irq(struct ksled_stacks *stacks, enum ksled_kind kind)
{
	struct ksled_stack *stack;

	if (!ksled_stacks_are_used(stacks) || in_task())
		return;
	stack = ksled_stack_find(stacks, false);
	if (!stack)
		return;
	if (!in_hardirq()) {
		stack_end_work(stack, 0, KSLED_END_INFERRED);
	} else if (kind == KSLED_EV_IRQ_ENTER) {
		if (!stack->nesting++)
			stack->floor = stack->depth;
	} else if (stack->nesting && !--stack->nesting) {
		stack_end_work(stack, stack->floor, KSLED_END_INFERRED);
	}
	ksled_stack_put(stack);
}

/*
 * This context is through with its work, and so are its calls. Every system call
 * gets here, so a task searches the table only once for each time that it runs.
 */
void ksled_stacks_done(struct ksled_stacks *stacks, enum ksled_ending how)
{
	struct ksled_stack *stack;

	if (!ksled_stacks_are_used(stacks))
		return;
	if (in_task()) {
		if (raw_cpu_read(stacks->here->looked) && !raw_cpu_read(stacks->here->task))
			return;
		raw_cpu_write(stacks->here->looked, true);
	}
	stack = ksled_stack_get(stacks, ksled_on_irq_stack(), false);
	if (stack) {
		stack_end_work(stack, 0, how);
		ksled_stack_put(stack);
	}
}
