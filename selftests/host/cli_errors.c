// SPDX-License-Identifier: GPL-2.0
/* ksled errors on synthetic traces: unseen and untyped calls, and types that are damaged. */
#include "command.h"
#include "types/format.h"

enum { TOP = 1, MIDDLE, UNTYPED, SOURCE };

struct types {
	struct types_header header;
	struct signature signatures[SOURCE];
	struct value status;
	char strings[8];
};

#define RETURNS_INT { .flags = SIGNATURE_TYPED | SIGNATURE_ARGS }

static const struct types good = {
	{ TYPES_VERSION, TYPES_FROM_BTF, 0, SOURCE, 1, sizeof(good.strings) },
	{ RETURNS_INT, RETURNS_INT, {}, RETURNS_INT },
	{ .kind = VALUE_STATUS, .bytes = sizeof(int) },
};

/* source returns ENOSPC to @middle, which returns it to top, or leaves by a jump. */
static struct synth *sample(const struct types *types, u32 middle, bool leaves, u64 top_returns)
{
	struct synth *s = synth_new(1);

	synth_func(s, "top");
	synth_func(s, "middle");
	synth_func(s, "untyped");
	synth_func(s, "source");
	synth_types(s, types, sizeof(*types));
	s->info.options |= KSLED_OPT_RETVAL;

	synth_on(s, 0, 1);
	synth_entry(s, 10, TOP, 0);
	synth_entry(s, 20, middle, 1);
	synth_entry(s, 30, SOURCE, 2);
	synth_return(s, 40, SOURCE, 2, (u32)-ENOSPC);
	if (leaves)
		synth_event(s, 50, KSLED_EV_LEAVE, synth_sled(s, middle, KSLED_SLED_LEAVE, 0, "out"), 1);
	else
		synth_return(s, 50, middle, 1, (u32)-ENOSPC);
	if (top_returns)
		synth_return(s, 60, TOP, 0, top_returns);
	return s;
}

static const struct result *rows(struct synth *s)
{
	const struct result *r = shell("ksled errors -i %s --paths --format csv | cut -d , -f -10 | sed 1d",
				       synth_save(s));

	synth_free(s);
	assert_int_equal(r->status, 0);
	return r;
}

static void an_untyped_call_carries_an_error(void **state)
{
	const struct result *r = rows(sample(&good, UNTYPED, false, -ENOSPC));

	assert_string_equal(r->out, "mod,source,ENOSPC,1,escaped,,,,source < untyped < top,0\n");
	assert_contains(r->err, "1 of the 3 functions called could not be typed");
}

static void a_call_that_leaves_may_carry_one(void **state)
{
	assert_string_equal(rows(sample(&good, MIDDLE, true, -ENOSPC))->out,
			    "mod,source,ENOSPC,1,escaped,,,,source < middle < top,0\n");
	assert_string_equal(rows(sample(&good, MIDDLE, true, 1))->out,
			    "mod,source,ENOSPC,1,handled,top,,,source,0\n");
}

static void an_open_caller_has_not_handled_it(void **state)
{
	assert_string_equal(rows(sample(&good, MIDDLE, false, 0))->out,
			    "mod,source,ENOSPC,1,unknown,,,,source < middle,0\n");
}

static struct synth *minus_one(const struct types *types)
{
	struct synth *s = synth_new(1);

	for (u32 id = TOP; id <= SOURCE; id++)
		synth_func(s, id == SOURCE ? "source" : "other");
	synth_types(s, types, sizeof(*types));
	s->info.options |= KSLED_OPT_RETVAL;
	synth_on(s, 0, 1);
	synth_entry(s, 10, SOURCE, 0);
	synth_return(s, 20, SOURCE, 0, -1);
	return s;
}

static void minus_one_is_not_passed_off_as_eperm(void **state)
{
	struct synth *s = minus_one(&good);
	const char *path = synth_save(s);
	struct types pointers = good;

	assert_string_equal(shell("ksled errors -i %s", path)->out, "");
	assert_contains(shell("ksled errors -i %s -e EPERM", path)->out,
			"EPERM, or a plain -1, arose in source");
	assert_string_equal(csv_field(shell("ksled errors -i %s -e EPERM --format csv", path)->out,
				      "source", "ambiguous"), "1");
	assert_contains(shell("ksled tree -i %s", path)->out, "source = -1\n");
	assert_contains(shell("ksled dump -i %s", path)->out, " -1\n");
	synth_free(s);

	pointers.status = (struct value){ .kind = VALUE_POINTER, .bytes = sizeof(void *) };
	assert_string_equal(rows(minus_one(&pointers))->out,
			    "mod,source,EPERM,1,escaped,,,,source,0\n");
}

static void damaged_types_are_no_types(void **state)
{
	struct types bad[] = { good, good, good };

	bad[0].header.nr_values = UINT32_MAX;
	bad[1].header.version++;
	for (size_t i = 0; i < SOURCE; i++)
		bad[2].signatures[i].nr_args = UINT16_MAX;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_contains(rows(sample(&bad[i], MIDDLE, false, 1))->err,
				"no errors found; 3 of the 3 functions");
}

static void bad_requests_are_refused(void **state)
{
	struct synth *s = sample(&good, MIDDLE, false, 1);

	s->info.options = 0;
	assert_refused(shell("ksled errors -i %s", synth_save(s)), "has no return values");
	assert_refused(shell("ksled errors -e ENOSPACE"), "a name such as ENOSPC");
	assert_refused(shell("ksled record -m m --trigger f:0ms"), "FUNCTION:TIME");
	assert_refused(shell("ksled record -m m --snapshots 1"), "needs --flight");
	assert_refused(shell("ksled record -m m --only-command"), "needs a command");
	assert_refused(shell("ksled record -m m --pid 1,x"), "process ids");
	synth_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_untyped_call_carries_an_error),
		cmocka_unit_test(a_call_that_leaves_may_carry_one),
		cmocka_unit_test(an_open_caller_has_not_handled_it),
		cmocka_unit_test(minus_one_is_not_passed_off_as_eperm),
		cmocka_unit_test(damaged_types_are_no_types),
		cmocka_unit_test(bad_requests_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
