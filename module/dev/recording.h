/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_DEV_RECORDING_H
#define _KSLED_DEV_RECORDING_H

#include "runtime/recording.h"

struct ksled_recording *ksled_recording_create(struct ksled_config *config);
void ksled_recording_destroy(struct ksled_recording *rec);
struct ksled_owner *ksled_recording_add_text(struct ksled_recording *rec, struct ksled_text *text,
					     u32 first_function, u32 first_sled);
void ksled_recording_start(struct ksled_recording *rec);
void ksled_recording_stop(struct ksled_recording *rec);
void ksled_recording_describe(struct ksled_info *info);

#endif /* _KSLED_DEV_RECORDING_H */
