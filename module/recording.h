/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_RECORDING_H
#define _KSLED_RECORDING_H

#include "ksled.h"

struct ksled_client;

int ksled_recording_begin(struct ksled_client *client, struct ksled_config *config);
void ksled_recording_end(void);
void ksled_recording_start(struct ksled_client *client);
int ksled_recording_census(struct ksled_client *client);
void ksled_recording_stop(struct ksled_client *client);
int ksled_recording_calibrate(struct ksled_cost *cost);
int ksled_recording_map(struct vm_area_struct *vma);
void ksled_recording_describe(struct ksled_info *info);

#endif /* _KSLED_RECORDING_H */
