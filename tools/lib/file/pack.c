// SPDX-License-Identifier: GPL-2.0
/* Compressing a finished trace into a second file, and counting its calls. */
#include "file/encode.h"
#include "file/pack.h"

#define ZSTD_LEVEL	1

struct packer {
	struct chunk_file *file;
	struct packed *out;
	ZSTD_CCtx *zstd;
	struct buffer raw;
	struct buffer packed;
	u64 from;		/* the offset of the next chunk to read */
};

/* The file may be a user's by now, so its counts are not trusted. */
static int count_calls(struct packer *p, size_t bytes)
{
	const struct file_events *events = p->raw.data;
	const struct ksled_record *full = (const void *)(events + 1);

	if (bytes < sizeof(*events) ||
	    bytes != sizeof(*events) + events->nr_full * FULL_BYTES + events->nr_short * SHORT_BYTES)
		return fail_damaged(p->file, "a chunk of events has the wrong size");
	p->out->calls += ksled__count_entries(events, full, (const void *)(full + events->nr_full));
	return 0;
}

static int write_chunk(struct packer *p, struct chunk chunk)
{
	struct iovec iov[2];
	size_t bytes;
	int err;

	err = ksled__buffer_reserve(&p->packed, ZSTD_compressBound(chunk.raw_bytes));
	if (err)
		return err;
	bytes = ZSTD_compressCCtx(p->zstd, p->packed.data, p->packed.capacity, p->raw.data,
				  chunk.raw_bytes, ZSTD_LEVEL);
	if (ZSTD_isError(bytes))
		return fail(EIO, "cannot compress %s: %s", p->file->path, ZSTD_getErrorName(bytes));

	iov[1] = (struct iovec){ chunk.flags ? p->file->stored.data : p->raw.data,
				 chunk.stored_bytes };
	if (bytes < chunk.stored_bytes) {
		chunk.flags = CHUNK_ZSTD;
		iov[1] = (struct iovec){ p->packed.data, bytes };
	}
	err = ksled__chunk_write(&p->out->file, p->out->size, &chunk, iov, ARRAY_SIZE(iov));
	p->out->size += sizeof(chunk) + chunk.stored_bytes;
	return err;
}

static int pack_chunk(struct packer *p)
{
	struct chunk chunk;
	int err;

	err = ksled__chunk_read_header(p->file, p->from, &chunk);
	err = err ?: ksled__chunk_read_payload(p->file, p->from, &chunk, &p->raw);
	if (!err && chunk.type == CHUNK_EVENTS)
		err = count_calls(p, chunk.raw_bytes);
	if (err)
		return err;
	p->from += sizeof(chunk) + chunk.stored_bytes;
	p->out->err = p->out->err ?: write_chunk(p, chunk);
	return 0;
}

int ksled__pack(struct chunk_file *file, u64 size, struct packed *out)
{
	struct file_start start;
	struct iovec iov = { &start, sizeof(start) };
	struct packer p = { file, out, ZSTD_createCCtx(), .from = sizeof(start) };
	int err = ksled__file_read(file, 0, &start, sizeof(start));

	out->size = sizeof(start);
	if (!err && !out->err)
		out->err = p.zstd ? ksled__file_write(&out->file, 0, &iov, 1) : fail_nomem();
	while (!err && p.from < size)
		err = pack_chunk(&p);

	ZSTD_freeCCtx(p.zstd);
	free(p.raw.data);
	free(p.packed.data);
	return err;
}
