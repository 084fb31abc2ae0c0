// SPDX-License-Identifier: GPL-2.0
/* Find a module's functions, their entries and their annotations in its symbols. */
#include <asm/ibt.h>

#include "symbols.h"
#include "text/text.h"

static bool symbol_is_function(const Elf_Sym *sym, const char *name)
{
	return ELF_ST_TYPE(sym->st_info) == STT_FUNC && sym->st_size && !ksled_symbol_is_filler(name);
}

int ksled_symbols_add(struct ksled_text *text)
{
	struct module *mod = text->source.handle;
	const struct mod_kallsyms *syms = ksled_symbols_of(mod, text->source.live);
	const Elf_Sym *sym;
	const char *name;
	bool init;
	int err;

	ksled_for_each_symbol(sym, syms) {
		name = syms->strtab + sym->st_name;
		init = !text->source.live && within_module_init(sym->st_value, mod);
		if (!symbol_is_function(sym, name) ||
		    !(init || within_module_core(sym->st_value, mod)))
			continue;
		err = ksled_text_add_symbol(text, name, sym->st_value, sym->st_size, init);
		if (err)
			return err;
	}
	return 0;
}

/*
 * A weak function that lost to another leaves a call of ftrace with no symbol, so
 * only a call at the start of a symbol is an entry. Having one also shows that
 * the function is compiled C that may be instrumented.
 */
void ksled_symbols_find_entries(struct ksled_text *text)
{
	const struct module *mod = text->source.handle;
	struct ksled_text_func *func;
	unsigned long call;
	u32 i;

	for (i = 0; i < mod->num_ftrace_callsites; i++) {
		call = mod->ftrace_callsites[i];
		func = ksled_text_func_at(text, call);
		if (!func || call - func->addr > ENDBR_INSN_SIZE ||
		    call + MCOUNT_INSN_SIZE > func->addr + func->size)
			continue;
		func->entry = call;
		func->reason = KSLED_REASON_NONE;
	}
}

/* An annotation covers the function that it points to, and the compiler's clones of that. */
static void symbols_annotate(struct ksled_text *text, unsigned long addr, const char *name,
			     bool never)
{
	size_t len = strlen(name);
	struct ksled_text_func *func;
	const char *other;

	ksled_for_each_func(func, text) {
		other = text->strings + func->name;
		if (func->addr != addr && (strncmp(other, name, len) || other[len] != '.'))
			continue;
		if (never)
			func->reason = KSLED_REASON_NEVER;
		else
			func->flags |= KSLED_FUNC_ALWAYS;
	}
}

/* See KSLED_ALWAYS() and KSLED_NEVER(). */
void ksled_symbols_find_annotations(struct ksled_text *text)
{
	struct module *mod = text->source.handle;
	const struct mod_kallsyms *syms = ksled_symbols_of(mod, text->source.live);
	size_t always, never;
	const Elf_Sym *sym;
	const char *name;

	ksled_for_each_symbol(sym, syms) {
		name = syms->strtab + sym->st_name;
		always = str_has_prefix(name, "__ksled_always_");
		never = str_has_prefix(name, "__ksled_never_");
		if ((always || never) && sym->st_size == sizeof(long) &&
		    within_module_core(sym->st_value, mod))
			symbols_annotate(text, *(unsigned long *)sym->st_value,
					 name + always + never, never);
	}
}
