// SPDX-License-Identifier: GPL-2.0
/*
 * Find the functions that the path runs in.
 *
 * Keeping every call of every thread would take as much memory as the trace has events. So
 * the path is worked out first, and this pass charges each thread's time as it goes by.
 */
#include "why.h"

#define CONTEXTS	(KSLED_CTX_NMI + 1)

/**
 * struct cursor - one thread, as far as the pass has come
 * @next: Its first stretch that is not over.
 * @end: The end of its stretches.
 * @charged: The time up to which they have been charged.
 * @owed: The tracer's time that follows that, in thousandths of a cycle.
 * @detours: What those since the last entry or exit have cost, in the same unit.
 * @detour_tsc: The time of the latest.
 * @detour_after: The part of that one which came after this time.
 * @calls: By context: its innermost open call.
 */
struct cursor {
	const struct stretch *next, *end;
	uint64_t charged;
	uint64_t owed;
	uint64_t detours, detour_tsc, detour_after;
	const struct ksled_call *calls[CONTEXTS];
};

/*
 * @handlers has, for each CPU and context, whether an interrupt's handler is running. The last
 * two are what is to be subtracted on either side of an entry or an exit, as &cursor.owed.
 */
struct pass {
	struct why *why;
	struct cursor *cursors;
	bool (*handlers)[CONTEXTS];
	uint64_t inside, outside;
};

/* What people know this time by: a child of the call asked about, or another stack's root. */
static const struct ksled_func *branch_of(const struct stretch *stretch,
					  const struct ksled_call *call)
{
	const struct subject *subject = stretch->subject;
	uint32_t depth = subject && subject->context == call->context ? subject->depth + 1 : 0;

	while (call->depth > depth)
		call = call->parent;
	return call->func;
}

static void charge(struct pass *pass, const struct cursor *cursor, const struct stretch *stretch,
		   enum state state, uint64_t cycles)
{
	struct why *why = pass->why;
	struct link key = {
		stretch->parent, LINK_BRANCH, state, KSLED_CTX_NMI,
		why->history.lives[stretch->thread].pid, stretch->comm, NULL, why->none, why->none
	};
	const struct ksled_call *call;

	while (key.context && !cursor->calls[key.context] &&
	       !pass->handlers[stretch->cpu][key.context])
		key.context--;
	call = cursor->calls[key.context];
	if (state == STATE_RUNNING) {
		key.func = call ? branch_of(stretch, call) : NULL;
		key.parent = chain_link(&why->chain, key);
	}
	key.func = call ? call->func : NULL;
	chain_charge(&why->chain, key, cycles);
}

/*
 * The thread has been where it is until @tsc, and the last @owed of that was the tracer's.
 * Stretches overlap if several calls wait for it.
 */
static void advance(struct pass *pass, struct cursor *cursor, uint64_t tsc, uint64_t owed,
		    enum state state)
{
	uint64_t from = cursor->charged + cursor->owed / 1000, to;

	owed += cursor->owed % 1000;
	to = tsc - MIN(tsc, owed / 1000);
	cursor->owed = owed % 1000;
	if (tsc <= cursor->charged)
		return;
	for (const struct stretch *s = cursor->next; s < cursor->end && s->start < to; s++) {
		if (MIN(s->end, to) > MAX(s->start, from))
			charge(pass, cursor, s, state, MIN(s->end, to) - MAX(s->start, from));
	}
	while (cursor->next < cursor->end && cursor->next->end <= tsc)
		cursor->next++;
	cursor->charged = tsc;
}

/* The same at an entry or an exit, with what any such costs on either side of it. */
static void cross(struct pass *pass, struct cursor *cursor, uint64_t tsc, uint64_t before,
		  uint64_t after, enum state state)
{
	uint64_t more = tsc == cursor->detour_tsc ? cursor->detour_after : 0;

	advance(pass, cursor, tsc, before + cursor->detours - MIN(cursor->detours, more), state);
	cursor->owed += after + more;
	cursor->detours = 0;
}

