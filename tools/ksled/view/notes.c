// SPDX-License-Identifier: GPL-2.0
/* Tracepoints are printed by libtraceevent and its plugins, as trace-cmd prints them. */
#include <event-parse.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/param.h>

#include "notes.h"
#include "print/units.h"
#include "tools/lib/base/escape.h"

/* The kernel makes no longer record, and places its strings by an offset and a length of 16 bits. */
#define MAX_RECORD_BYTES	8192
#define RECORD_ROOM		(2 << 16)

/**
 * struct notes - what printing needs
 * @note: The latest.
 * @msg: Its message.
 * @text: That's text.
 * @name: Its name.
 * @system: And that of its system.
 * @tep: The formats, once a tracepoint has been met.
 * @plugins: Those that @tep uses.
 * @record: A copy of the latest, with zeros as far as any of its fields can lead.
 */
struct notes {
	struct note note;
	struct ksled_msg msg;
	char *text, *name, *system;
	struct tep_handle *tep;
	struct tep_plugin_list *plugins;
	char *record;
};

/*
 * libtraceevent evaluates whatever a format says: it divides by fields, and takes lengths from
 * them. While it runs, a fault comes back here. This is global, as a signal passes on nothing.
 */
static sigjmp_buf *landing;

static void on_fault(int number)
{
	if (landing)
		siglongjmp(*landing, 1);
	signal(number, SIG_DFL);
	raise(number);
}

static void parse_format(struct tep_handle *tep, const struct ksled_attachment *file)
{
	sigjmp_buf here;

	if (!sigsetjmp(here, 0)) {
		landing = &here;
		tep_parse_event(tep, file->data, file->bytes, file->name + strlen(ATTACHED_FORMAT));
	}
	landing = NULL;
}

static bool print_fields(struct tep_handle *tep, struct trace_seq *text, struct tep_record *record)
{
	sigjmp_buf here;

	if (sigsetjmp(here, 0)) {
		landing = NULL;
		return false;
	}
	landing = &here;
	tep_print_event(tep, text, record, "%s", TEP_PRINT_INFO);
	landing = NULL;
	return true;
}

static void read_formats(struct notes *notes, const struct ksled_trace *trace)
{
	const struct sigaction catch = { .sa_handler = on_fault, .sa_flags = SA_NODEFER };
	const struct ksled_attachment *file;

	sigaction(SIGFPE, &catch, NULL);
	sigaction(SIGSEGV, &catch, NULL);
	notes->record = zalloc(RECORD_ROOM + 1, 1);
	notes->tep = must(tep_alloc());
	tep_set_loglevel(TEP_LOG_NONE);
	tep_set_long_size(notes->tep, sizeof(uint64_t));
	notes->plugins = tep_load_plugins(notes->tep);

	for (size_t i = 0; (file = ksled_trace_attachment(trace, i)); i++) {
		if (!strncmp(file->name, ATTACHED_FORMAT, strlen(ATTACHED_FORMAT)))
			parse_format(notes->tep, file);
		else if (!strcmp(file->name, ATTACHED_SYMBOLS))
			tep_parse_kallsyms(notes->tep, file->data);
		else if (!strcmp(file->name, ATTACHED_STRINGS))
			tep_parse_printk_formats(notes->tep, file->data);
	}
}

static bool fields_fit(const struct tep_format_field *field)
{
	for (; field; field = field->next) {
		if ((unsigned int)field->offset > MAX_RECORD_BYTES ||
		    (unsigned int)field->size > MAX_RECORD_BYTES)
			return false;
	}
	return true;
}

static const char *keep(char **copy, const char *bytes, size_t len)
{
	*copy = must(realloc(*copy, 4 * len + 1));
	ksled__escape_bytes(*copy, bytes, len);
	return *copy;
}

static void print_tracepoint(struct notes *notes, const struct ksled_event *event)
{
	struct tep_event *format = tep_find_event(notes->tep, (int)event->id);
	struct tep_record record = {
		.data = notes->record,
		.size = (int)MIN(event->msg->kept_bytes, MAX_RECORD_BYTES),
		.cpu = (int)event->cpu,
	};
	uint16_t type = event->id;
	struct trace_seq text;

	if (!format || !fields_fit(format->format.fields) || !fields_fit(format->format.common_fields)) {
		notes->note.event.target = "unknown";
		notes->msg.text = "(the trace has no format for it)";
		return;
	}
	memcpy(notes->record, event->msg->bytes, record.size);
	memcpy(notes->record, &type, sizeof(type));
	trace_seq_init(&text);
	if (!print_fields(notes->tep, &text, &record)) {
		trace_seq_reset(&text);
		trace_seq_puts(&text, "(its format fails on these fields)");
	}
	memset(notes->record, 0, record.size);

	while (text.len && text.buffer[text.len - 1] == '\n')
		text.len--;
	notes->msg.text = keep(&notes->text, text.buffer, text.len);
	notes->note.event.target = keep(&notes->name, format->name, strlen(format->name));
	notes->note.system = keep(&notes->system, format->system, strlen(format->system));
	trace_seq_destroy(&text);
}

const struct note *note_read(struct notes **state, const struct ksled_trace *trace,
			     const struct ksled_event *event)
{
	struct notes *notes = *state ?: zalloc(1, sizeof(*notes));
	struct phrase text = {};

	*state = notes;
	notes->note = (struct note){ *event, "" };
	if (!ksled_is_note(event->type))
		return &notes->note;
	notes->msg = *event->msg;
	notes->note.event.msg = &notes->msg;
	notes->note.event.target = "";

	if (event->type == KSLED_EVENT_TRACEPOINT) {
		if (!notes->tep)
			read_formats(notes, trace);
		print_tracepoint(notes, event);
		return &notes->note;
	}
	if (event->type == KSLED_EVENT_STUCK)
		phrase_add(&text, "", "for %s", text_ns(ksled_trace_ns(trace, event->msg->value)).s);
	else
		phrase_add(&text, "", "%s%s", event->msg->text,
			   event->msg->kept_bytes < event->msg->size_bytes ? "..." : "");
	free(notes->text);
	notes->text = text.s;
	notes->msg.text = phrase_text(&text);
	return &notes->note;
}

void notes_free(struct notes *notes)
{
	if (!notes)
		return;
	if (notes->tep) {
		tep_unload_plugins(notes->plugins, notes->tep);
		tep_free(notes->tep);
	}
	free(notes->record);
	free(notes->system);
	free(notes->name);
	free(notes->text);
	free(notes);
}
