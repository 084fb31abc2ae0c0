// SPDX-License-Identifier: GPL-2.0
/*
 * A profile: add each call to its function's sums as it ends.
 *
 * As in the library, a call adds to the total what the calls of the same function
 * inside it have not added. So recursion counts once, even if the outer call never
 * ends. A call that is hidden or has no time hands its children to its caller.
 *
 * arch/x86/pair.S does the same in assembly for the usual call, which never gets here.
 */
#include "profile.h"
#include "runtime/census.h"
#include "runtime/follow.h"

/*
 * The profile that is running, or NULL; and the same once its first census is over. They
 * are global because a sled passes on nothing but a word. They stay valid for as long
 * as their reader keeps preemption off.
 */
static struct ksled_profiler *running __read_mostly, *settled __read_mostly;

/* An interrupt may raise it meanwhile. */
static noinline void raise_max(struct ksled_profile __percpu *sums, u64 cycles)
{
	u64 max_cycles;

	do {
		max_cycles = raw_cpu_read(sums->max_cycles);
	} while (cycles > max_cycles &&
		 this_cpu_cmpxchg(sums->max_cycles, max_cycles, cycles) != max_cycles);
}

static __always_inline void count_ending(struct ksled_profile __percpu *sums, u64 cycles,
					 enum ksled_ending how)
{
	if (how == KSLED_END_INFERRED) {
		this_cpu_inc(sums->inferred);
		return;
	}
	if (unlikely(how == KSLED_END_LEFT))
		this_cpu_inc(sums->left);
	this_cpu_inc(sums->histogram[min_t(ulong, __fls(cycles | 1), KSLED_PROFILE_BUCKETS - 1)]);
	if (unlikely(cycles > raw_cpu_read(sums->max_cycles)))
		raise_max(sums, cycles);
}

/* The time of @frame is an upper bound, and is taken off that of the nearest selected caller. */
static noinline void count_inferred_child(struct ksled_stack *stack, struct ksled_frame *frame)
{
	while (frame-- > stack->frames) {
		if (!frame->hidden) {
			this_cpu_inc(frame->sums->inferred_children);
			return;
		}
	}
}

/* Pop @frame, which is the top one. */
static __always_inline void end_call(struct ksled_profiler *prof, struct ksled_stack *stack,
				     struct ksled_frame *frame, u64 tsc, enum ksled_ending how)
{
	struct ksled_profile __percpu *sums = frame->sums;
	struct ksled_usage passed = frame->time;
	s64 cycles = tsc - frame->tsc;
	/* It can seem shorter than its children if it has moved to a CPU whose clock is behind. */
	bool timed = !frame->hidden && how != KSLED_END_CUT && cycles >= (s64)passed.children;

	if (unlikely(prof->perf.nr_counters))
		ksled_perf_end(&prof->perf, stack, timed && !frame->earlier);

	if (unlikely(frame->earlier)) {
		/* Its time is a lower bound, which an unseen exit would spoil. */
		if (timed && how != KSLED_END_INFERRED) {
			this_cpu_add(sums->total_cycles, cycles - passed.inner);
			this_cpu_add(sums->self_cycles, cycles - passed.children);
			passed = (struct ksled_usage) { cycles, cycles };
		}
	} else if (likely(timed)) {
		this_cpu_add(sums->total_cycles, cycles - passed.inner);
		this_cpu_add(sums->self_cycles, cycles - passed.children);
		count_ending(sums, cycles, how);
		if (how == KSLED_END_INFERRED)
			count_inferred_child(stack, frame);
		passed = (struct ksled_usage) { cycles, cycles };
	} else if (!frame->hidden) {
		this_cpu_inc(sums->untracked);
	}

	if (--stack->depth)
		frame[-1].time.children += passed.children;
	if (unlikely(frame->same))
		frame[-frame->same].time.inner += passed.inner;
}

/* End @frame, which is the top one, and those that reached it by jumps. */
static __always_inline void end_chain(struct ksled_profiler *prof, struct ksled_stack *stack,
				      struct ksled_frame *frame, enum ksled_ending how)
{
	u64 tsc = ksled_clock();

