/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_OPERANDS_H
#define _KSLED_OPERANDS_H

#include "decode.h"

#define KSLED_DEPTH_UNKNOWN	S32_MIN

/* How many bytes below the function's return address %rsp and %rbp point, if that is known. */
struct ksled_depth {
	s32 sp;
	s32 bp;
};

#define KSLED_DEPTH_AT_ENTRY	((struct ksled_depth) { 0, KSLED_DEPTH_UNKNOWN })

bool ksled_keeps_to_its_frame(const struct ksled_insn *insn, struct ksled_depth *depth);
bool ksled_reads_flags(const u8 *code);
bool ksled_opens_user_memory(const struct ksled_insn *insn);

#endif /* _KSLED_OPERANDS_H */
