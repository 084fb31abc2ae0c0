// SPDX-License-Identifier: GPL-2.0
/*
 * Matching entries with exits on one stack.
 *
 * The stack pointer decides. A call's entry and exit have the same one and its
 * children's lie below, so an event at or above an open call that is not its
 * exit shows that the call has ended unseen.
 */
#include "calls/stack.h"

#define SLAB_FRAMES	256
#define MAX_FRAMES	(1U << 19)
/* Twice what fits on a kernel stack. Only a loop of tail calls gets here. */
#define MAX_HEIGHT	4096

#define ENDINGS		(KSLED_CALL_LEFT | KSLED_CALL_INFERRED | KSLED_CALL_UNTIMED | \
			 KSLED_CALL_UNFINISHED)

/* A Bloom filter: each member sets one bit in each word. */
struct func_set {
	u64 words[2];
};

/**
 * struct frame - an open call
 * @call: What the callbacks see. Until the end, @call.unique adds up the calls
 *	of the same function inside it, and @call.self and @call.self_cpu its children.
 * @up: The frame that it sits on, or the next free one.
 * @same: The nearest visible ancestor of the same function.
 * @base: The stack's clock at its entry.
 * @funcs: The functions of the visible frames from here up.
 * @fires_at: With %KSLED_CALL_TRIGGER: when it does. Until then it is known to be
 *	open, whatever is missing.
 * @sp: Its stack pointer.
 * @hidden: It is not selected.
 * @jumped: It has recorded a TAIL.
 * @args: Where @call.args points.
 */
struct frame {
	struct ksled_call call;
	struct frame *up;
	struct frame *same;
	struct ksled_span base;
	struct func_set funcs;
	u64 fires_at;
	u16 sp;
	bool hidden;
	bool jumped;
	u64 args[KSLED_NR_ARGS];
};

struct slab {
	struct slab *next;
	struct frame frames[SLAB_FRAMES];
};

static int add_slab(struct matcher *matcher)
{
	struct slab *slab;

	if (matcher->nr_frames >= MAX_FRAMES)
		return fail(E2BIG, "the trace has over %u calls open at once", MAX_FRAMES);
	slab = calloc(1, sizeof(*slab));
	if (!slab)
		return fail_nomem();

	slab->next = matcher->slabs;
	matcher->slabs = slab;
	matcher->nr_frames += SLAB_FRAMES;
	for (size_t i = 0; i < SLAB_FRAMES; i++) {
		slab->frames[i].up = matcher->free;
		matcher->free = &slab->frames[i];
	}
	return 0;
}

/* A frame that is free has none. */
static __noinline void free_values(struct ksled_call *call)
{
	while (call->values) {
		const struct ksled_val *val = call->values;

		call->values = val->next;
		free((void *)val);
	}
}

void ksled__matcher_uninit(struct matcher *matcher)
{
	while (matcher->slabs) {
		struct slab *slab = matcher->slabs;

		for (size_t i = 0; i < SLAB_FRAMES; i++)
			free_values(&slab->frames[i].call);
		matcher->slabs = slab->next;
		free(slab);
	}
	free(matcher->plain);
	free(matcher->unpatched);
}

struct ksled_call *ksled__stack_call(const struct stack *stack)
{
	struct frame *top = stack->top;

	if (!top)
		return NULL;
	return top->hidden ? top->call.parent : &top->call;
}

u32 ksled__stack_height_before(const struct stack *stack, u64 tsc)
{
	u32 height = stack->height;

	for (struct frame *frame = stack->top; frame && frame->call.start >= tsc; frame = frame->up)
		height--;
	return height;
}

