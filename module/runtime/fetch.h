/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_FETCH_H
#define _KSLED_FETCH_H

#include "../../uapi/ksled.h"

bool ksled_fetch_is_valid(const struct ksled_fetch *fetch);
void ksled_fetch_run(const struct ksled_fetch *fetch, __u64 source, struct ksled_value *value);
bool ksled_fetch_holds(const struct ksled_fetch *fetch, const struct ksled_value *value);

/* Whoever links fetch.c has this. It returns false if the memory cannot be read. */
bool ksled_fetch_peek(void *to, __u64 from, __u32 bytes);

#endif /* _KSLED_FETCH_H */
