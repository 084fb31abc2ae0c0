/* SPDX-License-Identifier: GPL-2.0 */
/* A trace as time summed by call stack, for the formats that are profiles. */
#ifndef KSLED_EXPORT_STACKS_H
#define KSLED_EXPORT_STACKS_H

#include "export.h"
#include "view/paths.h"

enum symbol_kind {
	SYMBOL_ALL,		/* the root */
	SYMBOL_SOFTIRQ,		/* above the calls in that context */
	SYMBOL_HARDIRQ,
	SYMBOL_NMI,
	SYMBOL_SLEEPING,	/* a part of the time of the frame above */
	SYMBOL_PREEMPTED,
	SYMBOL_INTERRUPTED,
	SYMBOL_OTHER,		/* calls for which there was no room */
	SYMBOL_FUNCTION,
};

/* What a frame stands for. @index counts from 0 in order of appearance. */
struct symbol {
	char *name;
	const struct ksled_func *func;
	enum symbol_kind kind;
	uint32_t index;
};

/**
 * struct frame - the calls that have one stack
 * @node: Its place in the tree.
 * @symbol: The innermost of that stack.
 * @several_targets: Calls left to other places than @target too.
 * @target: Where the first call that left went, or NULL.
 * @self: Nanoseconds that no child has. Cycles while the trace is read.
 * @total: @self and the children's totals.
 * @calls: How many.
 * @left: Those of them with %KSLED_CALL_LEFT.
 * @inferred: The same for %KSLED_CALL_INFERRED.
 * @untimed: The same for %KSLED_CALL_UNTIMED. Only their timed callees add to @total.
 * @partial: The same for %KSLED_CALL_PARTIAL, whose work in a gap is in @self, and for
 *	calls that are clipped. Those that began earlier are not among @calls.
 */
struct frame {
	struct path_node node;
	const struct symbol *symbol;
	bool several_targets;
	const char *target;
	uint64_t self;
	uint64_t total;
	uint64_t calls;
	uint64_t left;
	uint64_t inferred;
	uint64_t untimed;
	uint64_t partial;
};

/**
 * struct stacks - a profile
 * @view: Its trace.
 * @root: Above all calls. Below it, siblings are in the order of their names.
 * @paths: The other frames.
 * @symbols: Those in use, by index.
 * @nr_symbols: Their number.
 * @by_key: The same by kind, and from %SYMBOL_FUNCTION on by function group.
 * @with_values: For tsearch(): those of functions whose name has values after it.
 * @calls: The calls in it.
 * @gaps: What the trace lacks, in words, or "".
 */
struct stacks {
	const struct view *view;
	struct frame root;
	struct paths paths;
	struct symbol **symbols;
	uint32_t nr_symbols;
	struct symbol *by_key;
	void *with_values;
	uint64_t calls;
	char gaps[96];
};

static inline struct frame *frame_parent(const struct frame *frame)
{
	return (struct frame *)frame->node.parent;
}

void stacks_init(struct stacks *stacks, struct view *view);
void stacks_uninit(struct stacks *stacks);
/* What follows the name of a frame if not all its calls were seen whole; else "". */
struct label frame_mark(const struct frame *frame);

#endif /* KSLED_EXPORT_STACKS_H */
