/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TRIGGER_H
#define _KSLED_TRIGGER_H

#include "ksled.h"

struct ksled_client;
struct ksled_frame;
struct ksled_view;

int ksled_trigger_add(struct ksled_client *client, const struct ksled_trigger *request);
void ksled_triggers_remove(struct ksled_view *view);
void ksled_trigger_check(const struct ksled_frame *frame, u32 what, u64 tsc, u64 rax);

#endif /* _KSLED_TRIGGER_H */