	if (unlikely(prof->perf.nr_counters) && how != KSLED_END_CUT)
		ksled_perf_sample(&prof->perf, stack);
	for (;; frame--) {
		end_call(prof, stack, frame, tsc, how);
		if (likely(!frame->chained))
			break;
		if (ksled_jump_is_doubtful(frame - 1) && how != KSLED_END_CUT)
			how = how == KSLED_END_LEFT ? KSLED_END_CUT : KSLED_END_INFERRED;
	}
}

/* The top call of @stack has ended with no exit. While stopped, nobody knows since when. */
static void profile_abandon(struct ksled_stack *stack, enum ksled_ending how)
{
	end_chain(container_of(stack->all, struct ksled_profiler, rec.stacks), stack,
		  ksled_stack_top(stack), READ_ONCE(running) ? how : KSLED_END_CUT);
}

static __always_inline void find_recursion(struct ksled_stack *stack, struct ksled_frame *frame)
{
	u64 bit = BIT_ULL(frame->id % 64);
	struct ksled_frame *outer = frame;

	frame->funcs = stack->depth > 1 ? frame[-1].funcs : 0;
	if (unlikely(frame->hidden))
		return;
	if (unlikely(frame->funcs & bit)) {
		while (outer-- > stack->frames && outer->funcs & bit) {
			if (outer->id == frame->id && !outer->hidden) {
				frame->same = frame - outer;
				return;
			}
		}
	}
	frame->funcs |= bit;
}

/* The profile that is to take what runs now, or NULL. */
static __always_inline struct ksled_profiler *taker(void)
{
	/* Pairs with profile_start(). */
	struct ksled_profiler *prof = smp_load_acquire(&settled);

	if (unlikely(!prof)) {
		/* Pairs with profile_start(). */
		prof = smp_load_acquire(&running);
		if (!prof || ksled_census_awaits_current(&prof->rec))
			return NULL;
	}
	return ksled_scope_takes_current(&prof->rec.scope) ? prof : NULL;
}

static __always_inline void frame_begin(struct ksled_profiler *prof, struct ksled_stack *stack,
					struct ksled_frame *frame, struct ksled_profile __percpu *sums,
					bool hidden, bool earlier)
{
	frame->hidden = hidden;
	frame->earlier = earlier;
	frame->same = 0;
	frame->time = (struct ksled_usage) { };
	frame->sums = sums;
	find_recursion(stack, frame);
	if (unlikely(prof->perf.nr_counters))
		ksled_perf_begin(&prof->perf, stack);
	frame->tsc = ksled_clock();
}

static bool profile_found(struct ksled_recording *rec, struct task_struct *task,
			  const struct ksled_found *found, u32 count)
{
	struct ksled_profiler *prof = ksled_profiler_of(rec);
	struct ksled_profile __percpu *sums;
	struct ksled_stack *stack;
	struct ksled_frame *frame;

	if (ksled_stack_is_busy(&rec->stacks, task))
		return false;
	stack = count ? ksled_stack_borrow(&rec->stacks, task) : NULL;
	if (!stack || stack->depth)
		return true;

	while (count--) {
		frame = ksled_stack_push(stack, found[count].id, found[count].sp, found[count].unseen,
					 false);
		if (!frame)
			break;
		sums = ksled_sums_of(&prof->sums, frame->id);
		this_cpu_inc(sums->earlier);
		frame_begin(prof, stack, frame, sums, false, true);
	}
	if (prof->perf.nr_counters && task != current)
		ksled_perf_pause(&prof->perf, stack, true);
	return true;
}

/* How much of the time so far is that of open calls of the same function inside @frame. */
static u64 open_inner(struct ksled_stack *stack, const struct ksled_frame *frame, u64 tsc)
{
	const struct ksled_frame *inner;

	for (inner = frame + 1; inner <= ksled_stack_top(stack); inner++)
		if (inner - inner->same == frame)
			return tsc - inner->tsc;
	return 0;
}

/*
 * Add what the open calls of @task have taken so far. Each then counts that as its
 * children's time, so that its end adds only the rest. A call that can leave unseen
 * may be over, unless a call inside it is sure not to be.
 */
