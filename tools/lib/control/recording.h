/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_RECORDING_H
#define KSLED_LIB_RECORDING_H

#include "control/cutter.h"
#include "control/drainers.h"
#include "control/session.h"

struct ksled_recording {
	struct session session;		/* its device is NULL once stopped */
	struct ksled_recording_config config;
	struct ksled_recording_info info;
	struct writer *writer;
	struct writer *saved;		/* of the last snapshot, until the trace is saved */
	struct ksled_snapshot snapshot;
	void *expressions;		/* for tsearch(): those in the trace; see arming.c */
	u32 nr_expressions;
	struct rings rings;
	struct clocks clocks;		/* the last that were added to @writer */
	int broken;			/* the error that left events out of @writer */
	struct drainers *drainers;	/* while rings that do not overwrite are running */
	struct cutter *cutter;		/* until rings that do overwrite have stopped */
};

/* End the trace with what overwriting rings, now stopped, have gained since the last snapshot. */
int ksled__snapshot_last(struct ksled_recording *rec);

#endif /* KSLED_LIB_RECORDING_H */
