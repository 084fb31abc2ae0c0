// SPDX-License-Identifier: GPL-2.0
/*
 * The perf counters of a profile.
 *
 * Each is a pinned event on each CPU, which counts for whatever runs there. A
 * stack sees it through an offset, which changes at each task switch so that
 * the count stands still while the task is off its CPU, and goes on from there
 * on any other.
 *
 * An event cannot be read if the PMU has no room for it, or its CPU has been
 * offline. That spoils the calls that are open at the time, and no others.
 */
#include <linux/perf_event.h>
#include <linux/vmalloc.h>

#include "perf.h"
#include "runtime/mute.h"

/**
 * struct ksled_meter - the counters of one stack
 * @offset: What to add to this CPU's counts. While @paused, the counts themselves.
 * @now: The counts at the last ksled_perf_sample().
 * @paused: Its task is off its CPU.
 * @spoiled: The number of frames, from the first, whose counts mean nothing.
 * @frames: One for each of the stack's.
 */
struct ksled_meter {
	u64 offset[KSLED_MAX_COUNTERS];
	u64 now[KSLED_MAX_COUNTERS];
	bool paused;
	u32 spoiled;
	struct meter_frame {
		u64 start[KSLED_MAX_COUNTERS];
		struct ksled_usage used[KSLED_MAX_COUNTERS];
	} frames[KSLED_STACK_DEPTH];
};

struct ksled_perf_events {
	struct perf_event *of[KSLED_MAX_COUNTERS];
};

#define for_each_counter(i, perf) for ((i) = 0; (i) < (perf)->nr_counters; (i)++)

static void events_release(struct ksled_perf *perf, u32 counter)
{
	struct perf_event **event;
	int cpu;

	for_each_possible_cpu(cpu) {
		event = &per_cpu_ptr(perf->events, cpu)->of[counter];
		if (*event)
			perf_event_release_kernel(*event);
		*event = NULL;
	}
}

/* The ways in which perf says that a CPU cannot count something, or is offline. */
static bool is_lack(long err)
{
	return err == -ENOENT || err == -ENODEV || err == -EOPNOTSUPP || err == -EINVAL;
}

/* A machine with two kinds of core can have an event on one kind alone. */
static int events_create(struct ksled_perf *perf, u32 counter, const struct ksled_counter *request)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = request->type,
		.config = request->config,
		.pinned = true,
	};
	struct perf_event *event;
	int cpu, err = -EOPNOTSUPP;

	for_each_online_cpu(cpu) {
		event = perf_event_create_kernel_counter(&attr, cpu, NULL, NULL, NULL);
		if (!IS_ERR(event)) {
			per_cpu_ptr(perf->events, cpu)->of[counter] = event;
			err = 0;
		} else if (!is_lack(PTR_ERR(event))) {
			return PTR_ERR(event);
		}
	}
	return err;
}

/* It is @too_late once a call may be open. */
int ksled_perf_add(struct ksled_perf *perf, const struct ksled_counter *request, bool too_late)
{
	u32 counter = perf->nr_counters;
	int err;

	lockdep_assert_held(&ksled_lock);

	if (request->flags ||
	    (request->type != PERF_TYPE_HARDWARE && request->type != PERF_TYPE_SOFTWARE &&
	     request->type != PERF_TYPE_HW_CACHE && request->type != PERF_TYPE_RAW))
		return -EINVAL;
	if (too_late)
		return -EBUSY;
	if (counter == KSLED_MAX_COUNTERS)
		return -ENOSPC;

	perf->events = perf->events ?: alloc_percpu(struct ksled_perf_events);
	if (!perf->events)
		return -ENOMEM;
	err = events_create(perf, counter, request);
	if (!err && !perf->meters) {
		perf->meters = vcalloc(ksled_stacks_count(), sizeof(*perf->meters));
		err = perf->meters ? 0 : -ENOMEM;
	}
	if (err) {
		events_release(perf, counter);
		return err;
	}
	/* The switch probe may see this at once, but finds no stack in use. */
	WRITE_ONCE(perf->nr_counters, counter + 1);
	return 0;
}

/* Nothing may be left in the recorder or a probe. */
void ksled_perf_uninit(struct ksled_perf *perf)
{
	while (perf->nr_counters)
		events_release(perf, --perf->nr_counters);
	vfree(perf->meters);
	free_percpu(perf->events);
}

