/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_ENCODE_H
#define _KSLED_ENCODE_H

#include <linux/types.h>

#define KSLED_STUB_INSNS	3

struct ksled_site;

/* In pool.S. */
extern const u8 ksled_sample_return[];

unsigned long ksled_jump_dest(const u8 *code, unsigned long addr);
unsigned long ksled_return_thunk(void);

void ksled_encode_stub(u8 *code, unsigned long addr, u32 what, unsigned long recorder,
		       unsigned long dest);
void ksled_encode_site_call(struct ksled_site *site, unsigned long dest);
void ksled_encode_site_jump(struct ksled_site *site, unsigned long dest);

#endif /* _KSLED_ENCODE_H */
