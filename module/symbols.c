// SPDX-License-Identifier: GPL-2.0
/* Make a target's function table from the module's symbols and entry sleds. */
#include <linux/slab.h>
#include <linux/sort.h>
#include <asm/ibt.h>

#include "maps.h"
#include "symbols.h"
#include "target.h"

static bool symbol_is_function(const struct ksled_target *target, const Elf_Sym *sym,
			       const char *name)
{
	if (ELF_ST_TYPE(sym->st_info) != STT_FUNC || !sym->st_size)
		return false;
	/* The padding before a function, and static call trampolines. */
	if (strstarts(name, "__pfx_") || strstarts(name, "__cfi_") || strstarts(name, "__SCT__"))
		return false;
	return within_module_core(sym->st_value, target->mod) ||
	       (!target->live && within_module_init(sym->st_value, target->mod));
}

/* Names are stored in the order of the symbol table, which breaks ties. */
static int func_compare(const void *a, const void *b)
{
	const struct ksled_func *x = a, *y = b;

	if (x->addr != y->addr)
		return x->addr < y->addr ? -1 : 1;
	return (x->name > y->name) - (x->name < y->name);
}

/*
 * Of several names for one address keep the first, as kallsyms does: foo_init,
 * not init_module. Drop a symbol that lies inside another, so that each byte
 * belongs to one function.
 */
static void symbols_drop_aliases(struct ksled_target *target)
{
	struct ksled_func *func;
	unsigned long end = 0;
	u32 kept = 0;

	sort(target->funcs, target->nr_funcs, sizeof(*func), func_compare, NULL);
	ksled_for_each_func(func, target) {
		if (func->addr < end)
			continue;
		end = func->addr + func->size;
		target->funcs[kept++] = *func;
	}
	target->nr_funcs = kept;
}

/*
 * A weak function that lost to another leaves an ftrace site with no symbol, so
 * only a site at the start of a symbol is an entry. Having one also shows that
 * the function is compiled C that may be instrumented.
 */
static void symbols_find_entries(struct ksled_target *target)
{
	const struct module *mod = target->mod;
	struct ksled_func *func;
	unsigned long site;
	u32 i;

	for (i = 0; i < mod->num_ftrace_callsites; i++) {
		site = mod->ftrace_callsites[i];
		func = ksled_target_func_at(target, site);
		if (!func || func->cold || site - func->addr > ENDBR_INSN_SIZE ||
		    site + MCOUNT_INSN_SIZE > func->addr + func->size)
			continue;
		func->entry = site;
		func->reason = KSLED_REASON_NONE;
	}
}

/* An annotation covers the function that it points to, and the compiler's clones of that. */
static void symbols_annotate(struct ksled_target *target, unsigned long addr, const char *name,
			     bool never)
{
	size_t len = strlen(name);
	struct ksled_func *func;
	const char *other;

	ksled_for_each_func(func, target) {
		other = ksled_func_name(target, func);
		if (func->addr != addr && (strncmp(other, name, len) || other[len] != '.'))
			continue;
		if (never)
			func->reason = KSLED_REASON_NEVER;
		else
			func->flags |= KSLED_FUNC_ALWAYS;
	}
}

/* See KSLED_ALWAYS() and KSLED_NEVER(). */
static void symbols_find_annotations(struct ksled_target *target, const struct mod_kallsyms *syms)
{
	size_t always, never;
	const Elf_Sym *sym;
	const char *name;

	ksled_for_each_symbol(sym, syms) {
		name = syms->strtab + sym->st_name;
		always = str_has_prefix(name, "__ksled_always_");
		never = str_has_prefix(name, "__ksled_never_");
		if ((always || never) && sym->st_size == sizeof(long) &&
		    within_module_core(sym->st_value, target->mod))
			symbols_annotate(target, *(unsigned long *)sym->st_value,
					 name + always + never, never);
	}
}

int ksled_symbols_read(struct ksled_target *target)
{
	struct module *mod = target->mod;
	const struct mod_kallsyms *syms = ksled_symbols_of(mod, target->live);
	struct ksled_func *funcs;
	const Elf_Sym *sym;
	const char *name;
	u32 room = 0;
	int at;

	ksled_for_each_symbol(sym, syms) {
		name = syms->strtab + sym->st_name;
		if (!symbol_is_function(target, sym, name))
			continue;

		funcs = ksled_grow(target->funcs, target->nr_funcs, 1, &room, sizeof(*funcs));
		if (!funcs)
			return -ENOMEM;
		target->funcs = funcs;
		at = ksled_target_add_string(target, name);
		if (at < 0)
			return at;

		funcs[target->nr_funcs++] = (struct ksled_func) {
			.addr = sym->st_value,
			.size = sym->st_size,
			.name = at,
			.flags = within_module_core(sym->st_value, mod) ? 0 : KSLED_FUNC_INIT,
			.reason = KSLED_REASON_NO_ENTRY,
			.cold = strstr(name, ".cold"),
		};
	}
	symbols_drop_aliases(target);
	symbols_find_entries(target);
	ksled_maps_find_entries(target);
	symbols_find_annotations(target, syms);
	return 0;
}
