// SPDX-License-Identifier: GPL-2.0
/*
 * Writing a trace file's chunks. store.c keeps them safe.
 *
 * They are written with little packing while the workload runs, and compressed
 * when it is over.
 */
#include <stdio.h>
#include <unistd.h>

#include "file/encode.h"
#include "file/repeat.h"
#include "file/writer.h"

/* The pieces of a chunk of events. */
enum { HEADER, HEAD, REPEATS, COUNT, FULL, CODE, DELTA, RUN, PIECES };

/**
 * struct writer - one thread's way to add chunks to a file
 * @owner: The writer that made @store, and frees it.
 * @store: The file.
 * @streamed_calls: In the owner: the calls in a file that cannot be read back.
 * @results: The owner's, like @store: the functions whose results have been written.
 * @max_slots: In a chunk of events.
 * @columns: Of the chunk that is being made.
 * @repeats: In its codes.
 * @chunk: Its header.
 * @iov: Its bytes.
 */
struct writer {
	struct writer *owner;
	struct store *store;
	u64 streamed_calls;
	struct id_set *results;
	size_t max_slots;
	struct columns columns;
	struct repeats repeats;
	struct chunk chunk;
	struct iovec iov[PIECES];
};

static int append(struct writer *writer, struct chunk *chunk, struct iovec *iov, int count)
{
	ksled__chunk_seal(chunk, iov, count);
	return ksled__store_append(writer->store, iov, count, chunk->type == CHUNK_EVENTS);
}

static int write_start(struct writer *writer, struct file_info info, const char *command)
{
	struct file_start start = { .version = info.has_kernel ? FILE_VERSION_KERNEL : FILE_VERSION };
	struct chunk chunk = { .type = CHUNK_INFO };
	struct iovec iov[] = {
		{ &start, sizeof(start) },
		{ &info, sizeof(info) },
		{ (void *)command, strlen(command) },
	};

	memcpy(start.magic, FILE_MAGIC, sizeof(start.magic));
	info.info_bytes = sizeof(info);
	return ksled__store_append(writer->store, iov, 1, false) ?:
	       append(writer, &chunk, iov, ARRAY_SIZE(iov));
}

/* With no @owner, it is its own. */
static struct writer *allocate(struct writer *owner, size_t max_slots)
{
	struct writer *writer = calloc(1, sizeof(*writer));

	if (!writer)
		return NULL;
	writer->owner = owner ?: writer;
	writer->max_slots = max_slots;
	writer->results = owner ? owner->results : calloc(1, sizeof(*writer->results));
	if (writer->results)
		return writer;
	free(writer);
	return NULL;
}

static int hand_over(struct writer *writer, int err, struct writer **result)
{
	if (err)
		ksled__writer_free(writer);
	else
		*result = writer;
	return err;
}

int ksled__writer_open(const char *path, int fd, const struct file_info *info, const char *command,
		       struct writer **result)
{
	struct writer *writer;
	int err;

	if (!info->nr_cpus || info->nr_cpus > FILE_MAX_CPUS)
		return fail(EINVAL, "a trace cannot hold %u CPUs", info->nr_cpus);

	writer = allocate(NULL, events_max_slots(info->nr_cpus));
	if (!writer)
		return fail_nomem();
	err = ksled__store_new(path, fd, &writer->store) ?: write_start(writer, *info, command);
	return hand_over(writer, err, result);
}

int ksled__writer_copy(const struct writer *from, const char *path, struct writer **result)
{
	struct writer *writer = allocate(NULL, from->max_slots);

	if (!writer)
		return fail_nomem();
	return hand_over(writer, ksled__store_copy(from->store, path, &writer->store), result);
}

int ksled__writer_share(struct writer *owner, struct writer **result)
{
	*result = allocate(owner, owner->max_slots);
	if (!*result)
		return fail_nomem();
	(*result)->store = owner->store;
	return 0;
}

void ksled__writer_free(struct writer *writer)
{
	if (writer && writer->owner == writer) {
		ksled__store_free(writer->store);
		free(writer->results);
	}
	free(writer);
}

int ksled__writer_chown(struct writer *writer, uid_t uid, gid_t gid)
{
	struct store *store = writer->store;
	int err = 0;

	pthread_mutex_lock(&store->lock);
	if (!store->file.is_stream && fchown(store->file.fd, uid, gid))
		err = fail_errno("cannot give %s to user %u", store->file.path, uid);
	pthread_mutex_unlock(&store->lock);
	return err;
}

int ksled__writer_add(struct writer *writer, u32 type, u32 key, const void *data, size_t bytes)
{
	struct iovec iov[] = { {}, { (void *)data, bytes } };
	struct chunk chunk = { .type = type, .key = key };

	if (bytes > FILE_MAX_CHUNK_BYTES)
		return fail(EFBIG, "%zu bytes are too many for one chunk of a trace", bytes);
	return append(writer, &chunk, iov, ARRAY_SIZE(iov));
}

