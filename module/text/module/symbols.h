/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_SYMBOLS_H
#define _KSLED_SYMBOLS_H

#include <linux/module.h>

/* The full table, with init symbols, is freed soon after the module is live. */
static inline const struct mod_kallsyms *ksled_symbols_of(struct module *mod, bool live)
{
	return live ? &mod->core_kallsyms : rcu_dereference_protected(mod->kallsyms, true);
}

#define ksled_for_each_symbol(sym, syms) \
	for ((sym) = (syms)->symtab; (sym) < (syms)->symtab + (syms)->num_symtab; (sym)++)

static inline bool ksled_symbol_is(const struct mod_kallsyms *syms, const Elf_Sym *sym,
				   const char *name)
{
	return !strcmp(syms->strtab + sym->st_name, name);
}

struct ksled_text;

int ksled_symbols_add(struct ksled_text *text);
void ksled_symbols_find_entries(struct ksled_text *text);
void ksled_symbols_find_annotations(struct ksled_text *text);

#endif /* _KSLED_SYMBOLS_H */
