/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of ksled tree. */
#ifndef KSLED_TREE_H
#define KSLED_TREE_H

#include "view/stats.h"
#include "view/values.h"
#include "view/when.h"

/* The first kind of call is never the slowest. The second could be slower than it seems. */
#define CALL_UNRANKED	(KSLED_CALL_UNTIMED | KSLED_CALL_INFERRED)
#define CALL_INEXACT	(CALL_UNRANKED | CALL_CLIPPED)

/**
 * struct line - a call, a message, a run of either that look alike, or a pause
 * @call: The first, as it ended. Its @args, @values and @parent are no longer valid.
 * @pause: For a pause, @call only has the thread, the context and the innermost function.
 * @wakeup: The copy that @pause.wakeup points to, unless that is NULL.
 * @deeper: The innermost function is not the one on the line above.
 * @message: It is a message. @call is as for a pause, but @call.func may be NULL.
 * @values: The call's arguments and return value, or the message, as text.
 * @expressions: For CSV and JSON, where @values has only the arguments: its --value values.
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
	struct ksled_wakeup wakeup;
	bool deeper;
	bool message;
	char *values;
	char *expressions;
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
/* The same from another line, whose texts this takes over. */
void line_copy_call(struct line *line, struct line *from);
/* Free it, and the lines below it. */
void line_free(struct line *line);

/* Take a finished line, and put it below @parent or, if that is NULL, on the output. */
void printer_add(struct printer *printer, struct line *parent, struct line *line);
/* Print what is held. A pass must end with this, while its threads live. */
void printer_flush(struct printer *printer);

/**
 * struct tree_options - which trees to print, and how. All zero means every call.
 * @slowest: Only the slowest calls of this function.
 * @limit: How many of those.
 * @during: Only what overlaps the slowest call of this one.
 * @errnos: Only calls that return one of these, and those inside them.
 * @fired: The same for calls with one of these flags.
 * @open: Only calls that are open when the trace ends.
 * @max_depth: If not 0, only this many levels.
 * @no_fold: Give each repeat its own line.
 * @when: How headings tell the time.
 */
struct tree_options {
	const char *slowest;
	uint32_t limit;
	const char *during;
	struct errnos errnos;
	uint32_t fired;
	bool open;
	uint32_t max_depth;
	bool no_fold;
	struct when when;
};

/* Make the view's passes. Returns how many calls could be slower than those taken for the slowest. */
uint64_t trees_print(struct view *view, const struct tree_options *options);

/*
 * Make the view's pass, and print one line for each path of calls that has @min_percent
 * of its context's time. A @max_depth of 0 is any depth.
 */
void tree_merge(struct view *view, uint32_t max_depth, double min_percent);

/* The call that sets the window of --during. It starts as {}, and outlives its pass. */
struct during {
	const struct ksled_func *func;	/* NULL if there is no such call */
	uint64_t start, end, total;
	uint32_t flags, context, pid;
	char comm[sizeof(((struct ksled_thread *)NULL)->comm)];
	uint64_t nr_inexact;		/* calls that could be slower */
};

/* Make the view's pass. If it finds a call, narrow the filter to that and start another. */
void during_find(struct during *during, struct view *view, const char *glob);
/* Tell people which call was found. */
void during_remark(const struct during *during, const struct view *view, const struct when *when);

#endif /* KSLED_TREE_H */
