/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_CLOCK_H
#define _KSLED_CLOCK_H

#include <linux/notifier.h>
#include <asm/tsc.h>

#include "base/ksled.h"

/*
 * What is added to the TSC. It changes only in a suspend, while one CPU runs. It and
 * the mask are global because the recorder reads them.
 */
extern u64 ksled_clock_offset;
/* For recorder.S: every bit but %KSLED_HEAD_NO_ROOM, or none if there is an offset to add. */
extern u64 ksled_clock_mask;

/* The clock of records, profiles and triggers. It counts cycles, and runs on through a suspend. */
static __always_inline u64 ksled_clock(void)
{
	return rdtsc_ordered() + READ_ONCE(ksled_clock_offset);
}

static __always_inline u64 ksled_clock_unordered(void)
{
	return rdtsc() + READ_ONCE(ksled_clock_offset);
}

#define KSLED_MAX_CLOCK_SAMPLES	1024

/**
 * struct ksled_clocks - how a recording's clock has compared with the kernel's others
 * @lock: Covers the samples. It nests inside the timekeeper's lock, so only the
 *	timekeeper's lockless accessors can be used.
 * @samples: Oldest first.
 * @nr_samples: Their number.
 * @after_jump: The last was taken just before the time was set.
 * @next_due: When to take another, in jiffies.
 * @notifier: Tells of ticks, and of jumps.
 * @suspend: Written by the one CPU that runs while timekeeping is suspended.
 * @suspend.asleep: It is suspended now.
 * @suspend.was_reset: The TSC has gone back meanwhile.
 * @suspend.began: When it began, on the recording's clock.
 * @suspend.began_ns: The same on CLOCK_BOOTTIME.
 * @suspend.latest: The last reading of the recording's clock.
 */
struct ksled_clocks {
	raw_spinlock_t lock;
	struct ksled_clock_sample samples[KSLED_MAX_CLOCK_SAMPLES];
	u32 nr_samples;
	bool after_jump;
	unsigned long next_due;
	struct notifier_block notifier;
	struct {
		bool asleep;
		bool was_reset;
		u64 began, began_ns;
		u64 latest;
	} suspend;
};

void ksled_clocks_init(struct ksled_clocks *clocks);
void ksled_clocks_follow(struct ksled_clocks *clocks);
void ksled_clocks_uninit(struct ksled_clocks *clocks);
void ksled_clocks_suspend_step(struct ksled_clocks *clocks, const char *action, bool start);
void ksled_clocks_get(struct ksled_clocks *clocks, struct ksled_clock_request *request);

#endif /* _KSLED_CLOCK_H */
