/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_HIT_H
#define _KSLED_HIT_H

#include <linux/bits.h>
#include <linux/linkage.h>

#include "ksled.h"
#include "layout.h"

/* In the shadow of an entry, above its kind. They never reach a ring. */
#define KSLED_WHAT_WATCHED	BIT(31)
#define KSLED_WHAT_UNSEEN	BIT(30)
#define KSLED_WHAT_LOG_ARGS	BIT(29)
#define KSLED_WHAT_HOOKED	BIT(28)
#define KSLED_WHAT_PRIVATE	GENMASK(31, 28)

/* What recorder.S has saved. */
struct ksled_regs {
	struct ksled_args args;
	u64 rax, r10, r11;
	unsigned long return_address;
};

/* What the assembly stores as &ksled_record.sp, if its return address is at @slot. */
static inline u16 ksled_record_sp(const unsigned long *slot)
{
	return (unsigned long)slot - KSLED_FAST_FRAME;
}

struct pt_regs;

asmlinkage void ksled_hit_entry(u32 what, const struct ksled_regs *regs);
asmlinkage void ksled_hit_exit(u32 what, const struct ksled_regs *regs);
asmlinkage void ksled_hit_watched_exit(u32 what, const struct ksled_regs *regs);
asmlinkage void ksled_hit_event(u32 what, const struct ksled_regs *regs);
asmlinkage void ksled_hit_resched(void);
void ksled_hit_slow_entry(u32 what, const struct pt_regs *regs);

#endif /* _KSLED_HIT_H */
