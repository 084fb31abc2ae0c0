// SPDX-License-Identifier: GPL-2.0
/* Trace files: what goes in comes out, and damage is noticed. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "forest.h"

#define UNKNOWN_KIND	200
#define UNKNOWN_CHUNK	99

struct outcome {
	int err;
	bool truncated;
	struct ksled_summary sum;
};

static struct outcome read_all(const char *path)
{
	static const struct ksled_pair_ops ops = { sizeof(ops) };
	struct ksled_reader *reader = NULL;
	struct ksled_trace *trace = NULL;
	struct outcome outcome = {};

	outcome.err = ksled_trace_open(path, &trace) ?: ksled_reader_new(trace, &reader) ?:
		      ksled_reader_pair(reader, &ops, NULL);
	if (outcome.err) {
		assert_non_null(strstr(ksled_error(), path));
	} else {
		outcome.truncated = ksled_trace_get_info(trace)->truncated;
		outcome.sum = *ksled_reader_summary(reader);
	}
	ksled_reader_free(reader);
	ksled_trace_close(trace);
	return outcome;
}

static struct synth *small_trace(void)
{
	struct forest forest = { .seed = 1, .nr_cpus = 3, .steps = 150 };

	forest_grow(&forest);
	free(forest.calls);
	synth_save(forest.synth);
	return forest.synth;
}

static off_t size_of(const char *path)
{
	struct stat st;

	assert_int_equal(stat(path, &st), 0);
	return st.st_size;
}

struct sample {
	u64 tsc;
	u32 kind;
	u32 id;
	u16 sp;
	u16 context;
	u64 value;
};

/* Mostly what a short record can hold, and now and then one thing that it cannot. */
static struct sample next_sample(u64 *seed, struct sample last)
{
	static const u64 steps[] = { 65535, 65536, 1 << 24, (1 << 24) + 5, 1ULL << 40 };
	struct sample sample = {
		.tsc = last.tsc + synth_random(seed, 3000),
		.kind = 1 + synth_random(seed, 3),
		.id = 1 + synth_random(seed, 65535),
		.sp = synth_random(seed, 8192) << 3 | (last.sp & 7),
		.context = last.context,
	};

	switch (synth_random(seed, 200)) {
	case 0:
		sample.tsc = last.tsc + steps[synth_random(seed, ARRAY_SIZE(steps))];
		break;
	case 1:
		sample.id = 65536;
		break;
	case 2:
		sample.sp = synth_random(seed, 65536);
		break;
	case 3:
		sample.context ^= CONTEXT_HARDIRQ;
		break;
	case 4:
		sample.kind = UNKNOWN_KIND;
		sample.value = *seed | 1;
		break;
	case 5:
		sample.value = *seed | 1;
		break;
	}
	return sample;
}

static void records_come_back_exactly(void **state)
{
	struct synth *s = synth_new(1);
	const struct ksled_event *event;
	struct ksled_reader *reader;
	struct ksled_trace *trace;
	struct sample x = {};
	u64 seed = 1;

	for (u32 i = 0; i < 65536; i++)
		synth_func(s, "f");
	for (u32 i = 0; i < 200000; i++) {
		x = next_sample(&seed, x);
		s->context = x.context;
		synth_record(s, x.tsc, x.kind, x.id, x.sp, &x.value, x.value ? sizeof(u64) : 0);
	}
	assert_int_equal(ksled_trace_open(synth_save(s), &trace), 0);
	assert_int_equal(ksled_reader_new(trace, &reader), 0);

	seed = 1;
	x = (struct sample){};
	for (u32 i = 0; i < 200000; i++) {
		x = next_sample(&seed, x);
		assert_int_equal(ksled_reader_next(reader, &event), 1);
		assert_int_equal(event->tsc, x.tsc);
		assert_int_equal(event->type, x.kind);
		assert_int_equal(event->id, x.id);
		assert_int_equal(event->sp, x.sp);
		assert_int_equal(event->context, x.context ? KSLED_CTX_HARDIRQ :
				 x.sp & KSLED_SP_IRQ_STACK ? KSLED_CTX_SOFTIRQ : KSLED_CTX_TASK);
		assert_int_equal(event->nr_values ? event->values[0] : 0, x.value);
	}
	assert_int_equal(ksled_reader_next(reader, &event), 0);
	assert_int_equal(ksled_reader_next(reader, &event), 0);
	ksled_reader_free(reader);
	ksled_trace_close(trace);
	synth_free(s);
}

static void checksum_is_crc32c(void **state)
{
	assert_int_equal(ksled__crc32c(0, "123456789", 9), 0xe3069283);
}

static void types_come_back(void **state)
{
	struct synth *s = synth_new(1);
	struct ksled_trace *trace;

	synth_types(s, "abc", 3);
	assert_int_equal(ksled_trace_open(synth_save(s), &trace), 0);
	assert_int_equal(ksled_trace_mod(trace, 0)->types_bytes, 3);
	assert_memory_equal(ksled_trace_mod(trace, 0)->types, "abc", 3);
	ksled_trace_close(trace);
	synth_free(s);
}

