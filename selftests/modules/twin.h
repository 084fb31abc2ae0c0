/* SPDX-License-Identifier: GPL-2.0 */
/* For fixtures that clang builds too. */
#ifndef _TWIN_H
#define _TWIN_H

#include <linux/module.h>

/* With __used, it stays one function of this name. */
#ifdef __clang__
#define whole	noinline
#else
#define whole	__attribute__((__noipa__))
#endif

/* Keeps the call before it from becoming a tail call, and its function from looking pure. */
static __always_inline long kept(long value)
{
	asm volatile("" : "+r" (value));
	return value;
}

#endif /* _TWIN_H */
