/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_CALLEES_H
#define _KSLED_CALLEES_H

#include "owner.h"

typedef int (*ksled_callees_fn)(void *data, struct ksled_text *callees);

int ksled_callees_find(struct ksled_owner *owner, const unsigned long *funcs,
		       bool (*is_selected)(void *data, unsigned long addr), ksled_callees_fn take,
		       void *data);

#endif /* _KSLED_CALLEES_H */
