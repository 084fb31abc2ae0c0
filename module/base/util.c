// SPDX-License-Identifier: GPL-2.0
/* Small helpers that know nothing of ksled. */
#include <linux/pid_namespace.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "util.h"

/* Make room for @more elements after the @used ones. On failure @array stays. */
void *ksled_grow(void *array, u32 used, u32 more, u32 *room, size_t size)
{
	u32 want = max(2 * (used + more), 64U);
	void *grown;

	if (used + more <= *room)
		return array;
	grown = kvmalloc_array(want, size, GFP_KERNEL);
	if (!grown)
		return NULL;
	if (used)
		memcpy(grown, array, used * size);
	kvfree(array);
	*room = want;
	return grown;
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
