// SPDX-License-Identifier: GPL-2.0
/* Finding a module's types: its BTF first, and DWARF for what that leaves out. */
#include <bpf/btf.h>
#include <fnmatch.h>
#include <unistd.h>

#include "builder.h"
#include "live/modules.h"
#include "types.h"

void opt_debuginfo(const struct opt *opt, const char *text)
{
	if (access(text, R_OK))
		err(EXIT_FAILURE, "cannot read %s", text);
	opt_strings(opt, text);
}

static bool lacks_any(const struct builder *builder)
{
	for (uint32_t i = 0; i < builder->mod->nr_funcs; i++) {
		if (builder_lacks(builder, i))
			return true;
	}
	return false;
}

static void search_dwarf(const struct type_search *search, struct builder *builder)
{
	char *installed;

	for (size_t i = 0; i < search->files.count; i++) {
		if (types_from_dwarf(builder, search->files.list[i]))
			return;
	}
	if (search->files.count)
		warnx("warning: no --debuginfo file has the DWARF of the loaded build of %s",
		      builder->mod->name);

	for (char **word = search->command; word && *word; word++) {
		if (!fnmatch("*.ko", *word, 0) && types_from_dwarf(builder, *word))
			return;
	}
	installed = module_path(builder->mod->name);
	if (installed)
		types_from_dwarf(builder, installed);
	free(installed);
}

void *types_find(struct type_search *search, const struct ksled_mod *mod, size_t *bytes)
{
	struct builder builder;
	void *types;

	builder_init(&builder, mod);
	if (search->sources == SOURCES_ALL || search->sources == SOURCES_BTF)
		types_from_btf(&builder, &search->vmlinux);
	if ((search->sources == SOURCES_ALL || search->sources == SOURCES_DWARF) && lacks_any(&builder))
		search_dwarf(search, &builder);

	types = builder_finish(&builder, bytes);
	if (!types && search->sources != SOURCES_NONE)
		warnx("warning: found no types for %s, so its values are in hex; see --debuginfo",
		      mod->name);
	return types;
}

void type_search_uninit(struct type_search *search)
{
	btf__free(search->vmlinux);
	free(search->files.list);
}
