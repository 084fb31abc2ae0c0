/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TRACEPOINTS_H
#define _KSLED_TRACEPOINTS_H

int ksled_tracepoints_init(void);
int ksled_tracepoints_register(void);
void ksled_tracepoints_unregister(void);

#endif /* _KSLED_TRACEPOINTS_H */
