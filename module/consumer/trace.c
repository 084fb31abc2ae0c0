// SPDX-License-Identifier: GPL-2.0
/*
 * A trace: each entry and exit becomes a record in the ring of its CPU.
 *
 * Most events never get here, because recorder.S writes them by itself. It calls
 * this file when a ring needs attention, and for events that read memory, that may fire
 * a trigger or that may be a tail call. A trace with a gate uses gate.c instead.
 */
#include <linux/log2.h>
#include <linux/mm.h>
#include <linux/sizes.h>

#include "gate.h"
#include "runtime/census.h"
#include "runtime/done.h"
#include "runtime/fetch.h"
#include "runtime/follow.h"
#include "runtime/task.h"
#include "runtime/wake.h"
#include "runtime/wakeup.h"
#include "sdk/ksled_api.h"
#include "trace.h"

#define DEFAULT_RING_BYTES	SZ_8M
#define DEFAULT_TOTAL_BYTES	SZ_2G

static_assert(KSLED_KIND_ENTRY == KSLED_EV_ENTRY && KSLED_KIND_EXIT == KSLED_EV_EXIT);
static_assert(KSLED_KIND_DATA == KSLED_EV_DATA && KSLED_MAX_ERRNO == MAX_ERRNO);

struct ksled_tracer *ksled_tracing __read_mostly;
u32 ksled_below_errors __read_mostly;

/* The assembly reads no values at a return. */
static void open_shortcut(struct ksled_tracer *tracer, struct ksled_stack *stack, u64 epoch)
{
	if (!tracer->reads_results)
		ksled_stack_open_shortcut(stack, epoch, READ_ONCE(tracer->triggers.least_cycles));
}

/* A watched function has been entered, and has recorded that at @tsc. */
static void watch_entry(struct ksled_tracer *tracer, u32 what, u16 sp, u64 tsc, bool shared, u64 epoch)
{
	struct ksled_stack *stack = ksled_stack_get(&tracer->rec.stacks, sp, true);
	struct ksled_frame *frame = NULL;

	if (stack) {
		frame = ksled_stack_push(stack, what & KSLED_MAX_ID, sp, what & KSLED_WHAT_UNSEEN,
					 shared);
		if (frame)
			ksled_triggers_begin(frame, tsc, true);
		open_shortcut(tracer, stack, epoch);
		ksled_stack_put(stack);
	}
	if (!frame)
		this_cpu_inc(ksled_ring.untracked);
}

static __always_inline void record_entry(u32 what, u16 sp, struct ksled_arguments args, bool shared)
{
	u64 tsc, epoch = ksled_epoch_now();
	struct ksled_tracer *tracer;

	preempt_disable_notrace();
	tracer = ksled_tracer_here();
	if (tracer && shared && ksled_tracer_is_gated(tracer)) {
		ksled_gate_enter(tracer, what, sp, args, true);
	} else if (tracer) {
		tsc = ksled_tracer_put_entry(tracer, what, sp, args);
		if (what & KSLED_WHAT_WATCHED)
			watch_entry(tracer, what, sp, tsc, shared, epoch);
	}
	preempt_enable_notrace();
}

static __always_inline void record_exit(u32 what, const struct ksled_regs *regs, u16 sp, bool watched)
{
	u64 epoch = ksled_epoch_now();
	struct ksled_tracer *tracer;
	struct ksled_stack *stack;

	preempt_disable_notrace();
	tracer = ksled_tracer_here();
	if (tracer) {
		/* A trigger would never see the end of a call that it does not watch. */
		what = ksled_follow(what, regs, watched ? KSLED_WHAT_WATCHED : 0);
		stack = watched ? ksled_stack_get(&tracer->rec.stacks, sp, false) : NULL;
		if (stack && ksled_stack_exit(stack, what >> 24, 0, sp))
			ksled_tracer_end_call(tracer, stack, what, sp, regs);
		else
			ksled_tracer_put_exit(tracer, what, sp, regs);
		if (stack) {
			open_shortcut(tracer, stack, epoch);
			ksled_stack_put(stack);
		}
	}
	preempt_enable_notrace();
}

asmlinkage void ksled_trace_entry(u32 what, const struct ksled_regs *regs, u32 sp)
{
	record_entry(what, sp, ksled_arguments_of(regs), false);
}

asmlinkage void ksled_trace_exit(u32 what, const struct ksled_regs *regs, u32 sp)
{
	record_exit(what, regs, sp, false);
}

asmlinkage void ksled_trace_watched_exit(u32 what, const struct ksled_regs *regs, u32 sp)
{
	record_exit(what, regs, sp, true);
}

/* The pinned recorder has found that it is time to be preempted. */
asmlinkage void ksled_trace_resched(void)
{
	preempt_disable_notrace();
	preempt_enable_notrace();
}

