// SPDX-License-Identifier: GPL-2.0
/* Summing the loads of each build of a module, and finding the file of that build. */
#include "lines.h"
#include "print/units.h"

/**
 * struct build - the loads of one module that have the same code
 * @mod: The load with the most functions. One that was attached late lacks its init.
 * @blocks: By &ksled_block.index, with the sums. @func is NULL if no load has it.
 * @nr_blocks: Their number.
 * @nr_lasting: How many lie outside init text.
 */
struct build {
	const struct ksled_mod *mod;
	struct ksled_block *blocks;
	size_t nr_blocks;
	size_t nr_lasting;
};

static struct build read_load(const struct ksled_counting *counting, const struct ksled_mod *mod)
{
	const struct ksled_block *block;
	struct build load = { mod };

	for (size_t i = 0; (block = ksled_counting_block(counting, mod, i)); i++) {
		if (block->index >= load.nr_blocks)
			load.nr_blocks = block->index + 1UL;
		load.nr_lasting += !(block->func->flags & KSLED_FN_INIT);
	}
	load.blocks = zalloc(load.nr_blocks, sizeof(*load.blocks));
	for (size_t i = 0; (block = ksled_counting_block(counting, mod, i)); i++)
		load.blocks[block->index] = *block;
	return load;
}

/* A .cold part can lie at another distance in each load. */
static bool is_same_block(const struct ksled_block *a, const struct ksled_block *b)
{
	return !strcmp(a->func->name, b->func->name) && a->func->size_bytes == b->func->size_bytes &&
	       a->cold == b->cold && (a->cold || a->offset_bytes == b->offset_bytes);
}

static bool is_same_build(const struct build *a, const struct build *b)
{
	if (strcmp(a->mod->name, b->mod->name) != 0 || a->nr_lasting != b->nr_lasting)
		return false;
	for (size_t i = 0; i < a->nr_blocks && i < b->nr_blocks; i++) {
		if (a->blocks[i].func && b->blocks[i].func &&
		    !is_same_block(&a->blocks[i], &b->blocks[i]))
			return false;
	}
	return true;
}

/* The fuller of the two has all of the other's blocks. @load is used up. */
static void add_load(struct build *build, struct build load)
{
	if (load.mod->nr_funcs > build->mod->nr_funcs) {
		struct build fuller = load;

		load = *build;
		*build = fuller;
	}
	for (size_t i = 0; i < load.nr_blocks && i < build->nr_blocks; i++) {
		struct ksled_block *sum = &build->blocks[i];

		sum->count = add_counts(sum->count, load.blocks[i].count);
		sum->counted |= sum->func && load.blocks[i].counted;
	}
	free(load.blocks);
}

/* A build whose blocks are to be given their source lines. */
struct placing {
	struct coverage *coverage;
	const struct build *build;
	struct block **by_index;
};

static bool place_blocks(void *ctx, const struct module_file *file)
{
	const struct placing *p = ctx;
	struct image image;
	bool fits = image_read(&image, file, p->build->blocks, p->build->nr_blocks);

	for (size_t i = 0; fits && i < p->build->nr_blocks; i++) {
		if (p->by_index[i])
			p->by_index[i]->bare = false;
	}
	if (fits)
		lines_add(p->coverage, &image, p->by_index, p->build->nr_blocks);
	image_uninit(&image);
	return fits;
}

static void add_build(struct coverage *coverage, const struct build *build,
		      const struct module_search *search, bool with_module)
{
	struct block **by_index = zalloc(build->nr_blocks, sizeof(struct block *));
	size_t first = coverage->nr_blocks;
	struct placing placing = { coverage, build, by_index };

	coverage->blocks = must(reallocarray(coverage->blocks, first + build->nr_blocks + 1,
					     sizeof(*coverage->blocks)));
	for (size_t i = 0; i < build->nr_blocks; i++) {
		const struct ksled_block *block = &build->blocks[i];

		if (!block->counted)
			continue;
		by_index[i] = &coverage->blocks[coverage->nr_blocks++];
		*by_index[i] = (struct block) {
			.module = must(strdup(build->mod->name)),
			.function = must(strdup(block->func->name)),
			.label = must(strdup(func_label(block->func, with_module).s)),
			.owner = block->func->id,
			.offset_bytes = block->offset_bytes,
			.count = block->count,
			.cold = block->cold,
			.bare = true,
		};
	}

	if (coverage->nr_blocks > first && !module_search(search, build->mod, place_blocks, &placing))
		warnx("found no debug information for %s, so its blocks have only offsets; %s",
		      build->mod->name, "build it with -g, or see --debuginfo");
	free(by_index);
}

void coverage_gather(struct coverage *coverage, const struct ksled_device *device,
		     const struct ksled_counting *counting, const struct module_search *search,
		     bool with_module)
{
	const struct ksled_mod *mod;
	struct build *builds = NULL;
	size_t nr_builds = 0;

	for (size_t m = 0; (mod = ksled_device_mod(device, m)); m++) {
		struct build load = read_load(counting, mod);
		size_t i = 0;

		while (i < nr_builds && !is_same_build(&builds[i], &load))
			i++;
		if (i < nr_builds) {
			add_load(&builds[i], load);
		} else {
			builds = make_room(builds, nr_builds, sizeof(*builds));
			builds[nr_builds++] = load;
		}
	}

	for (size_t i = 0; i < nr_builds; i++) {
		add_build(coverage, &builds[i], search, with_module);
		free(builds[i].blocks);
	}
	free(builds);
	lines_merge(coverage);
}

void coverage_uninit(struct coverage *coverage)
{
	for (size_t i = 0; i < coverage->nr_blocks; i++) {
		free(coverage->blocks[i].module);
		free(coverage->blocks[i].function);
		free(coverage->blocks[i].label);
	}
	free(coverage->blocks);
	free(coverage->lines);
	free(coverage->entries);
	source_files_uninit(&coverage->files);
}
