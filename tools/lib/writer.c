// SPDX-License-Identifier: GPL-2.0
/*
 * Writing a trace file.
 *
 * Chunks are written as they are while the workload runs, and compressed when
 * it is over. Until the rename, the previous trace is untouched.
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "encode.h"
#include "writer.h"

#define ZSTD_LEVEL	1

struct writer {
	struct chunk_file file;
	char *path;
	char *temporary;	/* NULL unless the file exists under this name */
	u64 size;
	size_t max_slots;
	struct columns columns;
};

static int append(struct writer *writer, struct chunk *chunk, struct iovec *iov, int count)
{
	int err = ksled__chunk_write(&writer->file, writer->size, chunk, iov, count);

	if (!err)
		writer->size += sizeof(*chunk) + chunk->stored_bytes;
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

static int create(const char *path, size_t max_slots, struct writer **result)
{
	struct writer *writer = calloc(1, sizeof(*writer));

	*result = writer;
	if (!writer)
		return fail_nomem();
	writer->file.fd = -1;
	writer->max_slots = max_slots;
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

void ksled__writer_free(struct writer *writer)
{
	if (!writer)
		return;
	if (writer->temporary)
		unlink(writer->temporary);
	if (writer->file.fd >= 0)
		close(writer->file.fd);
	ksled__file_release(&writer->file);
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
	struct chunk chunk = { .type = CHUNK_EVENTS, .key = cpu };
	struct columns *columns = &writer->columns;
	struct iovec iov[] = {
		{},
		{ &columns->count, sizeof(columns->count) },
		{ columns->full, columns->count.nr_full * sizeof(*columns->full) },
		{ columns->code, columns->count.nr_short * sizeof(*columns->code) },
		{ columns->delta, columns->count.nr_short * sizeof(*columns->delta) },
		{ columns->run, columns->count.nr_full * sizeof(*columns->run) },
	};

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

struct packer {
	ZSTD_CCtx *zstd;
	struct buffer raw;
	struct buffer packed;
	u64 offset;
	u64 calls;
};

static int pack_chunk(struct writer *writer, struct packer *packer)
{
	struct iovec iov[2];
	struct chunk chunk;
	size_t bytes;
	int err;

	err = ksled__chunk_read_header(&writer->file, packer->offset, &chunk);
	if (err)
		return err;
	err = ksled__chunk_read_payload(&writer->file, packer->offset, &chunk, &packer->raw);
	if (err)
		return err;
	err = ksled__buffer_reserve(&packer->packed, ZSTD_compressBound(chunk.raw_bytes));
	if (err)
		return err;
	packer->offset += sizeof(chunk) + chunk.stored_bytes;
	if (chunk.type == CHUNK_EVENTS)
		packer->calls += ksled__count_entries(packer->raw.data);

	bytes = ZSTD_compressCCtx(packer->zstd, packer->packed.data, packer->packed.capacity,
				  packer->raw.data, chunk.raw_bytes, ZSTD_LEVEL);
	if (ZSTD_isError(bytes))
		return fail(EIO, "cannot compress %s: %s", writer->path, ZSTD_getErrorName(bytes));

	chunk.flags = bytes < chunk.raw_bytes ? CHUNK_ZSTD : 0;
	iov[1] = chunk.flags ? (struct iovec){ packer->packed.data, bytes } :
			       (struct iovec){ packer->raw.data, chunk.raw_bytes };
	return append(writer, &chunk, iov, ARRAY_SIZE(iov));
}

/* No chunk grows, so the file is packed in place and needs no more disk. */
int ksled__writer_pack(struct writer *writer, u64 *calls)
{
	struct packer packer = { .zstd = ZSTD_createCCtx(), .offset = sizeof(struct file_start) };
	int err = packer.zstd ? 0 : fail_nomem();
	u64 end = writer->size;

	writer->size = packer.offset;
	while (!err && packer.offset < end)
		err = pack_chunk(writer, &packer);
	if (!err && ftruncate(writer->file.fd, (off_t)writer->size))
		err = fail_errno("cannot write %s", writer->path);

	*calls = packer.calls;
	ZSTD_freeCCtx(packer.zstd);
	free(packer.raw.data);
	free(packer.packed.data);
	return err;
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
