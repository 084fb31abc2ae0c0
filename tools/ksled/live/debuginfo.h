/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_DEBUGINFO_H
#define KSLED_DEBUGINFO_H

#include <elfutils/libdwfl.h>

#include "cli.h"

/**
 * struct vmlinux - the running kernel's file, with its DWARF
 * @dwfl: For dwfl_end().
 * @file: The one module of that.
 * @text: The address of _text there. Functions are known by their distance from it.
 */
struct vmlinux {
	Dwfl *dwfl;
	Dwfl_Module *file;
	uint64_t text;
};

/* Open @path, if it is the file of @kernel. For NULL, look where distributions put that. */
bool vmlinux_open(struct vmlinux *vmlinux, const struct ksled_mod *kernel, const char *path);

/* The file at @path, if it has DWARF and is the build that is loaded as @mod; else NULL. */
Dwfl_Module *debuginfo_open(Dwfl **dwfl, const struct ksled_mod *mod, const char *path);
/* Whether a debug package has a file for the build of @mod that is loaded. */
bool debuginfo_is_installed(const struct ksled_mod *mod);

#endif /* KSLED_DEBUGINFO_H */
