// SPDX-License-Identifier: GPL-2.0
/* Call another module's handler from a sled, and wait for those calls to end. */
#include <linux/percpu.h>
#include <linux/preempt.h>

#include "handler.h"
#include "patch/quiesce.h"

struct ksled_hook ksled_hooks[KSLED_HOOK_SLOTS];

/* For task, softirq, hardirq and NMI context: this CPU is in a handler. */
static DEFINE_PER_CPU(bool, handling[4]);

/* When this returns, the old handler is not running anywhere. */
void ksled_handler_replace(struct ksled_hook *hook, ksled_handler_t handler)
{
	lockdep_assert_held(&ksled_lock);

	/* Fully ordered: a handler sees what was set up for it. */
	if (xchg(&hook->handler, handler))
		ksled_quiesce_atomic();
}

static __always_inline void handler_call(u32 what, enum ksled_hook_event event)
{
	u32 id = what & KSLED_MAX_ID, level;
	struct ksled_hook *hook = &ksled_hooks[id >> KSLED_HOOK_ID_BITS];
	ksled_handler_t handler;

	preempt_disable_notrace();
	handler = READ_ONCE(hook->handler);
	if (handler) {
		level = interrupt_context_level();
		if (!__this_cpu_read(handling[level])) {
			__this_cpu_write(handling[level], true);
			handler(hook, id & GENMASK(KSLED_HOOK_ID_BITS - 1, 0), event);
			__this_cpu_write(handling[level], false);
		}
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

static struct ksled_route handler_route_entry(const struct ksled_owner *owner, u32 func)
{
	return (struct ksled_route) { ksled_routine_addr(&ksled_variant_hooked.entry),
				      ksled_what(KSLED_EV_NONE, owner->first_function + func) };
}

/* A handler is told of the function that jumps, wherever it jumps to. */
static struct ksled_route handler_route_sled(const struct ksled_owner *owner,
					     const struct ksled_text_sled *sled)
{
	enum ksled_kind kind = sled->kind == KSLED_SLED_RETURN ? KSLED_EV_EXIT : KSLED_EV_TAIL;

	return (struct ksled_route) { ksled_routine_addr(&ksled_variant_hooked.exit),
				      ksled_what(kind, owner->first_function + sled->func) };
}

const struct ksled_consumer ksled_handler_consumer = {
	.name = "handler",
	.kinds = KSLED_SLEDS_ENTRIES | KSLED_SLEDS_EXITS,
	.slow = &handler_slow_route,
	.route_entry = handler_route_entry,
	.route_sled = handler_route_sled,
};
