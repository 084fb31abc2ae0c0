/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_UTIL_H
#define _KSLED_UTIL_H

#include <linux/sched.h>

/* The largest @stride that a caller of ksled_copy_elements() may let userspace choose. */
#define KSLED_MAX_ELEMENT_BYTES	1024

void *ksled_grow(void *array, u32 used, u32 more, u32 *room, size_t size);
int ksled_sort_by_address(void *array, u32 count, size_t size);
u32 ksled_find_by_address(const void *array, u32 count, size_t size, unsigned long addr);
int ksled_copy_elements(void __user *to, size_t stride, const void *elements, size_t size,
			u32 count);
struct task_struct *ksled_task_get_next(int *nr);

#endif /* _KSLED_UTIL_H */
