/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_CENSUS_H
#define _KSLED_CENSUS_H

#include "recording.h"

int ksled_census_init(struct ksled_recording *rec);
void ksled_census_uninit(struct ksled_recording *rec);
void ksled_census_prepare(struct ksled_recording *rec);
void ksled_census_take(struct ksled_recording *rec);
void ksled_census_mark(const struct ksled_recording *rec, enum ksled_census_mark mark);
bool ksled_census_awaits_current(const struct ksled_recording *rec);

#endif /* _KSLED_CENSUS_H */
