// SPDX-License-Identifier: GPL-2.0
/*
 * Clocks and suspends, for a machine of one CPU. Writing to a parameter:
 *
 *	tell	Calls nap_tell(), which logs the time of day and CLOCK_MONOTONIC.
 *	nap	Calls nap_sleep(), which suspends the system's core for an hour. It
 *		calls nap_work() before, at the earliest moment of resuming, and after.
 *
 * The devices stay up, as the root filesystem would not survive. The hour is put
 * on the RTC, which is how the kernel learns of it, so the TSC misses it.
 *
 * An emulated TSC cannot be reset. The number written to "nap" is 0, or the address
 * of ksled's offset to the TSC, and taking the TSC from that looks just the same.
 */
#include <linux/delay.h>
#include <linux/mc146818rtc.h>
#include <linux/module.h>
#include <linux/rtc.h>
#include <linux/syscore_ops.h>
#include <trace/events/power.h>
#include <asm/tsc.h>

#define traced __attribute__((__noipa__))

static traced int nap_tell(const char *text, const struct kernel_param *param)
{
	pr_info("%s %llu %llu\n", __func__, ktime_get_real_ns(), ktime_get_ns());
	return 0;
}

static traced int nap_work(void)
{
	udelay(1000);
	return 0;
}

static notrace void resuming(void *data, const char *action, int value, bool start)
{
	if (start && !strcmp(action, "syscore_resume"))
		nap_work();
}

static notrace void set_rtc(time64_t seconds)
{
	struct rtc_time time;

	rtc_time64_to_tm(seconds, &time);
	mc146818_set_time(&time);
}

static traced int nap_sleep(u64 *offset)
{
	time64_t now = ktime_get_real_seconds();
	int err;

	nap_work();
	local_irq_disable();
	set_rtc(now);
	err = syscore_suspend();
	if (!err) {
		/* As the firmware does. The kernel runs on for a while before it says so. */
		trace_suspend_resume("machine_suspend", 0, true);
		if (offset)
			*offset -= rdtsc();
		set_rtc(now + 3600);
		trace_suspend_resume("machine_suspend", 0, false);
		syscore_resume();
	}
	local_irq_enable();
	nap_work();
	return err;
}

static notrace int nap_set(const char *text, const struct kernel_param *param)
{
	unsigned long offset;
	int err;

	if (kstrtoul(text, 16, &offset) || num_online_cpus() != 1)
		return -EINVAL;
	err = register_trace_suspend_resume(resuming, NULL);
	if (err)
		return err;
	err = nap_sleep((u64 *)offset);
	unregister_trace_suspend_resume(resuming, NULL);
	return err;
}

static const struct kernel_param_ops tell_ops = { .set = nap_tell };
static const struct kernel_param_ops nap_ops = { .set = nap_set };

module_param_cb(tell, &tell_ops, NULL, 0200);
module_param_cb(nap, &nap_ops, NULL, 0200);

MODULE_DESCRIPTION("Clocks and suspends for ksled's tests");
MODULE_LICENSE("GPL");
