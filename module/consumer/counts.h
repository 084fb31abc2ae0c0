/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_COUNTS_H
#define _KSLED_COUNTS_H

#include "arch/x86/layout.h"
#include "patch/owner.h"

/* They are global so that recorder.S can find a block's counter from its word. */
extern u64 __percpu *ksled_count_pages[KSLED_COUNT_PAGES];
extern const struct ksled_consumer ksled_counts_consumer;

void ksled_counts_read(const struct ksled_owner *owner, u32 *values);
int ksled_counts_set(struct ksled_owner *owner, const u32 *values, u32 count);

#endif /* _KSLED_COUNTS_H */
