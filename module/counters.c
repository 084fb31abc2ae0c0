// SPDX-License-Identifier: GPL-2.0
/* The perf counters of a profile. */
#include "counters.h"

int ksled_counter_add(const struct ksled_counter *request)
{
	return -EOPNOTSUPP;
}
