/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_PROBES_H
#define _KSLED_PROBES_H

#include "recording.h"

int ksled_probes_init(void);
int ksled_probes_register(struct ksled_recording *rec);
void ksled_probes_unregister(struct ksled_recording *rec);

#endif /* _KSLED_PROBES_H */
