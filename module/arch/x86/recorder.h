/* SPDX-License-Identifier: GPL-2.0 */
/* What recorder.S and pool.S offer to the C code. */
#ifndef _KSLED_RECORDER_H
#define _KSLED_RECORDER_H

#include <linux/ptrace.h>

#include "base/ksled.h"
#include "decode.h"
#include "layout.h"

/* The routines of a variant. edge.S tells how they are reached, and what they keep. */
enum ksled_form {
	KSLED_FORM_ENTRY,
	KSLED_FORM_ENTRY_KEEPING,
	KSLED_FORM_RETURN,
	KSLED_FORM_EXIT_KEEPING,
	KSLED_FORMS
};

/* One build of the recorder. Each routine has a second way in, for kernels that track call depth. */
struct ksled_variant {
	unsigned long routines[KSLED_FORMS][2];
};

static inline unsigned long ksled_routine(const struct ksled_variant *variant, enum ksled_form form)
{
	return variant->routines[form][ksled_call_depth_tracked()];
}

/*
 * Each index is a truth. The last is whether there is a guard; see runtime/shortcut.c. Those
 * before it are whether the clock is rdtsc, whether preemption is to be turned off, and whether
 * arguments and results are recorded. What pairs calls always turns it off.
 */
extern const struct ksled_variant ksled_variants_ring[2][2][2][2], ksled_variants_watched[2][2][2];
extern const struct ksled_variant ksled_variant_profile[2];
/* By whether it is for the first hook. */
extern const struct ksled_variant ksled_variants_hooked[2][2];
/* These leave everything to C code. */
extern const struct ksled_variant ksled_variant_full[2], ksled_variant_watched_full[2];
extern const struct ksled_variant ksled_variant_gated[2];
/* For the sleds in a function's body. */
extern const struct ksled_variant ksled_variant_event, ksled_variant_block;
/* What a wrapper calls to learn whether it may go ahead. See runtime/ask.c. */
extern const struct ksled_variant ksled_variant_ask;

/* Two empty functions. */
void ksled_empty_unpatched(void);
void ksled_empty_patched(void);

/* Where the recorder's text begins and ends. */
extern const unsigned long ksled_recorder_text[2];
extern const u8 ksled_pool[], ksled_sample_return[], ksled_copy_and_call[];
extern const u32 ksled_copy_and_call_bytes;

/* The operands that ksled_recorder_link() fills in, by their offsets in that text. */
extern const u32 ksled_flag_sites_start[], ksled_flag_sites_end[];

void ksled_recorder_link(void);
void ksled_recorder_patch_empty(const struct ksled_variant *entry, const struct ksled_variant *ret);

/* What the recorder has saved when it calls C code. At a return, only @rax is to be read. */
struct ksled_regs {
	struct ksled_args args;
	u64 rax, r10, r11;
	unsigned long return_address;
};

static_assert(offsetof(struct ksled_regs, args.regs[2]) == KSLED_REGS_RDX);
static_assert(offsetof(struct ksled_regs, rax) == KSLED_REGS_RAX);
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
