/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_BUILTIN_H
#define KSLED_BUILTIN_H

#include "cli.h"

/*
 * Attach the built-in module @name, whose object is at @path in the kernel's source, less
 * its ".ko". @path may be NULL. Returns false if none of its functions can be found.
 */
bool builtin_attach(struct ksled_device *device, const char *name, const char *path);

#endif /* KSLED_BUILTIN_H */
