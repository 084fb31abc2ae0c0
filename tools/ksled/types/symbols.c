// SPDX-License-Identifier: GPL-2.0
/*
 * Finding a loaded module's functions in its file.
 *
 * The kernel gives no addresses, only names and sizes in the order of the
 * addresses. Within a section, that is the order in the file too.
 */
#include "symbols.h"

static int compare_looks(const struct symbol *x, const struct symbol *y)
{
	return strcmp(x->name, y->name) ?: compare_u64(x->bytes, y->bytes) ?: x->init - y->init;
}

static int compare_addresses(const void *a, const void *b)
{
	return compare_u64(((const struct symbol *)a)->address, ((const struct symbol *)b)->address);
}

static int compare_symbols(const void *a, const void *b)
{
	return compare_looks(a, b) ?: compare_addresses(a, b);
}

static bool is_init_section(Elf *elf, size_t index)
{
	const char *name = NULL;
	GElf_Shdr header;
	size_t names;

	if (!elf_getshdrstrndx(elf, &names) && gelf_getshdr(elf_getscn(elf, index), &header))
		name = elf_strptr(elf, names, header.sh_name);
	return name && !strncmp(name, ".init", strlen(".init"));
}

static struct symbols read_file(Dwfl_Module *file)
{
	int total = dwfl_module_getsymtab(file);
	struct symbols all = { zalloc(total > 0 ? total : 0, sizeof(*all.list)) };

	for (int i = 0; i < total; i++) {
		struct symbol *symbol = &all.list[all.count];
		GElf_Sym sym;
		Elf *elf;

		symbol->name = dwfl_module_getsym_info(file, i, &sym, &symbol->address,
						       &symbol->section, &elf, NULL);
		if (!symbol->name || GELF_ST_TYPE(sym.st_info) != STT_FUNC)
			continue;
		symbol->bytes = sym.st_size;
		symbol->init = is_init_section(elf, symbol->section);
		all.count++;
	}
	qsort(all.list, all.count, sizeof(*all.list), compare_symbols);
	return all;
}

static struct symbols read_loaded(const struct ksled_mod *mod)
{
	struct symbols all = { zalloc(mod->nr_funcs, sizeof(*all.list)), mod->nr_funcs };

	for (uint32_t i = 0; i < mod->nr_funcs; i++) {
		const struct ksled_func *func = ksled_mod_func(mod, i);

		all.list[i] = (struct symbol) {
			func->name, func->size_bytes, func->flags & KSLED_FN_INIT, i, .index = i
		};
	}
	qsort(all.list, all.count, sizeof(*all.list), compare_symbols);
	return all;
}

/* The number of symbols, from @first on, that look like @like. */
static size_t count_alike(const struct symbols *all, size_t first, const struct symbol *like)
{
	size_t end = first;

	while (end < all->count && !compare_looks(&all->list[end], like))
		end++;
	return end - first;
}

bool symbols_match(struct symbols *symbols, Dwfl_Module *file, const struct ksled_mod *mod)
{
	struct symbols loaded, stored;
	size_t at = 0, alike, found = 1;

	*symbols = (struct symbols){};
	loaded = read_loaded(mod);
	stored = read_file(file);
	symbols->list = zalloc(loaded.count, sizeof(*symbols->list));

	for (size_t i = 0; found && i < loaded.count; i += alike) {
		while (at < stored.count && compare_looks(&stored.list[at], &loaded.list[i]) < 0)
			at++;
		alike = count_alike(&loaded, i, &loaded.list[i]);
		found = count_alike(&stored, at, &loaded.list[i]);
		if (found != alike || stored.list[at].section != stored.list[at + found - 1].section)
			continue;
		for (size_t n = 0; n < alike; n++) {
			symbols->list[symbols->count] = stored.list[at + n];
			symbols->list[symbols->count++].index = loaded.list[i + n].index;
		}
	}
	qsort(symbols->list, symbols->count, sizeof(*symbols->list), compare_addresses);
	free(stored.list);
	free(loaded.list);
	return found;
}

void symbols_place(struct symbols *symbols, const struct ksled_mod *kernel, uint64_t text)
{
	*symbols = (struct symbols){ zalloc(kernel->nr_funcs, sizeof(*symbols->list)) };
	for (uint32_t i = 0; i < kernel->nr_funcs; i++) {
		const struct ksled_func *func = ksled_mod_func(kernel, i);

		symbols->list[symbols->count++] = (struct symbol) {
			func->name, func->size_bytes, .address = text + func->offset_bytes, .index = i
		};
	}
}

const struct symbol *symbols_from(const struct symbols *symbols, uint64_t address)
{
	size_t low = 0, high = symbols->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symbols->list[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return symbols->list + low;
}

const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address)
{
	const struct symbol *symbol = symbols_from(symbols, address);

	return symbol < symbols->list + symbols->count && symbol->address == address ? symbol : NULL;
}

bool symbols_any_in(const struct symbols *symbols, Dwarf_Die *unit, Dwarf_Addr bias,
		    bool (*wanted)(const void *ctx, const struct symbol *symbol), const void *ctx)
{
	const struct symbol *symbol, *last = symbols->list + symbols->count;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;) {
		for (symbol = symbols_from(symbols, start + bias);
		     symbol < last && symbol->address < end + bias; symbol++) {
			if (wanted(ctx, symbol))
				return true;
		}
	}
	return false;
}
