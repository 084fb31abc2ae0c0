// SPDX-License-Identifier: GPL-2.0
/* A synthetic trace, paired into a list of calls. */
#include "calls.h"

static void advance(struct calls *calls, u64 tsc)
{
	assert_true(tsc >= calls->now);
	calls->now = tsc;
}

static int begin(void *ctx, struct ksled_call *call)
{
	struct calls *calls = ctx;

	advance(calls, call->start);
	assert_int_equal(call->depth, call->parent ? call->parent->depth + 1 : 0);
	assert_null(call->data);
	call->data = calls;
	calls->nr_open++;
	return 0;
}

static u64 hash_call(const struct ksled_call *call)
{
	const u64 others[] = {
		call->func->id, call->thread->index, call->parent ? call->parent->start : 0,
		call->self_cpu, (uintptr_t)call->target,
	};
	size_t plain_bytes = (void *)&call->target - (void *)&call->start;

	return ksled__crc32c(ksled__crc32c(0, others, sizeof(others)), &call->start, plain_bytes);
}

static int add_hash(void *sum, struct ksled_call *call)
{
	*(u64 *)sum += hash_call(call);
	return 0;
}

static void check_unordered(const struct calls *calls)
{
	static const struct ksled_pair_ops ops = {
		sizeof(ops), .end = add_hash, .flags = KSLED_PAIR_UNORDERED | KSLED_PAIR_BOUNDS,
	};
	struct ksled_reader *reader;
	u64 sum = 0;

	assert_int_equal(ksled_reader_new(calls->trace, &reader), 0);
	assert_int_equal(ksled_reader_pair(reader, &ops, &sum), 0);
	assert_int_equal(sum, calls->sum_of_hashes);
	assert_memory_equal(ksled_reader_summary(reader), calls->sum, sizeof(*calls->sum));
	ksled_reader_free(reader);
}

/* What a plain call and any other can both tell. */
static u64 hash_times(u64 id, u64 total, u64 self, u64 self_cpu, u64 children, u64 descendants, u64 unique)
{
	const u64 all[] = { id, total, self, self_cpu, children, descendants, unique };

	return ksled__crc32c(0, all, sizeof(all));
}

static int add_times(void *sum, struct ksled_call *call)
{
	*(u64 *)sum += hash_times(call->func->id, call->time.total, call->self, call->self_cpu,
				  call->children, call->time.descendants, call->unique.total);
	return 0;
}

static int add_plain_times(void *sum, const struct ksled_plain_call *call, size_t count)
{
	for (; count--; call++)
		*(u64 *)sum += hash_times(call->id, call->total, call->self, call->self, call->children,
					  call->descendants, call->total);
	return 0;
}

static void check_plain(const struct calls *calls)
{
	static const struct ksled_pair_ops ops = {
		sizeof(ops), .end = add_times, .plain = add_plain_times,
		.flags = KSLED_PAIR_UNORDERED | KSLED_PAIR_BOUNDS,
	};
	struct ksled_reader *reader;
	u64 sum = 0, expected = 0;

	for (size_t i = 0; i < calls->count; i++)
		add_times(&expected, &calls->list[i].call);
	assert_int_equal(ksled_reader_new(calls->trace, &reader), 0);
	assert_int_equal(ksled_reader_pair(reader, &ops, &sum), 0);
	assert_int_equal(sum, expected);
	assert_memory_equal(ksled_reader_summary(reader), calls->sum, sizeof(*calls->sum));
	ksled_reader_free(reader);
}

static int end(void *ctx, struct ksled_call *call)
{
	const struct ksled_span *time = &call->time;
	struct calls *calls = ctx;
	struct paired *paired;

	advance(calls, call->end);
	assert_ptr_equal(call->data, calls);
	assert_true(!call->parent || call->parent->data);
	call->data = NULL;
	calls->nr_open--;
	add_hash(&calls->sum_of_hashes, call);

	assert_int_equal(time->total, call->flags & KSLED_CALL_UNTIMED ? 0 : call->end - call->start);
	assert_true(time->sleep + time->preempt + time->irq <= time->total);
	assert_true(call->self <= call->unique.total && call->unique.total <= time->total);

	calls->list = ksled__grow(calls->list, calls->count, sizeof(*paired));
	paired = &calls->list[calls->count++];
	*paired = (struct paired){ *call, call->parent ? call->parent->start : 0 };
	if (call->args)
		memcpy(paired->args, call->args, sizeof(paired->args));
	return 0;
}

static int switch_in(void *ctx, const struct ksled_pause *pause)
{
	struct calls *calls = ctx;

	advance(calls, pause->end);
	calls->last_pause = *pause;
	return 0;
}

static int compare_starts(const void *a, const void *b)
{
	return compare_u64(((const struct paired *)a)->call.start,
			   ((const struct paired *)b)->call.start);
}

struct calls *calls_pair_saved(struct synth *s)
{
	static const struct ksled_pair_ops ops = {
		sizeof(ops), begin, end, .switch_in = switch_in, .flags = KSLED_PAIR_BOUNDS,
	};
	struct calls *calls = calloc(1, sizeof(*calls));

	assert_int_equal(ksled_trace_open(s->path, &calls->trace), 0);
	synth_free(s);
	assert_int_equal(ksled_reader_new(calls->trace, &calls->reader), 0);
	assert_int_equal(ksled_reader_pair(calls->reader, &ops, calls), 0);

	calls->sum = ksled_reader_summary(calls->reader);
	assert_int_equal(calls->nr_open, 0);
	assert_int_equal(calls->sum->calls + calls->sum->earlier, calls->count);
	assert_non_null(calls->list);
	check_unordered(calls);
	check_plain(calls);
	qsort(calls->list, calls->count, sizeof(*calls->list), compare_starts);
	return calls;
}

struct calls *calls_pair(struct synth *s)
{
	synth_save(s);
	return calls_pair_saved(s);
}

void calls_free(struct calls *calls)
{
	ksled_reader_free(calls->reader);
	ksled_trace_close(calls->trace);
	free(calls->list);
	free(calls);
}

const struct ksled_call *call_at(const struct calls *calls, u64 start)
{
	const struct paired key = { .call.start = start }, *found;

	found = bsearch(&key, calls->list, calls->count, sizeof(key), compare_starts);
	if (!found)
		fail_msg("no call began at %lu", start);
	return &found->call;
}
