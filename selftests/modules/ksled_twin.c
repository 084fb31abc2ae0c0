// SPDX-License-Identifier: GPL-2.0
/* One source that is built plain, and as xray/ksled_twin_xray. Both must give one call tree. */
#include <linux/jiffies.h>
#include <linux/jump_label.h>
#include <linux/stacktrace.h>
#include <linux/static_call.h>

#include "run.h"
#include "twin.h"

static char stack[256];
module_param_string(stack, stack, sizeof(stack), 0400);
MODULE_PARM_DESC(stack, "The callers that twin_stack() last saw");

static DEFINE_STATIC_KEY_FALSE(twin_static_key);

static __used whole long twin_leaf(long arg)
{
	return kept(arg + 1);
}

static __used whole long twin_other(long arg)
{
	return kept(arg + 2);
}

DEFINE_STATIC_CALL(twin_call, twin_leaf);

static __used whole long twin_key(long arg)
{
	if (static_branch_unlikely(&twin_static_key))
		return kept(twin_other(arg));
	return kept(twin_leaf(arg));
}

static __used whole long twin_static(long arg)
{
	return kept(static_call(twin_call)(arg));
}

static __used whole long twin_stack(long arg)
{
	unsigned long trace[3] = { };

	stack_trace_save(trace, ARRAY_SIZE(trace), 0);
	snprintf(stack, sizeof(stack), "%ps %ps %ps", (void *)trace[0], (void *)trace[1],
		 (void *)trace[2]);
	return kept(arg);
}

static __used whole long twin_recurse(long depth)
{
	return depth ? kept(twin_recurse(depth - 1)) + 1 : kept(0);
}

static __used whole long twin_tail(long arg)
{
	return twin_leaf(arg + 10);
}

static __used whole unsigned long twin_leave(unsigned long arg)
{
	return int_sqrt(arg);
}

static unsigned long (*twin_pointer)(unsigned long arg);

static __used whole unsigned long twin_indirect(unsigned long arg)
{
	return twin_pointer(arg);
}

static __used whole long twin_fail(long arg)
{
	return kept(-ENOSPC);
}

static __used whole long twin_root(long arg)
{
	arg = twin_stack(twin_static(twin_key(arg)));
	arg = twin_tail(arg + twin_recurse(2));
	return kept(arg + twin_leave(kept(49)) + (twin_fail(arg) == -ENOSPC));
}

/* An odd @arg flips the key and the call first. 49 only has its root taken. */
static notrace noinline long run_calls(long arg)
{
	WRITE_ONCE(twin_pointer, int_sqrt);
	if (arg == 49)
		return kept(twin_indirect(kept(arg)));
	if (arg & 1)
		static_branch_enable(&twin_static_key);
	else
		static_branch_disable(&twin_static_key);
	static_call_update(twin_call, arg & 1 ? twin_other : twin_leaf);
	return kept(twin_root(arg));
}

static __used whole int __init twin_init(void)
{
	return kept(twin_leaf(-1));
}

static void __exit twin_exit(void)
{
}

module_init(twin_init);
module_exit(twin_exit);

MODULE_DESCRIPTION("Calls that every kind of sled must show alike, for ksled's tests");
MODULE_LICENSE("GPL");
