/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_FOLLOW_H
#define _KSLED_FOLLOW_H

#include "arch/x86/recorder.h"
#include "recording.h"

u32 ksled_follow_prepare(const struct ksled_owner *owner, const struct ksled_text_sled *sled);
bool ksled_follow_is_patched(unsigned long dest, u32 needed);
u32 ksled_follow_jump(u32 what, const struct ksled_regs *regs, u32 needed);

/*
 * What to record for an exit whose word is @what. A jump out is a tail call after all
 * if its target is patched, with the bits @needed in the word of its entry.
 */
static __always_inline u32 ksled_follow(u32 what, const struct ksled_regs *regs, u32 needed)
{
	return unlikely(what >> KSLED_WHAT_VIA_SHIFT) ? ksled_follow_jump(what, regs, needed) : what;
}

#endif /* _KSLED_FOLLOW_H */
