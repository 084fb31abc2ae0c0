// SPDX-License-Identifier: GPL-2.0
/* The lines of ksled tree: folding repeats, and printing. */
#include "tree.h"
#include "view/values.h"
#include "view/waker.h"

#define SHOWN_FLAGS	(KSLED_CALL_TAIL | KSLED_CALL_LEFT | KSLED_CALL_INFERRED | KSLED_CALL_UNTIMED | \
			 CALL_CLIPPED)

const struct column line_columns[] = {
	{ "tsc" },
	{ "cpu", "CPU", COLUMN_RIGHT, 3 },
	{ "pid" },
	{ "context" },
	{ "depth" },
	{ "module" },
	{ "function" },
	{ "total_ns", "TOTAL", COLUMN_RIGHT, 8 },
	{ "self_ns", "SELF", COLUMN_RIGHT, 8 },
	{ "sleep_ns" },
	{ "preempt_ns" },
	{ "irq_ns" },
	{ "migrations" },
	{ "ending" },
	{ "left_to" },
	{ "args" },
	{ "retval" },
	{ "trigger" },
	{ "partial" },
	{ "earlier" },
	{ "runnable_ns" },
	{ "self_sleep_ns" },
	{ "values" },
	{ NULL, "FUNCTION" },
	{}
};

void line_set_call(struct line *line, const struct view *view, const struct ksled_call *call)
{
	line->call = *call;
	line->calls = 1;
	line->total = view_total(view, call);
	line->max = line->total;
	line->self = call->self;
	line->irq = call->time.irq;
	if (view->subtract)
		line->self -= cost_in_self(view->info, 1, call->children, call->hidden,
					   call->self_detours, call->self_cpu);

	if (view->format == FORMAT_TABLE) {
		line->values = call_values(call);
		return;
	}
	line->values = call->args ? must(strdup(args_text(call->func, call->args).s)) : NULL;
	line->expressions = values_text(call);
}

void line_copy_call(struct line *line, struct line *from)
{
	from->depth = line->depth;
	from->callers = line->callers;
	*line = *from;
	*from = (struct line){};
}

void line_free(struct line *line)
{
	for (struct line *child = line->first, *next; child; child = next) {
		next = child->next;
		line_free(child);
	}
	free(line->values);
	free(line->expressions);
	free(line->callers);
	free(line);
}

static bool same_text(const char *a, const char *b)
{
	return !strcmp(a ?: "", b ?: "");
}

/* Whether only their numbers tell them apart. A pause is like no other line. */
static bool look_alike(const struct line *a, const struct line *b)
{
	if (!a->calls || !b->calls || a->message != b->message || a->deeper != b->deeper ||
	    a->call.func != b->call.func || a->call.cpu != b->call.cpu ||
	    (a->call.flags ^ b->call.flags) & SHOWN_FLAGS ||
	    !same_text(a->call.target, b->call.target) || !same_text(a->values, b->values))
		return false;

	for (a = a->first, b = b->first; a && b; a = a->next, b = b->next) {
		if (!look_alike(a, b))
			return false;
	}
	return !a && !b;
}

static void fold(struct line *into, const struct line *line)
{
	into->call.flags |= line->call.flags;
	into->calls += line->calls;
	into->total += line->total;
	into->self += line->self;
	into->irq += line->irq;
	into->max = MAX(into->max, line->max);
	for (into = into->first, line = line->first; into && line; into = into->next, line = line->next)
		fold(into, line);
}

static void print_heading(struct printer *printer, const struct line *line)
{
	const struct ksled_call *call = &line->call;

	if (line->depth && call->name == printer->name && call->context == printer->context)
		return;
	printer->name = call->name;
	printer->context = call->context;

	printf("\n%s", colour(COLOUR_BOLD));
	if (call->context != KSLED_CTX_TASK)
		printf("%s on ", ksled_context_name(call->context));
	printf("%s (%u) at %s%s%s%s\n", call->name->comm, call->thread->pid,
	       when_text(&printer->when, printer->view, call->start, 6).s,
	       when_is_date(&printer->when) ? "" : " s",
	       line->depth ? ", continued" : "", colour(COLOUR_OFF));
	if (line->callers)
		print_remark("in %s", line->callers);
}

static void describe_pause(struct phrase *label, const struct line *line, const struct view *view)
{
	const struct ksled_pause *pause = &line->pause;
	bool preempted = pause->reason == KSLED_PAUSE_PREEMPT;
	const char *place = preempted ? "" : pause->place;

	phrase_add(label, "", "%s[%s%s", colour(COLOUR_YELLOW),
		   line->call.flags & KSLED_CALL_UNFINISHED ? "still " : "", preempted ? "preempted" : "asleep");
	if (*place)
		phrase_add(label, " ", "in %s", place);
	if (line->deeper && !waker_names(place, line->call.func))
		phrase_add(label, " ", "%s %s", *place ? "under" : "in",
			   func_label(line->call.func, false).s);
	if (pause->wakeup) {
		phrase_add(label, "; ", "woken by");
		waker_describe(label, pause->wakeup, view->several_modules);
		phrase_add(label, ", ", "then %s waiting for a CPU",
			   text_ns(view_ns(view, pause->end - pause->wakeup->tsc -
						 (view->subtract ? pause->tracer_runnable : 0))).s);
	}
	if (pause->end_cpu != pause->cpu)
		phrase_add(label, ", ", "moves to CPU %u", pause->end_cpu);
	phrase_add(label, "", "]%s", colour(COLOUR_OFF));
}

