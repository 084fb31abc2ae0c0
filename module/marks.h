/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_MARKS_H
#define _KSLED_MARKS_H

#include <linux/module.h>

enum ksled_mark_kind {
	KSLED_MARK_END,		/* after the last one, at the highest address */
	KSLED_MARK_JUMP_LABEL,	/* a nop, or a jump to @dest */
	KSLED_MARK_STATIC_CALL,	/* a call, or a nop */
	KSLED_MARK_STATIC_TAIL,	/* a jump, or a return */
	KSLED_MARK_FIXUP,	/* goes to @dest if it faults */
	KSLED_MARK_WARN,	/* a trap that comes back */
	/* The rest are nops that ksled.mk has put there. */
	KSLED_MARK_ENTRY_SLED,
	KSLED_MARK_TAIL_SLED,	/* before a tail call */
	KSLED_MARK_CUSTOM_SLED,
	KSLED_MARK_TYPED_SLED,
	KSLED_MARK_BLOCK_SLED,	/* @dest is its index */
};

/* An instruction that does more than its bytes tell. */
struct ksled_mark {
	unsigned long addr;
	unsigned long dest;
	enum ksled_mark_kind kind;
};

struct ksled_marks {
	struct ksled_mark *sorted;
	u32 count;
};

struct ksled_target;

void ksled_marks_add(struct ksled_marks *marks, enum ksled_mark_kind kind,
		     unsigned long addr, unsigned long dest);
int ksled_marks_read(struct ksled_marks *marks, const struct ksled_target *target);
const struct ksled_mark *ksled_marks_from(const struct ksled_marks *marks, unsigned long addr);
void ksled_marks_free(struct ksled_marks *marks);

#endif /* _KSLED_MARKS_H */
