// SPDX-License-Identifier: GPL-2.0
/* Make a target's function table from the module's symbols and ftrace sites. */
#include <linux/slab.h>
#include <linux/sort.h>
#include <asm/ibt.h>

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

int ksled_symbols_read(struct ksled_target *target)
{
	struct module *mod = target->mod;
	const struct mod_kallsyms *syms;
	struct ksled_func *funcs;
	const Elf_Sym *sym;
	const char *name;
	u32 room = 0;
	int at;

	/* The full table, with init symbols, is freed soon after the module is live. */
	syms = target->live ? &mod->core_kallsyms : rcu_dereference_protected(mod->kallsyms, true);

	for (sym = syms->symtab; sym < syms->symtab + syms->num_symtab; sym++) {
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
	return 0;
}
