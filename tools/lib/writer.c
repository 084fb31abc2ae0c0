// SPDX-License-Identifier: GPL-2.0
/*
 * Writing a trace file.
 *
 * Chunks are written with little packing while the workload runs, and compressed
 * when it is over. Until the rename, the previous trace is untouched.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "encode.h"
#include "pack.h"
#include "repeat.h"
#include "writer.h"

/**
 * struct writer - one thread's way to add chunks to a file
 * @owner: The writer that has the file. If it is another, the next five are unused.
 * @file: The temporary file.
 * @path: The name that it is to get.
 * @temporary: NULL unless the file exists under this name.
 * @lock: Covers @size and each write, so that a killed recorder leaves no hole.
 * @size: Of the file.
 * @max_slots: In a chunk of events.
 * @columns: Of the chunk that is being made.
 * @repeats: In its codes.
 */
struct writer {
	struct writer *owner;
	struct chunk_file file;
	char *path;
	char *temporary;
	pthread_mutex_t lock;
	u64 size;
	size_t max_slots;
	struct columns columns;
	struct repeats repeats;
};

static int append(struct writer *writer, struct chunk *chunk, struct iovec *iov, int count)
{
	struct writer *owner = writer->owner;
	int err;

	ksled__chunk_seal(chunk, iov, count);
	pthread_mutex_lock(&owner->lock);
	err = ksled__file_write(&owner->file, owner->size, iov, count);
	if (!err)
		owner->size += sizeof(*chunk) + chunk->stored_bytes;
	pthread_mutex_unlock(&owner->lock);
	return err;
}

static int create_file(struct writer *writer)
{
	struct stat st;
	char *name;
	int err;

	/* The rename would replace a device node or a link, not write through it. */
	if (!lstat(writer->path, &st) && !S_ISREG(st.st_mode))
		return fail(EINVAL, "cannot write %s: not a regular file", writer->path);

	if (asprintf(&name, "%s.XXXXXX", writer->path) < 0)
		return fail_nomem();
	writer->file.fd = mkostemp(name, O_CLOEXEC);
	if (writer->file.fd < 0) {
		err = fail_errno("cannot create %s", writer->path);
		free(name);
		return err;
	}
	writer->temporary = name;
	return 0;
}

static int write_start(struct writer *writer, struct file_info info, const char *command)
{
	struct file_start start = { .version = FILE_VERSION };
	struct chunk chunk = { .type = CHUNK_INFO };
	struct iovec iov[] = {
		{ &start, sizeof(start) },
		{ &info, sizeof(info) },
		{ (void *)command, strlen(command) },
	};
	int err;

	memcpy(start.magic, FILE_MAGIC, sizeof(start.magic));
	info.info_bytes = sizeof(info);
	writer->size = sizeof(start);
	err = ksled__file_write(&writer->file, 0, iov, 1);
	return err ?: append(writer, &chunk, iov, ARRAY_SIZE(iov));
}

static struct writer *allocate(size_t max_slots)
{
	struct writer *writer = calloc(1, sizeof(*writer));
	pthread_mutexattr_t attr;

	if (!writer)
		return NULL;
	writer->owner = writer;
	writer->file.fd = -1;
	writer->max_slots = max_slots;

	/* A real-time drainer can wait for an ordinary thread that adds a module's tables. */
	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&writer->lock, &attr);
	pthread_mutexattr_destroy(&attr);
	return writer;
}

static int create(const char *path, size_t max_slots, struct writer **result)
{
	struct writer *writer = allocate(max_slots);

	*result = writer;
	if (!writer)
		return fail_nomem();
	writer->path = strdup(path);
	writer->file.path = writer->path;
	return writer->path ? create_file(writer) : fail_nomem();
}

static int hand_over(struct writer *writer, int err, struct writer **result)
{
	if (err)
		ksled__writer_free(writer);
	else
		*result = writer;
	return err;
}

int ksled__writer_new(const char *path, const struct file_info *info, const char *command,
		      struct writer **result)
{
	struct writer *writer;
	int err;

	if (!info->nr_cpus || info->nr_cpus > FILE_MAX_CPUS)
		return fail(EINVAL, "a trace cannot hold %u CPUs", info->nr_cpus);

	err = create(path, events_max_slots(info->nr_cpus), &writer);
	if (!err)
		err = write_start(writer, *info, command);
	return hand_over(writer, err, result);
}

