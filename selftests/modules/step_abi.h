/* SPDX-License-Identifier: GPL-2.0 */
/* How the tests drive the fixture module ksled_step. */
#ifndef _STEP_ABI_H
#define _STEP_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define STEP_PATH	"/dev/ksled_step"
#define STEP_COPY_BYTES	(128 << 10)

/*
 * Call step_leaf(). After @steps instructions, copy the memory at @from to @to, and
 * call step_irq() as an NMI would. The ioctl gives 1, or 0 if the call ended before.
 */
struct step_interrupt {
	__u64 steps;
	__u64 from, to;
};

#define STEP_IOC_INTERRUPT	_IOW('s', 1, struct step_interrupt)

/* Call step_leaf(), and ask for a reschedule as soon as preemption is off. */
#define STEP_IOC_RESCHED	_IO('s', 2)

/* What that gives. */
enum step_resched {
	STEP_NEVER_ASKED,
	STEP_STILL_DUE,
	STEP_RESCHEDULED,
};

#endif /* _STEP_ABI_H */
