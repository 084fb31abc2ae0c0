// SPDX-License-Identifier: GPL-2.0
/*
 * Sum each function's calls as they end.
 *
 * Each CPU has its own sums, and one instruction changes one sum, so interrupts
 * and NMIs lose nothing and CPUs share no cache line. A reader adds them up.
 *
 * As in the library, a call adds to the total what the calls of the same function
 * inside it have not added. So recursion counts once, even if the outer call never
 * ends. A call that is hidden or has no time hands its children to its caller.
 */
#include <linux/hash.h>
#include <linux/slab.h>

#include "census.h"
#include "client.h"
#include "clock.h"
#include "filter.h"
#include "perf.h"
#include "profile.h"

#define CHUNK_BITS	12
#define CHUNK_IDS	BIT(CHUNK_BITS)

/* The kind in an entry's shadow word, without the private bits above it. */
#define ENTRY_KIND(what)	((what) >> 24 & 0xf)

struct chunk {
	struct ksled_profile __percpu *sums[CHUNK_IDS];
};

/* By function id. A function gets sums before it is first patched, and keeps them. */
static struct chunk *chunks[(KSLED_MAX_ID + 1) / CHUNK_IDS];
static unsigned long nr_sums;
static enum ksled_profile_state state __read_mostly;
static bool has_begun;

static __always_inline struct ksled_profile __percpu *sums_of(u32 id)
{
	struct chunk *chunk = READ_ONCE(chunks[id / CHUNK_IDS]);

	return chunk ? READ_ONCE(chunk->sums[id % CHUNK_IDS]) : NULL;
}

static int sums_create(u32 id)
{
	struct chunk *chunk = chunks[id / CHUNK_IDS];
	struct ksled_profile __percpu *sums;

	if (!chunk) {
		chunk = kvzalloc(sizeof(*chunk), GFP_KERNEL);
		if (!chunk)
			return -ENOMEM;
		/* Other functions' calls may be looking. */
		smp_store_release(&chunks[id / CHUNK_IDS], chunk);
	}

	/* As with rings, half of memory is the most. */
	if (nr_sums * num_possible_cpus() * sizeof(*sums) / PAGE_SIZE > totalram_pages() / 2)
		return -ENOMEM;
	sums = __alloc_percpu_gfp(sizeof(*sums), SMP_CACHE_BYTES, GFP_KERNEL | __GFP_NOWARN);
	if (!sums)
		return -ENOMEM;
	WRITE_ONCE(chunk->sums[id % CHUNK_IDS], sums);
	nr_sums++;
	return 0;
}

/* The marked functions of @view are about to be patched. */
int ksled_profile_prepare(struct ksled_view *view)
{
	struct ksled_func *func;
	int err;

	lockdep_assert_held(&ksled_lock);

	has_begun = true;
	ksled_for_each_func(func, view->target) {
		u32 id = ksled_view_func_id(view, func);

		err = func->marked && !sums_of(id) ? sums_create(id) : 0;
		if (err)
			return err;
	}
	return 0;
}

/* Nothing may be left in the recorder or a probe. */
void ksled_profile_uninit(void)
{
	u32 i, j;

	for (i = 0; i < ARRAY_SIZE(chunks); i++) {
		if (!chunks[i])
			continue;
		for (j = 0; j < CHUNK_IDS; j++)
			free_percpu(chunks[i]->sums[j]);
		kvfree(chunks[i]);
		chunks[i] = NULL;
		cond_resched();
	}
	nr_sums = 0;
	has_begun = false;
}

void ksled_profile_set_state(enum ksled_profile_state to)
{
	has_begun |= to != KSLED_PROFILE_STOPPED;
	/* Whoever sees it running must see the generation that began with it. */
	smp_store_release(&state, to);
}

bool ksled_profile_has_begun(void)
{
	return has_begun;
}

static void sums_add(struct ksled_profile *to, const struct ksled_profile *from)
{
	u64 max_cycles = max(to->max_cycles, READ_ONCE(from->max_cycles));
	u32 i;

	for (i = 0; i < sizeof(*to) / sizeof(u64); i++)
		((u64 *)to)[i] += READ_ONCE(((const u64 *)from)[i]);
	to->max_cycles = max_cycles;
}

static bool sums_are_used(struct ksled_profile __percpu *sums)
{
	int cpu;

	for_each_possible_cpu(cpu)
		if (READ_ONCE(per_cpu_ptr(sums, cpu)->calls) ||
		    READ_ONCE(per_cpu_ptr(sums, cpu)->earlier))
			return true;
	return false;
}

/* @out starts as zeros. While the profile runs, a call may be in some sums and not yet in others. */
void ksled_profile_read(const struct ksled_view *view, struct ksled_profile *out)
{
	struct ksled_profile __percpu *sums;
	u32 i;
	int cpu;

	lockdep_assert_held(&ksled_lock);

	for (i = 0; i < view->target->nr_funcs; i++) {
		sums = sums_of(view->first_function + i);
		if (sums && sums_are_used(sums))
			for_each_possible_cpu(cpu)
				sums_add(&out[i], per_cpu_ptr(sums, cpu));
		cond_resched();
	}
}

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
static __always_inline void end_call(struct ksled_stack *stack, struct ksled_frame *frame, u64 tsc,
				     enum ksled_ending how)
{
	struct ksled_profile __percpu *sums = frame->sums;
	struct ksled_usage passed = frame->time;
	s64 cycles = tsc - frame->tsc;
	/* It can seem shorter than its children if it has moved to a CPU whose clock is behind. */
	bool timed = !frame->hidden && how != KSLED_END_CUT && cycles >= (s64)passed.children;

