/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_DONE_H
#define _KSLED_DONE_H

#include "ksled.h"

int ksled_done_init(void);
void ksled_done_uninit(void);
void ksled_done_enable(bool on);

void ksled_done_note_task(const struct task_struct *task);
void ksled_done_switch_out(void);
void ksled_done_irq(enum ksled_kind kind);
void ksled_done_nmi(void);
void ksled_done_work(enum ksled_done_kind kind, const struct ksled_syscall *syscall);

#endif /* _KSLED_DONE_H */