void ksled__stack_charge_pause(const struct matcher *matcher, struct stack *stack,
			       const struct ksled_pause *pause)
{
	u64 cycles = pause->end - pause->start - (pause->tracer & matcher->less_waits);

	stack->clock.total += pause->tracer;
	if (pause->reason == KSLED_PAUSE_PREEMPT) {
		stack->clock.preempt += cycles;
		return;
	}
	stack->clock.sleep += cycles;
	if (stack->top)
		stack->top->call.self_sleep += cycles;
	for (struct frame *frame = stack->top; frame && pause->wakeup; frame = frame->up)
		frame->call.runnable += pause->end - pause->wakeup->tsc -
					(pause->tracer_runnable & matcher->less_waits);
}

void ksled__stack_charge_detour(struct stack *stack, u32 cycles)
{
	stack->detours += cycles;
	if (stack->top)
		stack->top->call.self_detours += cycles;
}

static inline void span_add(struct ksled_span *sum, const struct ksled_span *span)
{
	sum->total += span->total;
	sum->sleep += span->sleep;
	sum->preempt += span->preempt;
	sum->irq += span->irq;
	sum->descendants += span->descendants;
}

static inline struct ksled_span span_sub(const struct ksled_span *a, const struct ksled_span *b)
{
	return (struct ksled_span) {
		.total = a->total - b->total,
		.sleep = a->sleep - b->sleep,
		.preempt = a->preempt - b->preempt,
		.irq = a->irq - b->irq,
		.descendants = a->descendants - b->descendants,
	};
}

static inline void account_timed(const struct matcher *matcher, struct stack *stack, struct frame *frame)
{
	struct ksled_call *call = &frame->call;
	u64 on_cpu;

	call->time = span_sub(&stack->clock, &frame->base);
	call->detours = stack->detours - call->detours;
	call->tracer_wait = call->time.total;
	call->time.total = call->end - call->start - (call->tracer_wait & matcher->less_waits);
	call->unique = span_sub(&call->time, &call->unique);
	call->self = call->time.total - call->self;
	on_cpu = call->time.total -
		 min_u64(call->time.total, call->time.sleep + call->time.preempt + call->time.irq);
	call->self_cpu = min_u64(call->self, on_cpu - min_u64(on_cpu, call->self_cpu));

	if (frame->up) {
		frame->up->call.self_cpu += on_cpu;
		frame->up->call.self += call->time.total;
		frame->up->call.children++;
		if (unlikely(call->flags & KSLED_CALL_INFERRED))
			frame->up->call.flags |= KSLED_CALL_SELF_BOUND;
	}
}

static void account_recursion(struct frame *frame)
{
	struct ksled_call *call = &frame->call;
	struct ksled_span *around = &frame->same->call.unique;

	span_add(around, &call->time);
	if (call->flags & KSLED_CALL_IGNORED)
		*around = span_sub(around, &call->unique);
}

/* The frame above takes over its children, as if it had not been selected. */
static void account_untimed(struct frame *frame)
{
	struct ksled_call *call = &frame->call;

	if (frame->same)
		span_add(&frame->same->call.unique, &call->unique);
	if (frame->up) {
		frame->up->call.self += call->self;
		frame->up->call.self_cpu += call->self_cpu;
		frame->up->call.self_sleep += call->self_sleep;
		frame->up->call.self_detours += call->self_detours;
		frame->up->call.children += call->children;
		frame->up->call.hidden += call->hidden + 1;
		frame->up->call.flags |= call->flags & KSLED_CALL_SELF_BOUND;
	}
	call->time = (struct ksled_span){};
	call->unique = call->time;
	call->self = 0;
	call->self_cpu = 0;
	call->self_sleep = 0;
	call->runnable = 0;
	call->tracer_wait = 0;
	call->detours = 0;
	call->self_detours = 0;
}

static void count_ending(struct ksled_summary *summary, u32 how)
{
	summary->left += !!(how & KSLED_CALL_LEFT);
	summary->inferred += !!(how & KSLED_CALL_INFERRED);
	summary->cut += !!(how & KSLED_CALL_CUT);
	summary->open += !!(how & (KSLED_CALL_OPEN | KSLED_CALL_UNFINISHED));
}

