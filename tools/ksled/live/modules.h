/* SPDX-License-Identifier: GPL-2.0 */
/* Finding kernel modules by name, and loading ksled.ko. Failures exit. */
#ifndef KSLED_MODULES_H
#define KSLED_MODULES_H

#include "cli.h"

/* The caller drops both references. The module need not exist. */
struct kmod_ctx *open_kmod(void);
struct kmod_module *find_module(struct kmod_ctx *kmod, const char *name);

/* One of the files in /lib/modules that list modules, or NULL. */
FILE *modules_open_list(const char *list);

/* Each as its path in the kernel's source, less ".ko"; or as its name, if it is loaded. */
struct strings modules_loaded(void);
struct strings modules_installed(void);
struct strings modules_built_in(void);
void modules_free(struct strings *paths);

/* The name that the kernel has for the module at such a path. */
struct module_name {
	char s[64];
};

struct module_name module_name(const char *path);

enum module_state { MODULE_UNKNOWN, MODULE_LOADABLE, MODULE_BUILT_IN };

enum module_state module_state(const char *name);

/* The installed file of the module @name, which the caller frees; or NULL. */
char *module_path(const char *name);

/* Open the device, after loading ksled.ko if need be. */
struct ksled_device *device_open(void);

#endif /* KSLED_MODULES_H */