/* Its event may begin or end no call, as a jump does, or several. */
static int detour(void *ctx, const struct ksled_event *event, uint32_t before, uint32_t after)
{
	struct pass *pass = ctx;

	if (pass->why->view->subtract && event->thread->index < pass->why->history.count) {
		struct cursor *cursor = &pass->cursors[event->thread->index];

		cursor->detours += 1000ULL * before + 1000ULL * after;
		cursor->detour_tsc = event->tsc;
		cursor->detour_after = 1000ULL * after;
	}
	return 0;
}

static int begin(void *ctx, struct ksled_call *call)
{
	struct pass *pass = ctx;
	struct cursor *cursor = &pass->cursors[call->thread->index];
	/* The jump to a tail call is an event too. */
	uint64_t jump = call->flags & KSLED_CALL_TAIL ? pass->inside + pass->outside : 0;

	cross(pass, cursor, call->start, pass->outside + jump, pass->inside, STATE_RUNNING);
	cursor->calls[call->context] = call;
	return 0;
}

/* A call whose exit was not seen may have ended at any time since the last event. */
static int end(void *ctx, struct ksled_call *call)
{
	struct pass *pass = ctx;
	struct cursor *cursor = &pass->cursors[call->thread->index];
	bool seen = !(call->flags & (KSLED_CALL_INFERRED | KSLED_CALL_UNTIMED));

	cross(pass, cursor, call->end, pass->inside, pass->outside, seen ? STATE_RUNNING : STATE_UNKNOWN);
	cursor->calls[call->context] = call->parent && call->parent->thread == call->thread ?
				       call->parent : NULL;
	return 0;
}

static int other(void *ctx, const struct ksled_event *event)
{
	bool handler = event->type == KSLED_EVENT_IRQ_ENTER || event->type == KSLED_EVENT_IRQ_EXIT;
	struct pass *pass = ctx;

	if (!handler && event->type != KSLED_EVENT_SWITCH && event->type != KSLED_EVENT_GAP)
		return 0;
	if (event->thread && event->thread->index < pass->why->history.count)
		advance(pass, &pass->cursors[event->thread->index], event->tsc, 0, STATE_RUNNING);
	if (handler)
		pass->handlers[event->cpu][event->context] = event->type == KSLED_EVENT_IRQ_ENTER;
	else
		memset(pass->handlers[event->cpu], 0, sizeof(*pass->handlers));
	return 0;
}

static int compare_stretches(const void *a, const void *b)
{
	const struct stretch *x = a, *y = b;

	return compare_u64(x->thread, y->thread) ?: compare_u64(x->start, y->start);
}

void why_charge_stretches(struct why *why)
{
	static const struct ksled_pair_ops ops = {
		sizeof(ops), begin, end, .gap = other, .other = other, .flags = KSLED_PAIR_BOUNDS,
		.detour = detour
	};
	struct pass pass = {
		why, zalloc(why->history.count, sizeof(*pass.cursors)),
		zalloc(why->view->info->nr_cpus, sizeof(*pass.handlers))
	};

	if (why->view->subtract) {
		pass.inside = cost_of(why->view->info, 500, 0);
		pass.outside = cost_of(why->view->info, 0, 500);
	}
	if (why->nr_stretches)
		qsort(why->stretches, why->nr_stretches, sizeof(*why->stretches),
		      compare_stretches);
	for (size_t i = 0; i < why->nr_stretches; i++) {
		struct cursor *cursor = &pass.cursors[why->stretches[i].thread];

		cursor->next = cursor->next ?: &why->stretches[i];
		cursor->end = &why->stretches[i + 1];
	}

	view_rewind(why->view);
	check(ksled_reader_pair(why->view->reader, &ops, &pass));
	for (size_t i = 0; i < why->history.count; i++)
		advance(&pass, &pass.cursors[i], UINT64_MAX, 0, STATE_RUNNING);
	free(pass.handlers);
	free(pass.cursors);
}
