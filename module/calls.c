// SPDX-License-Identifier: GPL-2.0
/*
 * Pair the calls of watched functions as they happen, by the library's rules.
 *
 * Each task has a stack for each context, taken from a fixed table while it has
 * a call open. No return address is replaced, so a call that finds no room is
 * merely not followed, and is counted.
 *
 * Only the context that a stack belongs to touches it, so it needs no lock.
 */
#include <linux/hash.h>
#include <linux/vmalloc.h>

#include "calls.h"
#include "ring.h"
#include "trigger.h"

#define STACK_BITS	11
#define STACK_PROBES	16
#define STACK_DEPTH	63

struct call_stack {
	unsigned long key;
	u32 generation;
	u32 depth;
	struct ksled_frame frames[STACK_DEPTH];
};

static struct call_stack *stacks __read_mostly;
static u32 generation __read_mostly;

int ksled_calls_init(void)
{
	void *table;

	if (stacks)
		return 0;
	table = vzalloc((BIT(STACK_BITS) + STACK_PROBES) * sizeof(*stacks));
	/* Pairs with ksled_calls_drop_task(), which may be running. */
	smp_store_release(&stacks, table);
	return table ? 0 : -ENOMEM;
}

void ksled_calls_uninit(void)
{
	vfree(stacks);
	stacks = NULL;
}

/* Exits may have been missed. Each stack empties itself when it is next used. */
void ksled_calls_forget_all(void)
{
	WRITE_ONCE(generation, generation + 1);
}

static void count_untracked(void)
{
	this_cpu_inc(ksled_ring.untracked);
}

static unsigned long context_key(void)
{
	return (unsigned long)current | (in_nmi() ? 3 : in_hardirq() ? 2 : !!in_serving_softirq());
}

static struct call_stack *stack_find(bool create)
{
	unsigned long key = context_key();
	struct call_stack *stack, *first = stacks + hash_long(key, STACK_BITS);
	u32 now = READ_ONCE(generation);

	for (stack = first; stack < first + STACK_PROBES; stack++)
		if (READ_ONCE(stack->key) == key)
			goto found;
	for (stack = first; create && stack < first + STACK_PROBES; stack++)
		if (!READ_ONCE(stack->key) && !cmpxchg(&stack->key, 0, key))
			goto found;
	return NULL;
found:
	if (stack->generation != now)
		stack->depth = 0;
	stack->generation = now;
	return stack;
}

static void stack_release(struct call_stack *stack)
{
	stack->depth = 0;
	/* Pairs with the cmpxchg() of its next owner. */
	smp_store_release(&stack->key, 0);
}

static struct ksled_frame *stack_top(struct call_stack *stack)
{
	return stack->depth ? &stack->frames[stack->depth - 1] : NULL;
}

/* Drop the calls that must have ended unseen, as they lie below @sp. */
static struct ksled_frame *stack_unwind(struct call_stack *stack, u16 sp)
{
	while (stack->depth && (s16)(stack_top(stack)->sp - sp) < 0) {
		stack->depth--;
		count_untracked();
	}
	return stack_top(stack);
}

/* The current task will never run again. */
void ksled_calls_drop_task(void)
{
	/* Pairs with ksled_calls_init(). */
	struct call_stack *stack = smp_load_acquire(&stacks) ? stack_find(false) : NULL;

	if (stack)
		stack_release(stack);
}

void ksled_calls_enter(const struct ksled_frame *frame)
{
	struct call_stack *stack = stack_find(true);
	struct ksled_frame *top;

	if (!stack) {
		count_untracked();
		return;
	}
	top = stack_unwind(stack, frame->sp);
	if (top && top->sp == frame->sp && !top->tail && !top->short_tail)
		stack_unwind(stack, frame->sp + 1);

	if (stack->depth < STACK_DEPTH)
		stack->frames[stack->depth++] = *frame;
	else
		count_untracked();
}

void ksled_calls_exit(enum ksled_kind kind, u16 sp, u64 tsc, u64 rax)
{
	struct call_stack *stack = stack_find(false);
	struct ksled_frame *top;
	u16 chain;

	if (!stack)
		return;
	top = stack_unwind(stack, sp);

	/* With the stack full, an exit from below may be that of a call not followed. */
	if (top && (top->sp == sp || (top->shared && stack->depth < STACK_DEPTH))) {
		if (kind == KSLED_EV_TAIL) {
			top->tail = true;
			return;
		}
		for (chain = top->sp; top && top->sp == chain; top = stack_top(stack)) {
			ksled_trigger_check(top, tsc, kind == KSLED_EV_EXIT, rax);
			stack->depth--;
		}
	}
	if (!stack->depth)
		stack_release(stack);
}