int ksled__writer_copy(const struct writer *from, const char *path, struct writer **result)
{
	struct writer *writer;
	int err = create(path, from->max_slots, &writer);
	off_t done = 0;

	while (!err && (u64)done < from->size) {
		if (sendfile(writer->file.fd, from->file.fd, &done, from->size - done) <= 0)
			err = fail_errno("cannot write %s", path);
	}
	if (!err)
		writer->size = from->size;
	return hand_over(writer, err, result);
}

int ksled__writer_share(struct writer *owner, struct writer **result)
{
	*result = allocate(owner->max_slots);
	if (!*result)
		return fail_nomem();
	(*result)->owner = owner;
	return 0;
}

void ksled__writer_free(struct writer *writer)
{
	if (!writer)
		return;
	if (writer->temporary)
		unlink(writer->temporary);
	if (writer->file.fd >= 0)
		close(writer->file.fd);
	ksled__file_release(&writer->file);
	pthread_mutex_destroy(&writer->lock);
	free(writer->temporary);
	free(writer->path);
	free(writer);
}

int ksled__writer_chown(struct writer *writer, uid_t uid, gid_t gid)
{
	if (fchown(writer->file.fd, uid, gid))
		return fail_errno("cannot give %s to user %u", writer->path, uid);
	return 0;
}

int ksled__writer_add(struct writer *writer, u32 type, u32 key, const void *data, size_t bytes)
{
	struct iovec iov[] = { {}, { (void *)data, bytes } };
	struct chunk chunk = { .type = type, .key = key };

	if (bytes > FILE_MAX_CHUNK_BYTES)
		return fail(EFBIG, "%zu bytes are too many for one chunk of a trace", bytes);
	return append(writer, &chunk, iov, ARRAY_SIZE(iov));
}

static int append_columns(struct writer *writer, u32 cpu)
{
	enum { HEADER, HEAD, REPEATS, COUNT, FULL, CODE, DELTA, RUN };
	struct columns *columns = &writer->columns;
	struct repeats *repeats = &writer->repeats;
	size_t nr_full = columns->count.nr_full, nr_short = columns->count.nr_short;
	struct chunk chunk = { .type = CHUNK_EVENTS, .key = cpu };
	struct iovec iov[] = {
		[COUNT] = { &columns->count, sizeof(columns->count) },
		[FULL] = { columns->full, nr_full * sizeof(*columns->full) },
		[CODE] = { columns->code, nr_short * sizeof(*columns->code) },
		[DELTA] = { columns->delta, nr_short * sizeof(*columns->delta) },
		[RUN] = { columns->run, nr_full * sizeof(*columns->run) },
	};

	/* Any repeat saves more bytes than it and the head take. */
	ksled__repeats_find(repeats, columns->code, nr_short);
	if (repeats->head.count) {
		chunk.flags = CHUNK_REPEATS;
		chunk.raw_bytes = sizeof(columns->count) + nr_full * FULL_BYTES +
				  nr_short * SHORT_BYTES;
		repeats->head.lead_bytes = iov[COUNT].iov_len + iov[FULL].iov_len;
		iov[HEAD] = (struct iovec){ &repeats->head, sizeof(repeats->head) };
		iov[REPEATS] = (struct iovec){ repeats->list,
					       repeats->head.count * sizeof(*repeats->list) };
		iov[CODE] = (struct iovec){ repeats->literals,
					    repeats->nr_literals * sizeof(*repeats->literals) };
	}
	return append(writer, &chunk, iov, ARRAY_SIZE(iov));
}

int ksled__writer_add_slots(struct writer *writer, u32 cpu, const struct ksled_record *slots,
			    size_t count)
{
	while (count) {
		size_t n = min_u64(count, writer->max_slots);
		int err;

		/* A record stays in one chunk with its payload. */
		while (n > 1 && n < count && KSLED_RECORD_KIND(slots + n) == KSLED_EV_DATA)
			n--;
		ksled__encode(&writer->columns, slots, n);
		err = append_columns(writer, cpu);
		if (err)
			return err;
		slots += n;
		count -= n;
	}
	return 0;
}

int ksled__writer_pack(struct writer *writer, u64 *calls)
{
	return ksled__pack(&writer->file, &writer->size, calls);
}

int ksled__writer_commit(struct writer *writer, u64 *file_bytes)
{
	/* Some filesystems report a full disk no sooner than this. */
	if (fsync(writer->file.fd) || rename(writer->temporary, writer->path))
		return fail_errno("cannot write %s", writer->path);

	free(writer->temporary);
	writer->temporary = NULL;
	*file_bytes = writer->size;
	return 0;
}
