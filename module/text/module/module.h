/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_MODULE_H
#define _KSLED_MODULE_H

#include "text/source.h"

struct module;

typedef void (*ksled_source_watcher_t)(const struct ksled_source *source,
				       enum ksled_source_event event);

/* Changes whenever an address may have come to mean other code. */
extern u32 ksled_modules_generation;

int ksled_module_at(unsigned long addr, struct ksled_source *source);
int ksled_module_find(const char *name, struct ksled_source *source);
int ksled_module_describe(struct module *mod, struct ksled_source *source);
int ksled_modules_watch(ksled_source_watcher_t watcher);
void ksled_modules_unwatch(void);

#endif /* _KSLED_MODULE_H */