static bool profile_revisit(struct ksled_recording *rec, struct task_struct *task)
{
	struct ksled_stack *stack;
	struct ksled_frame *frame;
	u64 tsc = ksled_clock();
	s64 cycles, self, total;
	u64 open_children = 0;
	bool sure = false;

	if (ksled_stack_is_busy(&rec->stacks, task))
		return false;
	stack = ksled_stack_of(&rec->stacks, task, false) ? ksled_stack_borrow(&rec->stacks, task) : NULL;
	if (!stack)
		return true;

	for (frame = stack->frames + stack->depth; frame-- > stack->frames;) {
		/* A call that has jumped on is open only as long as its target is. */
		sure |= !frame->unseen && (frame == ksled_stack_top(stack) || !frame[1].chained);
		if (frame->hidden) {
			open_children += frame->time.children;
			continue;
		}
		cycles = tsc - frame->tsc;
		self = cycles - frame->time.children - open_children;
		total = cycles - frame->time.inner - open_inner(stack, frame, tsc);
		if (self < 0 || total < 0)
			break;
		open_children = cycles;
		if (!sure)
			continue;
		this_cpu_add(frame->sums->self_cycles, self);
		this_cpu_add(frame->sums->total_cycles, total);
		frame->time.children += self;
		frame->time.inner += total;
	}
	return true;
}

/* The assembly reads no counters, and does not wait for a census. */
static __always_inline void put_stack(struct ksled_profiler *prof, struct ksled_stack *stack, u64 epoch)
{
	if (!prof->perf.nr_counters && READ_ONCE(settled))
		ksled_stack_open_shortcut(stack, epoch, (u64)prof->sums.chunks);
	ksled_stack_put(stack);
}

/* The clock is read last here, and early at the exit, to keep this code out of the call's time. */
static __always_inline void begin_call(struct ksled_profiler *prof, u32 what, u16 sp, bool shared,
				       u64 epoch)
{
	struct ksled_profile __percpu *sums = ksled_sums_of(&prof->sums, what & KSLED_MAX_ID);
	bool hidden = KSLED_ENTRY_KIND(what) == KSLED_EV_HIDDEN;
	struct ksled_frame *frame = NULL;
	struct ksled_stack *stack;

	/* The replacement of a livepatched function has no id. */
	if (unlikely(!sums))
		return;
	if (likely(!hidden))
		this_cpu_inc(sums->calls);

	stack = ksled_stack_get(&prof->rec.stacks, sp, true);
	if (likely(stack))
		frame = ksled_stack_push(stack, what & KSLED_MAX_ID, sp,
					 what & KSLED_WHAT_UNSEEN, shared);
	if (likely(frame))
		frame_begin(prof, stack, frame, sums, hidden, false);
	else if (!hidden)
		this_cpu_inc(sums->untracked);
	if (likely(stack))
		put_stack(prof, stack, epoch);
}

static __always_inline void profile_enter(u32 what, u16 sp, bool shared)
{
	u64 epoch = ksled_epoch_now();
	struct ksled_profiler *prof;

	preempt_disable_notrace();
	prof = taker();
	if (prof)
		begin_call(prof, what, sp, shared, epoch);
	preempt_enable_notrace();
}

asmlinkage void ksled_profile_entry(u32 what, const struct ksled_regs *regs, u32 sp)
{
	profile_enter(what, sp, false);
}

static void profile_slow_entry(u32 what, const struct pt_regs *regs)
{
	profile_enter(what, ksled_ftrace_sp(regs), true);
}

asmlinkage void ksled_profile_exit(u32 word, const struct ksled_regs *regs, u32 sp)
{
	u32 what = ksled_follow(word, regs, 0);
	enum ksled_kind kind = what >> 24;
	bool left = kind == KSLED_EV_LEAVE;
	u64 epoch = ksled_epoch_now();
	struct ksled_profiler *prof;
	struct ksled_stack *stack;
	struct ksled_frame *frame;

	preempt_disable_notrace();
	prof = taker();
	stack = prof ? ksled_stack_get(&prof->rec.stacks, sp, false) : NULL;
	if (likely(stack)) {
		/* The id of a LEAVE is a sled's. */
		frame = ksled_stack_exit(stack, kind, left ? 0 : what & KSLED_MAX_ID, sp);
		if (likely(frame))
			end_chain(prof, stack, frame, left ? KSLED_END_LEFT : KSLED_END_RETURNED);
		put_stack(prof, stack, epoch);
	}
	preempt_enable_notrace();
}

