/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_DONE_H
#define _KSLED_DONE_H

#include "recording.h"

int ksled_done_init(struct ksled_recording *rec);
void ksled_done_uninit(struct ksled_recording *rec);

bool ksled_done_is_pending(struct ksled_recording *rec);
void ksled_done_write_aside(struct ksled_recording *rec, u32 what, const void *payload, u32 size);
void ksled_done_switch_out(struct ksled_recording *rec);
void ksled_done_irq(struct ksled_recording *rec, enum ksled_kind kind);
void ksled_done_nmi(struct ksled_recording *rec);
void ksled_done_work(struct ksled_recording *rec, enum ksled_done_kind kind,
		     const struct ksled_syscall *syscall);

#endif /* _KSLED_DONE_H */
