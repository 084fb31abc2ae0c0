// SPDX-License-Identifier: GPL-2.0
/* Choosing functions, and what is said about them. */
#include "synth.h"

static int open_trace(void **state)
{
	static const char * const names[] = {
		"foo", "foo.isra.0", "foo.constprop.0", "foobar", "helper", "helper",
		"__traceiter_foo",
	};
	struct synth *s = synth_new(1);
	int err;

	synth_module(s, "my_a");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		synth_func(s, names[i]);
	synth_function(s, 1)->instructions = 100;
	synth_function(s, 2)->flags |= KSLED_FUNC_LOOP | KSLED_FUNC_INFERRED;
	synth_sled(s, 2, KSLED_SLED_INDIRECT, 0, NULL);
	synth_function(s, 3)->reason = KSLED_REASON_NO_ENTRY;
	synth_module(s, "my_b");
	synth_func(s, "helper");

	err = ksled_trace_open(synth_save(s), (struct ksled_trace **)state);
	synth_free(s);
	return err;
}

static int close_trace(void **state)
{
	ksled_trace_close(*state);
	return 0;
}

/* The ids that pass, as digits. */
static const char *chosen(void **state, const char *include, const char *exclude, u32 threshold,
			  bool tracepoints)
{
	const struct ksled_func *func;
	struct ksled_filter *filter;
	static char ids[10];
	char *end = ids;

	assert_int_equal(ksled_filter_new(&filter), 0);
	if (include)
		assert_int_equal(ksled_filter_include(filter, include), 0);
	if (exclude)
		assert_int_equal(ksled_filter_exclude(filter, exclude), 0);
	ksled_filter_set_threshold(filter, threshold);
	ksled_filter_set_tracepoints(filter, tracepoints);

	for (u32 id = 1; (func = ksled_trace_func(*state, id)); id++) {
		if (ksled_filter_match(filter, func))
			*end++ = '0' + id;
	}
	*end = '\0';
	ksled_filter_free(filter);
	return ids;
}

static void clones_match(void **state)
{
	assert_string_equal(chosen(state, "foo", NULL, 0, false), "123");
	assert_string_equal(chosen(state, "foo.isra.0", NULL, 0, false), "2");
	assert_string_equal(chosen(state, "[[:alpha:]]oo*", "foo", 0, false), "4");
}

static void namesakes_can_be_told_apart(void **state)
{
	assert_string_equal(chosen(state, "helper", NULL, 0, false), "568");
	assert_string_equal(chosen(state, "helper#2", NULL, 0, false), "6");
	assert_string_equal(chosen(state, "my-b:helper", NULL, 0, false), "8");
	assert_string_equal(chosen(state, "my_a:helper#1", NULL, 0, false), "5");
	assert_string_equal(chosen(state, "6", NULL, 0, false), "6");
}

static void stubs_must_be_asked_for(void **state)
{
	assert_string_equal(chosen(state, NULL, NULL, 0, false), "1234568");
	assert_string_equal(chosen(state, "*foo", NULL, 0, false), "123");
	assert_string_equal(chosen(state, "*foo", NULL, 0, true), "1237");
	assert_string_equal(chosen(state, "__traceiter_*", NULL, 0, false), "7");
}

static void threshold_keeps_loops(void **state)
{
	assert_string_equal(chosen(state, NULL, NULL, 100, false), "12");
	assert_string_equal(chosen(state, NULL, NULL, 101, false), "2");
}

static void reasons(void **state)
{
	assert_string_equal(ksled_func_reason(ksled_trace_func(*state, 1)), "");
	assert_non_null(strstr(ksled_func_reason(ksled_trace_func(*state, 2)), "indirect"));
	assert_non_null(strstr(ksled_func_reason(ksled_trace_func(*state, 3)), "no entry"));
	assert_false(ksled_trace_func(*state, 3)->traceable);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(clones_match),
		cmocka_unit_test(namesakes_can_be_told_apart),
		cmocka_unit_test(stubs_must_be_asked_for),
		cmocka_unit_test(threshold_keeps_loops),
		cmocka_unit_test(reasons),
	};

	return cmocka_run_group_tests_name("filter", tests, open_trace, close_trace);
}
