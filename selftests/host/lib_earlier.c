// SPDX-License-Identifier: GPL-2.0
/* Calls that began before the trace, or go on after it. */
#include "calls.h"

enum { F = 1, G, H };

/* ksled itself, which takes the census on CPU 0. */
#define RECORDER	9

#define CLIPPED(call) \
	((call)->flags & (KSLED_CALL_EARLIER | KSLED_CALL_UNFINISHED | KSLED_CALL_UNTIMED))

static struct synth *start(u32 options)
{
	struct synth *s = synth_new(2);

	s->info.options |= KSLED_RECORD_CENSUS | options;
	synth_func(s, "f");
	synth_func(s, "g");
	synth_func(s, "h");
	return s;
}

static void mark(struct synth *s, u64 tsc, enum ksled_census_mark what)
{
	synth_on(s, 0, RECORDER);
	synth_event(s, tsc, KSLED_EV_CENSUS, what, 0);
}

static void found(struct synth *s, u64 tsc, u32 pid, u32 state, u32 func, u32 depth)
{
	struct ksled_open open = { pid, s->cpu, state, { .tgid = pid } };

	snprintf(open.task.comm, sizeof(open.task.comm), "%s", s->comm);
	synth_record(s, tsc, KSLED_EV_OPEN, func, synth_sp(depth), &open, sizeof(open));
}

/* The only call of @func. */
static const struct ksled_call *call_of(const struct calls *c, u32 func)
{
	const struct ksled_call *call = NULL;

	for (size_t i = 0; i < c->count; i++) {
		if (c->list[i].call.func->id != func)
			continue;
		assert_null(call);
		call = &c->list[i].call;
	}
	assert_non_null(call);
	return call;
}

static void a_task_that_sleeps_throughout(void **state)
{
	struct synth *s = start(0);
	struct calls *c;

	mark(s, 100, KSLED_CENSUS_START);
	found(s, 110, 1, KSLED_OPEN_SLEEPING, G, 1);
	found(s, 111, 1, KSLED_OPEN_SLEEPING, F, 0);
	mark(s, 120, KSLED_CENSUS_END);
	mark(s, 1100, KSLED_CENSUS_END);

	c = calls_pair(s);
	assert_int_equal(c->sum->calls, 0);
	assert_int_equal(c->sum->earlier, 2);
	for (u32 func = F; func <= G; func++) {
		const struct ksled_call *call = call_of(c, func);

		assert_int_equal(CLIPPED(call), KSLED_CALL_EARLIER | KSLED_CALL_UNFINISHED);
		assert_int_equal(call->depth, func - F);
		assert_int_equal(call->time.total, 1000);
		assert_int_equal(call->time.sleep, 1000);
	}
	calls_free(c);
}

/* Its callee is recorded before the census has come to it. */
static void a_task_that_spins_throughout(void **state)
{
	struct synth *s = start(0);
	struct calls *c;

	mark(s, 100, KSLED_CENSUS_START);
	mark(s, 200, KSLED_CENSUS_END);
	mark(s, 1100, KSLED_CENSUS_END);
	synth_on(s, 1, 1);
	synth_call(s, 110, 140, G, 1);
	found(s, 150, 1, KSLED_OPEN_RUNNING, F, 0);

	c = calls_pair(s);
	assert_int_equal(call_of(c, F)->time.total, 1000);
	assert_int_equal(call_of(c, F)->time.sleep, 0);
	assert_int_equal(call_of(c, F)->self_cpu, 970);
	assert_int_equal(call_of(c, G)->depth, 1);
	calls_free(c);
}

static void a_call_that_returns_before_the_census_finds_it(void **state)
{
	struct synth *s = start(0);
	struct calls *c;

	mark(s, 100, KSLED_CENSUS_START);
	mark(s, 200, KSLED_CENSUS_END);
	synth_on(s, 1, 1);
	synth_return(s, 130, F, 0, -5);

	c = calls_pair(s);
	assert_int_equal(CLIPPED(call_of(c, F)), KSLED_CALL_EARLIER);
	assert_int_equal(call_of(c, F)->time.total, 30);
	assert_int_equal(call_of(c, F)->retval, -5);
	assert_int_equal(c->sum->unmatched, 0);
	calls_free(c);
}

