// SPDX-License-Identifier: GPL-2.0
/* Markers and XRay's events, from a ring to their calls, and the tables that they name. */
#include "command.h"
#include "control/drain.h"
#include "file/module.h"

#define SLOTS	KSLED_BLOCK_SLOTS

struct seen {
	size_t count;
	u8 bytes[KSLED_MESSAGE_BYTES + 1];
	char calls[64];
};

static int pair(const char *path, const struct ksled_pair_ops *ops, void *ctx)
{
	struct ksled_reader *reader;
	struct ksled_trace *trace;
	int ret;

	assert_int_equal(ksled_trace_open(path, &trace), 0);
	assert_int_equal(ksled_reader_new(trace, &reader), 0);
	ret = ksled_reader_pair(reader, ops, ctx);
	ksled_reader_free(reader);
	ksled_trace_close(trace);
	return ret;
}

static int check_size(void *ctx, const struct ksled_event *event, struct ksled_call *call)
{
	const struct ksled_msg *msg = event->msg;
	struct seen *seen = ctx;

	assert_int_equal(event->pid, 5);
	assert_int_equal(msg->value, ~seen->count);
	assert_int_equal(msg->size_bytes, seen->count);
	assert_int_equal(msg->kept_bytes, min_u64(seen->count++, KSLED_MESSAGE_BYTES));
	assert_memory_equal(msg->bytes, seen->bytes, msg->kept_bytes);
	return 0;
}

static void every_size_comes_through_a_ring(void **state)
{
	static const struct ksled_pair_ops ops = { sizeof(ops), .message = check_size };
	static struct ksled_record slots[SLOTS] __attribute__((aligned(16)));
	struct ksled_cursor cursor = {};
	struct rings rings = { slots, &cursor, SLOTS, 1 };
	struct synth *s = synth_new(1);
	struct ksled_stats stats = {};
	struct writer *writer;
	struct seen seen = {};
	struct file_cpu end;
	u64 ignored;

	for (size_t i = 0; i < sizeof(seen.bytes); i++)
		seen.bytes[i] = 37 * i;
	synth_on(s, 0, 5);
	for (size_t size = 0; size <= sizeof(seen.bytes); size++)
		synth_message(s, size, KSLED_EV_MARK, 0, ~size, seen.bytes, size);
	stats.head = s->cpus[0].count;
	memcpy(slots, s->cpus[0].slots, stats.head * sizeof(*slots));

	assert_int_equal(ksled__writer_new(synth_save(s), &s->info, "", &writer), 0);
	assert_int_equal(ksled__ring_finish(&rings, &stats, writer, &end), 0);
	assert_int_equal(ksled__writer_add(writer, CHUNK_END, 0, &end, sizeof(end)), 0);
	assert_int_equal(ksled__writer_pack(writer, &ignored), 0);
	assert_int_equal(ksled__writer_commit(writer, &ignored), 0);
	ksled__writer_free(writer);

	assert_int_equal(pair(s->path, &ops, &seen), 0);
	assert_int_equal(seen.count, sizeof(seen.bytes) + 1);
	synth_free(s);
}

static int note_call(void *ctx, const struct ksled_event *event, struct ksled_call *call)
{
	struct seen *seen = ctx;

	seen->calls[seen->count++] = call ? *call->func->name : '-';
	return 0;
}

static void mark(struct synth *s, u64 tsc)
{
	synth_message(s, tsc, KSLED_EV_MARK, 0, 0, "", 0);
}

static void a_message_belongs_to_its_task_and_context(void **state)
{
	static const struct ksled_pair_ops ops = { sizeof(ops), .message = note_call };
	struct synth *s = synth_new(2);
	u32 f = synth_func(s, "f"), g = synth_func(s, "g");
	struct seen seen = {};

	synth_on(s, 0, 1);
	mark(s, 1);
	synth_entry(s, 2, f, 0);
	mark(s, 3);
	synth_entry(s, 4, g, 1);
	mark(s, 5);
	s->context = CONTEXT_HARDIRQ;
	mark(s, 6);
	synth_on(s, 1, 2);
	mark(s, 7);
	synth_on(s, 0, 1);
	synth_exit(s, 8, g, 1);
	mark(s, 9);

	assert_int_equal(pair(synth_save(s), &ops, &seen), 0);
	assert_string_equal(seen.calls, "-fg--f");
	synth_free(s);
}

static void a_damaged_message_is_refused(void **state)
{
	static const struct {
		struct ksled_message message;
		size_t payload_bytes;
		u32 func;
	} cases[] = {
		{ { 0, 96, 96 }, 28, 1 },
		{ { 0, 1, 2 }, 28, 1 },
		{ { 0, 0, 0 }, 0, 1 },
		{ { 0, 1, 1 }, 28, 2 },
	};
	static const struct ksled_pair_ops nothing = { sizeof(nothing) };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct synth *s = synth_new(1);

		synth_func(s, "f");
		synth_record(s, 1, KSLED_EV_CUSTOM, cases[i].func, 0, &cases[i].message,
			     cases[i].payload_bytes);
		assert_int_equal(pair(synth_save(s), &nothing, NULL), -EBADMSG);
		synth_free(s);
	}
}

static void a_trace_keeps_only_the_ways_out(void **state)
{
	struct {
		struct file_module sizes;
		struct ksled_module module;
		struct ksled_function function;
		struct ksled_sled sleds[4];
		char strings[8];
	} tables = {
		{ sizeof(tables.module), sizeof(tables.function), sizeof(*tables.sleds) },
		{ 1, 0, 1, 1, 1, 4, sizeof(tables.strings), .name = "mod" },
		{ .id = 1, .name = 1, .flags = KSLED_FUNC_XRAY },
		{
			{ 1, 1, KSLED_SLED_ENTRY },
			{ 2, 1, KSLED_SLED_BLOCK, .target = 1 },
			{ 3, 1, KSLED_SLED_LEAVE, .target_name = 3 },
			{ 4, 1, KSLED_SLED_CUSTOM },
		},
		"\0f\0free",
	};
	size_t bytes = ksled__tables_trim(&tables, sizeof(tables));
	struct mod *mod;

	assert_int_equal(bytes, sizeof(tables) - 3 * sizeof(*tables.sleds));
	assert_int_equal(ksled__mod_new(&tables, bytes, &mod), 0);
	assert_int_equal(mod->nr_sleds, 1);
	assert_int_equal(mod->sleds->id, 3);
	assert_string_equal(mod->sleds->target_name, "free");
	assert_int_equal(mod->funcs->pub.flags, KSLED_FN_XRAY);
	ksled__mod_free(mod);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_size_comes_through_a_ring),
		cmocka_unit_test(a_message_belongs_to_its_task_and_context),
		cmocka_unit_test(a_damaged_message_is_refused),
		cmocka_unit_test(a_trace_keeps_only_the_ways_out),
	};

	return cmocka_run_group_tests_name("message", tests, NULL, NULL);
}
