// SPDX-License-Identifier: GPL-2.0
/*
 * Measure what recording adds to a call, by recording an empty function into
 * this CPU's ring and then wiping it. The best round counts, so the result is
 * the cost with warm caches: a lower bound.
 */
#include <linux/sched.h>
#include <asm/tsc.h>

#include "calibrate.h"
#include "gate.h"
#include "runtime/shortcut.h"

/* Few enough for one segment, even with arguments and return values. */
#define CALLS	100
#define ROUNDS	16

/* The least cycles that some calls have taken: in all, and between each one's two timestamps. */
struct timing {
	u64 whole;
	u64 inside;
};

static noinline u64 time_calls(void (*func)(void), int calls)
{
	u64 start = rdtsc_ordered();

	OPTIMIZER_HIDE_VAR(func);
	while (calls--)
		func();
	return rdtsc_ordered() - start;
}

/* The empty function's events are of kind NONE, and entries alternate with exits. */
static u64 time_inside(int cpu, u64 pos)
{
	const struct ksled_record *record;
	u64 sum = 0, entry = 0;
	bool open = false;

	for (; (record = ksled_ring_slot(cpu, pos)); pos++) {
		if (KSLED_RECORD_KIND(record) != KSLED_EV_NONE)
			continue;
		if (open)
			sum += KSLED_RECORD_TSC(record) - entry;
		entry = KSLED_RECORD_TSC(record);
		open = !open;
	}
	return sum;
}

static void time_recorded(struct timing *best, int calls)
{
	u64 first = ksled_ring_head(smp_processor_id());

	best->whole = min(best->whole, time_calls(ksled_empty_patched, calls));
	best->inside = min(best->inside, time_inside(smp_processor_id(), first));
}

static u64 excess(u64 value, u64 base)
{
	return value - min(value, base);
}

static void calibrate(struct ksled_cost *cost)
{
	struct timing many = { U64_MAX, U64_MAX }, one = many, detour = many;
	u64 bare = U64_MAX, whole;
	int round;

	for (round = 0; round < ROUNDS; round++) {
		/* While a reschedule is due, the recorder's preemption points cost more. */
		cond_resched();
		local_irq_disable();
		bare = min(bare, time_calls(ksled_empty_unpatched, CALLS));
		ksled_ring_open_here();
		/* The first call opens the segment. */
		ksled_empty_patched();
		time_recorded(&many, CALLS);
		time_recorded(&one, 1);
		/* After any change to a ring, as after a switch, an event has to name its task. */
		ksled_ring_open_here();
		time_recorded(&detour, 1);
		ksled_ring_rewind_here();
		local_irq_enable();
	}
	whole = excess(many.whole, bare);
	cost->call_millicycles = whole * 1000 / CALLS;
	cost->inside_millicycles = min(many.inside, whole) * 1000 / CALLS;
	whole = excess(detour.whole, one.whole);
	cost->after_cycles = min(excess(detour.inside, one.inside), whole);
	cost->before_cycles = whole - cost->after_cycles;
}

int ksled_calibrate(struct ksled_tracer *tracer, struct ksled_cost *cost)
{
	struct ksled_scope *scope = &tracer->rec.scope;
	pid_t own_tgid = scope->own_tgid;
	struct ksled_gate gate = tracer->gate;
	bool narrow = scope->narrow;
	int err;

	if (tracer->rec.has_run)
		return -EBUSY;
	err = ksled_gate_prepare(tracer);
	if (err)
		return err;

	ksled_recorder_patch_empty(ksled_trace_variant(tracer, KSLED_RECORD_ARGS, false),
				   ksled_trace_variant(tracer, KSLED_RECORD_RETVAL, false));
	/* The calls of a task that is left out cost something else, and write nothing. */
	WRITE_ONCE(scope->narrow, false);
	WRITE_ONCE(scope->own_tgid, -1);
	tracer->gate = (struct ksled_gate) { .depth = gate.under ? KSLED_MAX_DEPTH : gate.depth };
	ksled_shortcuts_end();
	/* A hit must see all that was set up for it. */
	smp_store_release(&ksled_tracing, tracer);
	calibrate(cost);
	WRITE_ONCE(ksled_tracing, NULL);
	tracer->gate = gate;
	WRITE_ONCE(scope->own_tgid, own_tgid);
	WRITE_ONCE(scope->narrow, narrow);
	return 0;
}
