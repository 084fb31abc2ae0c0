/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tracer's own share of a time, from the calibration in the trace.
 *
 * Of what recording adds to a call, one part falls between the call's own two
 * timestamps, and the rest falls to its caller. The library adds up what the
 * recorder's detours cost on top of that.
 */
#ifndef KSLED_COST_H
#define KSLED_COST_H

#include <sys/param.h>

#include "cli.h"

/* The part of @span in which its task was running. */
static inline uint64_t span_on_cpu(const struct ksled_span *span)
{
	return span->total - MIN(span->total, span->sleep + span->preempt + span->irq);
}

/* The cost of @inside inner parts and @outside outer ones, in cycles. */
static inline uint64_t cost_of(const struct ksled_trace_info *info, uint64_t inside, uint64_t outside)
{
	uint64_t inner = MIN(info->inside_millicycles, info->call_millicycles);

	return (inside * inner + outside * (info->call_millicycles - inner) + 500) / 1000;
}

/* In the total time of @calls calls, of which @span and @detours are the sums. */
static inline uint64_t cost_in_total(const struct ksled_trace_info *info, uint64_t calls,
				     const struct ksled_span *span, uint64_t detours)
{
	return MIN(cost_of(info, calls + span->descendants, span->descendants) + detours,
		   span_on_cpu(span));
}

/* In their self time. The other arguments are sums of the members of &struct ksled_call. */
static inline uint64_t cost_in_self(const struct ksled_trace_info *info, uint64_t calls,
				    uint64_t children, uint64_t hidden, uint64_t self_detours,
				    uint64_t self_cpu)
{
	return MIN(cost_of(info, calls + hidden, children + hidden) + self_detours, self_cpu);
}

#endif /* KSLED_COST_H */
