/* SPDX-License-Identifier: GPL-2.0 */
/* A file that takes its name only when it is complete. Failures exit. */
#ifndef KSLED_OUTFILE_H
#define KSLED_OUTFILE_H

#include "cli.h"

/**
 * struct outfile - a file that is being written
 * @file: Write to this.
 * @name: For messages.
 * @path: What to rename it to, or NULL if it is a pipe or a device.
 */
struct outfile {
	FILE *file;
	const char *name;
	char *path;
};

static inline bool means_stdout(const char *path)
{
	return !strcmp(path, "-") || !strcmp(path, "/dev/stdout");
}

/* One at a time. "-" is standard output. Refuses to overwrite @input. */
void outfile_open(struct outfile *out, const char *path, const char *input);
/* Exit, with errno as the cause. */
_Noreturn void outfile_fail(const struct outfile *out);
void outfile_commit(struct outfile *out);

static inline void outfile_check(const struct outfile *out)
{
	if (ferror_unlocked(out->file))
		outfile_fail(out);
}

#endif /* KSLED_OUTFILE_H */
