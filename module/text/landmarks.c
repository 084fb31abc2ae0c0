// SPDX-License-Identifier: GPL-2.0
/* Gather, in one sorted table, the instructions that a source of text lists. */
#include <linux/bug.h>
#include <linux/jump_label.h>
#include <linux/slab.h>
#include <linux/static_call.h>
#include <asm/extable.h>

#include "arch/x86/quick.h"
#include "base/kernel.h"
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

/* @marks starts as zeros, and must be freed even if this fails. */
int ksled_landmarks_read(struct ksled_landmarks *marks, const struct ksled_source *source)
{
	source->ops->add_landmarks(source, marks);
	ksled_landmarks_add(marks, KSLED_LANDMARK_END, ULONG_MAX, 0);
	return marks->err ?: ksled_sort_by_address(marks->sorted, marks->count, sizeof(*marks->sorted));
}

/* The first landmark at or after @addr. There always is one. */
const struct ksled_landmark *ksled_landmarks_from(const struct ksled_landmarks *marks,
						  unsigned long addr)
{
	return marks->sorted + ksled_find_by_address(marks->sorted, marks->count, sizeof(*marks->sorted), addr);
}

/* Decode the code from @start to @end, and tell @visit of each instruction and its landmark, or NULL. */
int ksled_landmarks_visit(const struct ksled_landmarks *marks, unsigned long start, unsigned long end,
			  ksled_visit_fn visit, void *data)
{
	const struct ksled_landmark *mark = ksled_landmarks_from(marks, start);
	u8 *copy = kvzalloc(end - start + KSLED_QUICK_BYTES, GFP_KERNEL);
	struct ksled_insn insn = { .addr = start, .bytes = copy };
	int err = 0;

	if (!copy)
		return -ENOMEM;
	ksled_kprobes_lock();
	ksled_code_read(copy, start, end - start);
	for (; !err && insn.addr < end; insn.addr += insn.len, insn.bytes += insn.len) {
		insn.left = end - insn.addr;
		while (mark->addr < insn.addr)
			mark++;
		err = ksled_decode(&insn) ?: visit(data, &insn, mark->addr == insn.addr ? mark : NULL);
	}
	ksled_kprobes_unlock();
	kvfree(copy);
	cond_resched();
	return err;
}

void ksled_landmarks_free(struct ksled_landmarks *marks)
{
	kvfree(marks->sorted);
}
