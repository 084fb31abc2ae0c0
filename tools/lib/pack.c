// SPDX-License-Identifier: GPL-2.0
/* Compressing a finished trace. No chunk grows, so it needs no more disk. */
#include <unistd.h>

#include "encode.h"
#include "pack.h"

#define ZSTD_LEVEL	1

struct packer {
	struct chunk_file *file;
	ZSTD_CCtx *zstd;
	struct buffer raw;
	struct buffer packed;
	u64 from;		/* the offset of the next chunk to read */
	u64 to;			/* and to write */
	u64 calls;
};

static int pack_chunk(struct packer *p)
{
	struct iovec iov[2];
	struct chunk chunk;
	size_t bytes;
	int err;

	err = ksled__chunk_read_header(p->file, p->from, &chunk);
	err = err ?: ksled__chunk_read_payload(p->file, p->from, &chunk, &p->raw);
	err = err ?: ksled__buffer_reserve(&p->packed, ZSTD_compressBound(chunk.raw_bytes));
	if (err)
		return err;
	p->from += sizeof(chunk) + chunk.stored_bytes;
	if (chunk.type == CHUNK_EVENTS)
		p->calls += ksled__count_entries(p->raw.data);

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
	err = ksled__chunk_write(p->file, p->to, &chunk, iov, ARRAY_SIZE(iov));
	p->to += sizeof(chunk) + chunk.stored_bytes;
	return err;
}

int ksled__pack(struct chunk_file *file, u64 *size, u64 *calls)
{
	struct packer p = {
		.file = file,
		.zstd = ZSTD_createCCtx(),
		.from = sizeof(struct file_start),
		.to = sizeof(struct file_start),
	};
	int err = p.zstd ? 0 : fail_nomem();

	while (!err && p.from < *size)
		err = pack_chunk(&p);
	if (!err && ftruncate(file->fd, (off_t)p.to))
		err = fail_errno("cannot write %s", file->path);

	*size = p.to;
	*calls = p.calls;
	ZSTD_freeCCtx(p.zstd);
	free(p.raw.data);
	free(p.packed.data);
	return err;
}
