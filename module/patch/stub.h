/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_STUB_H
#define _KSLED_STUB_H

#include "arch/x86/decode.h"
#include "arch/x86/layout.h"
#include "arch/x86/recorder.h"
#include "owner.h"

/* Stub 0 stands for none. */
#define KSLED_MAX_SLEDS	(KSLED_MAX_STUBS - 1)

static inline unsigned long ksled_stub_start(u32 stub)
{
	return (unsigned long)ksled_pool + stub * KSLED_STUB_BYTES;
}

/* Where a patched sled jumps to, in a stub that calls the recorder. */
static inline unsigned long ksled_stub_addr(u32 stub)
{
	return ksled_stub_start(stub) + KSLED_STUB_CALL;
}

int ksled_stubs_reserve(u32 count);
u32 ksled_stub_create(u32 what, unsigned long recorder, unsigned long dest, enum ksled_via via);
unsigned long ksled_stub_add_to(struct ksled_text_sled *sled, enum ksled_stub_role role,
				struct ksled_route route, enum ksled_form form, unsigned long next);
u32 ksled_stub_create_landing(unsigned long dest);
u32 ksled_stub_create_caller(unsigned long dest, unsigned long exit, u32 landing);
void ksled_stubs_commit(void);
void ksled_stub_disarm(u32 stub);
void ksled_stub_retire(u32 stub);
u32 ksled_stub_returned_to(unsigned long addr);
bool ksled_stub_hold(u32 caller);

/* For reclaim.c. */
u32 ksled_stubs_count_free(void);
bool ksled_stubs_need_search(void);
void ksled_stubs_begin_search(void);
u32 ksled_stubs_count_held(void);
void ksled_stubs_release_held(void);
void ksled_stubs_disarm_held(void);
bool ksled_stubs_any_retired(void);
void ksled_stubs_free_retired(void);

#endif /* _KSLED_STUB_H */
