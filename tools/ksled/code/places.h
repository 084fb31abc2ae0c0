/* SPDX-License-Identifier: GPL-2.0 */
/* The place in a function at which a call of it made its error. */
#ifndef KSLED_CODE_PLACES_H
#define KSLED_CODE_PLACES_H

#include "machine.h"
#include "view/pool.h"

/**
 * struct places - where an error was made: at one of these. Equal ones are at one address.
 * @offsets: From the function's symbol, as in "0x1a;.cold+0x5".
 * @files: For each of those, or once for all; or "" if there is no debug information.
 * @lines: The same. One that is not known is "?".
 * @phrase: All of that for people.
 * @count: How many there are. Those on one line count once.
 */
struct places {
	const char *offsets, *files, *lines, *phrase;
	size_t count;
};

/* What an open call has been seen to call. It starts as {}, and its owner frees @list. */
struct children {
	struct child *list;
	uint32_t count;
};

/**
 * struct placer - the stored code of one trace
 * @trace: That trace.
 * @known: For tsearch(): the functions that have code, by id.
 * @answers: The same for the calls that have been placed.
 * @nr_answers: Their number.
 * @places: The same for each &struct places.
 * @texts: Their strings.
 */
struct placer {
	const struct ksled_trace *trace;
	void *known;
	void *answers;
	size_t nr_answers;
	void *places;
	struct pool texts;
};

void placer_init(struct placer *placer, const struct ksled_trace *trace);
void placer_uninit(struct placer *placer);
/* @call has ended. Add it to the @children of its parent, if it can tell of that one's path. */
void placer_note_child(const struct placer *placer, struct children *children,
		       const struct ksled_call *call);
/* @call has returned the positive @error, and no child did. NULL if the trace cannot tell. */
const struct places *placer_find(struct placer *placer, const struct ksled_call *call,
				 const struct children *children, int error);

#endif /* KSLED_CODE_PLACES_H */
