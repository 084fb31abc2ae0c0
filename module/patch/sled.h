/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_SLED_H
#define _KSLED_SLED_H

#include "owner.h"

/* Each works on the sleds of @kinds in those of @funcs that @owner has patched. */
int ksled_sleds_patch(struct ksled_owner *owner, const unsigned long *funcs, u32 kinds);
void ksled_sleds_restore(struct ksled_owner *owner, const unsigned long *funcs, u32 kinds);
void ksled_sleds_relabel(struct ksled_owner *owner, const unsigned long *funcs);

bool ksled_sled_try_restore(struct ksled_text *text, struct ksled_text_sled *sled);

#endif /* _KSLED_SLED_H */
