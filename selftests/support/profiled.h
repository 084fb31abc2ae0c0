/* SPDX-License-Identifier: GPL-2.0 */
/* Profile the fixture module through the library. Failures end the test. */
#ifndef _SUPPORT_PROFILED_H
#define _SUPPORT_PROFILED_H

#include "libksled.h"

struct profiled {
	struct ksled_device *device;
	struct ksled_filter *filter;
	struct ksled_profiler *profiler;
};

/* Open the device, attach ksled_fix and make the filter. @globs has spaces between. */
void profiled_attach(struct profiled *p, const char *globs);
/* The same, and make the profiler. It is not started. */
void profiled_open(struct profiled *p, const char *globs, uint32_t options);
void profiled_close(struct profiled *p);

/* Read the profile, and return one function's sums. */
const struct ksled_sums *profiled_sums(struct profiled *p, const char *name);
/* The calls in the histogram. */
uint64_t sums_exact(const struct ksled_sums *sums);

/* End the test if @ret is an error of the library's. */
void must_work(int ret);

#endif /* _SUPPORT_PROFILED_H */
