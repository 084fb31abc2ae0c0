/* SPDX-License-Identifier: GPL-2.0 */
/* The --trigger option of record: which calls make a snapshot. */
#ifndef KSLED_TRIGGER_H
#define KSLED_TRIGGER_H

#include "cli.h"

/**
 * struct trigger - one --trigger
 * @pattern: Its functions.
 * @min_ns: If not 0, a call that lasts this long fires it.
 * @causes: The KSLED_CAUSE_* bits; 0 for an error as the function's type has it.
 * @error: The one errno that it is for, or 0.
 * @armed: It has matched a function.
 */
struct trigger {
	char *pattern;
	uint64_t min_ns;
	uint32_t causes;
	int error;
	bool armed;
};

struct triggers {
	struct trigger *list;
	size_t count;
	bool on_errors;
};

void opt_trigger(const struct opt *opt, const char *text);	/* struct triggers */

/* Types are found only for functions of the kernel that are decoded. Exits on failure. */
void triggers_decode(const struct triggers *triggers, struct ksled_device *device);
/* Arm those that match a load that is not patched yet. Errors are the library's. */
int triggers_arm(struct triggers *triggers, struct ksled_recording *recording,
		 const struct ksled_mod *mod, const void *types, size_t types_bytes);
/* Returns false, after saying so, if one has matched no function. */
bool triggers_check(const struct triggers *triggers, const struct ksled_device *device);
void triggers_uninit(struct triggers *triggers);

#endif /* KSLED_TRIGGER_H */
