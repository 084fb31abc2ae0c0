// SPDX-License-Identifier: GPL-2.0
/*
 * A short cut for the calls that begin and end within one run of deferred events.
 *
 * Nothing can happen to such a call, so it needs no frame of stack.c's. It is kept in a few
 * words on top of the real stack. At any event that is not a plain entry or the exit of the
 * call on top, those calls move to the real stack, and stack.c decides.
 */
#include "calls/plain.h"

#define MAX_OPEN	64
#define MAX_ENDED	128
/* The mark of a function whose call has ended. No run has this number. */
#define CLOSED		1

/* Times and counts are from the start of the run, which is too short to overflow them. */
struct open_call {
	u32 id;
	u32 start;
	u32 children_time;
	u32 children;
	u32 begun;		/* the calls up to and with this one */
	u16 sp;
};

/**
 * struct plain - the calls of one run
 * @open: The first stands for the top of the real stack.
 * @ended: Those that are yet to be handed on.
 * @run: Counts the runs.
 * @marks: By function id: @run if a call of it may be open, or 0 if it has not been checked.
 *	With any other value none is open.
 */
struct plain {
	struct open_call open[1 + MAX_OPEN];
	struct ksled_plain_call ended[MAX_ENDED];
	u32 run;
	u32 marks[KSLED_PLAIN_IDS];
};

/* Where a run has got to. @top and @begun count only the calls that the real stack lacks. */
struct run {
	const u32 *code, *end;
	const u16 *delta;
	struct open_call *top;
	u32 time;
	u32 begun;
	u16 sp;
};

struct plain *ksled__plain_new(void)
{
	return calloc(1, sizeof(struct plain));
}

static void mark(struct plain *plain, u32 id)
{
	if (id < KSLED_PLAIN_IDS)
		plain->marks[id] = plain->run;
}

/* Is @id a function's, with no call open? */
static __noinline bool is_closed(const struct plain *plain, const struct open_call *top,
				 const struct ksled_trace *trace, const struct stack *stack, u32 id)
{
	for (; top > plain->open; top--) {
		if (top->id == id)
			return false;
	}
	for (const struct ksled_call *call = ksled__stack_call(stack); call; call = call->parent) {
		if (call->func->id == id)
			return false;
	}
	return ksled_trace_func(trace, id);
}

/* Take events for as long as they are plain, and there is room. Returns how many calls ended. */
static inline size_t take_plain(struct plain *plain, struct run *where, const struct ksled_trace *trace,
				const struct stack *stack)
{
	struct ksled_plain_call *ended = plain->ended;
	struct run run = *where;
	u32 open = plain->run;

	for (; run.code < run.end && ended < plain->ended + MAX_ENDED; run.code++, run.delta++) {
		u32 id = *run.code >> 16, kind = *run.code % SHORT_KINDS, time = run.time + *run.delta;
		u16 sp = run.sp + (*run.code & SHORT_SP_MASK);
		struct open_call *top = run.top;

		if (kind == KSLED_EV_ENTRY) {
			if (unlikely((s16)(sp - top->sp) >= 0 || top == plain->open + MAX_OPEN ||
				     (plain->marks[id] - 1 >= open - 1 &&
				      !is_closed(plain, top, trace, stack, id))))
				break;
			plain->marks[id] = open;
			*++run.top = (struct open_call){ id, time, .begun = ++run.begun, .sp = sp };
		} else {
			if (unlikely(kind != KSLED_EV_EXIT || top == plain->open || id != top->id || sp != top->sp))
				break;
			plain->marks[id] = CLOSED;
			*ended++ = (struct ksled_plain_call) {
				id, time - top->start, time - top->start - top->children_time,
				top->children, run.begun - top->begun
			};
			run.top--;
			run.top->children_time += time - top->start;
			run.top->children++;
		}
		run.time = time;
		run.sp = sp;
	}
	*where = run;
	return ended - plain->ended;
}

static void apply_one(struct ksled_reader *reader, struct matcher *matcher, struct stack *stack,
		      struct ksled_event *event)
{
	if (!find_function(reader->trace, event)) {
		matcher->ret = matcher->ret ?: fail_no_function(reader);
		return;
	}
	if (event->type == KSLED_EV_ENTRY)
		mark(matcher->plain, event->id);
	ksled__stack_apply(matcher, stack, event, 1);
}

/* Tell the real stack of the calls that have ended on it, and move the open ones there. */
static void move_to_stack(struct ksled_reader *reader, struct matcher *matcher, struct stack *stack,
			  struct run *run, struct ksled_event *event, u64 start)
{
	for (const struct open_call *call = matcher->plain->open; call <= run->top; call++) {
		u32 until = call < run->top ? call[1].begun - 1 : run->begun;

		if (call > matcher->plain->open) {
			event->type = KSLED_EV_ENTRY;
			event->id = call->id;
			event->tsc = start + call->start;
			event->sp = call->sp;
			apply_one(reader, matcher, stack, event);
		}
		ksled__stack_add_ended(matcher, stack, until - call->begun, call->children,
				       call->children_time);
	}
}

void ksled__plain_apply(struct ksled_reader *reader, struct stream *stream, struct matcher *matcher,
			struct stack *stack, u32 count)
{
	struct shorts *shorts = &stream->shorts;
	struct run run = { shorts->code, shorts->code + count, shorts->delta, .sp = shorts->sp };
	struct ksled_event *event = reader->ahead;
	struct plain *plain = matcher->plain;
	size_t ended;

	plain->run = max_u64(plain->run + 1, CLOSED + 1);
	for (const struct ksled_call *call = ksled__stack_call(stack); call; call = call->parent)
		mark(plain, call->func->id);
	event->cpu = stream->cpu;
	event->thread = &stream->thread->pub;

	while (run.code < run.end && !matcher->ret) {
		run.top = plain->open;
		run.begun = 0;
		*run.top = (struct open_call){};
		if (ksled__stack_takes_children(matcher, stack, shorts->clock, MAX_OPEN, &run.top->sp)) {
			do {
				ended = take_plain(plain, &run, reader->trace, stack);
				if (ended)
					matcher_call(matcher, plain, plain->ended, ended);
			} while (ended == MAX_ENDED);
			move_to_stack(reader, matcher, stack, &run, event, shorts->clock);
		}
		if (run.code == run.end)
			break;
		run.time += *run.delta++;
		run.sp += *run.code & SHORT_SP_MASK;
		event->type = *run.code % SHORT_KINDS;
		event->id = *run.code++ >> 16;
		event->tsc = shorts->clock + run.time;
		event->sp = run.sp;
		apply_one(reader, matcher, stack, event);
	}
	*shorts = (struct shorts){ run.code, run.delta, shorts->clock + run.time, run.sp, shorts->context };
	stream->nr_fast -= count;
	reader->summary.events += count;
}
