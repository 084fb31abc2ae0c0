/* SPDX-License-Identifier: GPL-2.0 */
/* The trace file, as Documentation/file-format.rst describes it. */
#ifndef KSLED_LIB_FORMAT_H
#define KSLED_LIB_FORMAT_H

#include <sys/uio.h>
#include <zstd.h>

#include "base/util.h"

#define FILE_MAGIC		"\x89ksled\r\n"
#define FILE_VERSION		1
/* A reader of version 1 would pair the kernel's own calls wrongly, and so must refuse them. */
#define FILE_VERSION_KERNEL	2

#define FILE_MAX_CPUS		8192
#define FILE_MAX_CHUNK_BYTES	(64U << 20)

struct file_start {
	char magic[8];
	u32 version;
	u32 padding;
};

enum chunk_type {
	CHUNK_INFO	= 1,	/* struct file_info, then the command */
	CHUNK_MODULE	= 2,	/* struct file_module, then what it measures */
	CHUNK_BUILD_ID	= 3,	/* bytes; the key is a module's id */
	CHUNK_TYPES	= 4,	/* bytes; the key is a module's id */
	CHUNK_EVENTS	= 5,	/* struct file_events, then columns; the key is a CPU */
	CHUNK_END	= 6,	/* a struct file_cpu for each CPU */
	CHUNK_PATCH	= 7,	/* struct file_patch, any number; the key is a module's id */
	CHUNK_CLOCKS	= 8,	/* struct ksled_clock_sample, any number; the key is their size */
	CHUNK_BUILTIN	= 9,	/* struct file_builtin, then function ids; the key is a module's id */
	CHUNK_DECODED	= 10,	/* as CHUNK_MODULE, once more of its functions have been decoded */
	CHUNK_EXPRESSION = 11,	/* struct file_expression, and what it counts; the key is a tag */
	CHUNK_ATTACHMENT = 12,	/* struct file_attachment, then bytes */
};

/* How a payload is stored: as it is, or in one of these ways. */
#define CHUNK_ZSTD		(1U << 0)	/* one zstd frame */
#define CHUNK_REPEATS		(1U << 1)	/* struct file_repeats, its list, then literals */

struct chunk {
	u32 type;
	u32 key;
	u32 flags;
	u32 stored_bytes;
	u32 raw_bytes;
	u32 payload_crc;	/* of the stored bytes */
	u32 header_crc;		/* of the members above */
};

/* The payload starts with @lead_bytes of the literals, and ends with those left over. */
struct file_repeats {
	u32 count;
	u32 lead_bytes;
};

/* Take some literals, then copy from earlier in the payload. A word is 32 bits. */
struct file_repeat {
	u16 literal_words;
	u16 words;
	u16 distance_words;
};

struct file_info {
	u32 info_bytes;		/* where the command starts */
	u32 nr_cpus;
	u32 tsc_khz;
	u32 ring_bytes;
	u32 options;		/* KSLED_RECORD_* */
	u32 flags;		/* KSLED_INFO_* */
	u64 start_time;
	u64 inside_millicycles;
	u64 call_millicycles;
	char kernel[64];
	u32 depth;		/* the first release's ends before this */
	u32 has_kernel;		/* 1 if it may have the kernel's own functions */
	u32 before_cycles;	/* these two are as in struct ksled_cost */
	u32 after_cycles;
};

struct file_builtin {
	char name[KSLED_MODULE_NAME_LEN];
	u32 source;		/* an enum ksled_builtin_source */
	u32 padding;
};

/* The numbers of the enumerators follow, as u64. Then the expression and their names, with NULs. */
struct file_expression {
	u32 kind;		/* an enum ksled_val_kind */
	u32 nr_enumerators;
};

struct file_attachment {
	char name[64];
};

/* The sizes of the uapi structures that follow. */
struct file_module {
	u32 module_bytes;
	u32 function_bytes;
	u32 sled_bytes;
	u32 padding;
};

#define FILE_PATCH_FLAGS	(KSLED_FUNC_SELECTED | KSLED_FUNC_PATCHED | KSLED_FUNC_SHARED | \
				 KSLED_FUNC_INFERRED)

