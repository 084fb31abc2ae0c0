/* SPDX-License-Identifier: GPL-2.0 */
/* The text of a trace's notes: tracepoints, lines of the log and stuck calls. */
#ifndef KSLED_VIEW_NOTES_H
#define KSLED_VIEW_NOTES_H

#include "cli.h"

/* The attachments that tracepoints are printed by. The first is followed by the event's system. */
#define ATTACHED_FORMAT		"format:"
#define ATTACHED_SYMBOLS	"kallsyms"
#define ATTACHED_STRINGS	"printk_formats"

/* @event.target is a tracepoint's name, and @event.msg has printable text for any note. */
struct note {
	struct ksled_event event;
	const char *system;
};

struct notes;

/* The result lasts until the next. *@notes starts as NULL. Any other event is only copied. */
const struct note *note_read(struct notes **notes, const struct ksled_trace *trace,
			     const struct ksled_event *event);
void notes_free(struct notes *notes);

#endif /* KSLED_VIEW_NOTES_H */
