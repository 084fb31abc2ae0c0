// SPDX-License-Identifier: GPL-2.0
/* Choosing functions, and what is said about them. */
#include <sys/mman.h>
#include <unistd.h>

#include "command.h"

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
	synth_function(s, synth_func(s, "helper"))->flags |= KSLED_FUNC_ALWAYS | KSLED_FUNC_XRAY;
	synth_function(s, 4)->reason = KSLED_REASON_NEVER;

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
static const char *passing(void **state, const struct ksled_filter *filter)
{
	const struct ksled_func *func;
	static char ids[10];
	char *end = ids;

	for (u32 id = 1; (func = ksled_trace_func(*state, id)); id++) {
		if (ksled_filter_match(filter, func))
			*end++ = '0' + id;
	}
	*end = '\0';
	return ids;
}

static const char *chosen(void **state, const char *include, const char *exclude, u32 threshold,
			  bool tracepoints)
{
	struct ksled_filter *filter;
	const char *ids;

	assert_int_equal(ksled_filter_new(&filter), 0);
	if (include)
		assert_int_equal(ksled_filter_add(filter, KSLED_RULE_INCLUDE, include), 0);
	if (exclude)
		assert_int_equal(ksled_filter_add(filter, KSLED_RULE_EXCLUDE, exclude), 0);
	ksled_filter_set_threshold(filter, threshold);
	ksled_filter_set_tracepoints(filter, tracepoints);

	ids = passing(state, filter);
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

static void threshold_keeps_loops_and_annotated(void **state)
{
	assert_string_equal(chosen(state, NULL, NULL, 100, false), "128");
	assert_string_equal(chosen(state, NULL, NULL, 101, false), "28");
	assert_string_equal(chosen(state, "foo", NULL, 101, false), "2");
	assert_string_equal(chosen(state, NULL, "helper", 101, false), "2");
}

static int add_rule(void *filter, const struct ksled_rule *rule)
{
	return ksled_filter_add(filter, rule->kind, rule->pattern);
}

/* The ids that a file of functions chooses, or the error less the file's name. */
static const char *from_bytes(void **state, const void *bytes, size_t count, u32 threshold)
{
	int fd = memfd_create("functions", 0);
	struct ksled_filter *filter;
	const char *result;
	char path[32];

	assert_int_equal(write(fd, bytes, count), count);
	snprintf(path, sizeof(path), "/dev/fd/%d", fd);
	assert_int_equal(ksled_filter_new(&filter), 0);
	ksled_filter_set_threshold(filter, threshold);
	if (ksled_rules_read(path, add_rule, filter))
		result = ksled_error() + strlen(path);
	else
		result = passing(state, filter);
	ksled_filter_free(filter);
	close(fd);
	return result;
}

#define from_file(text, threshold) from_bytes(state, text, sizeof(text) - 1, threshold)

static void file_of_globs(void **state)
{
	assert_string_equal(from_file("foobar\nhelper#2\n", 0), "46");
	assert_string_equal(from_file("[f]oo.*[0-9]\nmy-b:*\n7\n", 0), "2378");
	assert_string_equal(from_file("foo*\n", 100), "12");
}

static void file_may_be_untidy(void **state)
{
	assert_string_equal(from_file("foobar\r\nhelper#2", 0), "46");
	assert_string_equal(from_file("foobar\rhelper#2\r", 0), "46");
	assert_string_equal(from_file("\357\273\277foobar\n\357\273\277helper#2\n", 0), "46");
	assert_string_equal(from_file("\n # caf\xe9\n\t foobar #1\t\n\nhelper#2# foo\n#foo\n", 0), "46");
	assert_string_equal(from_file("foobar\xc2\xa0\n \t\nhelper#2 \r\n", 0), "46");
	assert_string_equal(from_file("\xef\xbb\xbf [ always ] # a\r\n fun : foobar = arg1 \r\n", 0),
			    "4");
}

static void attribute_list(void **state)
{
	assert_string_equal(from_file("[always]\nfun:foobar\n", 0), "4");
	assert_string_equal(from_file("fun:foobar=arg1\n", 0), "4");
	assert_string_equal(from_file("[never]\nfun:foo*\n", 0), "568");
	/* As for clang: always beats never, and the threshold decides on the rest. */
	assert_string_equal(from_file("[never]\nfun:*\n[always]\nfun:*bar\n", 1), "4");
	assert_string_equal(from_file("[always]\nfun:foobar\n[never]\nfun:helper\n", 100), "124");
}

static void bad_line_is_reported_by_number(void **state)
{
	static const char * const cases[][2] = {
		{ "foo\r\n\r\n# x\r\nfoo bar\r\n", ": line 4: 'foo bar' is not one glob" },
		{ "foo\n[sometimes]\n", ": line 2: 'sometimes' is no section" },
		{ "[always\n", ": line 1: '[always' lacks a ']'" },
		{ "[never]\nfnu:foo\n", ": line 2: 'fnu:foo' is in a section" },
		{ "[never]\nfun:foo=arg1\n", ": line 2: 'arg1' cannot follow" },
		{ "fun:foo=arg2\n", ": line 1: 'arg2' cannot follow" },
		{ "[always]\nfun:\n", ": line 2: 'fun:' lacks a glob" },
		{ "my_a:\n", ": line 1: 'my_a:' lacks a glob" },
		{ "[always]\nsrc:fs/*.c\n", ": line 2: 'src:fs/*.c' names a source file" },
		{ "foo\33[2J\xff\n", ": line 1: 'foo\\x1b[2J\\xff' has a character" },
		{ "\377\376f", ": line 1: '\\xff\\xfef' has a character" },
		{ "# nothing\n[never]\n", " names no function" },
		{ "", " names no function" },
	};
	char long_line[5000];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(from_bytes(state, cases[i][0], strlen(cases[i][0]), 0), cases[i][1]);
	assert_contains(from_file("foo\nf\0o\0o\0", 0), ": line 2 has a NUL");
	memset(long_line, 'x', sizeof(long_line));
	assert_contains(from_bytes(state, long_line, sizeof(long_line), 0), "x...' is too long");
}

static void reasons(void **state)
{
	assert_string_equal(ksled_func_reason(ksled_trace_func(*state, 1)), "");
	assert_non_null(strstr(ksled_func_reason(ksled_trace_func(*state, 2)), "indirect"));
	assert_non_null(strstr(ksled_func_reason(ksled_trace_func(*state, 3)), "no entry"));
	assert_false(ksled_trace_func(*state, 3)->traceable);
	assert_contains(ksled_func_reason(ksled_trace_func(*state, 4)), "KSLED_NEVER");
	assert_false(ksled_trace_func(*state, 4)->traceable);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(clones_match),
		cmocka_unit_test(namesakes_can_be_told_apart),
		cmocka_unit_test(stubs_must_be_asked_for),
		cmocka_unit_test(threshold_keeps_loops_and_annotated),
		cmocka_unit_test(file_of_globs),
		cmocka_unit_test(file_may_be_untidy),
		cmocka_unit_test(attribute_list),
		cmocka_unit_test(bad_line_is_reported_by_number),
		cmocka_unit_test(reasons),
	};

	return cmocka_run_group_tests_name("filter", tests, open_trace, close_trace);
}
