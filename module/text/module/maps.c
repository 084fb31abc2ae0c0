// SPDX-License-Identifier: GPL-2.0
/*
 * Read the lists of sleds of a module that was built with ksled.mk.
 *
 * The kernel shows no section of a loading module, so sleds.S gives each
 * object's map a symbol. Such a module depends on ksled, and so its maps have
 * passed ksled_maps_check() before anything else here reads them.
 */
#include <linux/uaccess.h>
#include <asm/ibt.h>

#include "arch/x86/encode.h"
#include "base/kernel.h"
#include "maps.h"
#include "symbols.h"
#include "text/landmarks.h"
#include "text/text.h"

#define XRAY_MAP	"__ksled_xray_map"
#define BLOCK_MAP	"__ksled_block_map"

#define XRAY_VERSION	2
/* The nop that comes before an entry sled. */
#define ENTRY_LEAD	6

enum xray_kind {
	XRAY_ENTRY,
	XRAY_EXIT,
	XRAY_TAIL,
	XRAY_ENTRY_LOG_ARGS,
	XRAY_CUSTOM_EVENT,
	XRAY_TYPED_EVENT,
	XRAY_KINDS
};

/* An element of xray_instr_map. Each address is relative to its own field. */
struct xray_sled {
	s64 address;
	s64 function;
	u8 kind;
	u8 always;
	u8 version;
	u8 padding[13];
};

const char ksled_sleds_v1;
EXPORT_SYMBOL(ksled_sleds_v1);

/* @next if it is still in the map of *@sym, or else the start of the next map of @name. */
static const void *maps_go_on(const struct mod_kallsyms *syms, const char *name,
			      const Elf_Sym **sym, const void *next)
{
	if (next && (unsigned long)next - (*sym)->st_value < (*sym)->st_size)
		return next;
	for (*sym = next ? *sym + 1 : syms->symtab; *sym < syms->symtab + syms->num_symtab; ++*sym)
		if (ksled_symbol_is(syms, *sym, name))
			return (void *)(*sym)->st_value;
	return NULL;
}

#define for_each_in_maps(element, sym, syms, name)			\
	for ((element) = maps_go_on(syms, name, &(sym), NULL); (element);	\
	     (element) = maps_go_on(syms, name, &(sym), (element) + 1))

static unsigned long xray_address(const s64 *field)
{
	return (unsigned long)field + *field;
}

static bool xray_is_entry(const struct xray_sled *sled)
{
	return sled->kind == XRAY_ENTRY || sled->kind == XRAY_ENTRY_LOG_ARGS;
}

/* Is a nop at @addr or, if @is_return, a return as the kernel has left it? */
static bool sled_is_there(const struct module *mod, unsigned long addr, bool is_return)
{
	u8 code[KSLED_SLED_BYTES];

	if (!within_module(addr, mod) || copy_from_kernel_nofault(code, (void *)addr, sizeof(code)))
		return false;
	/* A kprobe that has waited for the module is there already. */
	if (ksled_kprobe_covers(addr, sizeof(code)))
		return true;
	return is_return ? ksled_is_return(code, addr) : !memcmp(code, ksled_nop, sizeof(code));
}

static const char *xray_fault(const struct module *mod, const struct xray_sled *sled)
{
	unsigned long addr = xray_address(&sled->address), func = xray_address(&sled->function);

	if (sled->version != XRAY_VERSION)
		return "xray_instr_map has an unknown version";
	if (sled->kind >= XRAY_KINDS)
		return "xray_instr_map has an unknown kind of sled";
	if (!within_module(func, mod) || addr < func ||
	    (xray_is_entry(sled) && addr - func > ENDBR_INSN_SIZE + ENTRY_LEAD))
		return "xray_instr_map lists a sled outside its function";
	if (!sled_is_there(mod, addr, sled->kind == XRAY_EXIT))
		return sled->kind == XRAY_EXIT ?
		       "xray_instr_map lists an exit that is no mitigated return" :
		       "xray_instr_map lists a sled that is not there";
	return NULL;
}

static bool map_is_whole(const struct module *mod, const Elf_Sym *sym, size_t element_bytes)
{
	return sym->st_size && !(sym->st_size % element_bytes) && sym->st_size < SZ_2G &&
	       within_module_core(sym->st_value, mod) &&
	       within_module_core(sym->st_value + sym->st_size - 1, mod);
}

