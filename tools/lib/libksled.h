/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libksled: record the calls in kernel modules, and read them back.
 * Documentation/library.rst has examples.
 *
 * Functions that can fail return a negative errno, and ksled_error() then says
 * what happened. Those that free or close accept NULL.
 *
 * The library allocates the structures that it hands out. They are read-only, unless
 * a member says otherwise, and grow at the end, so never index or allocate them.
 * Every string in them is printable ASCII. Flags and enums can gain values.
 *
 * A structure that the caller fills in starts with its size. The library takes the
 * members that it lacks for zero. If it is longer than the library's, the rest must
 * be zero, or the result is -E2BIG.
 *
 * A time with no unit in its name is in TSC cycles: see ksled_trace_ns().
 */
#ifndef LIBKSLED_H
#define LIBKSLED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One line, without a newline, on this thread's latest failure. */
const char *ksled_error(void);

/* Each builds on those before it. */
#include "libksled_functions.h"
#include "libksled_trace.h"
#include "libksled_calls.h"
#include "libksled_recording.h"
#include "libksled_values.h"
#include "libksled_blocks.h"
#include "libksled_profile.h"

#ifdef __cplusplus
}
#endif

#endif /* LIBKSLED_H */
