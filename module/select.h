/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_SELECT_H
#define _KSLED_SELECT_H

#include <linux/types.h>

struct ksled_view;

int ksled_select_add(struct ksled_view *view, const u32 *ids, u32 count);
int ksled_select_remove(struct ksled_view *view, const u32 *ids, u32 count);
void ksled_select_drop(struct ksled_view *view, bool init_only);

#endif /* _KSLED_SELECT_H */
