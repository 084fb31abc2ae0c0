// SPDX-License-Identifier: GPL-2.0
/* Time udelay() on each CPU. Reading the parameter gives a line for each. */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/timekeeping.h>
#include <linux/workqueue.h>

#define DELAY_US	200
#define ROUNDS		50

/* Interrupts and a busy host only ever add time, so the shortest round tells. */
static long shortest_delay(void *unused)
{
	u64 least = U64_MAX, start;
	int round;

	for (round = 0; round < ROUNDS; round++) {
		start = ktime_get_raw_ns();
		udelay(DELAY_US);
		least = min(least, ktime_get_raw_ns() - start);
	}
	return least;
}

static int delays_get(char *buffer, const struct kernel_param *param)
{
	int cpu, size = 0;

	cpus_read_lock();
	for_each_online_cpu(cpu)
		size += sysfs_emit_at(buffer, size, "%ld\n", work_on_cpu(cpu, shortest_delay, NULL));
	cpus_read_unlock();
	return size;
}

static const struct kernel_param_ops delays_ops = { .get = delays_get };
module_param_cb(delays, &delays_ops, NULL, 0400);
MODULE_PARM_DESC(delays, "The nanoseconds that udelay(200) takes on each CPU");

MODULE_DESCRIPTION("Times udelay()");
MODULE_LICENSE("GPL");