	if (unlikely(ksled_nr_counters))
		ksled_perf_end(stack, timed && !frame->earlier);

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
static __always_inline void end_chain(struct ksled_stack *stack, struct ksled_frame *frame,
				      enum ksled_ending how)
{
	u64 tsc = ksled_clock();

	if (unlikely(ksled_nr_counters) && how != KSLED_END_CUT)
		ksled_perf_sample(stack);
	for (;; frame--) {
		end_call(stack, frame, tsc, how);
		if (likely(!frame->chained))
			break;
		if (ksled_jump_is_doubtful(frame - 1) && how != KSLED_END_CUT)
			how = how == KSLED_END_LEFT ? KSLED_END_CUT : KSLED_END_INFERRED;
	}
}

/* The top call of @stack has ended with no exit. While stopped, nobody knows since when. */
void ksled_profile_abandon(struct ksled_stack *stack, enum ksled_ending how)
{
	end_chain(stack, ksled_stack_top(stack), READ_ONCE(state) ? how : KSLED_END_CUT);
}

static __always_inline void find_recursion(struct ksled_stack *stack, struct ksled_frame *frame)
{
	u64 bit = BIT_ULL(hash_32(frame->id, 6));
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

static __always_inline bool is_wanted(void)
{
	/* Pairs with ksled_profile_set_state(). */
	enum ksled_profile_state now = smp_load_acquire(&state);

	if (unlikely(now != KSLED_PROFILE_RUNNING) &&
	    (now == KSLED_PROFILE_STOPPED || ksled_census_awaits_current()))
		return false;
	return ksled_filter_takes_current();
}

static __always_inline void frame_begin(struct ksled_stack *stack, struct ksled_frame *frame,
					struct ksled_profile __percpu *sums, bool hidden, bool earlier)
{
	frame->hidden = hidden;
	frame->earlier = earlier;
	frame->same = 0;
	frame->time = (struct ksled_usage) { };
	frame->sums = sums;
	find_recursion(stack, frame);
	if (unlikely(ksled_nr_counters))
		ksled_perf_begin(stack);
	frame->tsc = ksled_clock();
}

static bool stack_is_busy(const struct task_struct *task)
{
	const struct ksled_stack *stack = ksled_stack_of(task, false);

	return stack && stack->busy;
}

/*
 * The first census has @found these calls of @task, the innermost first. For this
 * function and the next the task stands still, and false asks for another try.
 */
bool ksled_profile_add_open(struct task_struct *task, const struct ksled_found *found, u32 count)
{
	struct ksled_stack *stack;
	struct ksled_frame *frame;

	if (stack_is_busy(task))
		return false;
	stack = count ? ksled_stack_borrow(task) : NULL;
	if (!stack || stack->depth)
		return true;

	while (count--) {
		frame = ksled_stack_push(stack, found[count].id, found[count].sp, found[count].unseen,
					 false);
		if (!frame)
			break;
		this_cpu_inc(sums_of(frame->id)->earlier);
		frame_begin(stack, frame, sums_of(frame->id), false, true);
	}
	if (ksled_nr_counters && task != current)
		ksled_perf_pause(stack);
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
bool ksled_profile_update_open(struct task_struct *task)
{
	struct ksled_stack *stack;
	struct ksled_frame *frame;
	u64 tsc = ksled_clock();
	s64 cycles, self, total;
	u64 open_children = 0;
	bool sure = false;

	if (stack_is_busy(task))
		return false;
	stack = ksled_stack_of(task, false) ? ksled_stack_borrow(task) : NULL;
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

/* The clock is read last here, and early at the exit, to keep this code out of the call's time. */
static __always_inline void begin_call(u32 what, u16 sp, bool shared)
{
	struct ksled_profile __percpu *sums = sums_of(what & KSLED_MAX_ID);
	bool hidden = ENTRY_KIND(what) == KSLED_EV_HIDDEN;
	struct ksled_frame *frame = NULL;
	struct ksled_stack *stack;

	/* The replacement of a livepatched function has no id. */
	if (unlikely(!sums))
		return;
	if (likely(!hidden))
		this_cpu_inc(sums->calls);

	stack = ksled_stack_get(true);
	if (likely(stack))
		frame = ksled_stack_push(stack, what & KSLED_MAX_ID, sp,
					 what & KSLED_WHAT_UNSEEN, shared);
	if (likely(frame))
		frame_begin(stack, frame, sums, hidden, false);
	else if (!hidden)
		this_cpu_inc(sums->untracked);
	if (likely(stack))
		ksled_stack_put(stack);
}

asmlinkage void ksled_profile_entry(u32 what, const struct ksled_regs *regs)
{
	preempt_disable_notrace();
	if (is_wanted())
		begin_call(what, ksled_record_sp(&regs->return_address), false);
	preempt_enable_notrace();
}

void ksled_profile_slow_entry(u32 what, u16 sp)
{
	preempt_disable_notrace();
	if (is_wanted())
		begin_call(what, sp, true);
	preempt_enable_notrace();
}

asmlinkage void ksled_profile_exit(u32 what, const struct ksled_regs *regs)
{
	enum ksled_kind kind = what >> 24;
	bool left = kind == KSLED_EV_LEAVE;
	struct ksled_stack *stack;
	struct ksled_frame *frame;

	preempt_disable_notrace();
	stack = is_wanted() ? ksled_stack_get(false) : NULL;
	if (likely(stack)) {
		/* The id of a LEAVE is a sled's. */
		frame = ksled_stack_exit(stack, kind, left ? 0 : what & KSLED_MAX_ID,
					 ksled_record_sp(&regs->return_address));
		if (likely(frame))
			end_chain(stack, frame, left ? KSLED_END_LEFT : KSLED_END_RETURNED);
		ksled_stack_put(stack);
	}
	preempt_enable_notrace();
}
