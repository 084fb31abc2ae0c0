// SPDX-License-Identifier: GPL-2.0
/* ksled dump: a trace's events, one on each line. */
#include "view/values.h"
#include "view/waker.h"
#include "view/when.h"

#define TIME_COLUMN	1

static struct column columns[] = {
	{ "tsc" },
	[TIME_COLUMN] = { NULL, "SECONDS", COLUMN_RIGHT, 13 },
	{ "cpu", "CPU", COLUMN_RIGHT, 3 },
	{ "pid", "PID", COLUMN_RIGHT, 7 },
	{ NULL, "TASK", 0, 15 },
	{ "context", "CONTEXT", 0, 7 },
	{ "event", "EVENT", 0, 9 },
	{ "module" },
	{ "function" },
	{ NULL, "FUNCTION", 0, 32 },
	{ "id" },
	{ "comm" },
	{ "detail", "DETAIL" },
	{ "value" },
	{ "size_bytes" },
	{ "data" },
	{ "realtime_ns" },
	{ "dmesg_ns" },
	{ "monotonic_ns" },
	{}
};

enum last_entry {
	ENTRY_NONE,
	ENTRY_VISIBLE,
	ENTRY_HIDDEN,
};

struct dump {
	struct view view;
	struct table *table;
	uint8_t *last_entry;	/* by group */
	struct when when;
	bool clocks_wanted;	/* the trace has the last three columns, and they are shown */
	bool all;
};

static const char *event_name(const struct ksled_event *event)
{
	static const char * const names[] = {
		[KSLED_EVENT_ENTRY] = "entry",
		[KSLED_EVENT_EXIT] = "exit",
		[KSLED_EVENT_TAIL] = "tail",
		[KSLED_EVENT_LEAVE] = "leave",
		[KSLED_EVENT_SWITCH] = "switch",
		[KSLED_EVENT_IRQ_ENTER] = "irq_enter",
		[KSLED_EVENT_IRQ_EXIT] = "irq_exit",
		[KSLED_EVENT_UNPATCH] = "unpatch",
		[KSLED_EVENT_TRIGGER] = "trigger",
		[KSLED_EVENT_DONE] = "done",
		[KSLED_EVENT_OPEN] = "open",
		[KSLED_EVENT_CENSUS] = "census",
		[KSLED_EVENT_WAKE] = "wake",
		[KSLED_EVENT_VALUE] = "value",
		[KSLED_EVENT_CULPRIT] = "culprit",
		[KSLED_EVENT_GAP] = "gap",
		[KSLED_EVENT_GAP_END] = "gap_end",
	};
	uint32_t type = event->type;

	if (ksled_is_message(type) || ksled_is_note(type))
		return message_kind(event);
	return type < ARRAY_SIZE(names) && names[type] ? names[type] : "unknown";
}

/* Only an entry says that it is hidden. The ways out follow their function's latest. */
static bool is_hidden(struct dump *dump, const struct ksled_event *event)
{
	uint8_t *last = &dump->last_entry[event->func->group];

	if (event->type == KSLED_EVENT_ENTRY)
		*last = ENTRY_VISIBLE;
	else if (event->type == KSLED_EVENT_HIDDEN)
		*last = ENTRY_HIDDEN;

	if (*last == ENTRY_NONE)
		return !(event->func->flags & KSLED_FN_SELECTED);
	return *last == ENTRY_HIDDEN;
}

static bool is_wanted(struct dump *dump, const struct ksled_event *event)
{
	if (ksled_is_message(event->type) || ksled_is_note(event->type) || event->type == KSLED_EVENT_VALUE)
		return true;
	if (event->func && event->type != KSLED_EVENT_OPEN)
		return !is_hidden(dump, event);
	return dump->all || event->type == KSLED_EVENT_GAP;
}

static struct label describe_switch(const struct ksled_event *event)
{
	static const char * const reasons[] = { "sleeps", "preempted", "exits" };
	const char *place = event->reason == KSLED_PAUSE_SLEEP ? event->target : "";
	struct label text;

	snprintf(text.s, sizeof(text.s), "%s%s%s; next is %u", reasons[event->reason],
		 *place ? " in " : "", place, event->id);
	return text;
}

static struct label describe_wake(const struct ksled_event *event)
{
	struct label interrupt = waker_interrupt(event->reason, event->target), text;

	snprintf(text.s, sizeof(text.s), "wakes %s (%u)%s%.600s", event->next->comm, event->id,
		 *interrupt.s ? "; from " : "", interrupt.s);
	return text;
}

static struct label describe(const struct view *view, const struct ksled_event *event)
{
	static const char * const works[] = {
		[KSLED_WORK_SYSCALL] = "system call", [KSLED_WORK_ITEM] = "work item",
		[KSLED_WORK_OTHER] = "has been in user space", [KSLED_WORK_IRQ] = "interrupt",
	};
	const uint64_t *v = event->values;
	struct label text;

	if (event->type == KSLED_EVENT_ENTRY && event->nr_values >= KSLED_NR_ARGS)
		return args_text(event->func, v);
	if (event->type == KSLED_EVENT_EXIT && event->nr_values)
		return retval_text(event->func, v[0]);
	if (ksled_is_message(event->type))
		return message_text(event);
	if (event->type == KSLED_EVENT_SWITCH)
		return describe_switch(event);
	if (event->type == KSLED_EVENT_WAKE)
		return describe_wake(event);

