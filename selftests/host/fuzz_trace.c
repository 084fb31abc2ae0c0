// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target for opening, merging and pairing a trace.
 *
 * A mutation would rarely get past a checksum, so they are made right first.
 * With $KSLED_FUZZ_CORPUS set, this starts by writing seed files there.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "file/expression.h"
#include "forest.h"

static int fd;
static char path[32];

/* A call with a value of each of two kinds, and a note of each. */
static void add_values(struct synth *s, u64 tsc)
{
	struct ksled_value_config config = {
		.expr = "a->b", .enumerators = &(struct ksled_enumerator){ 7, "SEVEN" }, .nr_enumerators = 1
	};
	struct ksled_value values[] = { { 0, 0, 8, { 7 } }, { 1, 0, 3, "a\"\33" } };
	struct file_attachment attachment = { "name" };
	struct ksled_stuck stuck = { 9, 1, { 1, "comm", 1 } };
	void *payload;
	size_t bytes;

	synth_entry(s, tsc, 1, 0);
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		synth_record(s, tsc, KSLED_EV_VALUE, 1, synth_sp(0), &values[i], 14);
	synth_record(s, tsc, KSLED_EV_TRACEPOINT, 300, 0, "record", 6);
	synth_record(s, tsc, KSLED_EV_LOG, 4, 0, "log\33", 5);
	synth_record(s, tsc, KSLED_EV_STUCK, 1, synth_sp(0), &stuck, sizeof(stuck));

	synth_flush(s);
	for (u32 tag = 0; tag < ARRAY_SIZE(values); tag++, config.kind = KSLED_VAL_STRING) {
		assert_int_equal(ksled__expression_pack(&config, &payload, &bytes), 0);
		assert_int_equal(ksled__writer_add(s->writer, CHUNK_EXPRESSION, tag, payload, bytes), 0);
		free(payload);
	}
	assert_int_equal(ksled__writer_add(s->writer, CHUNK_ATTACHMENT, 0, &attachment,
					   sizeof(attachment)), 0);
}

static void write_seed(const char *dir, u32 seed)
{
	struct forest forest = { seed, 1 + seed % 3, 120 };
	struct synth *s;

	forest_grow(&forest);
	s = forest.synth;
	synth_sled(s, 1, KSLED_SLED_SHORT_TAIL, 2, "b");
	synth_types(s, "types", 5);
	synth_gap(s, 1000000, 3);
	synth_entry(s, 1000001, 1, 0);
	synth_event(s, 1000002, KSLED_EV_LEAVE, synth_sled(s, 1, KSLED_SLED_LEAVE, 0, "out"), 0);
	synth_event(s, 1000003, KSLED_EV_UNPATCH, 1, 0);
	synth_message(s, 1000004, KSLED_EV_MARK, 0, 7, "label", 5);
	synth_message(s, 1000005, KSLED_EV_TYPED, 1, 8, "\0\33\377", 3);
	s->pack = !seed;

	assert_true(snprintf(s->path, sizeof(s->path), "%s/seed%u", dir, seed) <
		    (int)sizeof(s->path));
	add_values(s, 1000006);
	synth_save(s);
	*s->path = '\0';
	synth_free(s);
	free(forest.calls);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *dir = getenv("KSLED_FUZZ_CORPUS");

	for (u32 seed = 0; dir && seed < 6; seed++)
		write_seed(dir, seed);
	fd = memfd_create("trace", 0);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return 0;
}

static void write_input(const u8 *data, size_t size)
{
	size_t at = sizeof(struct file_start);
	struct chunk chunk;

	if (ftruncate(fd, size) || pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();

	for (; at + sizeof(chunk) <= size; at += sizeof(chunk) + chunk.stored_bytes) {
		memcpy(&chunk, data + at, sizeof(chunk));
		chunk.payload_crc = ksled__crc32c(0, data + at + sizeof(chunk),
						  min_u64(chunk.stored_bytes,
							  size - at - sizeof(chunk)));
		chunk.header_crc = ksled__crc32c(0, &chunk, offsetof(struct chunk, header_crc));
		if (pwrite(fd, &chunk, sizeof(chunk), at) != sizeof(chunk))
			abort();
	}
}

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void require_printable(const char *text)
{
	for (; *text; text++)
		require(*text >= ' ' && *text <= '~');
}

static int begin(void *ctx, struct ksled_call *call)
{
	require_printable(call->func->name);
	require_printable(call->func->mod->name);
	require_printable(call->thread->comm);
	require_printable(ksled_func_reason(call->func));
	return 0;
}

static int end(void *ctx, struct ksled_call *call)
{
	const struct ksled_span *time = &call->time;

	(*(u64 *)ctx)++;
	require(call->start <= call->end);
	require(call->self <= time->total && call->unique.total <= time->total);
	require(time->sleep <= time->total && time->preempt <= time->total - time->sleep);
	require(time->irq <= time->total - time->sleep - time->preempt);
	require_printable(call->target ?: "");
	for (const struct ksled_val *val = call->values; val; val = val->next) {
		require_printable(val->expr);
		require_printable(val->text);
	}
	return 0;
}

static int message(void *ctx, const struct ksled_event *event, struct ksled_call *call)
{
	require(event->msg->kept_bytes <= event->msg->size_bytes);
	if (!ksled_is_note(event->type)) {
		require(event->msg->kept_bytes <= KSLED_MESSAGE_BYTES);
		require(event->type == KSLED_EVENT_MARK || event->func);
	}
	require_printable(event->msg->text);
	require_printable(event->thread->comm);
	return 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct ksled_pair_ops ops = {
		sizeof(ops), begin, end, .message = message,
		.flags = KSLED_PAIR_NOTES | (size % 2 ? KSLED_PAIR_UNORDERED : 0),
	};
	struct ksled_reader *reader = NULL;
	struct ksled_trace *trace = NULL;
	u64 ended = 0;

	write_input(data, size);
	if (ksled_trace_open(path, &trace) || ksled_reader_new(trace, &reader) ||
	    ksled_reader_pair(reader, &ops, &ended))
		require(*ksled_error());
	else
		require(ended == ksled_reader_summary(reader)->calls);

	ksled_reader_free(reader);
	ksled_trace_close(trace);
	return 0;
}
