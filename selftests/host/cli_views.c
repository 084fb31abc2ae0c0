// SPDX-License-Identifier: GPL-2.0
/* info, dump, report and tree, on synthetic traces. */
#include "command.h"

/* outer calls: inner twice, jumper (which leaves), blind (unseen exit), and stuck never ends. */
static struct synth *sample(void)
{
	struct synth *s = synth_new(2);
	u32 outer = synth_func(s, "outer"), inner = synth_func(s, "inner");
	u32 jumper = synth_func(s, "jumper"), blind = synth_func(s, "blind");
	u32 stuck = synth_func(s, "stuck");

	synth_on(s, 1, 42);
	synth_entry(s, 1000, outer, 0);
	synth_call(s, 1100, 1200, inner, 1);
	synth_call(s, 1300, 1600, inner, 1);
	synth_entry(s, 1700, jumper, 1);
	synth_event(s, 1750, KSLED_EV_LEAVE, synth_sled(s, jumper, KSLED_SLED_LEAVE, 0, "kfree"), 1);
	synth_entry(s, 1900, blind, 1);
	synth_exit(s, 2000, outer, 0);
	synth_entry(s, 2100, stuck, 0);
	synth_save(s);
	return s;
}

static void report_gives_known_numbers(void **state)
{
	struct synth *s = sample();
	const struct result *r = shell("ksled report -i %s --format csv", s->path);

	assert_int_equal(r->status, 0);
	assert_string_equal(csv_field(r->out, "outer", "total_ns"), "1000");
	assert_string_equal(csv_field(r->out, "outer", "self_ns"), "450");
	assert_string_equal(csv_field(r->out, "inner", "calls"), "2");
	assert_string_equal(csv_field(r->out, "inner", "max_ns"), "300");
	assert_string_equal(csv_field(r->out, "jumper", "left_to"), "kfree");
	assert_string_equal(csv_field(r->out, "blind", "inferred"), "1");
	assert_string_equal(csv_field(r->out, "blind", "max_ns"), "");
	assert_string_equal(csv_field(r->out, "stuck", "calls"), "1");
	assert_string_equal(csv_field(r->out, "stuck", "total_ns"), "");

	r = shell("ksled report -i %s", s->path);
	assert_contains(r->out, ">50 ns");
	assert_contains(r->out, "~100 ns");
	synth_free(s);
}

static void report_sums_reloads_but_not_namesakes(void **state)
{
	static const char * const modules[] = { "one", "two", "one" };
	struct synth *s = synth_new(1);
	const struct result *r;
	u64 now = 0;

	synth_on(s, 0, 1);
	for (size_t i = 0; i < ARRAY_SIZE(modules); i++, now += 1000) {
		synth_module(s, modules[i]);
		synth_call(s, now, now + 100, synth_func(s, "helper"), 0);
		synth_call(s, now + 200, now + 210, synth_func(s, "helper"), 0);
	}
	r = shell("ksled report -i %s --format json | jq -c 'map([.module, .total_ns]) | sort'",
		  synth_save(s));
	assert_string_equal(r->out, "[[\"one\",20],[\"one\",200],[\"two\",10],[\"two\",100]]\n");
	assert_contains(shell("ksled report -i %s", s->path)->out, "one:helper#2");
	synth_free(s);
}

static void info_counts(void **state)
{
	struct synth *s = sample();
	const struct result *r;

	r = shell("ksled info -i %s --format json | jq -c '[.events, .lost, .inferred, .open]'",
		  s->path);
	assert_string_equal(r->out, "[10,0,1,1]\n");
	assert_string_equal(r->err, "");
	synth_free(s);
}

static void dump_shows_messages_as_text(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f");
	char big[200];

	memset(big, 0xff, sizeof(big));
	synth_on(s, 0, 9);
	synth_message(s, 1, KSLED_EV_MARK, 0, 3, "=A1,\"\33\0\n", 8);
	synth_message(s, 2, KSLED_EV_CUSTOM, f, 0, big, sizeof(big));
	synth_message(s, 3, KSLED_EV_TYPED, f, 7, NULL, 5);
	synth_save(s);

	assert_string_equal(shell("ksled dump -i %s --format json | jq -c '%s'", s->path,
				  ".[] | [.event, .pid, .function, .value, .size_bytes, .data[:8]]")->out,
			    "[\"mark\",9,\"\",3,8,\"=A1,\\\"\\\\x1\"]\n"
			    "[\"custom\",9,\"f\",null,200,\"\\\\xff\\\\xff\"]\n"
			    "[\"typed\",9,\"f\",7,5,\"\"]\n");
	assert_contains(shell("ksled dump -i %s --format csv", s->path)->out,
			",3,8,\"'=A1,\"\"\\x1b\\x00\\x0a\",,,\n");
	assert_contains(shell("ksled dump -i %s", s->path)->out, "\\xff\"... (96 of 200 bytes)\n");
	assert_contains(shell("ksled dump -i %s", s->path)->out, "7: (5 unreadable bytes)\n");
	assert_string_equal(shell("ksled info -i %s --format json | jq -c '[.events, .messages]'",
				  s->path)->out, "[0,3]\n");
	synth_free(s);
}

