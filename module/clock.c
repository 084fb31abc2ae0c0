// SPDX-License-Identifier: GPL-2.0
/*
 * The recording's clock, and how it compares with the kernel's others.
 *
 * A suspend can reset or halt the TSC. An offset makes up for that, so nothing
 * that takes or compares times needs to know.
 *
 * The time of day and the log's clock drift from the TSC, and can jump. So all
 * are sampled once a second, and on both sides of each jump.
 */
#include <linux/pvclock_gtod.h>
#include <linux/sched/clock.h>
#include <linux/timekeeping.h>

#include "clock.h"
#include "layout.h"

#define MAX_SAMPLES	1024
#define SAMPLE_TRIES	3
/* The kernel may know only to the second how long it slept. */
#define SLEEP_SLACK_NS	(2 * NSEC_PER_SEC)

/* Nests inside the timekeeper's lock, so only its lockless accessors can be used. */
static DEFINE_RAW_SPINLOCK(samples_lock);
static struct ksled_clock_sample samples[MAX_SAMPLES];
static u32 nr_samples;
static bool after_jump;
static unsigned long next_due;		/* in jiffies */

/* Written by the one CPU that runs while timekeeping is suspended. */
static struct {
	bool asleep;
	bool was_reset;
	u64 began, began_ns;		/* on our clock, and on CLOCK_BOOTTIME */
	u64 latest;
} suspend;

/* An NMI or a hypervisor can come between the readings, so keep the closest set. */
static struct ksled_clock_sample sample_take(u32 flags)
{
	struct ksled_clock_sample best, now = { .flags = flags };
	u64 before, cycles, least = 0;
	int i;

	for (i = 0; i < SAMPLE_TRIES; i++) {
		before = ksled_clock();
		now.log_ns = local_clock();
		now.realtime_ns = ktime_get_real_fast_ns();
		now.monotonic_ns = ktime_get_mono_fast_ns();
		cycles = ksled_clock() - before;
		now.tsc = before + cycles / 2;
		if (!i || cycles < least) {
			least = cycles;
			best = now;
		}
	}
	return best;
}

/* Halve the older half, so that any age is covered. Jumps go only if there is little else. */
static void samples_thin(void)
{
	u32 from, to = 1;

	for (from = 1; from < MAX_SAMPLES; from++)
		if (from >= MAX_SAMPLES / 2 || from % 2 == 0 || samples[from].flags)
			samples[to++] = samples[from];

	from = to > MAX_SAMPLES - MAX_SAMPLES / 8 ? MAX_SAMPLES / 8 : 0;
	nr_samples = to - from;
	memmove(samples, samples + from, nr_samples * sizeof(*samples));
}

static void samples_add(u32 flags)
{
	unsigned long irqs;

	raw_spin_lock_irqsave(&samples_lock, irqs);
	if (nr_samples == MAX_SAMPLES)
		samples_thin();
	samples[nr_samples++] = sample_take(flags | (after_jump ? KSLED_SAMPLE_AFTER_JUMP : 0));
	WRITE_ONCE(after_jump, !!(flags & KSLED_SAMPLE_BEFORE_JUMP));
	WRITE_ONCE(next_due, jiffies + HZ);
	raw_spin_unlock_irqrestore(&samples_lock, irqs);
}

/* At each tick, and when the time is set. The lockless accessors still give the old time. */
static int timekeeping_changed(struct notifier_block *block, unsigned long was_set, void *data)
{
	if (READ_ONCE(suspend.asleep))
		return NOTIFY_DONE;
	if (was_set || READ_ONCE(after_jump) || time_after_eq(jiffies, READ_ONCE(next_due)))
		samples_add(was_set ? KSLED_SAMPLE_BEFORE_JUMP : 0);
	return NOTIFY_DONE;
}

static struct notifier_block timekeeping_notifier = { .notifier_call = timekeeping_changed };

static void clock_advance(u64 cycles)
{
	WRITE_ONCE(ksled_clock_offset, ksled_clock_offset + cycles);
	WRITE_ONCE(ksled_clock_room_mask, 0);
}

static void suspend_begin(void)
{
	samples_add(KSLED_SAMPLE_BEFORE_JUMP);
	suspend.began_ns = ktime_get_boot_fast_ns();
	suspend.began = ksled_clock();
	suspend.latest = suspend.began;
	suspend.was_reset = false;
	WRITE_ONCE(suspend.asleep, true);
}

/* Modules can run before the kernel knows how long it slept. Until then, go on from before. */
static void suspend_mend_reset(void)
{
	s64 behind = suspend.latest - ksled_clock();

	if (behind > 0) {
		clock_advance(behind);
		suspend.was_reset = true;
	}
	suspend.latest = ksled_clock();
}

/* A TSC that ran on has measured the sleep better than the kernel may have. */
static void suspend_end(void)
{
	u64 counted_ns = mul_u64_u32_div(ksled_clock() - suspend.began, NSEC_PER_MSEC, tsc_khz ?: 1);
	s64 missed_ns = ktime_get_boot_fast_ns() - suspend.began_ns - counted_ns;

	if (missed_ns > (suspend.was_reset ? 0 : SLEEP_SLACK_NS))
		clock_advance(mul_u64_u32_div(missed_ns, tsc_khz, NSEC_PER_MSEC));
	samples_add(KSLED_SAMPLE_RESUMED);
	WRITE_ONCE(suspend.asleep, false);
}

/*
 * From the suspend_resume tracepoint, which unlike a syscore hook comes before any
 * module's, and also tells of suspend-to-idle. If syscore_suspend() fails, there
 * is no syscore_resume(), and the devices are resumed next.
 */
void ksled_clock_suspend_step(const char *action, bool start)
{
	bool to_idle = !strcmp(action, "timekeeping_freeze");

	if (!suspend.asleep) {
		if (start && (to_idle || !strcmp(action, "syscore_suspend")))
			suspend_begin();
		return;
	}

	/* Another CPU can end a suspend-to-idle, and its TSC may be a little behind. */
	if (!to_idle)
		suspend_mend_reset();
	if (to_idle || !strcmp(action, start ? "dpm_resume_noirq" : "syscore_resume"))
		suspend_end();
}

/* Without ksled_lock. */
void ksled_clock_get(struct ksled_clock_request *request)
{
	u32 i;

	raw_spin_lock_irq(&samples_lock);
	for (i = nr_samples; i && samples[i - 1].tsc > request->after_tsc; i--)
		;
	request->sample = i < nr_samples ? samples[i] : sample_take(KSLED_SAMPLE_NOW);
	raw_spin_unlock_irq(&samples_lock);
}

void ksled_clock_init(void)
{
	/* It fails only if it is registered already. It takes the first sample. */
	pvclock_gtod_register_notifier(&timekeeping_notifier);
}

/* Nothing may be left in the recorder or a probe. It need not have been initialised. */
void ksled_clock_uninit(void)
{
	pvclock_gtod_unregister_notifier(&timekeeping_notifier);
	nr_samples = 0;
	after_jump = false;
	suspend.asleep = false;
	ksled_clock_offset = 0;
	ksled_clock_room_mask = KSLED_HEAD_ROOM_MASK;
}
