/* SPDX-License-Identifier: GPL-2.0 */
/* Writing a number to the parameter "run" passes it to run_calls(). Reading gives the result. */
#ifndef _RUN_H
#define _RUN_H

#include <linux/module.h>

static long run_calls(long arg);
static long run_result;

static notrace int run_set(const char *text, const struct kernel_param *param)
{
	long arg;
	int err = kstrtol(text, 0, &arg);

	if (!err)
		run_result = run_calls(arg);
	return err;
}

static const struct kernel_param_ops run_ops = { .set = run_set, .get = param_get_long };
module_param_cb(run, &run_ops, &run_result, 0600);

#endif /* _RUN_H */