/* The file is read before the device is opened. */
static void bad_file_of_functions_gets_one_line(void **state)
{
	assert_refused(shell("printf 'a\\nb c\\n' | ksled list -m xfs --functions /dev/stdin"),
		       "/dev/stdin: line 2: 'b c'");
	assert_refused(shell("ksled record -m xfs --functions /nonexistent"), "No such file");
	assert_refused(shell("ksled list -m xfs --functions /"), "Is a directory");
	assert_refused(shell("ksled list -m xfs --functions /dev/zero"), "too large");
}

static void dump_leaves_out_hidden_calls(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f"), g = synth_func(s, "g");

	synth_function(s, g)->flags = KSLED_FUNC_PATCHED;
	synth_on(s, 0, 7);
	synth_exit(s, 5, g, 0);
	synth_entry(s, 10, f, 0);
	synth_event(s, 20, KSLED_EV_TAIL, f, 0);
	synth_event(s, 30, KSLED_EV_HIDDEN, g, 0);
	synth_exit(s, 40, g, 0);
	assert_string_equal(shell("ksled dump -i %s --format csv | cut -d, -f1-7",
				  synth_save(s))->out,
			    "tsc,cpu,pid,context,event,module,function\n"
			    "10,0,7,task,entry,mod,f\n"
			    "20,0,7,task,tail,mod,f\n");
	synth_free(s);
}

static void tree_puts_callers_first(void **state)
{
	struct synth *s = sample();

	assert_string_equal(shell("ksled tree -i %s --format json | jq -r '.[] | %s'", s->path,
				  "\"\\(.depth) \\(.function) \\(.total_ns)\"")->out,
			    "0 outer 1000\n1 inner 100\n1 inner 300\n1 jumper 50\n1 blind 100\n"
			    "0 stuck null\n");
	assert_contains(shell("ksled tree -i %s", s->path)->out, "jumper -> kfree");
	synth_free(s);
}

static void tree_streams_a_huge_call(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f"), g = synth_func(s, "g");
	const struct result *r;

	synth_on(s, 0, 1);
	synth_entry(s, 0, f, 0);
	for (u64 i = 0; i < 1000000; i++)
		synth_call(s, 10 * i, 10 * i + 4, g, 1);
	synth_exit(s, 10000000, f, 0);

	r = shell("ulimit -v 100000; ksled tree -i %s --format csv | sed -n 1,3p", synth_save(s));
	assert_int_equal(r->status, 0);
	assert_string_equal(csv_field(r->out, "f", "self_ns"), "6000000");
	synth_free(s);
}

static const char * const views[] = { "info", "dump", "report", "tree" };

static void every_view_tells_of_gaps_and_cuts(void **state)
{
	struct synth *s = sample();

	synth_gap(s, 3000, 17);
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		const struct result *r = shell("ksled %s -i %s", views[i], synth_save(s));

		assert_int_equal(r->status, 0);
		assert_contains(r->err, "17 lost");

		r = shell("truncate -s -1 %s; ksled %s -i %s", s->path, views[i], s->path);
		assert_int_equal(r->status, 0);
		assert_contains(r->err, "cut short");
	}
	synth_free(s);
}

static void names_stay_text(void **state)
{
	struct synth *s = synth_new(1);

	s->comm = "=1,\"\033[2J\xff\n";
	synth_on(s, 0, 1);
	synth_call(s, 1, 2, synth_func(s, "@f\033\xc0"), 0);
	synth_save(s);

	assert_contains(shell("ksled dump -i %s --format csv", s->path)->out,
			"\"'@f??\",1,\"'=1,\"\"\\x1b[2J\\xff\\x0a\"");
	assert_string_equal(shell("ksled dump -i %s --format json | jq -r .[0].comm", s->path)->out,
			    "=1,\"\\x1b[2J\\xff\\x0a\n");
	for (size_t i = 0; i < ARRAY_SIZE(views); i++)
		assert_null(strpbrk(shell("ksled %s -i %s", views[i], s->path)->out, "\033\xff\xc0"));
	synth_free(s);
}

static void bad_input_gets_one_line(void **state)
{
	assert_refused(shell("ksled report -i /nonexistent"), "No such file");
	assert_refused(shell("ksled report -i $KSLED"), "not a ksled trace");
	assert_refused(shell("ksled report -i /"), "not a regular file");
	assert_refused(shell("ksled report --format xml"), "xml");
	assert_refused(shell("ksled report --frobnicate"), "--frobnicate");
	assert_refused(shell("ksled info -i"), "needs a value");
	assert_refused(shell("ksled info stray"), "stray");
	assert_refused(shell("ksled reprot"), "did you mean report");
}

