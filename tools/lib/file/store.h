/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_STORE_H
#define KSLED_LIB_STORE_H

#include <pthread.h>

#include "file/format.h"

/**
 * struct store - where the bytes of one trace go
 * @lock: Covers the rest, and each write, so that a killed recorder leaves no hole.
 * @file: Its path is the name that it has or is to get.
 * @size: Of @file: whole chunks only.
 * @replaced: The older file of that name, or -1. To free a large file takes long
 *	enough for a ring to fill, so it is kept open until we end or need the room.
 * @spoiled: An error after which nothing more may be written.
 * @pack_err: Why @file could not be compressed.
 * @has_events: Some chunk in it has.
 * @wants_name: It is to get its name as soon as it has events.
 * @has_name: It has, or is never to get one.
 * @in_memory: It is in no file system, and nor are its copies.
 */
struct store {
	pthread_mutex_t lock;
	struct chunk_file file;
	u64 size;
	int replaced;
	int spoiled;
	int pack_err;
	bool has_events;
	bool wants_name;
	bool has_name;
	bool in_memory;
};

/* With an @fd above 0 the bytes go there, in order. Then, and %IN_MEMORY, @path is for messages. */
int ksled__store_new(const char *path, int fd, struct store **store);
/* A file with the bytes and the owner of @from, which wants its name if that is free. */
int ksled__store_copy(struct store *from, const char *path, struct store **store);
void ksled__store_free(struct store *store);

/* Add all of @iov, or none. @iov stays as it is. */
int ksled__store_append(struct store *store, const struct iovec *iov, int count, bool events);
int ksled__store_publish(struct store *store);
/* These two are for a trace that is whole, and name it even if it has no events. */
int ksled__store_pack(struct store *store, u64 *calls);
int ksled__store_commit(struct store *store);

static inline bool is_out_of_room(int err)
{
	return err == -ENOSPC || err == -EDQUOT || err == -EFBIG;
}

#endif /* KSLED_LIB_STORE_H */
