/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_ENCODE_H
#define _KSLED_ENCODE_H

#include "decode.h"

#define KSLED_STUB_INSNS	3

extern const u8 ksled_nop[KSLED_SLED_BYTES];

void ksled_encode_stub(u8 *code, unsigned long addr, u32 what, unsigned long recorder,
		       unsigned long dest, enum ksled_via via);
void ksled_encode_return_stub(u8 *code, unsigned long addr, u32 what, unsigned long recorder);
void ksled_encode_caller(u8 *code, unsigned long addr, unsigned long dest, unsigned long next);
void ksled_encode_landing(u8 *code, unsigned long addr, unsigned long dest);
void ksled_encode_call(u8 *code, unsigned long addr, unsigned long dest);
void ksled_encode_branch(u8 *code, unsigned long addr, unsigned long dest, const u8 *old, u8 len);

#endif /* _KSLED_ENCODE_H */