/* A call that is known to be open outlives a cut, and so do its callers. */
static bool survives(struct matcher *matcher, struct stack *stack, const struct ksled_event *event,
		     u32 how)
{
	if (how != KSLED_CALL_CUT || !(stack->top->call.flags & KSLED_CALL_TRIGGER) ||
	    event->tsc > stack->top->fires_at)
		return false;

	/* Its tail calls may be among what is missing. */
	stack->top->jumped = true;
	stack->top->call.flags |= KSLED_CALL_SELF_BOUND;
	for (struct frame *frame = stack->top; frame; frame = frame->up) {
		matcher->summary->partial += !frame->hidden && !(frame->call.flags & KSLED_CALL_PARTIAL);
		frame->call.flags |= KSLED_CALL_PARTIAL;
	}
	return true;
}

/*
 * How @frame ends, when the call that it seems to have jumped to has ended as @how.
 * If no record showed the jump, and its function has a way out that is never seen,
 * it may have taken that instead. Then the other call only gives it an upper bound.
 */
static inline u32 jumper_ending(const struct frame *frame, u32 how)
{
	if (likely(frame->jumped || !to_func(frame->call.func)->unseen) || how & KSLED_CALL_UNTIMED)
		return how;
	if (how & KSLED_CALL_UNFINISHED)
		return KSLED_CALL_OPEN;
	return how & KSLED_CALL_LEFT ? KSLED_CALL_CUT : KSLED_CALL_INFERRED;
}

/* End the top call, and those that reached it by jumps. */
static __always_inline void end_chain(struct matcher *matcher, struct stack *stack,
				      const struct ksled_event *event, u32 how)
{
	struct ksled_call *call;

	do {
		struct frame *frame = stack->top;

		call = &frame->call;
		/* While it was unpatched it may have ended, and been called again. */
		if (unlikely(call->start < matcher->last_unpatched) &&
		    call->start < matcher->unpatched[to_func(call->func)->index])
			how = KSLED_CALL_CUT;
		/* One end would make its time a lower bound, and the other an upper one. */
		if (unlikely(how & KSLED_CALL_INFERRED) && call->flags & KSLED_CALL_EARLIER)
			how = KSLED_CALL_CUT;

		call->flags |= how;
		call->end = event->tsc;
		call->end_cpu = how & KSLED_CALL_UNTIMED ? call->cpu : event->cpu;
		call->migrations = stack->migrations - call->migrations;
		call->retval = how & KSLED_CALL_RETVAL ? event->values[0] : 0;
		call->target = how & KSLED_CALL_LEFT ? event->target : NULL;

		if (unlikely(frame->hidden || how & KSLED_CALL_UNTIMED))
			account_untimed(frame);
		else
			account_timed(matcher, stack, frame);
		if (likely(!frame->hidden)) {
			if (unlikely(how & ENDINGS) && !(call->flags & KSLED_CALL_EARLIER))
				count_ending(matcher->summary, how);
			matcher_call(matcher, end, call);
		}
		if (unlikely(frame->same))
			account_recursion(frame);
		if (unlikely(call->values))
			free_values(call);

		stack->top = frame->up;
		stack->height--;
		frame->up = matcher->free;
		matcher->free = frame;
		if (unlikely(call->flags & KSLED_CALL_TAIL) && stack->top)
			how = jumper_ending(stack->top, how);
	} while (call->flags & KSLED_CALL_TAIL && stack->top && !survives(matcher, stack, event, how));
}

void ksled__stack_unwind(struct matcher *matcher, struct stack *stack, u32 height,
			 const struct ksled_event *event, u32 how)
{
	while (stack->top && stack->height > height && !survives(matcher, stack, event, how))
		end_chain(matcher, stack, event, how);
}

/* Only the kernel's own functions, and callees, can be what ran a piece of work. */
static bool goes_on(const struct frame *frame)
{
	const struct ksled_func *func = frame->call.func;

	return (func->mod->is_kernel || func->mod->is_callees) && !to_func(func)->unseen &&
	       !frame->jumped;
}

