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

int ksled_marks_read(struct ksled_marks *marks, const struct module *mod);
const struct ksled_mark *ksled_marks_from(const struct ksled_marks *marks, unsigned long addr);
void ksled_marks_free(struct ksled_marks *marks);

#endif /* _KSLED_MARKS_H */
