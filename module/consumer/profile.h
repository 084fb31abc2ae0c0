/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_PROFILE_H
#define _KSLED_PROFILE_H

#include "arch/x86/recorder.h"
#include "perf.h"
#include "runtime/recording.h"
#include "sums.h"

/* A recording that has no rings, and sums each function's calls in the kernel. */
struct ksled_profiler {
	struct ksled_recording rec;
	struct ksled_perf perf;
	struct ksled_sums sums;
};

#define ksled_profiler_of(recording)	container_of(recording, struct ksled_profiler, rec)

extern const struct ksled_recording_ops ksled_profile_ops;

int ksled_profile_add_counter(struct ksled_profiler *prof, const struct ksled_counter *request);

/* For recorder.S. */
asmlinkage void ksled_profile_entry(u32 what, const struct ksled_regs *regs, u32 sp);
asmlinkage void ksled_profile_exit(u32 what, const struct ksled_regs *regs, u32 sp);

#endif /* _KSLED_PROFILE_H */
