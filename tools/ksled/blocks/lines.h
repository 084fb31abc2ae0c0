/* SPDX-License-Identifier: GPL-2.0 */
/* From the counts of blocks to those of lines and functions. */
#ifndef KSLED_BLOCKS_LINES_H
#define KSLED_BLOCKS_LINES_H

#include "coverage.h"
#include "image.h"

/* Place @blocks, which are by index and NULL where not counted, and add their lines. */
void lines_add(struct coverage *coverage, const struct image *image, struct block **blocks,
	       size_t nr_blocks);
/* Once all are added: sort, and leave one of each line and function. */
void lines_merge(struct coverage *coverage);

#endif /* KSLED_BLOCKS_LINES_H */