static void a_call_with_an_entry_is_not_found_twice(void **state)
{
	struct synth *s = start(0);
	struct calls *c;

	mark(s, 100, KSLED_CENSUS_START);
	mark(s, 200, KSLED_CENSUS_END);
	mark(s, 1100, KSLED_CENSUS_END);
	synth_on(s, 1, 1);
	synth_entry(s, 110, F, 0);
	found(s, 150, 1, KSLED_OPEN_RUNNING, F, 0);

	c = calls_pair(s);
	assert_int_equal(CLIPPED(call_of(c, F)), KSLED_CALL_UNFINISHED);
	assert_int_equal(call_of(c, F)->time.total, 990);
	assert_int_equal(c->sum->open, 1);
	calls_free(c);
}

/* It may have ended long before the trace did. */
static void a_call_that_can_leave_unseen_gets_no_lower_bound(void **state)
{
	struct synth *s = start(0);
	struct calls *c;

	synth_sled(s, G, KSLED_SLED_INDIRECT, 0, NULL);
	mark(s, 100, KSLED_CENSUS_START);
	mark(s, 105, KSLED_CENSUS_END);
	mark(s, 1100, KSLED_CENSUS_END);
	synth_on(s, 1, 1);
	synth_entry(s, 110, F, 0);
	synth_entry(s, 120, G, 1);

	c = calls_pair(s);
	assert_int_equal(CLIPPED(call_of(c, G)), KSLED_CALL_OPEN);
	assert_int_equal(CLIPPED(call_of(c, F)), KSLED_CALL_UNFINISHED);
	calls_free(c);
}

/* F may have been called at any time in the gap, or again and again. */
static void a_snapshot_claims_no_time_from_before_a_gap(void **state)
{
	struct synth *s = start(KSLED_RECORD_OVERWRITE);
	struct calls *c;

	synth_on(s, 1, 1);
	synth_call(s, 100, 110, H, 1);
	synth_gap(s, 500, 8);
	synth_call(s, 600, 650, G, 1);
	found(s, 900, 1, KSLED_OPEN_RUNNING, F, 0);
	synth_on(s, 0, RECORDER);
	synth_switch(s, 50, RECORDER, KSLED_SWITCH_PREEMPT);
	mark(s, 1000, KSLED_CENSUS_END);

	c = calls_pair(s);
	assert_int_equal(call_of(c, F)->start, 500);
	assert_int_equal(call_of(c, F)->time.total, 500);
	assert_int_equal(call_of(c, G)->depth, 1);
	assert_int_equal(call_of(c, H)->depth, 0);
	calls_free(c);
}

static void a_function_that_is_patched_later_has_no_time_from_before(void **state)
{
	struct synth *s = start(KSLED_RECORD_OVERWRITE);
	struct calls *c;

	mark(s, 100, KSLED_CENSUS_START);
	mark(s, 700, KSLED_CENSUS_WIDER);
	mark(s, 1000, KSLED_CENSUS_END);
	synth_on(s, 1, 1);
	synth_call(s, 200, 250, G, 1);
	synth_exit(s, 800, F, 0);

	c = calls_pair(s);
	assert_int_equal(call_of(c, F)->time.total, 100);
	calls_free(c);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_task_that_sleeps_throughout),
		cmocka_unit_test(a_task_that_spins_throughout),
		cmocka_unit_test(a_call_that_returns_before_the_census_finds_it),
		cmocka_unit_test(a_call_with_an_entry_is_not_found_twice),
		cmocka_unit_test(a_call_that_can_leave_unseen_gets_no_lower_bound),
		cmocka_unit_test(a_snapshot_claims_no_time_from_before_a_gap),
		cmocka_unit_test(a_function_that_is_patched_later_has_no_time_from_before),
	};

	return cmocka_run_group_tests_name("earlier", tests, NULL, NULL);
}