	*text.s = '\0';
	if (event->type == KSLED_EVENT_LEAVE)
		snprintf(text.s, sizeof(text.s), "%s", event->target);
	else if (event->type == KSLED_EVENT_OPEN && *event->target)
		snprintf(text.s, sizeof(text.s), "sleeps in %s", event->target);
	else if (event->type == KSLED_EVENT_DONE && event->id && event->id < ARRAY_SIZE(works))
		snprintf(text.s, sizeof(text.s), "%s", works[event->id]);
	else if (event->type == KSLED_EVENT_GAP && v[0])
		snprintf(text.s, sizeof(text.s), "%lu lost", v[0]);
	else if (event->type == KSLED_EVENT_TRIGGER && event->nr_values > 2 && v[0] <= event->tsc)
		return firing_text((uint32_t)v[2], view_ns(view, event->tsc - v[0]), v[1]);
	return text;
}

/* The text of a note or a value can be longer than any other. */
static void print_detail(struct dump *dump, const struct ksled_event *event)
{
	struct phrase value = {};

	if (event->type == KSLED_EVENT_VALUE)
		phrase_add(&value, "", "%s=%s", event->val->expr, event->val->text);
	table_text(dump->table, value.s ?: ksled_is_note(event->type) ? event->msg->text :
								       describe(&dump->view, event).s);
	free(value.s);
}

static void print_message(struct table *table, const struct ksled_event *event)
{
	if (!ksled_is_message(event->type) || event->type == KSLED_EVENT_CUSTOM)
		table_none(table);
	else
		table_number(table, event->msg->value);

	if (ksled_is_message(event->type)) {
		table_number(table, event->msg->size_bytes);
		table_text(table, event->msg->text);
	} else {
		table_none(table);
		table_none(table);
	}
}

static void print_time(struct dump *dump, enum ksled_clock clock, uint64_t tsc)
{
	uint64_t ns;

	if (dump->clocks_wanted && !ksled_trace_time(dump->view.trace, clock, tsc, &ns))
		table_number(dump->table, ns);
	else
		table_none(dump->table);
}

static void print_event(struct dump *dump, const struct note *note)
{
	const struct ksled_event *event = &note->event;
	const char *name = event->type == KSLED_EVENT_TRACEPOINT ? event->target : "";
	const char *comm = event->thread ? event->thread->comm : "";
	const struct ksled_func *func = event->func;
	const struct view *view = &dump->view;
	bool human = view->format == FORMAT_TABLE;
	struct table *table = dump->table;

	table_number(table, event->tsc);
	table_text(table, human ? when_text(&dump->when, view, event->tsc, 9).s : "");
	table_number(table, event->cpu);
	if (event->pid == KSLED_PID_UNKNOWN)
		table_none(table);
	else
		table_number(table, event->pid);
	table_text(table, comm);
	table_text(table, ksled_context_name(event->context));
	table_text(table, event_name(event));
	table_text(table, func ? func->module : note->system);
	table_text(table, func ? func->name : name);
	table_text(table, func && human ? func_label(func, view->several_modules).s : name);
	if (func)
		table_number(table, func->id);
	else
		table_none(table);
	table_text(table, comm);
	print_detail(dump, event);
	print_message(table, event);
	print_time(dump, KSLED_CLOCK_REALTIME, event->tsc);
	print_time(dump, KSLED_CLOCK_DMESG, event->tsc);
	print_time(dump, KSLED_CLOCK_MONOTONIC, event->tsc);
}

static int run(int argc, char **argv)
{
	const struct ksled_event *event;
	struct dump dump = {};
	uint64_t ns;
	const struct opt opts[] = {
		VIEW_OPTIONS(&dump.view),
		{ 'a', "all", NULL, "also switches, wakeups, interrupts and other records", opt_flag, &dump.all },
		WHEN_OPTION(&dump.when),
		{}
	};

	parse_options(&cmd_dump, argc, argv, opts);
	view_open(&dump.view);
	when_check(&dump.when, &dump.view);
	if (when_is_date(&dump.when))
		columns[TIME_COLUMN] = (struct column){ NULL, "TIME", 0, 30 };
	else if (dump.when.other)
		columns[TIME_COLUMN].width = 17;
	dump.clocks_wanted = dump.view.format != FORMAT_TABLE &&
			     !ksled_trace_time(dump.view.trace, KSLED_CLOCK_REALTIME, 0, &ns);
	dump.last_entry = zalloc(ksled_trace_nr_groups(dump.view.trace), 1);
	dump.table = view_table(&dump.view, columns);

	while (check(ksled_reader_next(dump.view.reader, &event))) {
		if (is_wanted(&dump, event))
			print_event(&dump, view_note(&dump.view, event));
	}

	table_finish(dump.table);
	free(dump.last_entry);
	view_close(&dump.view);
	return EXIT_SUCCESS;
}

const struct command cmd_dump = {
	.name = "dump",
	.summary = "Print every event, in time order",
	.usage = "[OPTION]...",
	.help = "A call starts with 'entry'. It ends with 'exit', with 'tail' (a jump within\n"
		"the module) or with 'leave' (a jump out of it, to the function in DETAIL).\n"
		"'mark' is a module's ksled_mark(); 'custom' and 'typed' are XRay's events.\n"
		"'value' is from --value, 'tracepoint' from --event, and 'log' from printk().\n\n"
		"Examples:\n"
		"  ksled dump | less\n"
		"  ksled dump --time dmesg\n"
		"  ksled dump --all --format csv >events.csv\n",
	.run = run,
};
