/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_SELECT_H
#define _KSLED_SELECT_H

#include "owner.h"

/* A set of NULL stands for every function. */
int ksled_select_add(struct ksled_owner *owner, const unsigned long *named);
int ksled_select_remove(struct ksled_owner *owner, const unsigned long *named);
void ksled_select_drop(struct ksled_owner *owner, bool init_only);

#endif /* _KSLED_SELECT_H */
