// SPDX-License-Identifier: GPL-2.0
/*
 * Keeping a trace on disk, so that it can be read whenever and however we end.
 *
 * The file starts with no name, and an older trace stays. It takes its name with
 * its first events, and from then on only grows, by whole chunks. At the end a
 * compressed copy takes its place in one step.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "file/pack.h"
#include "file/store.h"
#include "file/unnamed.h"

#define MAX_PIECES	8

static struct store *allocate(const char *path)
{
	struct store *store = calloc(1, sizeof(*store));
	pthread_mutexattr_t attr;

	if (!store)
		return NULL;
	store->file = (struct chunk_file){ .fd = -1, .path = strdup(path) };
	store->replaced = -1;
	if (!store->file.path) {
		free(store);
		return NULL;
	}

	/* A real-time drainer can wait for an ordinary thread that adds a module's tables. */
	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&store->lock, &attr);
	pthread_mutexattr_destroy(&attr);
	return store;
}

static int hand_over(struct store *store, int err, struct store **result)
{
	if (err)
		ksled__store_free(store);
	else
		*result = store;
	return err;
}

static int create_in_memory(struct store *store)
{
	store->in_memory = true;
	store->has_name = true;
	store->file.fd = memfd_create("ksled", MFD_CLOEXEC);
	return store->file.fd < 0 ? fail_errno("cannot create %s", store->file.path) : 0;
}

int ksled__store_new(const char *path, int fd, struct store **result)
{
	struct store *store = allocate(path);

	if (!store)
		return fail_nomem();
	if (fd == IN_MEMORY)
		return hand_over(store, create_in_memory(store), result);
	if (fd <= 0)
		return hand_over(store, ksled__unnamed_create(&store->file, -1), result);

	store->file.is_stream = true;
	store->has_name = true;
	store->file.fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	return hand_over(store, store->file.fd < 0 ? fail_errno("cannot write %s", path) : 0, result);
}

int ksled__store_copy(struct store *from, const char *path, struct store **result)
{
	struct store *store = allocate(path);
	int err;

	if (!store)
		return fail_nomem();
	pthread_mutex_lock(&from->lock);
	store->size = from->size;
	/* A snapshot that is to replace another does so only when it is whole. */
	store->wants_name = access(path, F_OK) != 0;
	err = from->in_memory ? create_in_memory(store) : ksled__unnamed_create(&store->file, from->file.fd);
	err = err ?: ksled__file_copy(&store->file, from->file.fd, from->size);
	pthread_mutex_unlock(&from->lock);
	return hand_over(store, err, result);
}

/* Returns whether there was one. */
static bool free_replaced(struct store *store)
{
	if (store->replaced < 0)
		return false;
	close(store->replaced);
	store->replaced = -1;
	return true;
}

void ksled__store_free(struct store *store)
{
	if (!store)
		return;
	free_replaced(store);
	if (store->file.fd >= 0)
		close(store->file.fd);
	ksled__file_release(&store->file);
	pthread_mutex_destroy(&store->lock);
	free((void *)store->file.path);
	free(store);
}

static int take_name(struct store *store)
{
	int err;

	if (store->has_name)
		return 0;
	free_replaced(store);
	store->replaced = open(store->file.path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	err = ksled__unnamed_place(&store->file, store->size);
	store->has_name = !err;
	return err;
}

static int take_name_if_due(struct store *store)
{
	return store->wants_name && store->has_events ? take_name(store) : 0;
}

static int write_whole(struct store *store, const struct iovec *iov, int count)
{
	struct iovec left[MAX_PIECES];
	int err;

	assert(count <= MAX_PIECES);
	memcpy(left, iov, count * sizeof(*iov));
	err = ksled__file_write(&store->file, store->size, left, count);
	for (int i = 0; !err && i < count; i++)
		store->size += iov[i].iov_len;

	/* A reader passes over part of a chunk only if nothing has been written after it. */
	if (err && (store->file.is_stream || ftruncate(store->file.fd, (off_t)store->size)))
		store->spoiled = err;
	return err;
}

static int fail_write(const struct store *store, int err)
{
	bool kept = store->has_name && store->has_events && !store->file.is_stream && !store->in_memory;

	return fail(-err, "cannot write %s: %s%s", store->file.path, strerror(-err),
		    kept ? "; it has the events up to then" : "");
}

int ksled__store_append(struct store *store, const struct iovec *iov, int count, bool events)
{
	int err;

	pthread_mutex_lock(&store->lock);
	do {
		err = store->spoiled ?: write_whole(store, iov, count);
	} while (is_out_of_room(err) && free_replaced(store));
	store->has_events |= events && !err;
	if (err) {
		err = fail_write(store, err);
	} else {
		err = take_name_if_due(store);
		/* The chunk is in the file, so a caller that tries again must not add it twice. */
		store->spoiled = err;
	}
	pthread_mutex_unlock(&store->lock);
	return err;
}

int ksled__store_publish(struct store *store)
{
	int err;

	pthread_mutex_lock(&store->lock);
	store->wants_name = true;
	err = take_name_if_due(store);
	pthread_mutex_unlock(&store->lock);
	return err;
}

/* Some filesystems report a full disk no sooner than this. */
static int flush(struct chunk_file *file)
{
	return fsync(file->fd) ? fail_errno("cannot write %s", file->path) : 0;
}

int ksled__store_pack(struct store *store, u64 *calls)
{
	struct packed packed = { .file = { .fd = -1, .path = store->file.path } };
	int err = take_name(store), unused;

	if (err)
		return err;
	free_replaced(store);
	packed.err = ksled__unnamed_create(&packed.file, store->file.fd);
	err = ksled__pack(&store->file, store->size, &packed);
	store->pack_err = err ?: packed.err ?: flush(&packed.file) ?:
			  ksled__unnamed_place(&packed.file, packed.size);

	unused = packed.file.fd;
	if (!store->pack_err) {
		unused = store->file.fd;
		store->file.fd = packed.file.fd;
		store->size = packed.size;
	}
	if (unused >= 0)
		close(unused);
	*calls = packed.calls;
	return err;
}

int ksled__store_commit(struct store *store)
{
	if (!store->file.is_stream)
		return take_name(store) ?: flush(&store->file);

	/* Whoever reads it waits for its end. */
	close(store->file.fd);
	store->file.fd = -1;
	return 0;
}