/* What a function has gained since its module's tables were written. */
struct file_patch {
	u32 function;
	u32 flags;		/* of FILE_PATCH_FLAGS */
	u32 unseen;		/* 1 + the index of its first unseen way out, or 0 */
};

/*
 * The slots of a ring, in four columns:
 *
 *	struct ksled_record	full[nr_full];	 slots kept whole
 *	u32			code[nr_short];	 id << 16 | step of sp | kind
 *	u16			delta[nr_short]; cycles since the record before
 *	u16			run[nr_full];	 short records before each full one
 *
 * A short record has the context of the last full one of a kind from 1 to 7. Its
 * sp is a step from that one's, or from the short record's since. Steps repeat
 * where stack pointers do not: the kernel starts each system call at a random one.
 */
struct file_events {
	u32 nr_full;
	u32 nr_short;
};

#define SHORT_KINDS		8
#define SHORT_SP_MASK		0xfff8U
#define CONTEXT_MASK		(KSLED_CONTEXT_NMI | KSLED_CONTEXT_HARDIRQ | KSLED_CONTEXT_SOFTIRQ)
#define FULL_BYTES		(sizeof(struct ksled_record) + sizeof(u16))
#define SHORT_BYTES		(sizeof(u32) + sizeof(u16))
#define EVENTS_MAX_SLOTS	32768

#define FILE_CPU_GAP		(1U << 0)	/* records were dropped after the last */
#define FILE_CPU_WRAPPED	(1U << 1)	/* records before the first were overwritten */

struct file_cpu {
	u64 lost;
	u32 flags;
	u32 padding;
};

/* A reader holds one chunk for each CPU, so more CPUs get smaller chunks. */
static inline size_t events_max_slots(u32 nr_cpus)
{
	return min_u64(EVENTS_MAX_SLOTS, FILE_MAX_CPUS * KSLED_BLOCK_SLOTS / nr_cpus);
}

/* The threads that read the rings. A trace tells their time by these names. */
#define DRAINER_NAME	"ksled-drain"
#define RELIEF_NAME	"ksled-relief"
#define CUTTER_NAME	"ksled-cut"

/* What runs beside the workload is faster with AVX2, but does not need it. */
#define __avx2		__attribute__((__target__("avx2")))
#define has_avx2()	__builtin_cpu_supports("avx2")

/* In place of the descriptor that a trace is to be written to. */
#define IN_MEMORY	(-2)

struct buffer {
	void *data;
	size_t capacity;
};

/* An open file of chunks, and what reading them needs. */
struct chunk_file {
	int fd;
	const char *path;
	ZSTD_DCtx *zstd;
	struct buffer stored;
	bool is_stream;		/* it is only written, in order, and offsets mean nothing */
};

#define fail_damaged(file, what) fail(EBADMSG, "%s is damaged: %s", (file)->path, what)

u32 ksled__crc32c(u32 crc, const void *data, size_t bytes);
/* The contents are not kept. */
int ksled__buffer_reserve(struct buffer *buffer, size_t bytes);

int ksled__file_read(struct chunk_file *file, u64 offset, void *data, size_t bytes);
/* @iov is used up. */
int ksled__file_write(struct chunk_file *file, u64 offset, struct iovec *iov, int count);
/* Frees the buffers. The descriptor and the path stay the caller's. */
void ksled__file_release(struct chunk_file *file);

int ksled__chunk_read_header(struct chunk_file *file, u64 offset, struct chunk *chunk);
int ksled__chunk_read_payload(struct chunk_file *file, u64 offset, const struct chunk *chunk,
			      struct buffer *raw);
/* Fill in the checksums and @chunk->stored_bytes, and point @iov[0] at @chunk. */
void ksled__chunk_seal(struct chunk *chunk, struct iovec *iov, int count);
/* The same, and write it. */
int ksled__chunk_write(struct chunk_file *file, u64 offset, struct chunk *chunk,
		       struct iovec *iov, int count);

#endif /* KSLED_LIB_FORMAT_H */