void ksled__stack_end_work(struct matcher *matcher, struct stack *stack, u32 height,
			   const struct ksled_event *event, u32 how)
{
	while (stack->top && stack->height > height && !goes_on(stack->top) &&
	       !survives(matcher, stack, event, how))
		end_chain(matcher, stack, event, how);
}

bool ksled__stack_is_elsewhere(const struct stack *stack, const struct ksled_event *event)
{
	return stack->top && event->sp & ~stack->top->sp & KSLED_SP_IRQ_STACK;
}

/* End the calls that lie @margin bytes or more below @event. */
static inline void end_below(struct matcher *matcher, struct stack *stack,
			     const struct ksled_event *event, int margin)
{
	while (stack->top && unlikely((s16)(event->sp - stack->top->sp) >= margin))
		ksled__stack_unwind(matcher, stack, stack->height - 1, event, KSLED_CALL_INFERRED);
}

static bool jumps_to(const struct frame *frame, const struct ksled_func *target)
{
	const struct sled *sled = to_func(frame->call.func)->short_tails;

	while (sled && sled->target != to_func(target))
		sled = sled->next_short;
	return frame->jumped || sled;
}

static inline struct func_set set_of(u32 id)
{
	u32 hash = id * 0x9e3779b1U;

	return (struct func_set){ { 1ULL << (hash >> 26), 1ULL << (hash >> 20) % 64 } };
}

static inline bool set_may_have(const struct func_set *set, struct func_set member)
{
	return !((member.words[0] & ~set->words[0]) | (member.words[1] & ~set->words[1]));
}

static inline void find_recursion(struct frame *frame, u32 id)
{
	const struct ksled_func *func = frame->call.func;
	struct func_set member = set_of(id);

	for (struct frame *up = frame->up; up && set_may_have(&up->funcs, member); up = up->up) {
		if (up->call.func == func && !up->hidden) {
			frame->same = up;
			return;
		}
	}
	frame->funcs.words[0] |= member.words[0];
	frame->funcs.words[1] |= member.words[1];
	frame->call.flags |= KSLED_CALL_OUTERMOST;
}

static __always_inline void push(struct matcher *matcher, struct stack *stack,
				 const struct ksled_event *event, u32 flags)
{
	struct ksled_call *parent = ksled__stack_call(stack), *call;
	struct frame *frame = matcher->free;

	matcher->free = frame->up;
	frame->up = stack->top;
	stack->top = frame;
	stack->height++;
	stack->clock.descendants++;

	frame->same = NULL;
	frame->base = stack->clock;
	frame->funcs = frame->up ? frame->up->funcs : (struct func_set){};
	frame->sp = event->sp;
	frame->hidden = event->type == KSLED_EV_HIDDEN;
	frame->jumped = false;

	call = &frame->call;
	call->func = event->func;
	call->parent = parent;
	call->thread = event->thread;
	call->name = event->thread->name;
	call->args = NULL;
	call->data = NULL;
	call->start = event->tsc;
	call->flags = flags;
	call->depth = parent ? parent->depth + 1 : 0;
	call->context = event->context;
	call->cpu = event->cpu;
	call->sp = event->sp;
	call->migrations = stack->migrations;
	call->unique = (struct ksled_span){};
	call->self = 0;
	call->self_cpu = 0;
	call->self_sleep = 0;
	call->runnable = 0;
	call->children = 0;
	call->hidden = 0;
	call->detours = stack->detours;
	call->self_detours = 0;
	if (unlikely(frame->hidden))
		return;

	if (unlikely(event->nr_values >= KSLED_NR_ARGS))
		call->args = memcpy(frame->args, event->values, sizeof(frame->args));
	find_recursion(frame, event->id);
	if (unlikely(flags & KSLED_CALL_EARLIER))
		matcher->summary->earlier++;
	else
		matcher->summary->calls++;
	matcher_call(matcher, begin, call);
}

static bool has_free_frame(struct matcher *matcher)
{
	if (unlikely(!matcher->free))
		matcher->ret = matcher->ret ?: add_slab(matcher);
	return matcher->free;
}