static const char *maps_fault(struct module *mod)
{
	const struct mod_kallsyms *syms = ksled_symbols_of(mod, false);
	const struct xray_sled *sled;
	const char *fault;
	const Elf_Sym *sym;
	const s32 *block;

	ksled_for_each_symbol(sym, syms) {
		if (ksled_symbol_is(syms, sym, XRAY_MAP) && !map_is_whole(mod, sym, sizeof(*sled)))
			return "xray_instr_map is cut short";
		if (ksled_symbol_is(syms, sym, BLOCK_MAP) && !map_is_whole(mod, sym, sizeof(*block)))
			return "__ksled_blocks is cut short";
	}
	for_each_in_maps(sled, sym, syms, XRAY_MAP) {
		fault = xray_fault(mod, sled);
		if (fault)
			return fault;
	}
	return NULL;
}

/*
 * Refuse a module whose returns cannot be shown to be mitigated. Block sleds are
 * only nops, so a wrong one is left to the finder, which passes it over.
 */
int ksled_maps_check(struct module *mod)
{
	const char *fault;

	ksled_kprobes_lock();
	fault = maps_fault(mod);
	ksled_kprobes_unlock();
	if (!fault)
		return 0;
	pr_err("%s: not loaded: %s\n", mod->name, fault);
	return -ENOEXEC;
}

void ksled_maps_find_entries(struct ksled_text *text)
{
	const struct mod_kallsyms *syms = ksled_symbols_of(text->source.handle, text->source.live);
	const struct xray_sled *sled;
	struct ksled_text_func *func;
	const Elf_Sym *sym;
	unsigned long addr;

	text->has_nops = maps_go_on(syms, BLOCK_MAP, &sym, NULL);
	for_each_in_maps(sled, sym, syms, XRAY_MAP) {
		text->has_nops = true;
		addr = xray_address(&sled->address);
		func = xray_is_entry(sled) ? ksled_text_func_at(text, addr) : NULL;
		if (!func || func->entry || func->addr != xray_address(&sled->function))
			continue;
		func->entry = addr;
		func->reason = KSLED_REASON_NONE;
		func->flags |= KSLED_FUNC_XRAY | (sled->always ? KSLED_FUNC_ALWAYS : 0) |
			       (sled->kind == XRAY_ENTRY_LOG_ARGS ? KSLED_FUNC_LOG_ARGS : 0);
	}
}

/* An exit is no landmark: it is a return like any other. */
void ksled_maps_list(const struct ksled_source *source, struct ksled_landmarks *marks)
{
	static const enum ksled_landmark_kind kinds[XRAY_KINDS] = {
		[XRAY_ENTRY] = KSLED_LANDMARK_ENTRY_SLED,
		[XRAY_ENTRY_LOG_ARGS] = KSLED_LANDMARK_ENTRY_SLED,
		[XRAY_TAIL] = KSLED_LANDMARK_TAIL_SLED,
		[XRAY_CUSTOM_EVENT] = KSLED_LANDMARK_CUSTOM_SLED,
		[XRAY_TYPED_EVENT] = KSLED_LANDMARK_TYPED_SLED,
	};
	struct module *mod = source->handle;
	const struct mod_kallsyms *syms = ksled_symbols_of(mod, source->live);
	unsigned long addr, forbidden = (unsigned long)mod->noinstr_text_start;
	const s32 *block, *first = (void *)ULONG_MAX;
	const struct xray_sled *sled;
	const Elf_Sym *sym;

	for_each_in_maps(sled, sym, syms, XRAY_MAP)
		if (sled->kind != XRAY_EXIT)
			ksled_landmarks_add(marks, kinds[sled->kind],
					    xray_address(&sled->address), 0);

	for_each_in_maps(block, sym, syms, BLOCK_MAP)
		first = min(first, block);
	for_each_in_maps(block, sym, syms, BLOCK_MAP) {
		addr = (unsigned long)offset_to_ptr(block);
		if (addr - forbidden >= mod->noinstr_text_size)
			ksled_landmarks_add(marks, KSLED_LANDMARK_BLOCK_SLED, addr, block - first);
	}
}
