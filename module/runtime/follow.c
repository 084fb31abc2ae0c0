// SPDX-License-Identifier: GPL-2.0
/*
 * Follow a jump into another text, or through a register.
 *
 * Within a text the target of a tail call is patched along with its caller. These
 * targets may or may not be, and can change. So the shadow is asked as the jump is made.
 */
#include <asm/ibt.h>

#include "arch/x86/shadow.h"
#include "follow.h"

static enum ksled_via sled_via(const struct ksled_owner *owner, const struct ksled_text_sled *sled)
{
	const struct ksled_owner *other;

	if (sled->kind != KSLED_SLED_LEAVE || sled->via)
		return sled->via;
	list_for_each_entry(other, &owner->recording->owners, sibling)
		if (other != owner && ksled_text_contains(other->text, sled->dest))
			return KSLED_VIA_DIRECT;
	return KSLED_VIA_NONE;
}

/* The word for a way out. If it has an &enum ksled_via, it must go to ksled_follow(). */
u32 ksled_follow_prepare(const struct ksled_owner *owner, const struct ksled_text_sled *sled)
{
	return ksled_what_for_exit(owner, sled) | (u32)sled_via(owner, sled) << KSLED_WHAT_VIA_SHIFT;
}

/* A handler's entries have words too, but of no kind. */
static bool entry_is_recorded(unsigned long entry, u32 needed)
{
	u32 what = ksled_shadow_get(entry);

	return KSLED_ENTRY_KIND(what) && (what & needed) == needed;
}

/* Will a jump to @dest record an entry, whose word has the bits @needed? */
bool ksled_follow_is_patched(unsigned long dest, u32 needed)
{
	/* A bad pointer is to fault where it would have. */
	return dest >= __START_KERNEL_map && dest < MODULES_END &&
	       (entry_is_recorded(dest, needed) || entry_is_recorded(dest + ENDBR_INSN_SIZE, needed));
}

u32 ksled_follow_jump(u32 what, const struct ksled_regs *regs, u32 needed)
{
	if (ksled_follow_is_patched(ksled_stub_dest(regs, what >> KSLED_WHAT_VIA_SHIFT), needed))
		return ksled_shadow_get(regs->return_address - KSLED_SLED_BYTES);
	return what & (BIT(KSLED_WHAT_VIA_SHIFT) - 1);
}
