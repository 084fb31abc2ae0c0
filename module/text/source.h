/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_SOURCE_H
#define _KSLED_SOURCE_H

#include "base/ksled.h"

struct ksled_landmarks;
struct ksled_text;

/**
 * struct ksled_source - where a text comes from, such as one load of a module
 * @ops: How to read it.
 * @handle: What @ops know it by. No reference is held, so it is good only until
 *	the source is reported as going.
 * @base: For the kernel's own text, the address of _text. For a module, 0.
 * @live: Its init has succeeded, and its init text is gone.
 * @name: What users call it.
 */
struct ksled_source {
	const struct ksled_source_ops *ops;
	void *handle;
	unsigned long base;
	bool live;
	char name[KSLED_MODULE_NAME_LEN];
};

/**
 * struct ksled_source_ops - what ksled must know of a kind of text
 * @contains: Does this address belong to the source?
 * @add_symbols: Call ksled_text_add_symbol() for each function.
 * @find_entries: Give their entries to the functions that can be traced.
 * @add_landmarks: Call ksled_landmarks_add() for each instruction that is listed in a table.
 */
struct ksled_source_ops {
	bool (*contains)(const struct ksled_source *source, unsigned long addr);
	int (*add_symbols)(struct ksled_text *text);
	void (*find_entries)(struct ksled_text *text);
	void (*add_landmarks)(const struct ksled_source *source, struct ksled_landmarks *marks);
};

static inline bool ksled_source_is_kernel(const struct ksled_source *source)
{
	return source->base;
}

/* What happens to a source. It waits meanwhile, and its text stays. */
enum ksled_source_event {
	KSLED_SOURCE_COMING,	/* nothing of it has run yet */
	KSLED_SOURCE_LIVE,	/* its init text is about to be freed */
	KSLED_SOURCE_GOING,	/* all of it is */
};

#endif /* _KSLED_SOURCE_H */
