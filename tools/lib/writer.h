/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_WRITER_H
#define KSLED_LIB_WRITER_H

#include "format.h"

struct writer;

/* Start a temporary file, of mode 0600, beside @path. */
int ksled__writer_new(const char *path, const struct file_info *info, const char *command,
		      struct writer **writer);
/* The same, for a file that starts with all that @from holds so far. */
int ksled__writer_copy(const struct writer *from, const char *path, struct writer **writer);
/* A writer with which another thread can add to @owner's file. Free it before @owner. */
int ksled__writer_share(struct writer *owner, struct writer **writer);
/* Removes the temporary file, unless it was committed. */
void ksled__writer_free(struct writer *writer);

int ksled__writer_chown(struct writer *writer, uid_t uid, gid_t gid);
int ksled__writer_add(struct writer *writer, u32 type, u32 key, const void *data, size_t bytes);
/* @slots is aligned to 16 bytes and holds whole records. */
int ksled__writer_add_slots(struct writer *writer, u32 cpu, const struct ksled_record *slots,
			    size_t count);
/* Compress all chunks so far, and count the calls in them. */
int ksled__writer_pack(struct writer *writer, u64 *calls);
/* Put the file in the place of @path. */
int ksled__writer_commit(struct writer *writer, u64 *file_bytes);

#endif /* KSLED_LIB_WRITER_H */
