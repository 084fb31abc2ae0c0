/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_CALIBRATE_H
#define _KSLED_CALIBRATE_H

struct ksled_cost;
struct ksled_recorder;

void ksled_calibrate(const struct ksled_recorder *recorder, struct ksled_cost *cost);

#endif /* _KSLED_CALIBRATE_H */
