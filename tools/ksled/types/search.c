// SPDX-License-Identifier: GPL-2.0
/* Finding the file that a module was loaded from, with its DWARF. */
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/debuginfo.h"
#include "live/modules.h"
#include "search.h"

void opt_debuginfo(const struct opt *opt, const char *text)
{
	if (access(text, R_OK))
		err(EXIT_FAILURE, "cannot read %s", text);
	opt_strings(opt, text);
}

static bool try_vmlinux(const char *path, const struct ksled_mod *mod,
			bool (*use)(void *ctx, const struct module_file *file), void *ctx)
{
	struct module_file file = {};
	struct vmlinux vmlinux;
	bool used;

	if (!vmlinux_open(&vmlinux, mod, path))
		return false;
	file.dwfl = vmlinux.file;
	symbols_place(&file.symbols, mod, vmlinux.text);
	used = use(ctx, &file);
	free(file.symbols.list);
	dwfl_end(vmlinux.dwfl);
	return used;
}

static bool try_file(const char *path, const struct ksled_mod *mod,
		     bool (*use)(void *ctx, const struct module_file *file), void *ctx)
{
	struct module_file file = {};
	struct stat st;
	Dwfl *dwfl;
	bool used;

	if (mod->is_kernel)
		return try_vmlinux(path, mod, use, ctx);
	file.dwfl = debuginfo_open(&dwfl, mod, path);
	if (!file.dwfl)
		return false;
	file.written = stat(path, &st) ? 0 : st.st_mtime;
	used = symbols_match(&file.symbols, file.dwfl, mod) && use(ctx, &file);
	free(file.symbols.list);
	dwfl_end(dwfl);
	return used;
}

bool module_search(const struct module_search *search, const struct ksled_mod *mod,
		   bool (*use)(void *ctx, const struct module_file *file), void *ctx)
{
	char *installed;
	bool used;

	for (size_t i = 0; i < search->files.count; i++) {
		if (try_file(search->files.list[i], mod, use, ctx))
			return true;
	}
	if (search->files.count && !search->quiet)
		warnx("warning: no --debuginfo file has the DWARF of the loaded build of %s", mod->name);

	if (mod->is_kernel)
		return try_vmlinux(NULL, mod, use, ctx);
	for (char **word = search->command; *word; word++) {
		if (!fnmatch("*.ko", *word, 0) && try_file(*word, mod, use, ctx))
			return true;
	}
	installed = module_path(mod->name);
	/* A distribution compresses its modules, and strips them. */
	used = installed && (!search->unasked || !fnmatch("*.ko", installed, 0) || debuginfo_is_installed(mod)) &&
	       try_file(installed, mod, use, ctx);
	free(installed);
	return used;
}
