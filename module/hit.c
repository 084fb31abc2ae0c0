// SPDX-License-Identifier: GPL-2.0
/* A sled was hit, and there is more to do than recorder.S does by itself. */
#include <linux/ptrace.h>

#include "calls.h"
#include "filter.h"
#include "handler.h"
#include "hit.h"
#include "message.h"
#include "profile.h"
#include "ring.h"

static_assert(offsetof(struct ksled_regs, return_address) == KSLED_FULL_FRAME);

static void hit_entry(u32 what, u16 sp, const struct ksled_args *args, bool shared)
{
	bool with_args = what & KSLED_WHAT_LOG_ARGS || ksled_flags & KSLED_RECORD_ARGS;
	struct ksled_frame frame = {
		.id = what & KSLED_MAX_ID,
		.sp = sp,
		.unseen = what & KSLED_WHAT_UNSEEN,
		.shared = shared,
	};

	preempt_disable_notrace();
	if (ksled_filter_takes_current()) {
		frame.tsc = ksled_ring_write(what & ~KSLED_WHAT_PRIVATE, sp, args,
					     with_args ? sizeof(*args) : 0);
		if (what & KSLED_WHAT_WATCHED && frame.tsc)
			ksled_calls_enter(&frame);
	}
	preempt_enable_notrace();
}

static void hit_exit(u32 what, const struct ksled_regs *regs, bool watched)
{
	u16 sp = ksled_record_sp(&regs->return_address);
	enum ksled_kind kind = what >> 24;
	bool returns = kind != KSLED_EV_TAIL && kind != KSLED_EV_LEAVE;
	bool with_value = returns && ksled_flags & KSLED_RECORD_RETVAL;
	u64 tsc;

	preempt_disable_notrace();
	if (ksled_filter_takes_current()) {
		tsc = ksled_ring_write(what, sp, &regs->rax, with_value ? sizeof(regs->rax) : 0);
		if (watched && tsc)
			ksled_calls_exit(what, sp, tsc, regs->rax);
	}
	preempt_enable_notrace();
}

asmlinkage void ksled_hit_entry(u32 what, const struct ksled_regs *regs)
{
	hit_entry(what, ksled_record_sp(&regs->return_address), &regs->args, false);
}

asmlinkage void ksled_hit_exit(u32 what, const struct ksled_regs *regs)
{
	hit_exit(what, regs, false);
}

asmlinkage void ksled_hit_watched_exit(u32 what, const struct ksled_regs *regs)
{
	hit_exit(what, regs, true);
}

/* What ksled_event in kbuild/sleds.S has pushed. */
struct event_operands {
	u64 type;
	const void *data;
	size_t size;
};

asmlinkage void ksled_hit_event(u32 what, const struct ksled_regs *regs)
{
	const struct event_operands *event = (const void *)(regs + 1);

	if (what >> 24 != KSLED_EV_NONE)
		ksled_message_write(what, event->type, event->data, event->size);
}

/* ftrace shows the stack as it was before the call at the entry. */
void ksled_hit_slow_entry(u32 what, const struct pt_regs *regs)
{
	struct ksled_args args = {
		{ regs->di, regs->si, regs->dx, regs->cx, regs->r8, regs->r9 }
	};
	u16 sp = ksled_record_sp((unsigned long *)regs->sp - 1);

	if (what & KSLED_WHAT_HOOKED)
		ksled_handler_entry(what, NULL);
	else if (ksled_flags & KSLED_RECORD_PROFILE)
		ksled_profile_slow_entry(what, sp);
	else
		hit_entry(what, sp, &args, true);
}

/* The pinned recorder has found that it is time to be preempted. */
asmlinkage void ksled_hit_resched(void)
{
	preempt_disable_notrace();
	preempt_enable_notrace();
}
