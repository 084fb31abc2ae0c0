/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of ksled tree. */
#ifndef KSLED_TREE_H
#define KSLED_TREE_H

#include "view/stats.h"
#include "view/when.h"

/**
 * struct line - a call, a message, a run of either that look alike, or a pause
 * @call: The first, as it ended. Its @args and @parent are no longer valid.
 * @pause: For a pause, @call only has the thread, the context and the innermost function.
 * @deeper: That function is not the one on the line above.
 * @message: It is a message. @call is as for a pause, but @call.func may be NULL.
 * @values: The call's arguments and return value, or the message, as text.
 * @callers: Of a line at depth 0: the calls above it that are not shown, or NULL.
 * @calls: How many it stands for; 0 for a pause.
 * @total: Their sum in cycles, as are @self and @irq.
 * @max: The longest.
 * @depth: The number of lines above it.
 * @first: The lines below it, linked by @next.
 * @last: The last of those.
 */
struct line {
	struct ksled_call call;
	struct ksled_pause pause;
	bool deeper;
	bool message;
	char *values;
	char *callers;
	uint64_t calls;
	uint64_t total, self, irq, max;
	uint32_t depth;
	struct line *first, *last, *next;
};

/* Start with only @view, @table and @fold set. */
struct printer {
	const struct view *view;
	struct table *table;
	struct when when;
	bool fold;
	struct line *held;			/* the next may fold into it */
	const struct ksled_name *name;	/* of the last heading */
	uint32_t context;
};

extern const struct column line_columns[];

/* Fill in a line from a call that has ended. */
void line_set_call(struct line *line, const struct view *view, const struct ksled_call *call);
/* Free it, and the lines below it. */
void line_free(struct line *line);

/* Take a finished line, and put it below @parent or, if that is NULL, on the output. */
void printer_add(struct printer *printer, struct line *parent, struct line *line);
/* Print what is held. A pass must end with this, while its threads live. */
void printer_flush(struct printer *printer);

/* Make the view's pass, and print one line for each path of calls. 0 is any depth. */
void tree_merge(struct view *view, uint32_t max_depth);

#endif /* KSLED_TREE_H */
