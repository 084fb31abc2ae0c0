// SPDX-License-Identifier: GPL-2.0
/* Finding a module's types: its BTF first, and DWARF for what that leaves out. */
#include <bpf/btf.h>

#include "sources.h"
#include "types.h"

enum clone clone_of(const char *symbol)
{
	static const char constprop[] = ".constprop.";
	const char *suffix = symbol + source_name_len(symbol);

	if (!*suffix)
		return CLONE_NONE;
	while (!strncmp(suffix, constprop, strlen(constprop))) {
		suffix += strlen(constprop);
		suffix += strspn(suffix, "0123456789");
	}
	return *suffix ? CLONE_ANY : CLONE_SAME_RESULT;
}

/* An s64 is mostly a quantity, such as the difference of two keys. */
enum value_kind signed_kind(const char *base, bool offset)
{
	bool status = !strcmp(base, "int") || !strcmp(base, "long") || !strcmp(base, "long int");

	return status || offset ? VALUE_STATUS : VALUE_SIGNED;
}

static bool lacks_any(const struct builder *builder)
{
	for (uint32_t i = 0; i < builder->mod->nr_funcs; i++) {
		if (ksled__builder_lacks(builder, i))
			return true;
	}
	return false;
}

void *types_find(struct type_search *search, const struct ksled_mod *mod, size_t *bytes)
{
	struct collector collector = { .visitor = search->visitor };
	struct builder *builder = &collector.builder;
	void *types;

	check(ksled__builder_init(builder, mod));
	if (search->sources == SOURCES_ALL || search->sources == SOURCES_BTF)
		types_from_btf(&collector, &search->vmlinux);
	/* DWARF is matched by the places of all of a module's symbols, which callees do not have. */
	search->searched_files = (search->sources == SOURCES_ALL || search->sources == SOURCES_DWARF) &&
				 !mod->is_callees && lacks_any(builder);
	if (search->searched_files)
		module_search(&search->where, mod, types_from_dwarf, &collector);

	check(ksled__builder_finish(builder, &types, bytes));
	if (!types && search->sources != SOURCES_NONE && !search->where.unasked)
		warnx("warning: found no types for %s%s, so %s", mod->is_callees ? "callees in " : "",
		      mod->name, mod->is_callees ? "their values are in hex" :
						   "its values are in hex; see --debuginfo");
	return types;
}

void type_search_uninit(struct type_search *search)
{
	btf__free(search->vmlinux);
	free(search->where.files.list);
}
