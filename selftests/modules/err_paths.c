// SPDX-License-Identifier: GPL-2.0
/*
 * Errors of known origin and fate. Writing to the parameter "run" makes the calls that
 * the writer never hears of, and writing to "refuse" those that make the write fail.
 */
#include <linux/err.h>
#include <linux/kstrtox.h>
#include <linux/module.h>
#include <linux/string.h>

#include "err.h"

static int parsed;

static intact int err_source(int error) { return error; }
static intact void *err_to_pointer(int error) { return opaque(ERR_PTR(err_source(error))); }
static intact long err_from_pointer(int error) { return opaque(PTR_ERR(err_to_pointer(error))); }
static intact int err_tail(int error) { return err_source(error); }
static intact int err_translate(void) { return opaque(err_source(-ENOENT)) ? -EIO : 0; }
static intact int twin(int error) { return error; }

static intact int err_handle(void)
{
	opaque(err_source(-EAGAIN));
	return 0;
}

/* It returns with the error still in rax. */
static intact void err_ignore(void)
{
	opaque(err_source(-EBUSY));
}

static intact int err_retry(void)
{
	opaque(err_source(-EDQUOT));
	return opaque(err_source(-EDQUOT));
}

static intact int err_outside(const char *text) { return opaque(kstrtoint(text, 10, &parsed)); }
static intact int err_jump_out(const char *text) { return kstrtoint(text, 10, &parsed); }
static intact int err_above_jump(const char *text) { return opaque(err_jump_out(text)); }

/* The clone gets *@error in place of @error. */
static noinline int err_isra(const int *error)
{
	int value = *error;

	asm volatile("" : "+r" (value));
	return value;
}

static intact int err_above_clone(const int *error) { return opaque(err_isra(error)); }

static notrace int run_set(const char *text, const struct kernel_param *param)
{
	static const int error = -EROFS;

	err_run_values();
	err_from_pointer(-ENOSPC);
	err_from_pointer(-ENOSPC);
	err_tail(-EPIPE);
	err_translate();
	twin(-EXDEV);
	err_handle();
	err_ignore();
	err_retry();
	err_outside("x");
	err_above_jump("99999999999");
	err_above_clone(&error);
	return 0;
}

static const struct kernel_param_ops run_ops = { .set = run_set };
module_param_cb(run, &run_ops, NULL, 0200);

static intact int err_check(void) { return -EINVAL; }
static intact int err_cleanup(void) { return -EINVAL; }
static intact int err_forbid(void) { return -EPERM; }
static intact int err_before(int a, int b) { return a < b ? -1 : a > b; }

static intact int err_unwind(void)
{
	int ret = opaque(err_check());

	opaque(err_cleanup());
	return ret;
}

static notrace int refuse_set(const char *text, const struct kernel_param *param)
{
	for (int i = 0; i < 3; i++) {
		err_source(-ENOPARAM);
		err_before(i, 1);
	}
	return opaque(sysfs_streq(text, "both") ? err_unwind() : err_forbid());
}

static const struct kernel_param_ops refuse_ops = { .set = refuse_set };
module_param_cb(refuse, &refuse_ops, NULL, 0200);

MODULE_DESCRIPTION("Typed values and errors for ksled's tests");
MODULE_LICENSE("GPL");
