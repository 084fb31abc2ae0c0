/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_SUMS_H
#define _KSLED_SUMS_H

#include "arch/x86/layout.h"
#include "base/ksled.h"

#define KSLED_CHUNK_IDS	BIT(KSLED_CHUNK_SHIFT)

struct ksled_sums_chunk {
	struct ksled_profile __percpu *of[KSLED_CHUNK_IDS];
};

/* By function id. A function gets sums before it is first patched, and keeps them. */
struct ksled_sums {
	struct ksled_sums_chunk *chunks[(KSLED_MAX_ID + 1) / KSLED_CHUNK_IDS];
	unsigned long count;
};

static __always_inline struct ksled_profile __percpu *ksled_sums_of(const struct ksled_sums *all,
								    u32 id)
{
	struct ksled_sums_chunk *chunk = READ_ONCE(all->chunks[id / KSLED_CHUNK_IDS]);

	return chunk ? READ_ONCE(chunk->of[id % KSLED_CHUNK_IDS]) : NULL;
}

int ksled_sums_create(struct ksled_sums *all, u32 id);
void ksled_sums_uninit(struct ksled_sums *all);
void ksled_sums_read(const struct ksled_sums *all, u32 first, u32 count, struct ksled_profile *out);

#endif /* _KSLED_SUMS_H */
