/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_ENTRY_H
#define _KSLED_ENTRY_H

struct ksled_view;

int ksled_entries_patch(struct ksled_view *view);
int ksled_entries_restore(struct ksled_view *view);
void ksled_entries_relabel(const struct ksled_view *view);

#endif /* _KSLED_ENTRY_H */
