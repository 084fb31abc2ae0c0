// SPDX-License-Identifier: GPL-2.0
/* Folded stacks: a line for each stack, outermost frame first, with its own nanoseconds. */
#include <ctype.h>

#include "stacks.h"

/*
 * The format has no quoting. A semicolon would end the frame, a number after a
 * space would be read as a count, and some readers skip a line that starts with #.
 */
static void put_text(FILE *file, const char *text)
{
	for (const char *at = text; *at; at++) {
		if (*at == ';' || (*at == ' ' && (!at[1] || isdigit((unsigned char)at[1]))) ||
		    (*at == '#' && at == text))
			fprintf(file, "\\x%02x", *at);
		else
			putc_unlocked(*at, file);
	}
}

static void put_stack(FILE *file, const struct frame *frame)
{
	if (frame->node.depth > 1) {
		put_stack(file, frame_parent(frame));
		putc_unlocked(';', file);
	}
	put_text(file, frame->symbol->name);
	put_text(file, frame_mark(frame).s);
}

static void put_line(const struct outfile *out, const struct frame *frame)
{
	if (!frame->self && !frame->calls)
		return;
	put_stack(out->file, frame);
	fprintf(out->file, " %" PRIu64 "\n", frame->self);
	outfile_check(out);
}

uint64_t export_folded(struct view *view, struct outfile *out)
{
	const struct frame *frame;
	struct stacks stacks;

	stacks_init(&stacks, view);
	if (*stacks.gaps)
		fprintf(out->file, "[%s] 0\n", stacks.gaps);
	for_each_path(frame, &stacks.root)
		put_line(out, frame);
	stacks_uninit(&stacks);
	return stacks.calls;
}
