// SPDX-License-Identifier: GPL-2.0
/* Finding a module's types: its BTF first, and DWARF for what that leaves out. */
#include <bpf/btf.h>

#include "builder.h"
#include "types.h"

static bool lacks_any(const struct builder *builder)
{
	for (uint32_t i = 0; i < builder->mod->nr_funcs; i++) {
		if (builder_lacks(builder, i))
			return true;
	}
	return false;
}

void *types_find(struct type_search *search, const struct ksled_mod *mod, size_t *bytes)
{
	struct builder builder;
	void *types;

	builder_init(&builder, mod);
	if (search->sources == SOURCES_ALL || search->sources == SOURCES_BTF)
		types_from_btf(&builder, &search->vmlinux);
	if ((search->sources == SOURCES_ALL || search->sources == SOURCES_DWARF) && lacks_any(&builder))
		module_search(&search->where, mod, types_from_dwarf, &builder);

	types = builder_finish(&builder, bytes);
	if (!types && search->sources != SOURCES_NONE)
		warnx("warning: found no types for %s, so its values are in hex; see --debuginfo",
		      mod->name);
	return types;
}

void type_search_uninit(struct type_search *search)
{
	btf__free(search->vmlinux);
	free(search->where.files.list);
}
