// SPDX-License-Identifier: GPL-2.0
/* A known number of page faults, for checking whom a counter is charged to. */
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/uaccess.h>

#include "fix.h"

/* Shared memory gets no huge page, so each page is one fault. */
static __always_inline long take_faults(long count)
{
	unsigned long size = count * PAGE_SIZE, offset;
	unsigned long start = vm_mmap(NULL, 0, size, PROT_READ | PROT_WRITE,
				      MAP_SHARED | MAP_ANONYMOUS, 0);
	long done = 0;

	if (IS_ERR_VALUE(start))
		return 0;
	for (offset = 0; offset < size; offset += PAGE_SIZE)
		done += !put_user(1, (char __user *)(start + offset));
	vm_munmap(start, size);
	return done;
}

traced long fix_faults(long count)
{
	return take_faults(count);
}

/* Each level takes 3 faults of its own, has fix_faults() take 10, and moves to the next CPU. */
traced long fix_faults_deep(long depth)
{
	long done = take_faults(1);

	fix_migrate((raw_smp_processor_id() + 1) % num_online_cpus());
	if (depth > 1)
		done += fix_faults_deep(depth - 1);
	done += fix_faults(10);
	return done + take_faults(2);
}
