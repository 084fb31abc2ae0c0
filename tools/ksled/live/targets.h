/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_TARGETS_H
#define KSLED_TARGETS_H

#include "modules.h"

/**
 * struct targets - what the names and globs of -m stand for
 * @modules: Those that can be loaded, by name.
 * @later: Those that a glob matches, and that are installed but not loaded.
 * @builtins: Those that are built in and were named.
 * @guesses: Those that are built in, and that only a glob matches. They need not have code.
 * @kernel: All of the kernel's own text.
 */
struct targets {
	struct strings modules, later, builtins, guesses;
	bool kernel;
};

/* Exits if one of @typed stands for nothing. With @anything, a name may be yet to be installed. */
void targets_find(struct targets *targets, const struct strings *typed, bool anything);
/* With @await, later loads are attached too. Exits on failure. */
void targets_attach(const struct targets *targets, struct ksled_device *device, bool await);
/* Whether a function's name alone would leave open which module it is of. */
bool targets_are_several(const struct targets *targets);
/* Whether something that @typed stands for has been attached. */
bool target_is_seen(const char *typed, const struct ksled_device *device);

#endif /* KSLED_TARGETS_H */
