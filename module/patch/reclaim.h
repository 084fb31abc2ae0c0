/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_RECLAIM_H
#define _KSLED_RECLAIM_H

#include <linux/types.h>

void ksled_stubs_search(void);
bool ksled_stubs_recheck(void);
void ksled_stubs_reclaim(void);
void ksled_stubs_make_room(u32 count);
void ksled_stubs_uninit(void);

#endif /* _KSLED_RECLAIM_H */
