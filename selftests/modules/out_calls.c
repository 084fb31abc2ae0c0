// SPDX-License-Identifier: GPL-2.0
/* The traced functions of ksled_out, which jump to and call code that is not traced. */
#include <linux/kernel.h>
#include <linux/mutex.h>

#include "out.h"

#define traced __attribute__((__noipa__))

/* Clang makes no tail call by itself if it has to move arguments on the stack. */
#ifdef __clang__
#define jump __attribute__((__musttail__))
#else
#define jump
#endif

static DEFINE_MUTEX(lock);

traced long out_direct(long value)
{
	return far_echo(value);
}

traced long out_indirect(long value)
{
	return far_pointer(value);
}

traced long out_static(long value)
{
	return static_call(far_static)(value);
}

/* The last two are on the stack, where they change places. */
traced long out_eight(long a, long b, long c, long d, long e, long f, long g, long h)
{
	jump return far_eight(a, b, c, d, e, f, h, g);
}

traced long out_eight_indirect(long a, long b, long c, long d, long e, long f, long g, long h)
{
	jump return far_pointer_eight(a, b, c, d, e, f, h, g);
}

traced long out_keyed(long a, long b, long c, long d, long e, long f, long g, long h)
{
	return far_keyed(a, b, c, d, e, f, h, g);
}

traced long out_stack(long unused)
{
	return far_stack(unused);
}

traced long out_bounce(long count)
{
	return far_pointer_bounce(count);
}

/* It fails, as kstrtol() does. */
traced long out_lock(long value)
{
	int err;

	if (mutex_lock_interruptible(&lock))
		return -EINTR;
	far_echo(0);
	err = kstrtol("none", 10, &value);
	mutex_unlock(&lock);
	return err;
}

static traced long out_digits(int count, ...)
{
	long value = 0;
	va_list args;

	va_start(args, count);
	while (count--)
		value = value * 10 + va_arg(args, int);
	va_end(args);
	return value;
}

traced long out_format(long more)
{
	return out_digits(8, 1, 2, 3, 4, 5, 6, 8, 7) + more;
}
