/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TAILS_H
#define _KSLED_TAILS_H

#include <linux/types.h>

struct ksled_view;

int ksled_tails_add(struct ksled_view *view);
void ksled_tails_uninit(void);
bool ksled_tails_has(u32 from, u32 to);

#endif /* _KSLED_TAILS_H */
