/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_PROBES_H
#define _KSLED_PROBES_H

int ksled_probes_init(void);
int ksled_probes_register(void);
void ksled_probes_unregister(void);

#endif /* _KSLED_PROBES_H */
