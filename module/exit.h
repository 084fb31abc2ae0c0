/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_EXIT_H
#define _KSLED_EXIT_H

#include <linux/types.h>

struct ksled_site;
struct ksled_target;
struct ksled_view;

int ksled_exits_patch(struct ksled_view *view);
void ksled_exits_restore(struct ksled_target *target);
bool ksled_exit_try_restore(struct ksled_site *site);

#endif /* _KSLED_EXIT_H */
