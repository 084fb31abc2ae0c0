/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_QUIESCE_H
#define _KSLED_QUIESCE_H

void ksled_quiesce_atomic(void);
void ksled_quiesce(void);

#endif /* _KSLED_QUIESCE_H */
