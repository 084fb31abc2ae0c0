/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_DRAINERS_H
#define KSLED_LIB_DRAINERS_H

#include "control/backlog.h"
#include "file/clocks.h"

struct drainers;

/*
 * Make threads for @rings, which are those of the recording on @device.
 * @nodes has each CPU's NUMA node, as ksled__cpu_nodes() gives them.
 */
int ksled__drainers_new(int device, struct rings *rings, const int *nodes, struct writer *writer,
			struct drainers **drainers);
/* Before they start: have them add the kernel's samples too. @clocks is theirs until they end. */
void ksled__drainers_store_clocks(struct drainers *drainers, struct clocks *clocks);
/* Let them drain. Call it before the start, as rings fill while that takes its census. */
void ksled__drainers_start(struct drainers *drainers);
/* Readable once a thread has failed. */
int ksled__drainers_fd(const struct drainers *drainers);
/* Stop the recording, wait for the threads and free @drainers. Returns the first error of any. */
int ksled__drainers_finish(struct drainers *drainers);

#endif /* KSLED_LIB_DRAINERS_H */
