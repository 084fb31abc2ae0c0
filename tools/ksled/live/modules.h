/* SPDX-License-Identifier: GPL-2.0 */
/* Finding kernel modules by name, and loading ksled.ko. Failures exit. */
#ifndef KSLED_MODULES_H
#define KSLED_MODULES_H

#include "cli.h"

/* The caller drops both references. The module need not exist. */
struct kmod_ctx *open_kmod(void);
struct kmod_module *find_module(struct kmod_ctx *kmod, const char *name);

/* Adds to a struct strings. Splits at commas, spells names as the kernel does, drops repeats. */
void opt_modules(const struct opt *opt, const char *text);

/* Exit unless @name is loaded or installed. With @anything, only if it is built in. */
void module_require(const char *name, bool anything);

/* The installed file of the module @name, which the caller frees; or NULL. */
char *module_path(const char *name);

/* Open the device, after loading ksled.ko if need be. */
struct ksled_device *device_open(void);

#endif /* KSLED_MODULES_H */