/*
 * Read this CPU's counts, in any context. It is what perf_event_read_local()
 * does for a pinned event, but that is not exported.
 */
static __always_inline bool events_read(struct ksled_perf *perf, u64 *counts)
{
	struct perf_event *event;
	unsigned long irqs;
	u32 i;

	/* With interrupts off, perf also cannot take an event off the PMU meanwhile. */
	irqs = ksled_mute_begin();
	for_each_counter(i, perf) {
		event = raw_cpu_read(perf->events->of[i]);
		if (!event || READ_ONCE(event->state) != PERF_EVENT_STATE_ACTIVE ||
		    READ_ONCE(event->oncpu) != raw_smp_processor_id())
			break;
		/* This may be a traced call of perf's own, which is moving it to another counter. */
		if (!is_software_event(event) && READ_ONCE(event->hw.state) & PERF_HES_STOPPED)
			break;
		event->pmu->read(event);
		counts[i] = local64_read(&event->count);
	}
	ksled_mute_end(irqs);
	return i == perf->nr_counters;
}

static __always_inline void meter_read(struct ksled_perf *perf, const struct ksled_stack *stack,
				       u64 *counts)
{
	struct ksled_meter *meter = &perf->meters[stack->index];
	u32 i;

	if (meter->paused)
		memset(counts, 0, sizeof(meter->now));
	else if (!events_read(perf, counts))
		meter->spoiled = stack->depth;
	for_each_counter(i, perf)
		counts[i] += meter->offset[i];
}

/* The top call of @stack has just begun. */
void ksled_perf_begin(struct ksled_perf *perf, struct ksled_stack *stack)
{
	struct ksled_meter *meter = &perf->meters[stack->index];
	struct meter_frame *frame = &meter->frames[stack->depth - 1];

	if (stack->depth == 1)
		meter->paused = false;
	meter->spoiled = min(meter->spoiled, stack->depth - 1);
	memset(frame->used, 0, sizeof(frame->used));
	meter_read(perf, stack, frame->start);
}

/* Calls of @stack are about to end, all at the same instant. */
void ksled_perf_sample(struct ksled_perf *perf, struct ksled_stack *stack)
{
	meter_read(perf, stack, perf->meters[stack->index].now);
}

static bool meter_is_sound(struct ksled_perf *perf, const struct ksled_meter *meter, u32 depth)
{
	const struct meter_frame *frame = &meter->frames[depth - 1];
	u32 i;

	/* A clock event can step back. */
	for_each_counter(i, perf)
		if ((s64)(meter->now[i] - frame->start[i] - frame->used[i].children) < 0)
			return false;
	return depth > meter->spoiled;
}

/* Do for the top call's counts what profile.c does for its time, if it is @timed. */
void ksled_perf_end(struct ksled_perf *perf, struct ksled_stack *stack, bool timed)
{
	const struct ksled_frame *call = ksled_stack_top(stack);
	struct ksled_meter *meter = &perf->meters[stack->index];
	struct meter_frame *frame = &meter->frames[stack->depth - 1];
	bool counted = timed && meter_is_sound(perf, meter, stack->depth);
	u32 i;

	if (timed && !counted)
		this_cpu_inc(call->sums->uncounted);

	for_each_counter(i, perf) {
		struct ksled_usage passed = frame->used[i];
		u64 count = meter->now[i] - frame->start[i];

		if (counted) {
			this_cpu_add(call->sums->counter_total[i], count - passed.inner);
			this_cpu_add(call->sums->counter_self[i], count - passed.children);
			passed = (struct ksled_usage) { count, count };
		}
		if (stack->depth > 1)
			frame[-1].used[i].children += passed.children;
		if (call->same)
			frame[-call->same].used[i].inner += passed.inner;
	}
}

/* Stop the counts of @stack, which may be NULL, or let them go on from this CPU's. */
void ksled_perf_pause(struct ksled_perf *perf, const struct ksled_stack *stack, bool pause)
{
	u64 counts[KSLED_MAX_COUNTERS];
	struct ksled_meter *meter;
	u32 i;

	if (!stack || !stack->depth)
		return;
	meter = &perf->meters[stack->index];
	if (meter->paused != pause && events_read(perf, counts)) {
		for_each_counter(i, perf)
			meter->offset[i] += pause ? counts[i] : -counts[i];
	} else {
		meter->spoiled = stack->depth;
	}
	meter->paused = pause;
}
