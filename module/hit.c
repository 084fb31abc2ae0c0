// SPDX-License-Identifier: GPL-2.0
/* A sled was hit, and there is more to do than recorder.S does by itself. */
#include <linux/ptrace.h>

#include "calls.h"
#include "filter.h"
#include "hit.h"
#include "profile.h"
#include "ring.h"

static_assert(offsetof(struct ksled_regs, return_address) == KSLED_FULL_FRAME);

static void hit_entry(u32 what, u16 sp, const struct ksled_args *args, bool shared)
{
	u32 private = what & (KSLED_WHAT_WATCHED | KSLED_WHAT_SHORT_TAIL);
	struct ksled_frame frame = {
		.id = what & KSLED_MAX_ID,
		.sp = sp,
		.short_tail = what & KSLED_WHAT_SHORT_TAIL,
		.shared = shared,
	};

	preempt_disable_notrace();
	if (ksled_filter_passes(current)) {
		frame.tsc = ksled_ring_write(what & ~private, sp, args,
					     ksled_flags & KSLED_RECORD_ARGS ? sizeof(*args) : 0);
		if (private && frame.tsc)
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
	if (ksled_filter_passes(current)) {
		tsc = ksled_ring_write(what, sp, &regs->rax, with_value ? sizeof(regs->rax) : 0);
		if (watched && tsc)
			ksled_calls_exit(kind, sp, tsc, regs->rax);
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

/* ftrace shows the stack as it was before the call at the entry. */
void ksled_hit_slow_entry(u32 what, const struct pt_regs *regs)
{
	struct ksled_args args = {
		{ regs->di, regs->si, regs->dx, regs->cx, regs->r8, regs->r9 }
	};
	u16 sp = ksled_record_sp((unsigned long *)regs->sp - 1);

	if (ksled_flags & KSLED_RECORD_PROFILE)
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
