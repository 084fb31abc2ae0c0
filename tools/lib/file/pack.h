/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_PACK_H
#define KSLED_LIB_PACK_H

#include "file/format.h"

/**
 * struct packed - the compressed copy of a trace
 * @file: A new file, from the caller.
 * @size: Of @file.
 * @calls: In the trace, even after @err.
 * @err: What kept @file from being whole. If the caller sets it, @file is not used.
 */
struct packed {
	struct chunk_file file;
	u64 size;
	u64 calls;
	int err;
};

/* Compress the first @size bytes of @file into @out. Fails only if they cannot be read. */
int ksled__pack(struct chunk_file *file, u64 size, struct packed *out);

#endif /* KSLED_LIB_PACK_H */
