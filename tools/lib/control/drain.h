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

/* Where a reader that starts now is to stop, so that a busy ring does not keep it for ever. */
u64 ksled__ring_lap_end(const struct rings *rings, u32 cpu);
/* Whether the ring seems to have @count slots that are yet to be released. */
bool ksled__ring_has(const struct rings *rings, u32 cpu, size_t count);
/*
 * Point *@slots at the next whole records before *@stop, and return their length. If the
 * ring has no more for now, *@stop is lowered to their end.
 */
size_t ksled__ring_peek(const struct rings *rings, u32 cpu, u64 *stop, const struct ksled_record **slots);
/* The next @count slots have been read, and the kernel may use them again. */
void ksled__ring_release(struct rings *rings, u32 cpu, size_t count);
/* Write out the rest of a ring that has stopped, and say how it ends. */
int ksled__ring_finish(struct rings *rings, const struct ksled_stats *stats, struct writer *writer,
		       struct file_cpu *end);

#endif /* KSLED_LIB_DRAIN_H */
