// SPDX-License-Identifier: GPL-2.0
/* Call another module's handler from a sled, and wait for those calls to end. */
#include <linux/percpu.h>
#include <linux/preempt.h>
#include <linux/static_call.h>

#include "handler.h"
#include "patch/quiesce.h"

struct ksled_hook ksled_hooks[KSLED_HOOK_SLOTS];

/* For each context: this CPU is in a handler. */
DEFINE_PER_CPU(u32, ksled_handling[KSLED_LEVELS]);

/* arch/x86/handle.S does the same as this file for a task's entries and returns. */
static_assert(sizeof(struct ksled_hook) == 32 && offsetof(struct ksled_hook, handler) == 0);
static_assert(KSLED_HOOK_ENTRY == KSLED_EVENT_ENTRY && KSLED_HOOK_EXIT == KSLED_EVENT_EXIT);

static void no_handler(struct ksled_hook *hook, u32 id, enum ksled_hook_event event)
{
}

DEFINE_STATIC_CALL(ksled_first_handler, no_handler);

/* Any word may lead to any slot: under a livepatch, one is read from where none was written. */
void __init ksled_handlers_init(void)
{
	u32 slot;

	for (slot = 0; slot < KSLED_HOOK_SLOTS; slot++)
		ksled_hooks[slot].handler = no_handler;
}

/* @handler can be NULL. When this returns, the old one is not running anywhere. */
void ksled_handler_replace(struct ksled_hook *hook, ksled_handler_t handler)
{
	ksled_handler_t old;

	lockdep_assert_held(&ksled_lock);

	handler = handler ?: no_handler;
	/* Fully ordered: a handler sees what was set up for it. */
	old = xchg(&hook->handler, handler);
	if (hook == ksled_hooks)
		static_call_update(ksled_first_handler, handler);
	if (old != no_handler)
		ksled_quiesce_atomic();
}

static __always_inline void handler_call(u32 what, enum ksled_hook_event event)
{
	u32 id = what & KSLED_MAX_ID, level = interrupt_context_level();
	struct ksled_hook *hook = &ksled_hooks[id >> KSLED_HOOK_ID_BITS];

	preempt_disable_notrace();
	if (!__this_cpu_read(ksled_handling[level])) {
		__this_cpu_write(ksled_handling[level], true);
		READ_ONCE(hook->handler)(hook, id & GENMASK(KSLED_HOOK_ID_BITS - 1, 0), event);
		__this_cpu_write(ksled_handling[level], false);
	}
	preempt_enable_notrace();
}

asmlinkage noinline void ksled_handler_entry(u32 what, const struct ksled_regs *regs)
{
	/* Under a livepatch the call seems to come from an address that has no word. */
	if (what)
		handler_call(what, KSLED_HOOK_ENTRY);
}

asmlinkage void ksled_handler_exit(u32 what, const struct ksled_regs *regs)
{
	handler_call(what, what >> 24 == KSLED_EV_EXIT ? KSLED_HOOK_EXIT : KSLED_HOOK_TAIL);
}

static void handler_slow_entry(u32 what, const struct pt_regs *regs)
{
	ksled_handler_entry(what, NULL);
}

static struct ksled_slow_route handler_slow_route = { .enter = handler_slow_entry };

static const struct ksled_variant *variant_of(const struct ksled_owner *owner)
{
	return ksled_variants_hooked[!(owner->first_function >> KSLED_HOOK_ID_BITS)];
}

static struct ksled_route handler_route_entry(const struct ksled_owner *owner, u32 func)
{
	return (struct ksled_route) { variant_of(owner),
				      ksled_what(KSLED_EV_NONE, owner->first_function + func) };
}

/* A handler is told of the function that jumps, wherever it jumps to. */
static struct ksled_route handler_route_sled(const struct ksled_owner *owner,
					     const struct ksled_text_sled *sled)
{
	enum ksled_kind kind = sled->kind == KSLED_SLED_RETURN ? KSLED_EV_EXIT : KSLED_EV_TAIL;

	return (struct ksled_route) { variant_of(owner),
				      ksled_what(kind, owner->first_function + sled->func) };
}

const struct ksled_consumer ksled_handler_consumer = {
	.name = "handler",
	.kinds = KSLED_SLEDS_ENTRIES | KSLED_SLEDS_EXITS,
	.slow = &handler_slow_route,
	.route_entry = handler_route_entry,
	.route_sled = handler_route_sled,
};
