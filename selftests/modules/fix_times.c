// SPDX-License-Identifier: GPL-2.0
/* A fixed amount of work, for checking where the views say that its time went. */
#include <linux/sched.h>

#include "fix.h"

/* A parent of @count empty calls. Any kernel can preempt it. */
traced long fix_repeat(long count)
{
	long i;

	for (i = 1; i <= count; i++) {
		fix_empty(i);
		if (!(i % 1024))
			cond_resched();
	}
	return count;
}

/* The parent of a call whose exit must be inferred. */
traced long fix_around(long arg)
{
	return fix_indirect(arg) + 1;
}
