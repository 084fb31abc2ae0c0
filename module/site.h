/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_SITE_H
#define _KSLED_SITE_H

#include <linux/bits.h>

#include "ksled.h"

/* Sets of &enum ksled_sled_kind, which are patched together. */
#define KSLED_SITES_EXITS	GENMASK(KSLED_SLED_OPAQUE, KSLED_SLED_RETURN)
#define KSLED_SITES_ENTRIES	BIT(KSLED_SLED_ENTRY)
#define KSLED_SITES_EVENTS	(BIT(KSLED_SLED_CUSTOM) | BIT(KSLED_SLED_TYPED))
#define KSLED_SITES_BLOCKS	BIT(KSLED_SLED_BLOCK)

struct ksled_site;
struct ksled_target;
struct ksled_view;

int ksled_sites_patch(struct ksled_view *view, u32 kinds);
void ksled_sites_relabel(struct ksled_view *view);
void ksled_sites_restore(struct ksled_target *target, u32 kinds);
bool ksled_site_try_restore(struct ksled_target *target, struct ksled_site *site);

#endif /* _KSLED_SITE_H */
