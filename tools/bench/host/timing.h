/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_BENCH_TIMING_H
#define KSLED_BENCH_TIMING_H

#include <time.h>

static inline double clock_ns(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static inline double now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

/* Every contender is called by this one loop. */
static __attribute__((noinline, unused, aligned(64))) void repeat(void (*subject)(void), long calls)
{
	asm("" : "+r" (subject));
	while (calls--)
		subject();
}

#endif /* KSLED_BENCH_TIMING_H */