static void tracer_slow_entry(u32 what, const struct pt_regs *regs)
{
	struct ksled_args args = ksled_ftrace_args(regs);

	record_entry(what, ksled_ftrace_sp(regs),
		     (struct ksled_arguments) { &args, (unsigned long *)regs->sp + 1 }, true);
}

static struct ksled_slow_route tracer_slow_route = { .enter = tracer_slow_entry };

static int tracer_prepare(struct ksled_owner *owner, const unsigned long *funcs)
{
	struct ksled_stacks *stacks = &owner->recording->stacks;
	struct ksled_tracer *tracer = ksled_tracer_of(owner->recording);
	int err = ksled_gate_prepare(tracer);

	if (ksled_source_is_kernel(&owner->text->source))
		WRITE_ONCE(tracer->rec.has_kernel, true);
	ksled_rules_prepare(owner);
	return err ?: ksled_stacks_are_used(stacks) ? ksled_tails_add(&stacks->tails, owner, funcs) : 0;
}

/* The cheapest recorder for events that carry what the KSLED_RECORD_* bits @values ask for. */
const struct ksled_variant *ksled_trace_variant(const struct ksled_tracer *tracer, u32 values, bool watched)
{
	bool rdtsc = tracer->rec.flags & KSLED_RECORD_RDTSC, wanted = tracer->rec.flags & values;

	if (ksled_tracer_is_gated(tracer))
		return &ksled_variant_gated[tracer->guarded];
	if (watched)
		return &ksled_variants_watched[rdtsc][wanted][tracer->guarded];
	return &ksled_variants_ring[rdtsc][tracer->pinned][wanted][tracer->guarded];
}

/* The same for an event that needs the C code. */
static const struct ksled_variant *variant_in_c(const struct ksled_tracer *tracer, bool watched)
{
	if (ksled_tracer_is_gated(tracer))
		return &ksled_variant_gated[tracer->guarded];
	return &(watched ? ksled_variant_watched_full : ksled_variant_full)[tracer->guarded];
}

static struct ksled_route tracer_route_entry(const struct ksled_owner *owner, u32 func)
{
	const struct ksled_tracer *tracer = ksled_tracer_of(owner->recording);
	u32 unseen = test_bit(func, owner->unseen) ? KSLED_WHAT_UNSEEN : 0;
	bool watched = ksled_rules_watch(owner, func);
	u32 what = ksled_what_for_entry(owner, func);

	if (owner->text->funcs[func].flags & KSLED_FUNC_LOG_ARGS)
		what |= KSLED_WHAT_ARGS;
	if (ksled_values_at_entry(owner, func))
		what |= KSLED_WHAT_VALUES;
	if (watched)
		what |= KSLED_WHAT_WATCHED | unseen;
	if (ksled_tracer_is_gated(tracer))
		what |= unseen | (test_bit(func, owner->roots) ? KSLED_WHAT_ROOT : 0);

	if (what & (KSLED_WHAT_ARGS | KSLED_WHAT_VALUES))
		return (struct ksled_route) { variant_in_c(tracer, watched), what };
	return (struct ksled_route) { ksled_trace_variant(tracer, KSLED_RECORD_ARGS, watched), what };
}

static struct ksled_route tracer_route_sled(const struct ksled_owner *owner,
					   const struct ksled_text_sled *sled)
{
	const struct ksled_tracer *tracer = ksled_tracer_of(owner->recording);
	bool watched = !ksled_tracer_is_gated(tracer) && ksled_rules_watch(owner, sled->func);
	struct ksled_route route = { .needed = watched ? KSLED_WHAT_WATCHED : 0 };
	enum ksled_kind kind;

	if (BIT(sled->kind) & KSLED_SLEDS_EVENTS) {
		kind = !test_bit(sled->func, owner->selected) ? KSLED_EV_NONE :
		       sled->kind == KSLED_SLED_CUSTOM ? KSLED_EV_CUSTOM : KSLED_EV_TYPED;
		return (struct ksled_route) { &ksled_variant_event,
					      ksled_what(kind, owner->first_function + sled->func) };
	}
	route.what = ksled_follow_prepare(owner, sled);
	route.variant = route.what >> KSLED_WHAT_VIA_SHIFT ? variant_in_c(tracer, watched) :
			ksled_trace_variant(tracer, route.what >> 24 == KSLED_EV_EXIT ?
						    KSLED_RECORD_RETVAL : 0, watched);
	return route;
}

