// SPDX-License-Identifier: GPL-2.0
/*
 * Summing calls by their stacks. The time of a call that is filtered out stays
 * with its caller, so that a frame is as long as report says that its calls are.
 */
#include <search.h>

#include "array.h"
#include "stacks.h"

/* Beyond this, a new stack is counted as SYMBOL_OTHER under the longest one that is known. */
#define MAX_FRAMES	400000

/* An open call. @below is the time that frames under it have taken. */
struct visit {
	struct frame *frame;
	struct ksled_span below;
};

static void list_symbol(struct stacks *stacks, struct symbol *symbol)
{
	stacks->symbols = make_room(stacks->symbols, stacks->nr_symbols, sizeof(void *));
	symbol->index = stacks->nr_symbols++;
	stacks->symbols[symbol->index] = symbol;
}

static const struct symbol *get_symbol(struct stacks *stacks, enum symbol_kind kind,
				       const struct ksled_func *func)
{
	static const char * const names[] = {
		"all", "[softirq]", "[hardirq]", "[nmi]",
		NAME_SLEEPING, NAME_PREEMPTED, "[interrupted]", "[other calls]",
	};
	struct symbol *symbol = &stacks->by_key[kind + (func ? func->group : 0)];

	if (symbol->name)
		return symbol;
	if (kind == SYMBOL_FUNCTION)
		symbol->name = must(strdup(func_label(func, stacks->view->several_modules).s));
	else
		symbol->name = must(strdup(names[kind]));
	symbol->func = func;
	symbol->kind = kind;
	list_symbol(stacks, symbol);
	return symbol;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct symbol *)a)->name, ((const struct symbol *)b)->name);
}

/* Calls with different values are different frames. A result comes too late for its callees. */
static const struct symbol *symbol_of_call(struct stacks *stacks, const struct ksled_call *call)
{
	const struct symbol *plain = get_symbol(stacks, SYMBOL_FUNCTION, call->func);
	struct phrase values = {}, name = {};
	struct symbol *symbol, **found;

	for (const struct ksled_val *val = call->values; val; val = val->next) {
		if (!strstr(val->expr, "$retval") && stacks->nr_symbols < MAX_FRAMES)
			phrase_add(&values, ", ", "%s=%s", val->expr, val->text);
	}
	if (!values.s)
		return plain;
	phrase_add(&name, "", "%s {%s}", plain->name, values.s);
	free(values.s);

	symbol = zalloc(1, sizeof(*symbol));
	*symbol = (struct symbol){ name.s, call->func, SYMBOL_FUNCTION };
	found = must(tsearch(symbol, &stacks->with_values, compare_names));
	if (*found == symbol) {
		list_symbol(stacks, symbol);
	} else {
		free(name.s);
		free(symbol);
	}
	return *found;
}

static int compare_frames(const void *a, const void *b)
{
	const struct symbol *x = (*(struct frame * const *)a)->symbol;
	const struct symbol *y = (*(struct frame * const *)b)->symbol;

	return strcmp(x->name, y->name) ?: compare_u64(x->index, y->index);
}

static struct frame *get_child(struct stacks *stacks, struct frame *parent, const struct symbol *symbol)
{
	const struct ksled_func *func = symbol->func;
	struct frame *frame;

	if (func && parent->symbol->kind == SYMBOL_OTHER)
		return parent;
	frame = paths_find(&stacks->paths, &parent->node, symbol->index);
	if (frame)
		return frame;
	if (func && stacks->paths.count >= MAX_FRAMES)
		return get_child(stacks, parent, get_symbol(stacks, SYMBOL_OTHER, NULL));

	frame = paths_add(&stacks->paths, &parent->node, symbol->index);
	frame->symbol = symbol;
	return frame;
}

/* Made on demand, so that calls which turn out too short take no room. */
static struct visit *get_visit(struct stacks *stacks, struct ksled_call *call)
{
	struct frame *above = &stacks->root;
	struct ksled_call *parent;
	struct visit *visit;

	if (call->data)
		return call->data;

	parent = filter_parent(&stacks->view->filter, call);
	if (parent)
		above = get_visit(stacks, parent)->frame;
	else if (call->context != KSLED_CTX_TASK)
		above = get_child(stacks, above,
				  get_symbol(stacks, SYMBOL_SOFTIRQ + call->context - KSLED_CTX_SOFTIRQ, NULL));
	visit = zalloc(1, sizeof(*visit));
	visit->frame = get_child(stacks, above, symbol_of_call(stacks, call));
	call->data = visit;
	return visit;
}

/* Move up to @cycles of @self to a child of @frame. */
static void split(struct stacks *stacks, struct frame *frame, enum symbol_kind kind,
		  uint64_t cycles, uint64_t *self)
{
	if (cycles > *self)
		cycles = *self;
	if (cycles)
		get_child(stacks, frame, get_symbol(stacks, kind, NULL))->self += cycles;
	*self -= cycles;
}

