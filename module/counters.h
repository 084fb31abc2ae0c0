/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_COUNTERS_H
#define _KSLED_COUNTERS_H

#include "ksled.h"

int ksled_counter_add(const struct ksled_counter *request);

#endif /* _KSLED_COUNTERS_H */
