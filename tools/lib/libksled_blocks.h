/* SPDX-License-Identifier: GPL-2.0 */
/* libksled: counts of basic blocks. */
#ifndef LIBKSLED_BLOCKS_H
#define LIBKSLED_BLOCKS_H

#ifndef LIBKSLED_H
#error "include <libksled.h> instead"
#endif

struct ksled_counting;

/* A count stops here. */
#define KSLED_BLOCK_SATURATED	UINT32_MAX

/**
 * struct ksled_block - a basic block in one load of a module
 * @func: The function that it is in.
 * @index: Its place in the module's section __ksled_blocks.
 * @offset_bytes: Of its sled, from the symbol of @func. It lies outside, if @cold.
 * @count: How often it had run at the last ksled_counting_read().
 * @cold: It is in the function's .cold part.
 * @counted: Its counting was switched on.
 */
struct ksled_block {
	const struct ksled_func *func;
	uint32_t index;
	int32_t offset_bytes;
	uint32_t count;
	bool cold;
	bool counted;
};

/**
 * struct ksled_counting_config - what to count. Unused members are zero.
 * @size: sizeof() this structure.
 * @filter: Whose blocks to count, in each attached load. NULL means all.
 *	It must outlive the counting.
 */
struct ksled_counting_config {
	size_t size;
	const struct ksled_filter *filter;
};

/**
 * struct ksled_counting_info - what a counting has done so far
 * @functions: Those whose blocks were switched on, over all loads.
 * @late_loads: Loads that gave up waiting, so that their init was not counted.
 * @missed_loads: Awaited loads that could not be attached. Known once stopped.
 */
struct ksled_counting_info {
	uint64_t functions;
	uint64_t late_loads;
	uint64_t missed_loads;
};

/* 0 unless the module was built with "KSLED := blocks". */
size_t ksled_mod_nr_blocks(const struct ksled_mod *mod);

/* @device must outlive the counting, and can serve no recording or profile beside it. */
int ksled_counting_new(struct ksled_device *device, const struct ksled_counting_config *config,
		       struct ksled_counting **counting);
/* Blocks that are still on stay so until the device closes. */
void ksled_counting_free(struct ksled_counting *counting);
const struct ksled_counting_info *ksled_counting_get_info(const struct ksled_counting *counting);
/* Switch on what is attached. -EBUSY means that another process counts one of the functions. */
int ksled_counting_start(struct ksled_counting *counting);
/*
 * Wait for a load, for @fd if it is not -1, or for the timeout. Then switch on the
 * blocks of new loads, and let them run their init. Returns KSLED_WOKE_FD or 0.
 */
int ksled_counting_poll(struct ksled_counting *counting, int fd, int timeout_ms);
/* Switch all blocks off, and read them. */
int ksled_counting_stop(struct ksled_counting *counting);
/* Bring each &ksled_block.count up to date, also in loads that have gone. */
int ksled_counting_read(struct ksled_counting *counting);
/* @counts has one for each block of @mod, in the order below. NULL and 0 zero them all. */
int ksled_counting_set(struct ksled_counting *counting, const struct ksled_mod *mod,
		       const uint32_t *counts, size_t nr_counts);
/* The blocks of one of the device's loads; NULL past the last. */
const struct ksled_block *ksled_counting_block(const struct ksled_counting *counting,
					       const struct ksled_mod *mod, size_t index);

#endif /* LIBKSLED_BLOCKS_H */
