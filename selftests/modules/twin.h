/* SPDX-License-Identifier: GPL-2.0 */
/* For fixtures that clang builds too. */
#ifndef _TWIN_H
#define _TWIN_H

#include <linux/module.h>

/* Stays one function of this name. */
#ifdef __clang__
#define whole	noinline __used
#else
#define whole	__attribute__((__noipa__))
#endif

/* Keeps the call before it from becoming a tail call, and its function from looking pure. */
static __always_inline long kept(long value)
{
	asm volatile("" : "+r" (value));
	return value;
}

/* Writing a number to the parameter "run" calls @func with it. Reading gives the result. */
#define RUN_PARAMETER(func)							\
static long run_result;								\
										\
static notrace int run_set(const char *text, const struct kernel_param *param)	\
{										\
	long arg;								\
	int err = kstrtol(text, 0, &arg);					\
										\
	if (!err)								\
		run_result = func(arg);						\
	return err;								\
}										\
										\
static const struct kernel_param_ops run_ops = {				\
	.set = run_set,								\
	.get = param_get_long,							\
};										\
module_param_cb(run, &run_ops, &run_result, 0600)

#endif /* _TWIN_H */
