/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_SHADOW_H
#define _KSLED_SHADOW_H

#include <linux/types.h>

/* For recorder.S: what to add to an address in each chunk to get its shadow. */
extern unsigned long ksled_shadow[];

void ksled_shadow_init(void);
void ksled_shadow_uninit(void);
int ksled_shadow_prepare(unsigned long entry);
void ksled_shadow_set(unsigned long entry, u32 what);
void ksled_shadow_disarm(unsigned long entry);
u32 ksled_shadow_get(unsigned long entry);

#endif /* _KSLED_SHADOW_H */