static void every_damaged_byte_is_noticed(void **state)
{
	struct synth *s = small_trace();
	int fd = open(s->path, O_RDWR);

	for (off_t at = 0; at < size_of(s->path); at++) {
		u8 good, bad;

		assert_int_equal(pread(fd, &good, 1, at), 1);
		bad = good ^ 1 << at % 8;
		assert_int_equal(pwrite(fd, &bad, 1, at), 1);
		assert_true(read_all(s->path).err < 0);
		assert_int_equal(pwrite(fd, &good, 1, at), 1);
	}
	assert_int_equal(read_all(s->path).err, 0);
	close(fd);
	synth_free(s);
}

static void a_cut_file_opens_up_to_its_last_chunk(void **state)
{
	struct synth *s = small_trace();
	u64 events = read_all(s->path).sum.events, steps = 0;

	for (off_t size = size_of(s->path); size--;) {
		struct outcome outcome;

		assert_int_equal(truncate(s->path, size), 0);
		outcome = read_all(s->path);
		if (outcome.err) {
			assert_int_equal(outcome.err, -EBADMSG);
			assert_true(size < 200);
			continue;
		}
		assert_true(outcome.truncated && outcome.sum.gaps);
		assert_true(outcome.sum.events <= events);
		steps += outcome.sum.events < events;
		events = outcome.sum.events;
	}
	assert_int_equal(steps, s->info.nr_cpus);
	synth_free(s);
}

/* Put @count chunks of zeros, with valid checksums, in the place of the last chunk. */
static struct outcome read_with_chunks(u32 type, size_t bytes, size_t count)
{
	struct synth *s = small_trace();
	void *zeros = calloc(1, bytes), *packed = malloc(ZSTD_compressBound(bytes));
	size_t stored = ZSTD_compress(packed, ZSTD_compressBound(bytes), zeros, bytes, 1);
	struct chunk_file file = { .path = s->path };
	struct outcome outcome;
	struct chunk chunk;
	u64 offset;

	s->pack = false;
	file.fd = open(synth_save(s), O_WRONLY);
	offset = size_of(s->path) - sizeof(chunk) - s->info.nr_cpus * sizeof(struct file_cpu);
	assert_int_equal(ftruncate(file.fd, offset), 0);
	for (size_t i = 0; i < count; i++, offset += sizeof(chunk) + stored) {
		struct iovec iov[] = { {}, { packed, stored } };

		chunk = (struct chunk){ type, 1, CHUNK_ZSTD, .raw_bytes = bytes };
		assert_int_equal(ksled__chunk_write(&file, offset, &chunk, iov, 2), 0);
	}

	outcome = read_all(s->path);
	close(file.fd);
	free(packed);
	free(zeros);
	synth_free(s);
	return outcome;
}

static void unknown_chunks_are_skipped(void **state)
{
	struct outcome outcome = read_with_chunks(UNKNOWN_CHUNK, 1000, 3);

	assert_int_equal(outcome.err, 0);
	assert_true(outcome.sum.events > 0);
}

static void chunks_that_unpack_hugely_are_refused(void **state)
{
	assert_int_equal(read_with_chunks(CHUNK_EVENTS, 1 << 20, 1).err, -EBADMSG);
	assert_non_null(strstr(ksled_error(), "impossible size"));
	assert_int_equal(read_with_chunks(CHUNK_TYPES, FILE_MAX_CHUNK_BYTES + 1, 1).err, -EBADMSG);
}

static void too_many_open_calls_are_refused(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f");
	static const struct ksled_pair_ops ops = { sizeof(ops) };
	struct ksled_reader *reader;
	struct ksled_trace *trace;

	for (u32 i = 0; i < 600000; i++) {
		synth_on(s, 0, 1 + i / 100);
		synth_entry(s, i, f, i % 100);
	}
	assert_int_equal(ksled_trace_open(synth_save(s), &trace), 0);
	assert_int_equal(ksled_reader_new(trace, &reader), 0);
	assert_int_equal(ksled_reader_pair(reader, &ops, NULL), -E2BIG);
	ksled_reader_free(reader);
	ksled_trace_close(trace);
	synth_free(s);
}

static void only_a_regular_file_is_replaced(void **state)
{
	struct synth *s = small_trace();
	struct writer *writer;
	struct stat st;

	assert_int_equal(stat(s->path, &st), 0);
	assert_int_equal(st.st_mode, S_IFREG | 0600);

	assert_int_equal(unlink(s->path), 0);
	assert_int_equal(mkfifo(s->path, 0600), 0);
	assert_int_equal(ksled__writer_new(s->path, &s->info, "", &writer), -EINVAL);
	assert_int_equal(read_all(s->path).err, -EINVAL);
	synth_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_come_back_exactly),
		cmocka_unit_test(checksum_is_crc32c),
		cmocka_unit_test(types_come_back),
		cmocka_unit_test(every_damaged_byte_is_noticed),
		cmocka_unit_test(a_cut_file_opens_up_to_its_last_chunk),
		cmocka_unit_test(unknown_chunks_are_skipped),
		cmocka_unit_test(chunks_that_unpack_hugely_are_refused),
		cmocka_unit_test(too_many_open_calls_are_refused),
		cmocka_unit_test(only_a_regular_file_is_replaced),
	};

	return cmocka_run_group_tests_name("file", tests, NULL, NULL);
}
