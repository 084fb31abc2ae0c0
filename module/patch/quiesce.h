/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_QUIESCE_H
#define _KSLED_QUIESCE_H

#include <linux/types.h>

void ksled_quiesce_atomic(void);
void ksled_quiesce(void);

void ksled_quiesce_begin_notes(void);
void ksled_quiesce_note_exited(bool dead);
void ksled_quiesce_end_notes(void);

#endif /* _KSLED_QUIESCE_H */
