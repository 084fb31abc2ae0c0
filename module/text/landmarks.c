// SPDX-License-Identifier: GPL-2.0
/* Gather, in one sorted table, the instructions that a source of text lists. */
#include <linux/bug.h>
#include <linux/jump_label.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/static_call.h>
#include <asm/extable.h>

#include "base/util.h"
#include "landmarks.h"

/* A failure is kept for ksled_landmarks_read() to return. */
void ksled_landmarks_add(struct ksled_landmarks *marks, enum ksled_landmark_kind kind,
			 unsigned long addr, unsigned long dest)
{
	struct ksled_landmark *all;

	all = ksled_grow(marks->sorted, marks->count, 1, &marks->room, sizeof(*all));
	if (!all) {
		marks->err = -ENOMEM;
		return;
	}
	marks->sorted = all;
	all[marks->count++] = (struct ksled_landmark) { addr, dest, kind };
}

static unsigned long relative(const s32 *offset)
{
	return (unsigned long)offset_to_ptr(offset);
}

/* These four take the kernel's tables, which have one form in vmlinux and in modules. */
void ksled_landmarks_add_jumps(struct ksled_landmarks *marks, const struct jump_entry *entry,
			       u32 count)
{
#ifdef CONFIG_JUMP_LABEL
	for (; count--; entry++)
		ksled_landmarks_add(marks, KSLED_LANDMARK_JUMP_LABEL, jump_entry_code(entry),
				    jump_entry_target(entry));
#endif
}

void ksled_landmarks_add_static_calls(struct ksled_landmarks *marks,
				      const struct static_call_site *site, u32 count)
{
	for (; count--; site++)
		ksled_landmarks_add(marks, relative(&site->key) & STATIC_CALL_SITE_TAIL ?
				    KSLED_LANDMARK_STATIC_TAIL : KSLED_LANDMARK_STATIC_CALL,
				    relative(&site->addr), 0);
}

void ksled_landmarks_add_bugs(struct ksled_landmarks *marks, const struct bug_entry *bug, u32 count)
{
#ifdef CONFIG_GENERIC_BUG
	for (; count--; bug++)
		if (bug->flags & BUGFLAG_WARNING)
			ksled_landmarks_add(marks, KSLED_LANDMARK_WARN,
					    relative(&bug->bug_addr_disp), 0);
#endif
}

void ksled_landmarks_add_fixups(struct ksled_landmarks *marks,
				const struct exception_table_entry *entry, u32 count)
{
	for (; count--; entry++)
		ksled_landmarks_add(marks, KSLED_LANDMARK_FIXUP, relative(&entry->insn),
				    relative(&entry->fixup));
}

static int landmark_compare(const void *a, const void *b)
{
	const struct ksled_landmark *x = a, *y = b;

	return (x->addr > y->addr) - (x->addr < y->addr);
}

/* @marks starts as zeros, and must be freed even if this fails. */
int ksled_landmarks_read(struct ksled_landmarks *marks, const struct ksled_source *source)
{
	source->ops->add_landmarks(source, marks);
	ksled_landmarks_add(marks, KSLED_LANDMARK_END, ULONG_MAX, 0);
	sort(marks->sorted, marks->count, sizeof(*marks->sorted), landmark_compare, NULL);
	return marks->err;
}

/* The first landmark at or after @addr. There always is one. */
const struct ksled_landmark *ksled_landmarks_from(const struct ksled_landmarks *marks,
						  unsigned long addr)
{
	u32 low = 0, high = marks->count - 1, middle;

	while (low < high) {
		middle = (low + high) / 2;
		if (marks->sorted[middle].addr < addr)
			low = middle + 1;
		else
			high = middle;
	}
	return &marks->sorted[low];
}

void ksled_landmarks_free(struct ksled_landmarks *marks)
{
	kvfree(marks->sorted);
}