static struct ksled_slow_route profile_slow_route = { .enter = profile_slow_entry };

static int profile_prepare(struct ksled_owner *owner, const unsigned long *funcs)
{
	struct ksled_recording *rec = owner->recording;
	int err = ksled_stacks_init(&rec->stacks, profile_abandon);
	u32 func;

	ksled_for_each_in_set(func, funcs, owner)
		err = err ?: ksled_sums_create(&ksled_profiler_of(rec)->sums,
					       owner->first_function + func);
	return err ?: ksled_tails_add(&rec->stacks.tails, owner, funcs);
}

static const struct ksled_variant *variant_of(const struct ksled_owner *owner)
{
	return &ksled_variant_profile[owner->recording->scope.narrow];
}

static struct ksled_route profile_route_entry(const struct ksled_owner *owner, u32 func)
{
	u32 unseen = test_bit(func, owner->unseen) ? KSLED_WHAT_UNSEEN : 0;

	return (struct ksled_route) { variant_of(owner), ksled_what_for_entry(owner, func) | unseen };
}

static struct ksled_route profile_route_sled(const struct ksled_owner *owner,
					     const struct ksled_text_sled *sled)
{
	return (struct ksled_route) { variant_of(owner), ksled_follow_prepare(owner, sled) };
}

static void profile_removed(struct ksled_owner *owner, const unsigned long *funcs)
{
	ksled_stacks_forget(&owner->recording->stacks);
}

static bool profile_settle(struct ksled_config *config)
{
	return !config->ring_bytes && !config->depth;
}

static void profile_start(struct ksled_recording *rec)
{
	/* Whoever sees it running must see the stacks' generation that began with it. */
	smp_store_release(&running, ksled_profiler_of(rec));
	ksled_census_take(rec);
	/* Whoever sees this must see the calls that the census has found. */
	smp_store_release(&settled, ksled_profiler_of(rec));
}

static void profile_halt(struct ksled_recording *rec)
{
	WRITE_ONCE(running, NULL);
	WRITE_ONCE(settled, NULL);
}

static void profile_uninit(struct ksled_recording *rec)
{
	ksled_perf_uninit(&ksled_profiler_of(rec)->perf);
	ksled_sums_uninit(&ksled_profiler_of(rec)->sums);
}

/* @next is not running yet, so its stacks are ours to touch. */
static void profile_switched(struct ksled_recording *rec, struct task_struct *prev,
			     struct task_struct *next, u32 reason, const unsigned long *frame)
{
	struct ksled_perf *perf = &ksled_profiler_of(rec)->perf;
	int softirq;

	if (!READ_ONCE(perf->nr_counters))
		return;
	for (softirq = 0; softirq <= IS_ENABLED(CONFIG_PREEMPT_RT); softirq++) {
		ksled_perf_pause(perf, ksled_stack_of(&rec->stacks, prev, softirq), true);
		ksled_perf_pause(perf, ksled_stack_of(&rec->stacks, next, softirq), false);
	}
}

const struct ksled_recording_ops ksled_profile_ops = {
	.consumer = {
		.name = "recording",
		.kinds = KSLED_SLEDS_ENTRIES | KSLED_SLEDS_EXITS,
		.follows_tails = true,
		.slow = &profile_slow_route,
		.prepare = profile_prepare,
		.route_entry = profile_route_entry,
		.route_sled = profile_route_sled,
		.removed = profile_removed,
	},
	.size = sizeof(struct ksled_profiler),
	.flags = KSLED_COMMON_FLAGS | KSLED_RECORD_PROFILE,
	.settle = profile_settle,
	.start = profile_start,
	.finish = ksled_census_take,
	.halt = profile_halt,
	.uninit = profile_uninit,
	.switched = profile_switched,
	.found = profile_found,
	.revisit = profile_revisit,
};

int ksled_profile_add_counter(struct ksled_profiler *prof, const struct ksled_counter *request)
{
	return ksled_perf_add(&prof->perf, request,
			      prof->rec.has_run || ksled_stacks_are_used(&prof->rec.stacks));
}
