/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _ERR_H
#define _ERR_H

#include <linux/compiler.h>

/* Stays one function of this name, and is really called. */
#define intact __attribute__((__noipa__))

/* A value that the compiler knows nothing of. Around a call, it prevents a tail call. */
#define opaque(value) ({			\
	__auto_type value__ = (value);		\
						\
	asm volatile("" : "+r" (value__));	\
	value__;				\
})

void err_run_values(void);

#endif /* _ERR_H */