static void add_time(struct stacks *stacks, const struct visit *visit, const struct ksled_span *time)
{
	const struct ksled_span *below = &visit->below;
	uint64_t self = time->total - below->total;

	split(stacks, visit->frame, SYMBOL_SLEEPING, time->sleep - below->sleep, &self);
	split(stacks, visit->frame, SYMBOL_PREEMPTED, time->preempt - below->preempt, &self);
	split(stacks, visit->frame, SYMBOL_INTERRUPTED, time->irq - below->irq, &self);
	visit->frame->self += self;
}

static void count_call(struct frame *frame, const struct ksled_call *call)
{
	frame->calls += !(call->flags & KSLED_CALL_EARLIER);
	frame->inferred += !!(call->flags & KSLED_CALL_INFERRED);
	frame->untimed += !!(call->flags & KSLED_CALL_UNTIMED);
	frame->partial += !!(call->flags & (KSLED_CALL_PARTIAL | CALL_CLIPPED));
	if (!(call->flags & KSLED_CALL_LEFT))
		return;
	if (!frame->left++)
		frame->target = call->target;
	else if (strcmp(frame->target, call->target) != 0)
		frame->several_targets = true;
}

static int end(void *ctx, struct ksled_call *call)
{
	struct stacks *stacks = ctx;
	const struct ksled_span *taken;
	struct ksled_call *parent;
	struct visit *visit;

	if (!filter_lasts(&stacks->view->filter, call))
		return 0;
	visit = get_visit(stacks, call);
	count_call(visit->frame, call);
	stacks->calls++;

	taken = &visit->below;
	if (!(call->flags & KSLED_CALL_UNTIMED)) {
		add_time(stacks, visit, &call->time);
		taken = &call->time;
	}
	parent = filter_parent(&stacks->view->filter, call);
	if (parent) {
		struct ksled_span *below = &get_visit(stacks, parent)->below;

		below->total += taken->total;
		below->sleep += taken->sleep;
		below->preempt += taken->preempt;
		below->irq += taken->irq;
	}
	free(visit);
	return 0;
}

static void sum_up(struct stacks *stacks)
{
	struct frame *frame;

	for_each_path(frame, &stacks->root) {
		frame->self = view_ns(stacks->view, frame->self);
		for (struct frame *above = frame; above; above = frame_parent(above))
			above->total += frame->self;
	}
}

void stacks_init(struct stacks *stacks, struct view *view)
{
	static const struct ksled_pair_ops ops = { .end = end, .flags = KSLED_PAIR_BOUNDS };
	size_t nr_keys = SYMBOL_FUNCTION + ksled_trace_nr_groups(view->trace);
	const struct ksled_summary *sum = view->summary;

	*stacks = (struct stacks) {
		.view = view,
		.by_key = zalloc(nr_keys, sizeof(struct symbol)),
	};
	stacks->root.symbol = get_symbol(stacks, SYMBOL_ALL, NULL);
	paths_init(&stacks->paths, sizeof(struct frame));
	view_pair(view, &ops, stacks);
	paths_sort(&stacks->root.node, compare_frames);
	sum_up(stacks);

	if (sum->lost)
		snprintf(stacks->gaps, sizeof(stacks->gaps), "%s gap%s with %s lost event%s",
			 text_count(sum->gaps).s, plural(sum->gaps), text_count(sum->lost).s,
			 plural(sum->lost));
	else if (sum->gaps)
		snprintf(stacks->gaps, sizeof(stacks->gaps), "%s gap%s", text_count(sum->gaps).s,
			 plural(sum->gaps));
	if (stacks->by_key[SYMBOL_OTHER].name)
		warnx("warning: there are over %s distinct stacks; the rest are summed as %s",
		      text_count(MAX_FRAMES).s, stacks->by_key[SYMBOL_OTHER].name);
}

void stacks_uninit(struct stacks *stacks)
{
	paths_uninit(&stacks->paths);
	for (uint32_t i = 0; i < stacks->nr_symbols; i++)
		free(stacks->symbols[i]->name);
	tdestroy(stacks->with_values, free);
	free(stacks->symbols);
	free(stacks->by_key);
}

struct label frame_mark(const struct frame *frame)
{
	struct label mark;
	int len = 0;

	if (frame->left)
		len = snprintf(mark.s, sizeof(mark.s), " (left to %.512s%s)",
			       target_name(frame->target), frame->several_targets ? " and others" : "");
	snprintf(mark.s + len, sizeof(mark.s) - len, "%s%s%s", frame->inferred ? " (inferred)" : "",
		 frame->untimed ? " (untimed)" : "", frame->partial ? " (partial)" : "");
	return mark;
}
