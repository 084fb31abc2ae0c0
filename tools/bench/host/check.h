/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_BENCH_CHECK_H
#define KSLED_BENCH_CHECK_H

#include <err.h>

#include "base/util.h"

/* Exit if the library has failed. */
static inline long check(long ret)
{
	if (ret < 0)
		errx(EXIT_FAILURE, "%s", ksled_error());
	return ret;
}

#endif /* KSLED_BENCH_CHECK_H */
