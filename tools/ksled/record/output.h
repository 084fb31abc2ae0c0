/* SPDX-License-Identifier: GPL-2.0 */
/* The files that record saves. Errors are the library's. */
#ifndef KSLED_OUTPUT_H
#define KSLED_OUTPUT_H

#include "cli.h"
#include "view/values.h"

#define DEFAULT_KEEP	100

/**
 * struct output - a trace and its snapshots
 * @path: The trace.
 * @fd: STDOUT_FILENO if it goes there, and @path is only its name in messages. Else 0.
 * @snapshots: How many have been saved.
 * @suffix: The number in the name of the last.
 * @keep: How many of them triggers may cause, before only the slowest call is kept.
 * @triggered: How many they have caused.
 * @fired: The calls that fired for those.
 * @slowest_path: The one snapshot beyond @keep, or NULL.
 * @slowest: What its call did.
 */
struct output {
	const char *path;
	int fd;
	uint32_t snapshots;
	uint32_t suffix;
	uint32_t keep;
	uint32_t triggered;
	uint64_t fired;
	char *slowest_path;
	struct label slowest;
};

/* Take "-" for standard output, or exit if a trace cannot go there. */
void output_check(struct output *output, bool flight);
/* From the start, so that what a killed recording leaves is theirs too. */
void output_give_to_sudo_user(struct ksled_recording *recording);
/* Each saves a file, and says what it holds. */
int output_snapshot(struct output *output, struct ksled_recording *recording, bool asked);
int output_save(const struct output *output, struct ksled_recording *recording, bool flight);
void output_uninit(struct output *output);

#endif /* KSLED_OUTPUT_H */
