/* SPDX-License-Identifier: GPL-2.0 */
/*
 * How each call ends, in the order in which the calls begin. One pass fills the
 * list, so that the next knows a call's end when it begins. Most of the list is
 * in a temporary file. Failures exit.
 */
#ifndef KSLED_EXPORT_ENDINGS_H
#define KSLED_EXPORT_ENDINGS_H

#include "cli.h"

/* As in &struct ksled_call, with @values as text. schedule.c has a list too, of its own things. */
struct ending {
	uint64_t end;
	uint64_t retval;
	const char *target;
	const char *values;
	uint32_t flags;
	bool wanted;
};

struct endings *endings_new(void);
void endings_free(struct endings *endings);
/* Make room for a call that begins, and return its index. */
uint64_t endings_add(struct endings *endings);
void endings_set(struct endings *endings, uint64_t index, const struct ending *ending);
/* Once all are set: each in turn, valid until the next. */
const struct ending *endings_next(struct endings *endings);

#endif /* KSLED_EXPORT_ENDINGS_H */
