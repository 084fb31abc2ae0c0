/* SPDX-License-Identifier: GPL-2.0 */
/* The files that record saves. Errors are the library's. */
#ifndef KSLED_OUTPUT_H
#define KSLED_OUTPUT_H

#include "cli.h"

/**
 * struct output - a trace and its snapshots
 * @path: The trace.
 * @snapshots: How many have been saved.
 * @suffix: The number in the name of the last.
 */
struct output {
	const char *path;
	uint32_t snapshots;
	uint32_t suffix;
};

/* Each saves a file, gives it to the user behind sudo, and says what it holds. */
int output_snapshot(struct output *output, struct ksled_recording *recording);
int output_save(const struct output *output, struct ksled_recording *recording, bool flight);

#endif /* KSLED_OUTPUT_H */