static __noinline void enter(struct matcher *matcher, struct stack *stack,
			     const struct ksled_event *event)
{
	u32 flags = 0;

	if (unlikely(stack->height >= MAX_HEIGHT))
		ksled__stack_unwind(matcher, stack, 0, event, KSLED_CALL_CUT);

	end_below(matcher, stack, event, 1);
	if (stack->top && stack->top->sp == event->sp) {
		if (jumps_to(stack->top, event->func))
			flags = KSLED_CALL_TAIL;
		else
			end_below(matcher, stack, event, 0);
	}

	if (has_free_frame(matcher))
		push(matcher, stack, event, flags);
}

void ksled__stack_begin_earlier(struct matcher *matcher, struct stack *stack,
				const struct ksled_event *event)
{
	const struct frame *top = stack->top;

	if (top && (!(top->call.flags & KSLED_CALL_EARLIER) || top->call.start != event->tsc ||
		    stack->height >= MAX_HEIGHT))
		return;
	if (has_free_frame(matcher))
		push(matcher, stack, event, KSLED_CALL_EARLIER);
}

/* A call that can leave unseen may be over, unless a call inside it is sure not to be. */
void ksled__stack_end_unfinished(struct matcher *matcher, struct stack *stack,
				 const struct ksled_event *event)
{
	bool sure = false;

	/* A clock that has stepped back can leave calls that seem to begin later. */
	while (stack->top && stack->top->call.start <= event->tsc) {
		sure |= !to_func(stack->top->call.func)->unseen;
		ksled__stack_unwind(matcher, stack, stack->height - 1, event,
				    sure ? KSLED_CALL_UNFINISHED : KSLED_CALL_OPEN);
	}
}

bool ksled__stack_is_inside(const struct stack *stack, const struct ksled_event *event)
{
	const struct frame *bottom = stack->top;

	while (bottom && bottom->up)
		bottom = bottom->up;
	/* Frame pointers put a function that has no frame yet where its caller is. */
	return !bottom || ((s16)(event->sp - bottom->sp) > 0 &&
			   (bottom != stack->top || bottom->call.func != event->func));
}

/* Bring the call that @event leaves to the top. Returns false if it is not open. */
static inline bool find_call(struct matcher *matcher, struct stack *stack,
			     const struct ksled_event *event)
{
	struct frame *top;

	end_below(matcher, stack, event, 1);
	top = stack->top;
	/* BPF's trampoline runs a shared function's body further down the stack. */
	if (likely(top && top->call.func == event->func &&
		   (top->sp == event->sp || event->func->flags & KSLED_FN_SHARED)))
		return true;
	/* This is the way out of a tail target whose entry is missing. */
	if (top && top->call.flags & KSLED_CALL_TRIGGER && top->sp == event->sp)
		return true;

	end_below(matcher, stack, event, 0);
	matcher->summary->unmatched++;
	if (matcher->stray && !stack->top)
		matcher->stray(matcher, event);
	return false;
}

/* If the entry has been overwritten, @event stands in for it. */
static void mark_culprit(struct matcher *matcher, struct stack *stack,
			 const struct ksled_event *event)
{
	struct frame *top = stack->top;

	if (!top || top->call.func != event->func || top->call.start != event->tsc)
		enter(matcher, stack, event);
	if (matcher->ret)
		return;
	stack->top->call.flags |= KSLED_CALL_TRIGGER;
	stack->top->fires_at = event->values[0];
}

static bool is_call_of(const struct frame *frame, const struct ksled_event *event)
{
	return frame->call.func == event->func &&
	       (frame->sp == event->sp || frame->call.sp == event->sp);
}

struct ksled_call *ksled__stack_mark_stuck(struct stack *stack, const struct ksled_event *event)
{
	for (struct frame *frame = stack->top; frame; frame = frame->up) {
		if (is_call_of(frame, event) && !frame->hidden) {
			frame->call.flags |= KSLED_CALL_STUCK;
			return &frame->call;
		}
	}
	return NULL;
}

