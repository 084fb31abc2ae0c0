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

#include "arch/x86/layout.h"
#include "clock.h"
#include "mute.h"

#define MAX_SAMPLES	KSLED_MAX_CLOCK_SAMPLES
#define SAMPLE_TRIES	3
/* The kernel may know only to the second how long it slept. */
#define SLEEP_SLACK_NS	(2 * NSEC_PER_SEC)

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
static void samples_thin(struct ksled_clocks *clocks)
{
	struct ksled_clock_sample *samples = clocks->samples;
	u32 from, to = 1;

	for (from = 1; from < MAX_SAMPLES; from++)
		if (from >= MAX_SAMPLES / 2 || from % 2 == 0 || samples[from].flags)
			samples[to++] = samples[from];

	from = to > MAX_SAMPLES - MAX_SAMPLES / 8 ? MAX_SAMPLES / 8 : 0;
	clocks->nr_samples = to - from;
	memmove(samples, samples + from, clocks->nr_samples * sizeof(*samples));
}

static void samples_add(struct ksled_clocks *clocks, u32 flags)
{
	unsigned long irqs = ksled_mute_begin();

	raw_spin_lock(&clocks->lock);
	if (clocks->nr_samples == MAX_SAMPLES)
		samples_thin(clocks);
	if (clocks->after_jump)
		flags |= KSLED_SAMPLE_AFTER_JUMP;
	clocks->samples[clocks->nr_samples++] = sample_take(flags);
	WRITE_ONCE(clocks->after_jump, !!(flags & KSLED_SAMPLE_BEFORE_JUMP));
	WRITE_ONCE(clocks->next_due, jiffies + HZ);
	raw_spin_unlock(&clocks->lock);
	ksled_mute_end(irqs);
}

/* At each tick, and when the time is set. The lockless accessors still give the old time. */
static int timekeeping_changed(struct notifier_block *block, unsigned long was_set, void *data)
{
	struct ksled_clocks *clocks = container_of(block, struct ksled_clocks, notifier);

	if (READ_ONCE(clocks->suspend.asleep))
		return NOTIFY_DONE;
	if (was_set || READ_ONCE(clocks->after_jump) ||
	    time_after_eq(jiffies, READ_ONCE(clocks->next_due)))
		samples_add(clocks, was_set ? KSLED_SAMPLE_BEFORE_JUMP : 0);
	return NOTIFY_DONE;
}

static void clock_advance(u64 cycles)
{
	WRITE_ONCE(ksled_clock_offset, ksled_clock_offset + cycles);
	WRITE_ONCE(ksled_clock_mask, 0);
}

static void suspend_begin(struct ksled_clocks *clocks)
{
	samples_add(clocks, KSLED_SAMPLE_BEFORE_JUMP);
	clocks->suspend.began_ns = ktime_get_boot_fast_ns();
	clocks->suspend.began = ksled_clock();
	clocks->suspend.latest = clocks->suspend.began;
	clocks->suspend.was_reset = false;
	WRITE_ONCE(clocks->suspend.asleep, true);
}

/* Modules can run before the kernel knows how long it slept. Until then, go on from before. */
static void suspend_mend_reset(struct ksled_clocks *clocks)
{
	s64 behind = clocks->suspend.latest - ksled_clock();

	if (behind > 0) {
		clock_advance(behind);
		clocks->suspend.was_reset = true;
	}
	clocks->suspend.latest = ksled_clock();
}

/* A TSC that ran on has measured the sleep better than the kernel may have. */
static void suspend_end(struct ksled_clocks *clocks)
{
	u64 counted = ksled_clock() - clocks->suspend.began;
	u64 counted_ns = mul_u64_u32_div(counted, NSEC_PER_MSEC, tsc_khz ?: 1);
	s64 missed_ns = ktime_get_boot_fast_ns() - clocks->suspend.began_ns - counted_ns;

	if (missed_ns > (clocks->suspend.was_reset ? 0 : SLEEP_SLACK_NS))
		clock_advance(mul_u64_u32_div(missed_ns, tsc_khz, NSEC_PER_MSEC));
	samples_add(clocks, KSLED_SAMPLE_RESUMED);
	WRITE_ONCE(clocks->suspend.asleep, false);
}

/*
 * From the suspend_resume tracepoint, which unlike a syscore hook comes before any
 * module's, and also tells of suspend-to-idle. If syscore_suspend() fails, there
 * is no syscore_resume(), and the devices are resumed next.
 */
void ksled_clocks_suspend_step(struct ksled_clocks *clocks, const char *action, bool start)
{
	bool to_idle = !strcmp(action, "timekeeping_freeze");

	if (!clocks->suspend.asleep) {
		if (start && (to_idle || !strcmp(action, "syscore_suspend")))
			suspend_begin(clocks);
		return;
	}

	/* Another CPU can end a suspend-to-idle, and its TSC may be a little behind. */
	if (!to_idle)
		suspend_mend_reset(clocks);
	if (to_idle || !strcmp(action, start ? "dpm_resume_noirq" : "syscore_resume"))
		suspend_end(clocks);
}

/* Without ksled_lock. */
void ksled_clocks_get(struct ksled_clocks *clocks, struct ksled_clock_request *request)
{
	u32 i;

	raw_spin_lock_irq(&clocks->lock);
	for (i = clocks->nr_samples; i && clocks->samples[i - 1].tsc > request->after_tsc; i--)
		;
	request->sample = i < clocks->nr_samples ? clocks->samples[i] : sample_take(KSLED_SAMPLE_NOW);
	raw_spin_unlock_irq(&clocks->lock);
}

void ksled_clocks_init(struct ksled_clocks *clocks)
{
	raw_spin_lock_init(&clocks->lock);
	clocks->notifier.notifier_call = timekeeping_changed;
}

/* Take the first sample now, and go on taking them. */
void ksled_clocks_follow(struct ksled_clocks *clocks)
{
	/* It fails only if it is registered already. */
	pvclock_gtod_register_notifier(&clocks->notifier);
}

/* Nothing may be left in the recorder or a probe. */
void ksled_clocks_uninit(struct ksled_clocks *clocks)
{
	pvclock_gtod_unregister_notifier(&clocks->notifier);
	ksled_clock_offset = 0;
	ksled_clock_mask = ~(u64)KSLED_HEAD_NO_ROOM;
}