static void output_failures(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f");

	synth_on(s, 0, 1);
	for (u64 i = 0; i < 20000; i++)
		synth_call(s, 10 * i, 10 * i + 4, f, 0);
	assert_string_equal(shell("trap '' PIPE; ksled dump -i %s | head -1", synth_save(s))->err, "");
	assert_refused(shell("ksled dump -i %s >/dev/full", s->path), "No space");
	assert_refused(shell("ksled info -i %s >/dev/full", s->path), "No space");
	synth_free(s);
}

/* Run a view of @s on a terminal of @width, with the variables in @env. */
static const char *on_terminal(const struct synth *s, int width, const char *env, const char *view)
{
	return shell("script -qec 'stty cols %d -onlcr; env -u NO_COLOR -u KSLED_PAGER TERM=xterm %s %s %s -i %s' /dev/null </dev/null",
		     width, env, "$KSLED", view, s->path)->out;
}

static void pager_and_colour_need_a_terminal(void **state)
{
	const char *pager = "PAGER=\"sed s/^/paged:/\"";
	struct synth *s = sample();

	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		assert_contains(on_terminal(s, 200, pager, views[i]), "paged:");
		assert_null(strpbrk(shell("PAGER=false ksled %s -i %s", views[i], s->path)->out, "\033"));
		assert_null(strchr(on_terminal(s, 200, "PAGER= NO_COLOR=1", views[i]), '\033'));
	}
	assert_null(strstr(on_terminal(s, 200, pager, "report --no-pager"), "paged:"));
	assert_contains(on_terminal(s, 200, pager, "report"), "\033[1m");
	assert_string_equal(on_terminal(s, 200, "PAGER=true", "report"), "");
	synth_free(s);
}

static void tables_fit_the_terminal(void **state)
{
	struct synth *s = sample();

	synth_call(s, 3000, 3100, synth_func(s, "a_name_that_goes_on_for_longer_than_most_do"), 1);
	synth_save(s);
	for (int width = 40; width <= 160; width += 13) {
		const char *out = on_terminal(s, width, "PAGER=cat NO_COLOR=1", "report -s p99");

		assert_contains(out, "  P99  ");
		assert_true(strstr(out, "most_do") || strstr(out, "..."));
		for (; *out; out += strcspn(out, "\n") + 1)
			assert_in_range(strcspn(out, "\n"), 0, width);
	}
	synth_free(s);
}

/* The pipe closes long before the end, where a view would otherwise say it. */
static void a_closed_pipe_hides_no_gap(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f");

	synth_on(s, 0, 1);
	for (u64 i = 0; i < 20000; i++)
		synth_call(s, 10 * i, 10 * i + 4, f, 0);
	synth_gap(s, 300000, 5);
	assert_contains(shell("ksled tree --no-fold -i %s | head -1", synth_save(s))->err, "5 lost");
	synth_free(s);
}

static void help_has_examples(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(views); i++)
		assert_contains(shell("ksled %s --help", views[i])->out, "Examples:");
}

static void a_module_is_a_filter(void **state)
{
	struct synth *s = synth_new(1);
	u32 hook, rule, other;

	synth_module(s, "nf_tables");
	hook = synth_func(s, "hook");
	synth_module(s, "nft_ct");
	rule = synth_func(s, "rule");
	synth_module(s, "xfs");
	other = synth_func(s, "other");
	synth_on(s, 0, 42);
	synth_entry(s, 100, hook, 0);
	synth_call(s, 110, 120, rule, 1);
	synth_exit(s, 200, hook, 0);
	synth_call(s, 300, 310, other, 0);
	synth_save(s);

	assert_string_equal(shell("ksled report -i %s -m 'nf*' --format csv | cut -d, -f2 | xargs",
				  s->path)->out, "function hook rule\n");
	assert_string_equal(shell("ksled report -i %s -m nft-ct,xfs -x other --format csv | cut -d, -f2 | xargs",
				  s->path)->out, "function rule\n");
	assert_refused(shell("ksled tree -i %s -m xsf", s->path), "matches 'xsf'; did you mean xfs?");
	synth_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(report_gives_known_numbers),
		cmocka_unit_test(report_sums_reloads_but_not_namesakes),
		cmocka_unit_test(info_counts),
		cmocka_unit_test(a_module_is_a_filter),
		cmocka_unit_test(dump_shows_messages_as_text),
		cmocka_unit_test(bad_file_of_functions_gets_one_line),
		cmocka_unit_test(dump_leaves_out_hidden_calls),
		cmocka_unit_test(tree_puts_callers_first),
		cmocka_unit_test(tree_streams_a_huge_call),
		cmocka_unit_test(every_view_tells_of_gaps_and_cuts),
		cmocka_unit_test(names_stay_text),
		cmocka_unit_test(bad_input_gets_one_line),
		cmocka_unit_test(output_failures),
		cmocka_unit_test(pager_and_colour_need_a_terminal),
		cmocka_unit_test(tables_fit_the_terminal),
		cmocka_unit_test(a_closed_pipe_hides_no_gap),
		cmocka_unit_test(help_has_examples),
	};

	return cmocka_run_group_tests_name("views", tests, NULL, NULL);
}