/* The end of the list of @call's values, or NULL if that has the expression of @val already. */
static const struct ksled_val **end_of_values(struct ksled_call *call, const struct ksled_val *val)
{
	const struct ksled_val **link = &call->values;

	for (; *link; link = (const struct ksled_val **)&(*link)->next) {
		if ((*link)->expr == val->expr)
			return NULL;
	}
	return link;
}

/* A function can be twice in one chain of tail calls. Each of the two then gets a result. */
static void add_value(struct matcher *matcher, struct stack *stack, const struct ksled_event *event)
{
	size_t bytes = strlen(event->val->text) + 1;
	const struct ksled_val **link = NULL;
	struct ksled_val *copy;

	for (struct frame *frame = stack->top; frame && !link; frame = frame->up)
		link = is_call_of(frame, event) ? end_of_values(&frame->call, event->val) : NULL;
	if (!link)
		return;
	copy = malloc(sizeof(*copy) + bytes);
	if (!copy) {
		matcher->ret = matcher->ret ?: fail_nomem();
		return;
	}
	*copy = *event->val;
	copy->text = memcpy(copy + 1, event->val->text, bytes);
	*link = copy;
}

static __noinline void apply_any(struct matcher *matcher, struct stack *stack,
				 const struct ksled_event *event)
{
	if (event->type == KSLED_EV_ENTRY || event->type == KSLED_EV_HIDDEN) {
		enter(matcher, stack, event);
		return;
	}
	if (unlikely(event->type > KSLED_EV_HIDDEN)) {
		if (event->type == KSLED_EVENT_CULPRIT)
			mark_culprit(matcher, stack, event);
		else if (event->type == KSLED_EVENT_VALUE)
			add_value(matcher, stack, event);
		else
			matcher_call(matcher, message, event, ksled__stack_call(stack));
		return;
	}
	if (!find_call(matcher, stack, event))
		return;

	if (unlikely(event->type == KSLED_EV_TAIL)) {
		stack->top->jumped = true;
		stack->top->sp = event->sp;
	} else {
		end_chain(matcher, stack, event, event->type == KSLED_EV_LEAVE ? KSLED_CALL_LEFT :
						 event->nr_values ? KSLED_CALL_RETVAL : 0);
	}
}

/* Nearly every event is a call from the top frame, or its return, and has nothing to decide. */
static __always_inline void apply(struct matcher *matcher, struct stack *stack,
				  const struct ksled_event *event)
{
	const struct frame *top = stack->top;

	if (event->type == KSLED_EV_ENTRY && likely(top && (s16)(event->sp - top->sp) < 0 &&
						    stack->height < MAX_HEIGHT && matcher->free))
		push(matcher, stack, event, 0);
	else if (likely(event->type == KSLED_EV_EXIT && top && top->call.func == event->func &&
			top->sp == event->sp && !event->nr_values))
		end_chain(matcher, stack, event, 0);
	else
		apply_any(matcher, stack, event);
}

void ksled__stack_apply(struct matcher *matcher, struct stack *stack,
			const struct ksled_event *events, size_t count)
{
	for (const struct ksled_event *event = events; event < events + count; event++)
		apply(matcher, stack, event);
}

bool ksled__stack_takes_children(const struct matcher *matcher, const struct stack *stack, u64 tsc,
				 u32 levels, u16 *sp)
{
	if (!stack->top || stack->height + levels >= MAX_HEIGHT || tsc < matcher->last_unpatched)
		return false;
	*sp = stack->top->sp;
	return true;
}

void ksled__stack_add_ended(struct matcher *matcher, struct stack *stack, u32 calls, u32 children,
			    u64 cycles)
{
	matcher->summary->calls += calls;
	stack->clock.descendants += calls;
	stack->top->call.children += children;
	stack->top->call.self += cycles;
	stack->top->call.self_cpu += cycles;
}
