/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_SELECT_H
#define _KSLED_SELECT_H

#include <linux/types.h>

struct ksled_view;

/* As in &struct ksled_selection. No @ids means every function. */
struct ksled_choice {
	const u32 *ids;
	u32 count;
	u32 threshold;
};

int ksled_select_mark(struct ksled_view *view, const struct ksled_choice *choice);
int ksled_select_add(struct ksled_view *view, const struct ksled_choice *choice);
int ksled_select_remove(struct ksled_view *view, const struct ksled_choice *choice);
void ksled_select_drop(struct ksled_view *view, bool init_only);

#endif /* _KSLED_SELECT_H */
