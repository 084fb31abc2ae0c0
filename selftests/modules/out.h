/* SPDX-License-Identifier: GPL-2.0 */
/* What the parts of the fixture ksled_out share. Functions named far_* cannot be traced. */
#ifndef _OUT_H
#define _OUT_H

#include <linux/jump_label.h>
#include <linux/static_call.h>

#define FAR_MS	20

/* These take FAR_MS, and return their argument, or 0. */
long far_echo(long value);
long far_zero(long value);
/* These return their arguments as the digits of one number. The second does if far_key is on. */
long far_eight(long a, long b, long c, long d, long e, long f, long g, long h);
long far_keyed(long a, long b, long c, long d, long e, long f, long g, long h);
/* This puts a stack trace in the parameter "stack". */
long far_stack(long unused);

extern long (*far_pointer)(long value);
extern long (*far_pointer_bounce)(long count);
extern long (*far_pointer_eight)(long a, long b, long c, long d, long e, long f, long g, long h);
DECLARE_STATIC_CALL(far_static, far_echo);
DECLARE_STATIC_KEY_FALSE(far_key);

/* Each of these leaves by a jump. */
long out_direct(long value);
long out_conditional(long value);
long out_indirect(long value);
long out_static(long value);
long out_eight(long a, long b, long c, long d, long e, long f, long g, long h);
long out_eight_indirect(long a, long b, long c, long d, long e, long f, long g, long h);
long out_keyed(long a, long b, long c, long d, long e, long f, long g, long h);
long out_stack(long unused);
int out_doze(void *ms);
/* These two jump to each other until the count is 0. */
long out_bounce(long count);
long far_bounce(long count);

long out_goto(long value);

/* These make calls. */
long out_lock(long value);
long out_format(long more);

#endif /* _OUT_H */
