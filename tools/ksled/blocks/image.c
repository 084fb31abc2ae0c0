// SPDX-License-Identifier: GPL-2.0
/*
 * A module's file: where its block sleds are, and which code runs when each does.
 *
 * A compiler adds sleds before it lays code out, so what follows one sled need not
 * be of its block all the way to the next. Decoding tells where the block ends.
 */
#include <Zydis/Decoder.h>

#include "image.h"

#define BLOCKS_SECTION	"__ksled_blocks"

static void add_cut(struct image *image, uint64_t address)
{
	image->cuts = make_room(image->cuts, image->nr_cuts, sizeof(*image->cuts));
	image->cuts[image->nr_cuts++] = address;
}

static void add_sled(struct image *image, uint64_t address, uint32_t index)
{
	image->sleds = make_room(image->sleds, image->nr_sleds, sizeof(*image->sleds));
	image->sleds[image->nr_sleds++] = (struct sled){ address, index };
}

/* The address that @rela names, or 0 if that is outside the file. */
static uint64_t target_of(Elf *elf, Elf_Data *symbols, const GElf_Rela *rela)
{
	GElf_Shdr section;
	GElf_Sym sym;

	if (!gelf_getsym(symbols, (int)GELF_R_SYM(rela->r_info), &sym) ||
	    sym.st_shndx == SHN_UNDEF || sym.st_shndx >= SHN_LORESERVE ||
	    !gelf_getshdr(elf_getscn(elf, sym.st_shndx), &section))
		return 0;
	return section.sh_addr + sym.st_value + rela->r_addend;
}

/* Relocations name the sleds, the jumps between sections, and those that the kernel makes. */
static void read_relocations(struct image *image, Elf *elf, Elf_Scn *scn, size_t names)
{
	Elf_Data *relas = elf_getdata(scn, NULL), *symbols;
	GElf_Shdr header, patched;
	bool sleds, tables;
	const char *name;
	GElf_Rela rela;

	if (!gelf_getshdr(scn, &header) || !gelf_getshdr(elf_getscn(elf, header.sh_info), &patched))
		return;
	symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
	name = elf_strptr(elf, names, patched.sh_name) ?: "";
	sleds = !strcmp(name, BLOCKS_SECTION);
	tables = !strcmp(name, "__jump_table") || !strcmp(name, "__ex_table");
	if (!sleds && !tables && !(patched.sh_flags & SHF_EXECINSTR))
		return;

	for (int i = 0; gelf_getrela(relas, i, &rela); i++) {
		uint64_t target = target_of(elf, symbols, &rela), type = GELF_R_TYPE(rela.r_info);

		if (!target || (type != R_X86_64_PC32 && type != R_X86_64_PLT32))
			continue;
		if (sleds)
			add_sled(image, target, rela.r_offset / sizeof(int32_t));
		else	/* A jump counts from its own end. */
			add_cut(image, tables ? target : target + sizeof(int32_t));
	}
}

static bool is_jump(const ZydisDecodedInstruction *insn)
{
	return insn->meta.category == ZYDIS_CATEGORY_COND_BR ||
	       insn->meta.category == ZYDIS_CATEGORY_UNCOND_BR;
}

/* A call is taken to return. A jump that awaits relocation leads to the next instruction. */
static void decode_function(struct image *image, const uint8_t *code, uint64_t at, uint64_t end)
{
	ZydisDecodedInstruction insn;
	ZydisDecoder decoder;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	while (at < end) {
		if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, end - at, &insn))) {
			code++;
			add_cut(image, ++at);
			continue;
		}
		code += insn.length;
		at += insn.length;

		if (is_jump(&insn) || insn.meta.category == ZYDIS_CATEGORY_RET ||
		    insn.mnemonic == ZYDIS_MNEMONIC_UD2)
			add_cut(image, at);
		if (is_jump(&insn) && insn.raw.imm[0].is_relative)
			add_cut(image, at + insn.raw.imm[0].value.s);
	}
}

static void read_function(struct image *image, Elf *elf, const struct symbol *symbol)
{
	Elf_Scn *scn = elf_getscn(elf, symbol->section);
	Elf_Data *data = elf_getdata(scn, NULL);
	GElf_Shdr header;
	uint64_t offset;

	add_cut(image, symbol->address);
	add_cut(image, symbol->address + symbol->bytes);
	if (!data || !data->d_buf || !gelf_getshdr(scn, &header))
		return;
	offset = symbol->address - header.sh_addr;
	if (offset <= data->d_size && symbol->bytes <= data->d_size - offset)
		decode_function(image, (const uint8_t *)data->d_buf + offset, symbol->address,
				symbol->address + symbol->bytes);
}

static bool read_code(struct image *image, const struct symbols *symbols)
{
	Dwarf_Addr bias;
	Elf *elf = dwfl_module_getelf(image->file->dwfl, &bias);
	GElf_Shdr header;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names))
		return false;
	for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
		if (gelf_getshdr(scn, &header) && header.sh_type == SHT_RELA)
			read_relocations(image, elf, scn, names);
	}
	for (size_t i = 0; i < symbols->count; i++)
		read_function(image, elf, &symbols->list[i]);
	if (!image->nr_sleds || !image->nr_cuts)
		return false;

	qsort(image->sleds, image->nr_sleds, sizeof(*image->sleds), compare_starts);
	qsort(image->cuts, image->nr_cuts, sizeof(*image->cuts), compare_starts);
	return true;
}

/* Some functions that share their name are missing from @symbols. */
static bool is_in_place(const struct ksled_block *block, uint64_t address,
			const struct symbols *symbols)
{
	const struct symbol *symbol = symbols_at(symbols, address - block->offset_bytes);

	if (block->cold)
		return true;
	return symbol ? !strcmp(symbol->name, block->func->name) : block->func->ordinal != 0;
}

static bool sleds_match(const struct image *image, const struct symbols *symbols,
			const struct ksled_block *blocks, size_t nr_blocks)
{
	for (const struct sled *sled = image->sleds; sled < image->sleds + image->nr_sleds; sled++) {
		if (sled->index < nr_blocks && blocks[sled->index].func &&
		    !is_in_place(&blocks[sled->index], sled->address, symbols))
			return false;
	}
	return image->nr_sleds >= nr_blocks;
}

bool image_read(struct image *image, const struct module_file *file,
		const struct ksled_block *blocks, size_t nr_blocks)
{
	*image = (struct image){ file };
	return read_code(image, &file->symbols) &&
	       sleds_match(image, &file->symbols, blocks, nr_blocks);
}

void image_uninit(struct image *image)
{
	free(image->sleds);
	free(image->cuts);
}

const struct sled *image_next_sled(const struct image *image, uint64_t address)
{
	return image->sleds + count_below(image->sleds, image->nr_sleds, sizeof(*image->sleds),
					  address);
}

const struct sled *image_sled_for(const struct image *image, uint64_t address)
{
	size_t cut = count_below(image->cuts, image->nr_cuts, sizeof(*image->cuts), address + 1);
	const struct sled *after = image_next_sled(image, address + 1);

	if (!cut || cut == image->nr_cuts)
		return NULL;
	if (after > image->sleds && after[-1].address >= image->cuts[cut - 1])
		return after - 1;
	if (after < image->sleds + image->nr_sleds && after->address < image->cuts[cut])
		return after;
	return NULL;
}
