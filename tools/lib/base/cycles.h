/* SPDX-License-Identifier: GPL-2.0 */
/* The one conversion between TSC cycles and nanoseconds. The command uses it too. */
#ifndef KSLED_LIB_CYCLES_H
#define KSLED_LIB_CYCLES_H

#include <stdint.h>

#define NS_PER_MS	1000000

/* Rounded to the nearest. */
static inline uint64_t cycles_to_ns(uint64_t cycles, uint64_t khz)
{
	return cycles / khz * NS_PER_MS + (cycles % khz * NS_PER_MS + khz / 2) / khz;
}

/* The fewest cycles that are shown as @ns or more, so that a time that is shown can be a limit. */
static inline uint64_t ns_to_cycles(uint64_t ns, uint64_t khz)
{
	__uint128_t cycles = ((__uint128_t)ns * khz - khz / 2 + NS_PER_MS - 1) / NS_PER_MS;

	if (!ns)
		return 0;
	return cycles < INT64_MAX ? (uint64_t)cycles : INT64_MAX;
}

#endif /* KSLED_LIB_CYCLES_H */
