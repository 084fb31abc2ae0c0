/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_DRAIN_H
#define KSLED_LIB_DRAIN_H

#include "file/writer.h"

/* All zeros is unmapped. */
struct rings {
	const struct ksled_record *slots;
	struct ksled_cursor *cursors;
	size_t nr_slots;	/* in each ring */
	u32 nr_cpus;
};

int ksled__rings_map(struct rings *rings, int fd, u32 nr_cpus, size_t ring_bytes);
void ksled__rings_unmap(struct rings *rings);
int ksled__ring_stats(int fd, u32 cpu, struct ksled_stats *stats);

/* Write out what is valid in a ring, up to one lap. Returns the number of slots. */
ssize_t ksled__ring_drain(struct rings *rings, u32 cpu, struct writer *writer);
/* Write out the rest of a ring that has stopped, and say how it ends. */
int ksled__ring_finish(struct rings *rings, const struct ksled_stats *stats, struct writer *writer,
		       struct file_cpu *end);

#endif /* KSLED_LIB_DRAIN_H */
