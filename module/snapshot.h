/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_SNAPSHOT_H
#define _KSLED_SNAPSHOT_H

#include "ksled.h"

int ksled_snapshots_init(void);
void ksled_snapshots_uninit(void);
void ksled_snapshots_forget(void);

/* These three are safe in any context; the first with preemption off. */
void ksled_snapshot_request(const struct ksled_firing *firing);
bool ksled_snapshot_is_due(void);
bool ksled_snapshot_needs(u64 oldest, u64 second, u64 middle);

int ksled_snapshot_cut(struct ksled_cut *cut);
int ksled_snapshot_release(const struct ksled_release *release);

#endif /* _KSLED_SNAPSHOT_H */
