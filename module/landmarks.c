// SPDX-License-Identifier: GPL-2.0
/* Gather, in one sorted table, the instructions that the kernel or ksled.mk lists. */
#include <linux/bug.h>
#include <linux/jump_label.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/static_call.h>
#include <asm/extable.h>

#include "kernel.h"
#include "landmarks.h"
#include "maps.h"
#include "target.h"

static unsigned long relative(const s32 *offset)
{
	return (unsigned long)offset_to_ptr(offset);
}

/* Without a table yet, only count. */
void ksled_landmarks_add(struct ksled_landmarks *marks, enum ksled_landmark_kind kind,
			 unsigned long addr, unsigned long dest)
{
	if (marks->sorted)
		marks->sorted[marks->count] = (struct ksled_landmark) { addr, dest, kind };
	marks->count++;
}

static void landmarks_gather(struct ksled_landmarks *marks, const struct ksled_target *target)
{
	const struct module *mod = target->mod;
	u32 i;

	marks->count = 0;
#ifdef CONFIG_JUMP_LABEL
	for (i = 0; i < mod->num_jump_entries; i++)
		ksled_landmarks_add(marks, KSLED_LANDMARK_JUMP_LABEL,
				    jump_entry_code(&mod->jump_entries[i]),
				    jump_entry_target(&mod->jump_entries[i]));
#endif
#ifdef CONFIG_HAVE_STATIC_CALL_INLINE
	for (i = 0; i < mod->num_static_call_sites; i++) {
		const struct static_call_site *site = &mod->static_call_sites[i];
		bool tail = relative(&site->key) & STATIC_CALL_SITE_TAIL;

		ksled_landmarks_add(marks,
				    tail ? KSLED_LANDMARK_STATIC_TAIL : KSLED_LANDMARK_STATIC_CALL,
				    relative(&site->addr), 0);
	}
#endif
#ifdef CONFIG_GENERIC_BUG
	for (i = 0; i < mod->num_bugs; i++)
		if (mod->bug_table[i].flags & BUGFLAG_WARNING)
			ksled_landmarks_add(marks, KSLED_LANDMARK_WARN,
					    relative(&mod->bug_table[i].bug_addr_disp), 0);
#endif
	for (i = 0; i < mod->num_exentries; i++)
		ksled_landmarks_add(marks, KSLED_LANDMARK_FIXUP, relative(&mod->extable[i].insn),
				    relative(&mod->extable[i].fixup));
	ksled_maps_list(target, marks);
	ksled_landmarks_add(marks, KSLED_LANDMARK_END, ULONG_MAX, 0);
}

static int landmark_compare(const void *a, const void *b)
{
	const struct ksled_landmark *x = a, *y = b;

	return (x->addr > y->addr) - (x->addr < y->addr);
}

int ksled_landmarks_read(struct ksled_landmarks *marks, const struct ksled_target *target)
{
	/* The exception table is trimmed just after the module goes live. */
	ksled_modules_lock();
	marks->sorted = NULL;
	landmarks_gather(marks, target);
	marks->sorted = kvmalloc_array(marks->count, sizeof(*marks->sorted), GFP_KERNEL);
	if (marks->sorted)
		landmarks_gather(marks, target);
	ksled_modules_unlock();
	if (!marks->sorted)
		return -ENOMEM;

	sort(marks->sorted, marks->count, sizeof(*marks->sorted), landmark_compare, NULL);
	return 0;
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
