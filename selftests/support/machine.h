/* SPDX-License-Identifier: GPL-2.0 */
/* The machine under test: its modules, its CPUs and its kernel's text. */
#ifndef _SUPPORT_MACHINE_H
#define _SUPPORT_MACHINE_H

#include <stdbool.h>
#include <stddef.h>

/* The harness's default of 30 s is too short under emulation with KASAN. */
#define SLOW_TEST_SECONDS	600

/* These two return 0 or a negative errno. */
int module_load(const char *name, const char *parameters);
int module_unload(const char *name);
bool module_is_loaded(const char *name);
void module_need(const char *name);

int machine_cpus(void);
void machine_pin(int cpu);

struct symbol {
	unsigned long addr;
	char *name;
};

/* A copy of the text of a module's functions, or of vmlinux, from /proc/kcore. */
struct text {
	struct symbol *symbols;
	size_t nr_symbols;
	unsigned long start;
	size_t size;
	unsigned char *bytes;
};

void text_read(struct text *text, const char *module);
/* Read the same range again, into new memory. */
unsigned char *text_reread(const struct text *text);
bool text_is_unchanged(const struct text *text);
unsigned long text_symbol(const struct text *text, const char *name);
void text_free(struct text *text);

#endif /* _SUPPORT_MACHINE_H */