/* Tell readers that open calls of these functions will show no exit. */
static void tracer_removed(struct ksled_owner *owner, const unsigned long *funcs)
{
	u32 func;

	ksled_for_each_in_set(func, funcs, owner) {
		if (ksled_rules_watch(owner, func) ||
		    ksled_tracer_is_gated(ksled_tracer_of(owner->recording)))
			ksled_stacks_forget(&owner->recording->stacks);
		preempt_disable();
		ksled_ring_write(ksled_what(KSLED_EV_UNPATCH, owner->first_function + func), 0, NULL, 0);
		preempt_enable();
	}
}

/* All rings together may take half of memory, and what a head can address. */
static u64 memory_limit(void)
{
	return min_t(u64, (u64)totalram_pages() * PAGE_SIZE / 2, BIT_ULL(63 - KSLED_HEAD_BYTE_SHIFT));
}

/* By default they take no more than a thirty-second of it, nor than is soon zeroed. */
static u32 default_ring_bytes(void)
{
	u64 total = min_t(u64, memory_limit() / 16, DEFAULT_TOTAL_BYTES);

	return rounddown_pow_of_two(clamp_t(u64, total / nr_cpu_ids, KSLED_MIN_RING_BYTES,
					    DEFAULT_RING_BYTES));
}

static bool tracer_settle(struct ksled_config *config)
{
	config->ring_bytes = config->ring_bytes ?: default_ring_bytes();
	return is_power_of_2(config->ring_bytes) && config->ring_bytes >= KSLED_MIN_RING_BYTES &&
	       config->ring_bytes <= KSLED_MAX_RING_BYTES && config->depth <= KSLED_MAX_DEPTH;
}

static int tracer_init(struct ksled_recording *rec, const struct ksled_config *config)
{
	struct ksled_tracer *tracer = ksled_tracer_of(rec);
	int err;

	ksled_events_init(&tracer->events, ksled_message_tracepoint);
	if ((u64)config->ring_bytes * nr_cpu_ids > memory_limit())
		return -ENOMEM;
	err = ksled_area_alloc(&tracer->slots, config->ring_bytes) ?:
	      ksled_area_alloc(&tracer->cursors, sizeof(struct ksled_cursor));
	if (err)
		return err;

	tracer->gate = (struct ksled_gate) { rec->flags & KSLED_RECORD_UNDER, config->depth };
	tracer->pinned = preempt_model_preemptible();
	tracer->guarded = rec->flags & (KSLED_RECORD_FILTER | KSLED_RECORD_UNDER);
	ksled_below_errors = rec->flags & KSLED_RECORD_ERRORS ? -MAX_ERRNO - 1 : U32_MAX;
	ksled_triggers_init(&tracer->triggers, rec);
	tracer->rings = (struct ksled_rings) { &rec->scope, rec->tasks, &tracer->triggers.snapshots };
	ksled_rings_init(&tracer->rings, rec->flags, tracer->slots.base,
			 config->ring_bytes / sizeof(struct ksled_record), tracer->cursors.base);
	ksled_clocks_follow(&rec->clocks);
	if (rec->flags & KSLED_RECORD_PANIC_DUMP)
		ksled_panic_register(&tracer->panic, rec);
	return 0;
}

static void tracer_start(struct ksled_recording *rec)
{
	ksled_snapshots_forget(&ksled_tracer_of(rec)->triggers.snapshots);
	/* A hit must see all that was set up for it. */
	smp_store_release(&ksled_tracing, ksled_tracer_of(rec));
	ksled_gate_seed(ksled_tracer_of(rec));
	ksled_rings_start(rec->has_run);
	static_branch_enable(&ksled_marking);
	ksled_census_mark(rec, KSLED_CENSUS_START);
	ksled_census_take(rec);
	ksled_stuck_start(&ksled_tracer_of(rec)->triggers.stuck);
}

/* Rings that overwrite nothing have told of every call already. */
static void tracer_finish(struct ksled_recording *rec)
{
	if (rec->flags & KSLED_RECORD_OVERWRITE)
		ksled_census_take(rec);
	else
		ksled_census_mark(rec, KSLED_CENSUS_END);
}

static void tracer_halt(struct ksled_recording *rec)
{
	ksled_stuck_halt(&ksled_tracer_of(rec)->triggers.stuck);
	static_branch_disable(&ksled_marking);
	ksled_rings_stop();
	WRITE_ONCE(ksled_tracing, NULL);
}

static void tracer_uninit(struct ksled_recording *rec)
{
	struct ksled_tracer *tracer = ksled_tracer_of(rec);

	ksled_events_uninit(&tracer->events);
	ksled_stuck_uninit(&tracer->triggers.stuck);
	ksled_panic_unregister(&tracer->panic);
	ksled_wake_sync();
	ksled_snapshots_uninit(&tracer->triggers.snapshots);
	ksled_area_free(&tracer->cursors);
	ksled_area_free(&tracer->slots);
}

