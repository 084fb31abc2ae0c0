// SPDX-License-Identifier: GPL-2.0
/* The fixture's functions in C. Those that need exact instructions are in fix_shapes.S. */
#include <linux/completion.h>
#include <linux/delay.h>
#include <linux/jump_label.h>
#include <linux/module.h>
#include <linux/sched.h>
#include <linux/stacktrace.h>
#include <linux/static_call.h>
#include <linux/stdarg.h>

#include "fix.h"

/* Keeps the call before it from becoming a tail call. */
static __always_inline long kept(long value)
{
	OPTIMIZER_HIDE_VAR(value);
	return value;
}

traced long fix_empty(long arg)
{
	/* Or clang would drop its calls. */
	barrier();
	return arg;
}

traced long fix_leaf(long arg)
{
	return arg + 1;
}

traced long fix_other(long arg)
{
	return arg + 2;
}

traced long fix_irq(long arg)
{
	return kept(fix_empty(arg));
}

traced long fix_pair(long arg)
{
	return kept(fix_leaf(fix_leaf(arg)));
}

traced long fix_nest(long arg)
{
	return kept(fix_other(fix_pair(arg)));
}

traced long fix_echo(long arg)
{
	return arg;
}

/* As an int function returns it: the top half of rax is zero. */
traced long fix_echo_int(long arg)
{
	return (u32)arg;
}

traced long fix_spin(long us)
{
	u64 end = rdtsc_ordered() + (u64)us * tsc_khz / USEC_PER_MSEC;

	while (rdtsc_ordered() < end)
		barrier();
	return us;
}

/* A sleep is short if jiffies are behind, as when the host keeps the CPU that counts them waiting. */
static noinline notrace void sleep_at_least(long ms)
{
	ktime_t end = ktime_add_ms(ktime_get(), ms);

	msleep(ms);
	while (ktime_before(ktime_get(), end))
		cpu_relax();
}

traced long fix_sleep(long ms)
{
	sleep_at_least(ms);
	return ms;
}

traced long fix_migrate(long cpu)
{
	return kept(set_cpus_allowed_ptr(current, cpumask_of(cpu)));
}

static DECLARE_COMPLETION(gate);
static atomic_t at_gate;

traced long fix_gate(long arg)
{
	atomic_inc(&at_gate);
	return kept(wait_for_completion_killable(&gate));
}

/* Wait until @count tasks are inside fix_gate(), then let them go. -@count only waits. */
notrace long fix_open_gate(long count)
{
	while (atomic_read(&at_gate) < abs(count))
		if (msleep_interruptible(5))
			return -EINTR;
	for (; count > 0; count--) {
		atomic_dec(&at_gate);
		complete(&gate);
	}
	return 0;
}

/* Each level spins for 100 us, in fix_spin(). */
traced long fix_recurse(long depth)
{
	fix_spin(100);
	return depth > 1 ? kept(fix_recurse(depth - 1)) + 1 : 1;
}

static traced long fix_eight(long a, long b, long c, long d, long e, long f, long g, long h)
{
	return a + 10 * (b + 10 * (c + 10 * (d + 10 * (e + 10 * (f + 10 * (g + 10 * h))))));
}

static traced long fix_varargs(int count, ...)
{
	long digits = 0;
	va_list args;

	va_start(args, count);
	while (count--)
		digits = 10 * digits + va_arg(args, long);
	va_end(args);
	return digits;
}

struct two_words {
	long rax, rdx;
};

static traced struct two_words fix_wide(long arg)
{
	return (struct two_words) { arg, ~arg };
}

/* One bit for each convention that was kept. */
traced long fix_abi(long arg)
{
	struct two_words wide = fix_wide(arg);

	return (fix_eight(1, 2, 3, 4, 5, 6, 7, 8) == 87654321) |
	       (fix_varargs(8, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L) == 12345678) << 1 |
	       (wide.rax == arg && wide.rdx == ~arg) << 2;
}

/* A digest of the stack trace, above its depth. */
static traced long fix_stack_inner(void)
{
	unsigned long trace[32], digest = 0;
	unsigned int i, depth = stack_trace_save(trace, ARRAY_SIZE(trace), 0);

	for (i = 0; i < depth; i++)
		digest = digest * 31 + trace[i];
	return digest << 8 | depth;
}

static traced long fix_stack_middle(void)
{
	return kept(fix_stack_inner());
}

traced long fix_stack(long arg)
{
	return kept(fix_stack_middle());
}

static DEFINE_STATIC_KEY_FALSE(fix_static_key);

traced long fix_key(long arg)
{
	if (static_branch_unlikely(&fix_static_key))
		return kept(fix_other(arg));
	return kept(fix_leaf(arg));
}

notrace long fix_set_key(long on)
{
	if (on)
		static_branch_enable(&fix_static_key);
	else
		static_branch_disable(&fix_static_key);
	return 0;
}

DEFINE_STATIC_CALL(fix_static_call, fix_leaf);

traced long fix_static(long arg)
{
	return kept(static_call(fix_static_call)(arg));
}

traced long fix_static_tail(long arg)
{
	return static_call(fix_static_call)(arg);
}

notrace long fix_set_static(long other)
{
	static_call_update(fix_static_call, other ? fix_other : fix_leaf);
	return 0;
}

/* fix_shapes.S and ksled_life each have a helper() too. */
static traced long helper(long arg)
{
	return arg + 3;
}

long fix_second_helper(long arg);

traced long fix_helpers(long arg)
{
	return kept(fix_second_helper(fix_second_helper(helper(arg))));
}
