/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_WRITER_H
#define KSLED_LIB_WRITER_H

#include "file/store.h"

/* When the disk fills up, chunks get smaller, down to this. */
#define MIN_CHUNK_SLOTS	32

struct writer;

/* A chunk of events that waits in memory. It is one allocation. */
struct parcel {
	struct parcel *next;
	size_t bytes;
	u8 data[];
};

/*
 * Start a file of mode 0600 that is to become @path. With an @fd above 0 the trace
 * goes there instead, and @path is only what messages call it.
 */
int ksled__writer_open(const char *path, int fd, const struct file_info *info, const char *command,
		       struct writer **writer);

static inline int ksled__writer_new(const char *path, const struct file_info *info,
				    const char *command, struct writer **writer)
{
	return ksled__writer_open(path, 0, info, command, writer);
}

/* Start a file with the owner and the chunks of @from. It is published, unless @path exists. */
int ksled__writer_copy(const struct writer *from, const char *path, struct writer **writer);
/* A writer with which another thread can add to @owner's file. Free it before @owner. */
int ksled__writer_share(struct writer *owner, struct writer **writer);
/* A file that has its name stays. Any other is gone. */
void ksled__writer_free(struct writer *writer);

int ksled__writer_chown(struct writer *writer, uid_t uid, gid_t gid);
int ksled__writer_add(struct writer *writer, u32 type, u32 key, const void *data, size_t bytes);
/* @slots is aligned to 16 bytes and holds whole records. */
int ksled__writer_add_slots(struct writer *writer, u32 cpu, const struct ksled_record *slots,
			    size_t count);

/* The same in steps. This makes one chunk of at most @limit of @slots, and returns how many. */
size_t ksled__writer_encode(struct writer *writer, u32 cpu, const struct ksled_record *slots,
			    size_t count, size_t limit);
int ksled__writer_add_encoded(struct writer *writer);
/* Or copy that chunk, to be added later by any writer of the file. NULL if there is no memory. */
struct parcel *ksled__writer_wrap_encoded(struct writer *writer);
int ksled__writer_add_parcel(struct writer *writer, struct parcel *parcel);

/* Adding @slots slots has given @err. If fewer may fit, lower *@limit and return true. */
static inline bool try_smaller(int err, size_t slots, size_t *limit)
{
	if (!is_out_of_room(err) || slots < 2 * MIN_CHUNK_SLOTS)
		return false;
	*limit = slots / 2;
	return true;
}

/* Whether an exit of the function @id has been added with a result, by any thread that is done. */
bool ksled__writer_has_result(const struct writer *writer, u32 id);
/* Put the file in the place of @path as soon as it has events. */
int ksled__writer_publish(struct writer *writer);
/* Put it there in any case, count its calls, and compress it if that can be done. */
int ksled__writer_pack(struct writer *writer, u64 *calls);
/* For reading what has been written, whether or not it has a name. */
int ksled__writer_fd(const struct writer *writer);
/* The errno that kept it from being compressed, or 0. */
int ksled__writer_pack_error(const struct writer *writer);
/* Put it there in any case, and wait until it is on the disk. */
int ksled__writer_commit(struct writer *writer, u64 *file_bytes);

#endif /* KSLED_LIB_WRITER_H */
