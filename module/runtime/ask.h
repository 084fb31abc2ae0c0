/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_ASK_H
#define _KSLED_ASK_H

#include "arch/x86/recorder.h"

/* For recorder.S. */
asmlinkage void ksled_ask_to_wrap(u32 word, struct ksled_regs *regs, unsigned long bp);

#endif /* _KSLED_ASK_H */
