// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "ko.h"

struct section {
	const char *name;
	Elf_Scn *scn;
	unsigned long addr;	/* 0 unless it is text that stays */
};

struct reader {
	struct ko *ko;
	struct section *sections;
	size_t nr_sections;
	const Elf64_Sym *symbols;
	size_t nr_symbols;
};

static void *array_of(size_t count, size_t size)
{
	void *array = calloc(count + 1, size);

	if (!array)
		err(1, "calloc");
	return array;
}

/* Functions and sites both start with their address. */
static int by_address(const void *a, const void *b)
{
	const unsigned long *x = a, *y = b;

	return (*x > *y) - (*x < *y);
}

static unsigned long section_address(const char *module, const char *section)
{
	char path[PATH_MAX], line[32];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/module/%s/sections/%s", module, section);
	file = fopen(path, "re");
	if (!file || !fgets(line, sizeof(line), file))
		err(1, "%s", path);
	fclose(file);
	return strtoul(line, NULL, 16);
}

static bool is_init(const struct section *section)
{
	return !strncmp(section->name, ".init", strlen(".init"));
}

static void read_sections(struct reader *reader, const char *module)
{
	struct ko *ko = reader->ko;
	struct section *section;
	Elf_Scn *scn = NULL;
	Elf64_Shdr *header;
	size_t names;

	if (elf_getshdrnum(ko->elf, &reader->nr_sections) || elf_getshdrstrndx(ko->elf, &names))
		errx(1, "%s: %s", module, elf_errmsg(-1));
	reader->sections = array_of(reader->nr_sections, sizeof(*section));

	while ((scn = elf_nextscn(ko->elf, scn))) {
		header = elf64_getshdr(scn);
		section = &reader->sections[elf_ndxscn(scn)];
		section->scn = scn;
		section->name = elf_strptr(ko->elf, names, header->sh_name);
		if (!(header->sh_flags & SHF_EXECINSTR) || !header->sh_size || is_init(section))
			continue;

		section->addr = section_address(module, section->name);
		if (!ko->text_start || section->addr < ko->text_start)
			ko->text_start = section->addr;
		if (section->addr + header->sh_size > ko->text_end)
			ko->text_end = section->addr + header->sh_size;
	}
}

/* A section that is missing has no elements. */
static const void *read_array(const struct reader *reader, const char *name, size_t size,
			      size_t *count)
{
	Elf_Data *data;

	*count = 0;
	for (size_t i = 1; i < reader->nr_sections; i++) {
		if (strcmp(reader->sections[i].name, name))
			continue;
		data = elf_getdata(reader->sections[i].scn, NULL);
		if (!data)
			errx(1, "%s: %s", name, elf_errmsg(-1));
		*count = data->d_size / size;
		return data->d_buf;
	}
	return NULL;
}

static void read_functions(struct reader *reader)
{
	struct ko *ko = reader->ko;
	const Elf64_Sym *sym;
	const char *names;
	size_t size;

	names = read_array(reader, ".strtab", 1, &size);
	reader->symbols = read_array(reader, ".symtab", sizeof(*sym), &reader->nr_symbols);
	ko->functions = array_of(reader->nr_symbols, sizeof(*ko->functions));

	for (sym = reader->symbols; sym < reader->symbols + reader->nr_symbols; sym++) {
		if (ELF64_ST_TYPE(sym->st_info) != STT_FUNC || !sym->st_size ||
		    sym->st_shndx >= reader->nr_sections || !reader->sections[sym->st_shndx].addr)
			continue;
		ko->functions[ko->nr_functions++] = (struct ko_function) {
			.addr = reader->sections[sym->st_shndx].addr + sym->st_value,
			.size = sym->st_size,
			.name = names + sym->st_name,
		};
	}
	qsort(ko->functions, ko->nr_functions, sizeof(*ko->functions), by_address);
}

static void read_sites(const struct reader *reader, const char *name, struct ko_sites *sites)
{
	const struct section *section;
	const Elf64_Rela *relas;
	const Elf64_Sym *sym;
	size_t count;

	relas = read_array(reader, name, sizeof(*relas), &count);
	sites->sorted = array_of(count, sizeof(*sites->sorted));

	for (size_t i = 0; i < count; i++) {
		sym = &reader->symbols[ELF64_R_SYM(relas[i].r_info)];
		section = &reader->sections[sym->st_shndx];
		if (is_init(section))
			sites->in_init++;
		else
			sites->sorted[sites->count++] = (struct ko_site) {
				.addr = section->addr + sym->st_value + relas[i].r_addend,
				.section = section->name,
			};
	}
	qsort(sites->sorted, sites->count, sizeof(*sites->sorted), by_address);
}

void ko_read(struct ko *ko, const char *path, const char *module)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct reader reader = { .ko = ko };
	struct ko_function *function;
	const struct ko_site *entry;

	if (fd < 0)
		err(1, "%s", path);
	elf_version(EV_CURRENT);
	*ko = (struct ko) { .elf = elf_begin(fd, ELF_C_READ_MMAP, NULL) };
	if (!ko->elf || elf_cntl(ko->elf, ELF_C_FDREAD))
		errx(1, "%s: %s", path, elf_errmsg(-1));
	close(fd);

	read_sections(&reader, module);
	read_functions(&reader);
	read_sites(&reader, ".rela.return_sites", &ko->returns);
	read_sites(&reader, ".rela__mcount_loc", &ko->entries);
	free(reader.sections);

	entry = ko->entries.sorted;
	for (function = ko->functions; function < ko->functions + ko->nr_functions; function++) {
		while (entry->addr && entry->addr < function->addr)
			entry++;
		if (entry->addr - function->addr < function->size)
			function->entry = entry->addr;
	}
}

void ko_free(struct ko *ko)
{
	free(ko->entries.sorted);
	free(ko->returns.sorted);
	free(ko->functions);
	elf_end(ko->elf);
}

static int function_covers(const void *key, const void *element)
{
	const struct ko_function *function = element;
	const unsigned long *addr = key;

	return *addr < function->addr ? -1 : *addr - function->addr >= function->size;
}

struct ko_function *ko_function_at(const struct ko *ko, unsigned long addr)
{
	return bsearch(&addr, ko->functions, ko->nr_functions, sizeof(*ko->functions),
		       function_covers);
}

struct ko_site *ko_site_at(const struct ko_sites *sites, unsigned long addr)
{
	return bsearch(&addr, sites->sorted, sites->count, sizeof(*sites->sorted), by_address);
}
