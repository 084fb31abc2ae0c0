// SPDX-License-Identifier: GPL-2.0
/* Reading and writing the checksummed chunks that a trace file is made of. */
#include <nmmintrin.h>
#include <poll.h>
#include <unistd.h>

#include "file/repeat.h"

u32 ksled__crc32c(u32 crc, const void *data, size_t bytes)
{
	const u8 *p = data;
	u64 sum = ~crc, word;

	for (; bytes >= 16 * sizeof(word); bytes -= 16 * sizeof(word)) {
#pragma GCC unroll 16
		for (int i = 0; i < 16; i++, p += sizeof(word)) {
			memcpy(&word, p, sizeof(word));
			sum = _mm_crc32_u64(sum, word);
		}
	}
	while (bytes--)
		sum = _mm_crc32_u8(sum, *p++);
	return ~sum;
}

static u32 header_crc(const struct chunk *chunk)
{
	return ksled__crc32c(0, chunk, offsetof(struct chunk, header_crc));
}

int ksled__buffer_reserve(struct buffer *buffer, size_t bytes)
{
	if (buffer->data && bytes <= buffer->capacity)
		return 0;

	free(buffer->data);
	buffer->capacity = max_u64(bytes, 1);
	buffer->data = malloc(buffer->capacity);
	return buffer->data ? 0 : fail_nomem();
}

int ksled__file_read(struct chunk_file *file, u64 offset, void *data, size_t bytes)
{
	while (bytes) {
		ssize_t done = pread(file->fd, data, bytes, (off_t)offset);

		if (done < 0)
			return fail_errno("cannot read %s", file->path);
		if (!done)
			return fail_damaged(file, "it shrank while it was being read");
		data += done;
		offset += done;
		bytes -= done;
	}
	return 0;
}

int ksled__file_write(struct chunk_file *file, u64 offset, struct iovec *iov, int count)
{
	while (count) {
		ssize_t done = file->is_stream ? writev(file->fd, iov, count) :
						 pwritev(file->fd, iov, count, (off_t)offset);

		if (done < 0 && (errno == EINTR || errno == EAGAIN)) {
			poll(&(struct pollfd){ file->fd, POLLOUT }, 1, -1);
			continue;
		}
		if (done < 0)
			return fail_errno("cannot write %s", file->path);
		offset += done;
		for (; count && (size_t)done >= iov->iov_len; iov++, count--)
			done -= (ssize_t)iov->iov_len;
		if (count) {
			iov->iov_base += done;
			iov->iov_len -= done;
		}
	}
	return 0;
}

void ksled__file_release(struct chunk_file *file)
{
	ZSTD_freeDCtx(file->zstd);
	free(file->stored.data);
}

int ksled__chunk_read_header(struct chunk_file *file, u64 offset, struct chunk *chunk)
{
	int err = ksled__file_read(file, offset, chunk, sizeof(*chunk));

	if (err)
		return err;
	if (chunk->header_crc != header_crc(chunk))
		return fail_damaged(file, "a chunk's header fails its checksum");
	return 0;
}

static int unpack_payload(struct chunk_file *file, const struct chunk *chunk, void *raw)
{
	if (chunk->flags == CHUNK_REPEATS) {
		if (!ksled__repeats_expand(raw, chunk->raw_bytes, file->stored.data,
					   chunk->stored_bytes))
			return fail_damaged(file, "a chunk does not decompress");
		return 0;
	}

	if (!file->zstd)
		file->zstd = ZSTD_createDCtx();
	if (!file->zstd)
		return fail_nomem();

	if (ZSTD_decompressDCtx(file->zstd, raw, chunk->raw_bytes, file->stored.data,
				chunk->stored_bytes) != chunk->raw_bytes)
		return fail_damaged(file, "a chunk does not decompress");
	return 0;
}

int ksled__chunk_read_payload(struct chunk_file *file, u64 offset, const struct chunk *chunk,
			      struct buffer *raw)
{
	bool packed = chunk->flags;
	struct buffer *stored = packed ? &file->stored : raw;
	int err;

	if (packed && chunk->flags != CHUNK_ZSTD && chunk->flags != CHUNK_REPEATS)
		return fail(ENOTSUP, "%s needs a newer ksled", file->path);
	if (chunk->raw_bytes > FILE_MAX_CHUNK_BYTES || chunk->stored_bytes > chunk->raw_bytes ||
	    (!packed && chunk->stored_bytes != chunk->raw_bytes))
		return fail_damaged(file, "a chunk has an impossible size");

	err = ksled__buffer_reserve(stored, chunk->stored_bytes);
	if (err)
		return err;
	err = ksled__file_read(file, offset + sizeof(*chunk), stored->data, chunk->stored_bytes);
	if (err)
		return err;
	if (ksled__crc32c(0, stored->data, chunk->stored_bytes) != chunk->payload_crc)
		return fail_damaged(file, "a chunk fails its checksum");
	if (!packed)
		return 0;

	err = ksled__buffer_reserve(raw, chunk->raw_bytes);
	return err ?: unpack_payload(file, chunk, raw->data);
}

void ksled__chunk_seal(struct chunk *chunk, struct iovec *iov, int count)
{
	chunk->stored_bytes = 0;
	chunk->payload_crc = 0;
	for (int i = 1; i < count; i++) {
		chunk->stored_bytes += iov[i].iov_len;
		chunk->payload_crc = ksled__crc32c(chunk->payload_crc, iov[i].iov_base,
						   iov[i].iov_len);
	}
	if (!chunk->flags)
		chunk->raw_bytes = chunk->stored_bytes;
	chunk->header_crc = header_crc(chunk);
	iov[0] = (struct iovec){ chunk, sizeof(*chunk) };
}

int ksled__chunk_write(struct chunk_file *file, u64 offset, struct chunk *chunk,
		       struct iovec *iov, int count)
{
	ksled__chunk_seal(chunk, iov, count);
	return ksled__file_write(file, offset, iov, count);
}
