/* SPDX-License-Identifier: GPL-2.0 */
/* A module's file: where its block sleds are, and which code runs when each does. */
#ifndef KSLED_BLOCKS_IMAGE_H
#define KSLED_BLOCKS_IMAGE_H

#include "array.h"
#include "types/search.h"

struct sled {
	uint64_t address;
	uint32_t index;		/* in __ksled_blocks */
};

/**
 * struct image - a module's file. Addresses are as libdwfl has laid it out.
 * @file: It has DWARF.
 * @sleds: By address.
 * @nr_sleds: Their number.
 * @cuts: In order, each address where control can come from elsewhere, or not
 *	come from the instruction before. The code between two runs as a whole.
 * @nr_cuts: Their number.
 */
struct image {
	const struct module_file *file;
	struct sled *sleds;
	size_t nr_sleds;
	uint64_t *cuts;
	size_t nr_cuts;
};

/*
 * Returns false unless the sleds of @file are where @blocks says. Those are a load's, by
 * their index; any without a function are passed over. Uninit @image either way.
 */
bool image_read(struct image *image, const struct module_file *file,
		const struct ksled_block *blocks, size_t nr_blocks);
void image_uninit(struct image *image);

/* The first sled at or after @address, or the end of the sleds. */
const struct sled *image_next_sled(const struct image *image, uint64_t address);
/* The sled that runs exactly as often as the instruction at @address, or NULL. */
const struct sled *image_sled_for(const struct image *image, uint64_t address);

#endif /* KSLED_BLOCKS_IMAGE_H */
