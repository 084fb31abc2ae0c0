/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_ENTRY_H
#define _KSLED_ENTRY_H

struct ksled_func;
struct ksled_view;

int ksled_entries_patch(struct ksled_view *view);
int ksled_entries_restore(struct ksled_view *view);
void ksled_entry_relabel(const struct ksled_view *view, const struct ksled_func *func);

#endif /* _KSLED_ENTRY_H */