static void tracer_switched(struct ksled_recording *rec, struct task_struct *prev,
			   struct task_struct *next, u32 reason, const unsigned long *frame)
{
	struct ksled_switch_detail detail;
	u32 size;

	ksled_done_switch_out(rec);
	this_cpu_write(ksled_ring.leaving, prev);
	ksled_ring_forget_task();
	if (!ksled_scope_has(&rec->scope, prev) && !ksled_scope_has(&rec->scope, next))
		return;

	detail.sched = (struct ksled_switch) { .reason = reason };
	size = ksled_task_describe_switch(rec->tasks, prev, next, &detail.sched);
	if (rec->wakers)
		size = ksled_wakeups_describe_switch(rec, next, frame, &detail) ?: size;
	ksled_ring_write(ksled_what(KSLED_EV_SWITCH, next->pid), 0, &detail, size);
}

static bool tracer_found(struct ksled_recording *rec, struct task_struct *task,
			const struct ksled_found *calls, u32 count)
{
	struct ksled_tracer *tracer = ksled_tracer_of(rec);
	bool gated = ksled_tracer_is_gated(tracer);
	struct ksled_open_detail detail = {
		.open.pid = task->pid,
		.open.cpu = task_cpu(task),
		.open.state = task == current ? KSLED_OPEN_RUNNING :
			      task_is_running(task) ? KSLED_OPEN_PREEMPTED : KSLED_OPEN_SLEEPING,
	};
	u32 size = sizeof(detail.open);

	if (!count)
		return true;
	if ((gated || tracer->gate.seeding) && ksled_stack_is_busy(&rec->stacks, task))
		return false;
	if (tracer->gate.seeding) {
		ksled_gate_found(tracer, task, calls, count);
		return true;
	}
	ksled_task_describe(rec->tasks, task, &detail.open.task);
	if (rec->wakers && detail.open.state == KSLED_OPEN_SLEEPING)
		size += ksled_wakeups_find_place(rec, task, detail.place);
	for (; count--; calls++) {
		if (gated && !ksled_gate_has(tracer, task, calls))
			continue;
		ksled_ring_write(ksled_what(KSLED_EV_OPEN, calls->id), calls->sp, &detail, size);
		size = sizeof(detail.open);
	}
	return true;
}

const struct ksled_recording_ops ksled_trace_ops = {
	.consumer = {
		.name = "recording",
		.kinds = KSLED_SLEDS_ENTRIES | KSLED_SLEDS_EXITS | KSLED_SLEDS_EVENTS,
		.follows_tails = true,
		.slow = &tracer_slow_route,
		.prepare = tracer_prepare,
		.route_entry = tracer_route_entry,
		.route_sled = tracer_route_sled,
		.removed = tracer_removed,
		.release = ksled_rules_release,
	},
	.size = sizeof(struct ksled_tracer),
	.flags = KSLED_COMMON_FLAGS | KSLED_RECORD_RETVAL | KSLED_RECORD_ARGS | KSLED_RECORD_IRQS |
		 KSLED_RECORD_OVERWRITE | KSLED_RECORD_PANIC_DUMP | KSLED_RECORD_RDTSC |
		 KSLED_RECORD_UNDER | KSLED_RECORD_WAKEUPS | KSLED_RECORD_LOG | KSLED_RECORD_ERRORS,
	.settle = tracer_settle,
	.init = tracer_init,
	.start = tracer_start,
	.finish = tracer_finish,
	.halt = tracer_halt,
	.uninit = tracer_uninit,
	.switched = tracer_switched,
	.found = tracer_found,
	.logged = ksled_message_log,
};

/* Without ksled_lock. The caller's file holds the recording, so the areas stay. */
int ksled_trace_add_fetch(struct ksled_owner *owner, const struct ksled_fetch *request)
{
	struct ksled_tracer *tracer = ksled_tracer_of(owner->recording);
	struct ksled_rule rule = { .kind = KSLED_RULE_FETCH, .fetch = *request };
	bool at_return = request->source == KSLED_SOURCE_RETVAL;

	if (!ksled_fetch_is_valid(request) || (request->test && !tracer->gate.under))
		return -EINVAL;
	if (at_return && ksled_triggers_pair(&tracer->triggers))
		return -ENOMEM;
	tracer->reads_results |= at_return;
	ksled_shortcuts_end();
	return ksled_rules_add(owner, request->function, &rule, at_return);
}

int ksled_trace_map(struct ksled_tracer *tracer, struct vm_area_struct *vma)
{
	switch (vma->vm_pgoff) {
	case KSLED_MMAP_CURSORS >> PAGE_SHIFT:
		return ksled_area_map(&tracer->cursors, vma, true);
	case KSLED_MMAP_RINGS >> PAGE_SHIFT:
		return ksled_area_map(&tracer->slots, vma, false);
	default:
		return -EINVAL;
	}
}
