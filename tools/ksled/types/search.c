// SPDX-License-Identifier: GPL-2.0
/* Finding the file that a module was loaded from, with its DWARF. */
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/modules.h"
#include "search.h"

void opt_debuginfo(const struct opt *opt, const char *text)
{
	if (access(text, R_OK))
		err(EXIT_FAILURE, "cannot read %s", text);
	opt_strings(opt, text);
}

static bool try_file(const char *path, const struct ksled_mod *mod,
		     bool (*use)(void *ctx, const struct module_file *file), void *ctx)
{
	/* This looks under /usr/lib/debug/.build-id, and never on the network. */
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_build_id_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	struct module_file file;
	Dwarf_Addr bias;
	struct stat st;
	Dwfl *dwfl;
	bool used;

	if (!path || stat(path, &st) || !S_ISREG(st.st_mode))
		return false;
	dwfl = must(dwfl_begin(&callbacks));
	file = (struct module_file){ dwfl_report_offline(dwfl, mod->name, path, -1), {}, st.st_mtime };
	dwfl_report_end(dwfl, NULL, NULL);

	used = file.dwfl && dwfl_module_getdwarf(file.dwfl, &bias) &&
	       symbols_match(&file.symbols, file.dwfl, mod) && use(ctx, &file);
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
	if (search->files.count)
		warnx("warning: no --debuginfo file has the DWARF of the loaded build of %s", mod->name);

	for (char **word = search->command; *word; word++) {
		if (!fnmatch("*.ko", *word, 0) && try_file(*word, mod, use, ctx))
			return true;
	}
	installed = module_path(mod->name);
	used = try_file(installed, mod, use, ctx);
	free(installed);
	return used;
}
