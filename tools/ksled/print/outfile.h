/* SPDX-License-Identifier: GPL-2.0 */
/* A file that takes its name only when it is complete. Failures exit. */
#ifndef KSLED_OUTFILE_H
#define KSLED_OUTFILE_H

#include "cli.h"

/**
 * struct output - where an export goes
 * @file: Write to this.
 * @name: For messages.
 * @path: What to rename it to, or NULL if it is a pipe or a device.
 */
struct output {
	FILE *file;
	const char *name;
	char *path;
};

/* One at a time. "-" is standard output. Refuses to overwrite @input. */
void output_open(struct output *out, const char *path, const char *input);
/* Exit, with errno as the cause. */
_Noreturn void output_fail(const struct output *out);
void output_commit(struct output *out);

static inline void output_check(const struct output *out)
{
	if (ferror_unlocked(out->file))
		output_fail(out);
}

#endif /* KSLED_OUTFILE_H */
