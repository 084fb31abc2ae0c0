// SPDX-License-Identifier: GPL-2.0
/* Small helpers that know nothing of ksled. */
#include <linux/log2.h>
#include <linux/pid_namespace.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "util.h"

/* Make room for @more elements after the @used ones. On failure @array stays. */
void *ksled_grow(void *array, u32 used, u32 more, u32 *room, size_t size)
{
	size_t bytes;
	void *grown;

	if (used + more <= *room)
		return array;
	/* The allocator would round it up like this, and most kernels then clear all of it. */
	bytes = roundup_pow_of_two(max(used + more, 64U) * size);
	grown = kvmalloc(bytes, GFP_KERNEL);
	if (!grown)
		return NULL;
	if (used)
		memcpy(grown, array, used * size);
	kvfree(array);
	*room = bytes / size;
	return grown;
}

/* One pass of a radix sort, by the byte at bit @shift. */
static void sort_by_byte(u64 *to, const u64 *from, u32 count, u32 shift, u32 *places)
{
	u32 i, before = 0;

	memset(places, 0, 256 * sizeof(*places));
	for (i = 0; i < count; i++)
		places[(u8)(from[i] >> shift)]++;
	for (i = 0; i < 256; i++) {
		swap(places[i], before);
		before += places[i];
	}
	for (i = 0; i < count; i++)
		to[places[(u8)(from[i] >> shift)]++] = from[i];
}

static void copy_words(unsigned long *to, const unsigned long *from, size_t size)
{
	for (; size; size -= sizeof(*to))
		*to++ = *from++;
}

/*
 * Sort elements that begin with an address in text, and keep the order of equal ones. All text
 * is in the top 2 GiB, so 32 bits are enough. With sort(), this was a tenth of attaching.
 */
int ksled_sort_by_address(void *array, u32 count, size_t size)
{
	u64 *keys = kvmalloc(2 * sizeof(u64) * count + SZ_1K + size, GFP_KERNEL);
	u64 *other = keys + count;
	u32 *places = (u32 *)(other + count), i, shift, from, to;
	void *aside = places + 256;

	if (!keys)
		return -ENOMEM;
	for (i = 0; i < count; i++)
		keys[i] = *(u64 *)(array + i * size) << 32 | i;
	for (shift = 32; shift < 64; shift += 16) {
		sort_by_byte(other, keys, count, shift, places);
		sort_by_byte(keys, other, count, shift + 8, places);
	}
	/* Each element is in one cycle of places. The first is set aside while the others move up. */
	for (i = 0; i < count; i++) {
		if ((u32)keys[i] == i)
			continue;
		copy_words(aside, array + i * size, size);
		for (to = i; (from = keys[to]) != i; to = from) {
			copy_words(array + to * size, array + from * size, size);
			keys[to] = to;
		}
		copy_words(array + to * size, aside, size);
		keys[to] = to;
	}
	kvfree(keys);
	return 0;
}

/* The index of the first such element that is at or after @addr, or @count. */
u32 ksled_find_by_address(const void *array, u32 count, size_t size, unsigned long addr)
{
	u32 low = 0, middle;

	while (low < count) {
		middle = (low + count) / 2;
		if (*(const unsigned long *)(array + middle * size) < addr)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* Cut or zero-extend each element from @size to @stride, the size that the caller knows. */
int ksled_copy_elements(void __user *to, size_t stride, const void *elements, size_t size,
			u32 count)
{
	size_t common = min(size, stride), i;

	if (stride == size)
		return copy_to_user(to, elements, size * count) ? -EFAULT : 0;

	for (i = 0; i < count; i++, to += stride)
		if (copy_to_user(to, elements + i * size, common) ||
		    clear_user(to + common, stride - common))
			return -EFAULT;
	return 0;
}

/* The first task whose id is *@nr or more, with a reference; or NULL. Moves *@nr past it. */
struct task_struct *ksled_task_get_next(int *nr)
{
	struct task_struct *task;
	struct pid *pid;

	do {
		cond_resched();
		rcu_read_lock();
		pid = find_ge_pid(*nr, &init_pid_ns);
		*nr = pid ? pid_nr(pid) + 1 : PID_MAX_LIMIT;
		task = get_pid_task(pid, PIDTYPE_PID);
		rcu_read_unlock();
	} while (pid && !task);
	return task;
}
