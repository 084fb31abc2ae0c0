/* SPDX-License-Identifier: GPL-2.0 */
/* How the tests drive the fixture module ksled_fix. */
#ifndef _FIX_ABI_H
#define _FIX_ABI_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define FIX_PATH	"/dev/ksled_fix"

/* Call the function @name, @count times, with @arg. */
struct fix_call {
	char name[32];
	__s64 arg;
	__u64 count;
	__s64 result;		/* out: of the last call */
	__u64 cycles;		/* out: of all of them */
};

/* Each CPU's timer calls fix_irq() in these contexts. No bit stops the timers. */
#define FIX_SOURCE_SOFTIRQ	(1 << 0)
#define FIX_SOURCE_HARDIRQ	(1 << 1)
#define FIX_SOURCE_NMI		(1 << 2)
/* Each NMI or hardirq that lands in ksled.ko takes a stack trace. */
#define FIX_SOURCE_UNWIND	(1 << 3)

/* The counts are out, and cover the time since the last such ioctl. */
struct fix_sources {
	__u32 contexts;
	__u32 period_us;
	__u64 softirq, hardirq, nmi;
	__u64 unwound;		/* traces that led back to the fixture's ioctl */
	__u64 unwound_in_stub;	/* those of them that began in a stub */
	__u64 unwind_failed;
};

#define FIX_IOC_CALL	_IOWR('f', 1, struct fix_call)
#define FIX_IOC_SOURCES	_IOWR('f', 2, struct fix_sources)

#endif /* _FIX_ABI_H */
