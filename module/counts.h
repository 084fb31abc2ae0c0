/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_COUNTS_H
#define _KSLED_COUNTS_H

#include "client.h"
#include "layout.h"
#include "select.h"

/* For recorder.S. */
extern u64 __percpu *ksled_count_pages[KSLED_COUNT_PAGES];

int ksled_counts_start(struct ksled_view *view, const struct ksled_choice *choice);
int ksled_counts_stop(struct ksled_view *view, const struct ksled_choice *choice);
void ksled_counts_drop(struct ksled_view *view, bool init_only);
u32 ksled_counts_what(const struct ksled_view *view, const struct ksled_site *site);
void ksled_counts_read(const struct ksled_view *view, u32 *values);
int ksled_counts_set(struct ksled_view *view, const u32 *values, u32 count);
void ksled_counts_free(struct ksled_view *view);

#endif /* _KSLED_COUNTS_H */
