// SPDX-License-Identifier: GPL-2.0
/*
 * Turning a trace's times into those of other clocks.
 *
 * The kernel samples them all once a second. Between two samples a clock is taken
 * to run evenly, so no error adds up. If it jumped, it did so just after the first.
 */
#include <sys/ioctl.h>

#include "file/clocks.h"
#include "file/trace.h"

/* A clock that is being corrected runs at most a tenth too fast or too slow. */
#define MAX_SLEW_DIVISOR	8

int ksled__clocks_add(struct clocks *clocks, const struct ksled_clock_sample *sample)
{
	struct ksled_clock_sample *samples;

	if (sample->tsc <= clocks->last_tsc)
		return 0;
	samples = ksled__grow(clocks->samples, clocks->count, sizeof(*samples));
	if (!samples)
		return fail_nomem();
	clocks->samples = samples;
	clocks->last_tsc = sample->tsc;
	samples[clocks->count++] = *sample;
	return 0;
}

int ksled__clocks_store(struct clocks *clocks, int device, bool now, struct writer *writer)
{
	bool last = false;
	int err = 0;

	clocks->count = 0;
	while (!err && !last) {
		struct ksled_clock_request request = { clocks->last_tsc };

		if (ioctl(device, KSLED_IOC_GET_CLOCK, &request))
			return fail_errno("cannot read the kernel's clocks");
		last = request.sample.flags & KSLED_SAMPLE_NOW;
		if (now || !last)
			err = ksled__clocks_add(clocks, &request.sample);
	}
	if (err || !clocks->count)
		return err;
	return ksled__writer_add(writer, CHUNK_CLOCKS, sizeof(*clocks->samples), clocks->samples,
				 clocks->count * sizeof(*clocks->samples));
}

static u64 reading(const struct ksled_clock_sample *sample, enum ksled_clock clock)
{
	if (clock == KSLED_CLOCK_REALTIME)
		return sample->realtime_ns;
	return clock == KSLED_CLOCK_MONOTONIC ? sample->monotonic_ns : sample->log_ns;
}

static u64 scale(u64 value, u64 times, u64 over)
{
	return (u64)(((__uint128_t)value * times + over / 2) / over);
}

/* The first sample that is later than @tsc, or the end. */
static size_t find_next(const struct clocks *clocks, u64 tsc)
{
	size_t low = 0, high = clocks->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (clocks->samples[middle].tsc <= tsc)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

u64 ksled__clocks_time(const struct clocks *clocks, u32 tsc_khz, enum ksled_clock clock, u64 tsc)
{
	size_t index = find_next(clocks, tsc);
	const struct ksled_clock_sample *next = clocks->samples + index, *prev;
	u64 from, to, back, expected, slack;

	prev = index ? next - 1 : next;
	from = reading(prev, clock);
	if (index == clocks->count || tsc == prev->tsc)
		return from + cycles_to_ns(tsc - prev->tsc, tsc_khz);

	to = reading(next, clock);
	back = to - min_u64(to, cycles_to_ns(next->tsc - tsc, tsc_khz));
	if (!index)
		return back;

	expected = cycles_to_ns(next->tsc - prev->tsc, tsc_khz);
	slack = expected / MAX_SLEW_DIVISOR;
	if (to - from - (expected - slack) <= 2 * slack)
		return from + scale(tsc - prev->tsc, to - from, next->tsc - prev->tsc);
	/* The other two clocks never go back. They can stand still while the machine sleeps. */
	return clock == KSLED_CLOCK_REALTIME ? back : max_u64(back, from);
}

int ksled_trace_time(const struct ksled_trace *trace, enum ksled_clock clock, uint64_t tsc,
		     uint64_t *ns)
{
	if ((u32)clock > KSLED_CLOCK_DMESG)
		return fail(EINVAL, "there is no clock %u", clock);
	if (!trace->clocks.count)
		return fail(ENODATA, "%s is from an older ksled, which sampled no other clock",
			    trace->path);
	*ns = ksled__clocks_time(&trace->clocks, trace->info.tsc_khz, clock, tsc);
	return 0;
}
