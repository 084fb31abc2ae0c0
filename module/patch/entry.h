/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_ENTRY_H
#define _KSLED_ENTRY_H

#include "owner.h"

/* Each works on those of @funcs that @owner has patched. */
int ksled_entries_patch(struct ksled_owner *owner, const unsigned long *funcs);
int ksled_entries_restore(struct ksled_owner *owner, const unsigned long *funcs);
void ksled_entries_relabel(struct ksled_owner *owner, const unsigned long *funcs);

#endif /* _KSLED_ENTRY_H */
