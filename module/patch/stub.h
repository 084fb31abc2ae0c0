/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_STUB_H
#define _KSLED_STUB_H

#include <linux/types.h>

#include "arch/x86/decode.h"
#include "arch/x86/layout.h"

/* Stub 0 stands for none. */
#define KSLED_MAX_SLEDS	(KSLED_MAX_STUBS - 1)

int ksled_stubs_reserve(u32 count);
u32 ksled_stub_create(u32 what, unsigned long recorder, unsigned long dest, enum ksled_via via);
void ksled_stubs_commit(void);
unsigned long ksled_stub_addr(u32 stub);
void ksled_stub_disarm(u32 stub);
void ksled_stub_retire(u32 stub);
void ksled_stubs_reclaim(void);
void ksled_stubs_uninit(void);

#endif /* _KSLED_STUB_H */