static void describe_message(struct phrase *label, const struct line *line)
{
	phrase_add(label, "", "%s[%s", colour(COLOUR_YELLOW), line->values);
	if (line->deeper)
		phrase_add(label, " ", "in %s", func_label(line->call.func, false).s);
	if (line->calls > 1)
		phrase_add(label, ", ", "%s times", text_count(line->calls).s);
	phrase_add(label, "", "]%s", colour(COLOUR_OFF));
}

static void describe_call(struct phrase *label, const struct line *line, const struct view *view)
{
	const struct ksled_call *call = &line->call;
	struct phrase notes = {};

	phrase_add(label, "", "%s%s%s%s%s", call->flags & KSLED_CALL_TAIL ? "-> " : "",
		   func_label(call->func, view->several_modules).s, line->values ?: "",
		   call->target ? " -> " : "",
		   call->target && !*call->target ? "unnamed code" : call->target ?: "");

	if (line->calls > 1)
		phrase_add(&notes, ", ", "%s calls", text_count(line->calls).s);
	if (call->flags & KSLED_CALL_EARLIER)
		phrase_add(&notes, ", ", "begun earlier");
	if (call->flags & (KSLED_CALL_INFERRED | KSLED_CALL_UNTIMED | KSLED_CALL_UNFINISHED))
		phrase_add(&notes, ", ", "%s", ending_name(call->flags));
	else if (line->calls > 1)
		phrase_add(&notes, ", ", "max %s%s", ending_mark(call->flags),
			   text_ns(view_ns(view, line->max)).s);
	if (line->irq)
		phrase_add(&notes, ", ", "irq %s", text_ns(view_ns(view, line->irq)).s);
	if (notes.len)
		phrase_add(label, " ", "%s[%s]%s", colour(COLOUR_CYAN), notes.s, colour(COLOUR_OFF));
	free(notes.s);
}

static void print_time(const struct printer *printer, bool known, uint64_t cycles, const char *mark)
{
	if (known)
		table_ns(printer->table, view_ns(printer->view, cycles), mark);
	else
		table_none(printer->table);
}

static void print_line(const struct printer *printer, const struct line *line)
{
	const struct ksled_call *call = &line->call;
	bool timed = !line->message && !(call->flags & KSLED_CALL_UNTIMED);
	struct table *table = printer->table;
	struct phrase label = {};
	bool retval = false;

	if (printer->view->format == FORMAT_TABLE) {
		phrase_add(&label, "", "%*s", 2 * (int)line->depth, "");
		if (line->message)
			describe_message(&label, line);
		else if (line->calls)
			describe_call(&label, line, printer->view);
		else
			describe_pause(&label, line, printer->view);
	} else {
		retval = call->flags & KSLED_CALL_RETVAL;
	}

	table_number(table, call->start);
	table_number(table, call->cpu);
	table_number(table, call->thread->pid);
	table_text(table, ksled_context_name(call->context));
	table_number(table, line->depth);
	table_text(table, call->func ? call->func->module : "");
	table_text(table, call->func ? call->func->name : "");
	print_time(printer, timed, line->total, ending_mark(call->flags));
	print_time(printer, timed && line->calls, line->self, self_mark(call->flags));
	print_time(printer, timed, call->time.sleep, "");
	print_time(printer, timed, call->time.preempt, "");
	print_time(printer, timed, call->time.irq, "");
	table_number(table, call->migrations);
	table_text(table, ending_name(call->flags));
	table_text(table, call->target ?: "");
	table_text(table, line->values ?: "");
	table_text(table, retval ? retval_text(call->func, call->retval).s : "");
	table_number(table, !!(call->flags & (KSLED_CALL_TRIGGER | KSLED_CALL_STUCK)));
	table_number(table, !!(call->flags & KSLED_CALL_PARTIAL));
	table_number(table, !!(call->flags & KSLED_CALL_EARLIER));
	print_time(printer, timed && printer->view->info->options & KSLED_OPT_WAKEUPS,
		   call->runnable, "");
	print_time(printer, timed, call->self_sleep, "");
	table_text(table, line->expressions ?: "");
	table_text(table, phrase_text(&label));
	free(label.s);

	for (const struct line *child = line->first; child; child = child->next)
		print_line(printer, child);
}

void printer_flush(struct printer *printer)
{
	if (!printer->held)
		return;
	if (printer->view->format == FORMAT_TABLE)
		print_heading(printer, printer->held);
	print_line(printer, printer->held);
	line_free(printer->held);
	printer->held = NULL;
}

static bool follows(const struct line *held, const struct line *line)
{
	return held->call.name == line->call.name && held->call.context == line->call.context &&
	       held->depth == line->depth && same_text(held->callers, line->callers);
}

void printer_add(struct printer *printer, struct line *parent, struct line *line)
{
	struct line *before = parent ? parent->last : printer->held;

	if (printer->fold && before && follows(before, line) && look_alike(before, line)) {
		fold(before, line);
		line_free(line);
	} else if (parent) {
		*(before ? &before->next : &parent->first) = line;
		parent->last = line;
	} else {
		printer_flush(printer);
		printer->held = line;
	}
}
