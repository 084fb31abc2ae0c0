/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_RECORDING_H
#define KSLED_LIB_RECORDING_H

#include "drainers.h"
#include "flight.h"
#include "session.h"

struct ksled_recording {
	struct session session;		/* its device is NULL once stopped */
	struct ksled_recording_config config;
	struct ksled_recording_info info;
	struct writer *writer;
	struct writer *saved;		/* of the last snapshot, until the trace is saved */
	struct ksled_snapshot snapshot;
	struct ksled_stats *stats;	/* each ring's, when it last stopped */
	u32 *watched;			/* the functions that have triggers */
	size_t nr_watched;
	struct rings rings;
	int broken;			/* the error that left events out of @writer */
	struct drainers *drainers;	/* while rings that do not overwrite are running */
};

/* Write out what is left in the rings, which must have stopped. */
int ksled__recording_finish_rings(struct ksled_recording *rec, struct writer *writer,
				  struct firing *firing);

#endif /* KSLED_LIB_RECORDING_H */
