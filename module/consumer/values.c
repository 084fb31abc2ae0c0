// SPDX-License-Identifier: GPL-2.0
/* Read values at the entries and returns of calls: to record them, or to choose roots by them. */
#include <linux/uaccess.h>

#include "rules.h"
#include "runtime/fetch.h"
#include "runtime/ring.h"
#include "values.h"

bool ksled_values_at_entry(const struct ksled_owner *owner, u32 func)
{
	const struct ksled_rule *rule;

	if (!owner->data)
		return false;
	ksled_for_each_rule(rule, ksled_rules_of(owner->recording, owner->first_function + func),
			    KSLED_RULE_FETCH)
		if (rule->fetch.source != KSLED_SOURCE_RETVAL)
			return true;
	return false;
}

bool ksled_fetch_peek(void *to, u64 from, u32 bytes)
{
	return !copy_from_kernel_nofault(to, (const void *)from, bytes);
}

/* To mute the CPU makes its next event dearer, and only the kernel's own functions need that. */
static void run(const struct ksled_recording *rec, const struct ksled_fetch *fetch, u64 source,
		struct ksled_value *value)
{
	bool mute = READ_ONCE(rec->has_kernel);
	unsigned long irqs = mute ? ksled_mute_begin() : 0;

	ksled_fetch_run(fetch, source, value);
	if (mute)
		ksled_mute_end(irqs);
}

static u64 source_of(const struct ksled_fetch *fetch, struct ksled_arguments args)
{
	return fetch->source < KSLED_SOURCE_STACK ? args.regs->regs[fetch->source] : (u64)args.stack;
}

static noinline void record(const struct ksled_recording *rec, const struct ksled_fetch *fetch,
			    u64 source, u16 sp)
{
	struct ksled_value value;

	run(rec, fetch, source, &value);
	ksled_ring_write(ksled_what(KSLED_EV_VALUE, fetch->function), sp, &value,
			 offsetof(struct ksled_value, bytes) + value.count);
}

/* Does a condition of the function @id make this call of it a root? */
bool ksled_values_admit(const struct ksled_recording *rec, u32 id, struct ksled_arguments args)
{
	const struct ksled_rule *rule;
	struct ksled_value value;

	ksled_for_each_rule(rule, ksled_rules_of(rec, id), KSLED_RULE_FETCH) {
		if (!rule->fetch.test)
			continue;
		run(rec, &rule->fetch, source_of(&rule->fetch, args), &value);
		if (ksled_fetch_holds(&rule->fetch, &value))
			return true;
	}
	return false;
}

/* The entry of a call has just been recorded. */
void ksled_values_enter(const struct ksled_recording *rec, u32 id, u16 sp, struct ksled_arguments args)
{
	const struct ksled_rule *rule;

	ksled_for_each_rule(rule, ksled_rules_of(rec, id), KSLED_RULE_FETCH)
		if (!rule->fetch.test && rule->fetch.source != KSLED_SOURCE_RETVAL)
			record(rec, &rule->fetch, source_of(&rule->fetch, args), sp);
}

/* The exit of the top call is about to be recorded. Those that jumped to it share its result. */
void ksled_values_return(const struct ksled_recording *rec, struct ksled_stack *stack, u64 rax)
{
	const struct ksled_frame *frame = ksled_stack_top(stack);
	const struct ksled_rule *rule;

	do {
		ksled_for_each_rule(rule, ksled_rules_of(rec, frame->id), KSLED_RULE_FETCH)
			if (rule->fetch.source == KSLED_SOURCE_RETVAL)
				record(rec, &rule->fetch, rax, frame->sp);
	} while (frame->chained && !ksled_jump_is_doubtful(--frame));
}
