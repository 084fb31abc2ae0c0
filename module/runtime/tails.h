/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TAILS_H
#define _KSLED_TAILS_H

#include <linux/hashtable.h>

#include "patch/owner.h"

/* Pairs of function ids. None is removed before the recording ends. Zero it to start. */
struct ksled_tails {
	DECLARE_HASHTABLE(pairs, 10);
};

int ksled_tails_add(struct ksled_tails *tails, const struct ksled_owner *owner,
		    const unsigned long *funcs);
void ksled_tails_uninit(struct ksled_tails *tails);
bool ksled_tails_has(const struct ksled_tails *tails, u32 from, u32 to);

#endif /* _KSLED_TAILS_H */
