/* SPDX-License-Identifier: GPL-2.0 */
/* What recorder.S and pool.S offer to the C code. */
#ifndef _KSLED_RECORDER_H
#define _KSLED_RECORDER_H

#include <linux/ptrace.h>

#include "base/ksled.h"
#include "decode.h"
#include "layout.h"

/* Code that a sled can call. It has a second way in, for kernels that track call depth. */
struct ksled_routine {
	void (*plain)(void);
	void (*accounted)(void);
};

static inline unsigned long ksled_routine_addr(const struct ksled_routine *routine)
{
	return (unsigned long)(ksled_call_depth_tracked() ? routine->accounted : routine->plain);
}

/* One build of the recorder. @empty is an empty function that is patched to call it. */
struct ksled_variant {
	struct ksled_routine entry, exit, empty;
};

extern const struct ksled_variant ksled_variant_plain, ksled_variant_pinned;
extern const struct ksled_variant ksled_variant_rdtsc, ksled_variant_rdtsc_pinned;
extern const struct ksled_variant ksled_variant_plain_keeping, ksled_variant_pinned_keeping;
extern const struct ksled_variant ksled_variant_rdtsc_keeping, ksled_variant_rdtsc_pinned_keeping;
extern const struct ksled_variant ksled_variant_full, ksled_variant_watched, ksled_variant_gated;
extern const struct ksled_variant ksled_variant_profile, ksled_variant_hooked;
/* What the sleds in a function's body call. */
extern const struct ksled_routine ksled_event_routine, ksled_block_routine;
/* What a wrapper calls to learn whether it may go ahead. See runtime/ask.c. */
extern const struct ksled_routine ksled_ask_routine;

/* What a variant's empty function is before it is patched. */
void ksled_empty_unpatched(void);

/* Where the recorder's text begins and ends. */
extern const unsigned long ksled_recorder_text[2];
extern const u8 ksled_pool[], ksled_sample_return[], ksled_copy_and_call[];
extern const u32 ksled_copy_and_call_bytes;

/* The operands that ksled_recorder_link() fills in, by their offsets in that text. */
extern const u32 ksled_flag_sites_start[], ksled_flag_sites_end[];

void ksled_recorder_link(void);

/* What the recorder has saved when it calls C code. */
struct ksled_regs {
	struct ksled_args args;
	u64 rax, r10, r11;
	unsigned long return_address;
};

static_assert(offsetof(struct ksled_regs, return_address) == KSLED_FULL_FRAME);

/* &ksled_record.sp, if the recorder's return address is at @slot of a task's own stack. */
static inline u16 ksled_record_sp(const unsigned long *slot)
{
	return (unsigned long)slot - KSLED_FAST_FRAME;
}

/* The same at an entry that ftrace reports. It shows the stack as it was before its call. */
static inline u16 ksled_ftrace_sp(const struct pt_regs *regs)
{
	return ksled_record_sp((unsigned long *)regs->sp - 1) | ksled_on_irq_stack();
}

/* The same as @routine, but sure to keep %r10. */
static inline unsigned long ksled_routine_keeping(unsigned long routine)
{
	const struct ksled_variant *fast[][2] = {
		{ &ksled_variant_plain, &ksled_variant_plain_keeping },
		{ &ksled_variant_pinned, &ksled_variant_pinned_keeping },
		{ &ksled_variant_rdtsc, &ksled_variant_rdtsc_keeping },
		{ &ksled_variant_rdtsc_pinned, &ksled_variant_rdtsc_pinned_keeping },
	};
	u32 i;

	for (i = 0; i < sizeof(fast) / sizeof(*fast); i++) {
		if (routine == ksled_routine_addr(&fast[i][0]->entry))
			return ksled_routine_addr(&fast[i][1]->entry);
		if (routine == ksled_routine_addr(&fast[i][0]->exit))
			return ksled_routine_addr(&fast[i][1]->exit);
	}
	return routine;
}

/* Where the 5-byte jump or call at @addr goes. */
static inline unsigned long ksled_dest_at(unsigned long addr)
{
	return addr + KSLED_SLED_BYTES + *(const s32 *)(addr + 1);
}

/* Where the stub that has called the recorder goes on to, if it does so by @via. */
static inline unsigned long ksled_stub_dest(const struct ksled_regs *regs, enum ksled_via via)
{
	if (via == KSLED_VIA_DIRECT)
		return ksled_dest_at(regs->return_address);
	return ((const u64 *)regs)[via - KSLED_VIA_RDI];
}

static inline struct ksled_args ksled_ftrace_args(const struct pt_regs *regs)
{
	return (struct ksled_args) { { regs->di, regs->si, regs->dx, regs->cx, regs->r8, regs->r9 } };
}

/* ftrace keeps in orig_ax the direct call that it is about to make. Is that to the recorder? */
static inline bool ksled_ftrace_calls_recorder(const struct pt_regs *regs)
{
	return regs->orig_ax >= ksled_recorder_text[0] && regs->orig_ax < ksled_recorder_text[1];
}

#endif /* _KSLED_RECORDER_H */