static void seal_columns(struct writer *writer, u32 cpu)
{
	struct columns *columns = &writer->columns;
	struct repeats *repeats = &writer->repeats;
	size_t nr_full = columns->count.nr_full, nr_short = columns->count.nr_short;
	struct chunk *chunk = &writer->chunk;
	struct iovec iov[PIECES] = {
		[COUNT] = { &columns->count, sizeof(columns->count) },
		[FULL] = { columns->full, nr_full * sizeof(*columns->full) },
		[CODE] = { columns->code, nr_short * sizeof(*columns->code) },
		[DELTA] = { columns->delta, nr_short * sizeof(*columns->delta) },
		[RUN] = { columns->run, nr_full * sizeof(*columns->run) },
	};

	*chunk = (struct chunk){ .type = CHUNK_EVENTS, .key = cpu };
	/* Any repeat saves more bytes than it and the head take. */
	ksled__repeats_find(repeats, columns->code, nr_short);
	if (repeats->head.count) {
		chunk->flags = CHUNK_REPEATS;
		chunk->raw_bytes = sizeof(columns->count) + nr_full * FULL_BYTES +
				   nr_short * SHORT_BYTES;
		repeats->head.lead_bytes = iov[COUNT].iov_len + iov[FULL].iov_len;
		iov[HEAD] = (struct iovec){ &repeats->head, sizeof(repeats->head) };
		iov[REPEATS] = (struct iovec){ repeats->list,
					       repeats->head.count * sizeof(*repeats->list) };
		iov[CODE] = (struct iovec){ repeats->literals,
					    repeats->nr_literals * sizeof(*repeats->literals) };
	}
	ksled__chunk_seal(chunk, iov, PIECES);
	memcpy(writer->iov, iov, sizeof(iov));
}

size_t ksled__writer_encode(struct writer *writer, u32 cpu, const struct ksled_record *slots,
			    size_t count, size_t limit)
{
	size_t n = min_u64(count, min_u64(limit, writer->max_slots));

	/* A record stays in one chunk with its payload. */
	while (n > 1 && n < count && KSLED_RECORD_KIND(slots + n) == KSLED_EV_DATA)
		n--;
	ksled__encode(&writer->columns, slots, n, writer->results);
	seal_columns(writer, cpu);
	return n;
}

static void count_streamed(struct writer *writer)
{
	const struct columns *columns = &writer->columns;

	if (writer->store->file.is_stream)
		__atomic_fetch_add(&writer->owner->streamed_calls,
				   ksled__count_entries(&columns->count, columns->full, columns->code),
				   __ATOMIC_RELAXED);
}

int ksled__writer_add_encoded(struct writer *writer)
{
	int err = ksled__store_append(writer->store, writer->iov, PIECES, true);

	if (!err)
		count_streamed(writer);
	return err;
}

struct parcel *ksled__writer_wrap_encoded(struct writer *writer)
{
	size_t bytes = sizeof(writer->chunk) + writer->chunk.stored_bytes;
	struct parcel *parcel = malloc(sizeof(*parcel) + bytes);
	void *to;

	if (!parcel)
		return NULL;
	*parcel = (struct parcel){ .bytes = bytes };
	to = parcel->data;
	for (int i = 0; i < PIECES; i++) {
		if (writer->iov[i].iov_len)
			to = mempcpy(to, writer->iov[i].iov_base, writer->iov[i].iov_len);
	}
	count_streamed(writer);
	return parcel;
}

int ksled__writer_add_parcel(struct writer *writer, struct parcel *parcel)
{
	return ksled__store_append(writer->store, &(struct iovec){ parcel->data, parcel->bytes }, 1, true);
}

int ksled__writer_add_slots(struct writer *writer, u32 cpu, const struct ksled_record *slots,
			    size_t count)
{
	size_t limit = SIZE_MAX;

	while (count) {
		size_t n = ksled__writer_encode(writer, cpu, slots, count, limit);
		int err = ksled__writer_add_encoded(writer);

		if (try_smaller(err, n, &limit))
			continue;
		if (err)
			return err;
		slots += n;
		count -= n;
	}
	return 0;
}

bool ksled__writer_has_result(const struct writer *writer, u32 id)
{
	return writer->results->words[id / 64] >> id % 64 & 1;
}

int ksled__writer_publish(struct writer *writer)
{
	return ksled__store_publish(writer->store);
}

int ksled__writer_pack(struct writer *writer, u64 *calls)
{
	*calls = writer->streamed_calls;
	if (writer->store->file.is_stream || writer->store->in_memory)
		return 0;
	return ksled__store_pack(writer->store, calls);
}

int ksled__writer_fd(const struct writer *writer)
{
	return writer->store->file.fd;
}

int ksled__writer_pack_error(const struct writer *writer)
{
	return -writer->store->pack_err;
}

int ksled__writer_commit(struct writer *writer, u64 *file_bytes)
{
	*file_bytes = writer->store->size;
	return ksled__store_commit(writer->store);
}
