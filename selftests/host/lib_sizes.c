// SPDX-License-Identifier: GPL-2.0
/* Structures that a program fills in, when it was built for an older or a newer library. */
#include "synth.h"

struct newer_ops {
	struct ksled_pair_ops known;
	const void *unknown;
};

static int count(void *calls, struct ksled_call *call)
{
	++*(int *)calls;
	return 0;
}

/* How many callbacks one call gets, or the error. */
static int callbacks(const struct ksled_pair_ops *ops)
{
	struct synth *s = synth_new(1);
	struct ksled_reader *reader;
	struct ksled_trace *trace;
	int calls = 0, err;

	synth_on(s, 0, 1);
	synth_call(s, 10, 20, synth_func(s, "f"), 0);
	assert_int_equal(ksled_trace_open(synth_save(s), &trace), 0);
	assert_int_equal(ksled_reader_new(trace, &reader), 0);
	err = ksled_reader_pair(reader, ops, &calls);
	ksled_reader_free(reader);
	ksled_trace_close(trace);
	synth_free(s);
	return err ?: calls;
}

static void nothing_is_read_past_the_size(void **state)
{
	struct ksled_pair_ops ops = { sizeof(ops), count, count };

	assert_int_equal(callbacks(&ops), 2);
	ops.size = offsetof(struct ksled_pair_ops, end);
	assert_int_equal(callbacks(&ops), 1);
}

static void unknown_members_must_be_zero(void **state)
{
	struct newer_ops ops = { { sizeof(ops), count, count } };

	assert_int_equal(callbacks(&ops.known), 2);
	ops.known.flags = 1ULL << 63;
	assert_int_equal(callbacks(&ops.known), -EINVAL);
	ops.unknown = &ops;
	assert_int_equal(callbacks(&ops.known), -E2BIG);
}

static void a_forgotten_size_is_refused(void **state)
{
	struct ksled_counting *counting;

	assert_int_equal(callbacks(&(struct ksled_pair_ops){ .end = count }), -EINVAL);
	assert_non_null(strstr(ksled_error(), "sizeof"));
	assert_int_equal(ksled_counting_new(NULL, &(struct ksled_counting_config){}, &counting),
			 -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(nothing_is_read_past_the_size),
		cmocka_unit_test(unknown_members_must_be_zero),
		cmocka_unit_test(a_forgotten_size_is_refused),
	};

	return cmocka_run_group_tests_name("sizes", tests, NULL, NULL);
}
