// SPDX-License-Identifier: GPL-2.0
/* Matching entries with exits in one task. */
#include "calls.h"

enum { F = 1, G, H };

static struct synth *start(void)
{
	struct synth *s = synth_new(1);

	synth_func(s, "f");
	synth_func(s, "g");
	synth_func(s, "h");
	synth_on(s, 0, 1);
	return s;
}

static void recursion_counts_once(void **state)
{
	struct synth *s = start();
	u64 total = 0, outermost = 0;
	struct calls *c;

	for (u32 i = 0; i < 100; i++)
		synth_entry(s, 1000 + 10 * i, F, i);
	for (u32 i = 0; i < 100; i++)
		synth_exit(s, 2000 + 10 * i, F, 99 - i);

	c = calls_pair(s);
	assert_int_equal(c->count, 100);
	for (u32 i = 0; i < 100; i++) {
		const struct ksled_call *call = &c->list[i].call;

		assert_int_equal(call->self, i < 99 ? 20 : 10);
		assert_int_equal(call->time.descendants, 99 - i);
		total += call->unique.total;
		outermost += !!(call->flags & KSLED_CALL_OUTERMOST);
	}
	assert_int_equal(total, 1990);
	assert_int_equal(outermost, 1);
	calls_free(c);
}

static void recursion_under_an_open_call_keeps_its_time(void **state)
{
	struct synth *s = start();
	struct calls *c;

	synth_entry(s, 10, F, 0);
	synth_call(s, 20, 50, F, 1);

	c = calls_pair(s);
	assert_int_equal(ENDING(call_at(c, 10)), KSLED_CALL_OPEN);
	assert_int_equal(call_at(c, 20)->unique.total, 30);
	assert_int_equal(c->sum->open, 1);
	calls_free(c);
}

static void tail_chain_ends_together(void **state)
{
	struct synth *s = start();
	struct calls *c;

	synth_sled(s, G, KSLED_SLED_SHORT_TAIL, H, "h");
	synth_entry(s, 10, F, 0);
	synth_event(s, 15, KSLED_EV_TAIL, F, 0);
	synth_entry(s, 20, G, 0);
	synth_entry(s, 30, H, 0);
	synth_return(s, 70, H, 0, -28);

	c = calls_pair(s);
	for (u32 i = 0; i < 3; i++) {
		const struct ksled_call *call = &c->list[i].call;

		assert_int_equal(call->depth, i);
		assert_int_equal(call->end, 70);
		assert_int_equal(ENDING(call), 0);
		assert_int_equal(call->retval, -28);
		assert_int_equal(!!(call->flags & KSLED_CALL_TAIL), i > 0);
	}
	assert_int_equal(call_at(c, 10)->self, 10);
	calls_free(c);
}

static void conditional_tail_not_taken(void **state)
{
	struct synth *s = start();
	struct calls *c;

	synth_sled(s, F, KSLED_SLED_SHORT_TAIL, G, "g");
	synth_call(s, 10, 20, F, 0);
	synth_call(s, 30, 40, G, 0);

	c = calls_pair(s);
	assert_int_equal(call_at(c, 10)->time.total, 10);
	assert_int_equal(call_at(c, 30)->depth, 0);
	calls_free(c);
}

static void indirect_tail_is_inferred(void **state)
{
	struct synth *s = start();
	struct calls *c;

	/* A short jump to another function does not explain it. */
	synth_sled(s, G, KSLED_SLED_SHORT_TAIL, F, "f");
	synth_entry(s, 10, F, 0);
	synth_entry(s, 20, G, 1);
	synth_call(s, 30, 40, H, 1);
	synth_exit(s, 50, F, 0);

	c = calls_pair(s);
	assert_int_equal(ENDING(call_at(c, 20)), KSLED_CALL_INFERRED);
	assert_int_equal(to_paired(call_at(c, 30))->parent_start, 10);
	assert_int_equal(ENDING(call_at(c, 10)), 0);
	assert_true(call_at(c, 10)->flags & KSLED_CALL_SELF_BOUND);
	assert_int_equal(c->sum->inferred, 1);
	calls_free(c);
}

static void leaving_ends_the_chain_without_a_value(void **state)
{
	struct synth *s = start();
	struct calls *c;

	synth_entry(s, 10, F, 0);
	synth_event(s, 15, KSLED_EV_TAIL, F, 0);
	synth_entry(s, 20, G, 0);
	synth_event(s, 30, KSLED_EV_LEAVE, synth_sled(s, G, KSLED_SLED_LEAVE, 0, "kfree"), 0);

	c = calls_pair(s);
	assert_int_equal(call_at(c, 10)->flags, KSLED_CALL_OUTERMOST | KSLED_CALL_LEFT);
	assert_string_equal(call_at(c, 10)->target, "kfree");
	assert_int_equal(c->sum->left, 2);
	calls_free(c);
}

static void hidden_time_is_self_time(void **state)
{
	struct synth *s = start();
	struct calls *c;

	synth_entry(s, 10, F, 0);
	synth_event(s, 15, KSLED_EV_TAIL, F, 0);
	synth_event(s, 20, KSLED_EV_HIDDEN, G, 0);
	synth_call(s, 30, 35, H, 1);
	synth_return(s, 110, G, 0, 7);

	c = calls_pair(s);
	assert_int_equal(c->count, 2);
	assert_int_equal(call_at(c, 10)->time.total, 100);
	assert_int_equal(call_at(c, 10)->self, 95);
	assert_int_equal(call_at(c, 10)->retval, 7);
	assert_int_equal(call_at(c, 10)->time.descendants, 2);
	assert_int_equal(call_at(c, 10)->children, 1);
	assert_int_equal(call_at(c, 10)->hidden, 1);
	assert_int_equal(to_paired(call_at(c, 30))->parent_start, 10);
	calls_free(c);
}

static void shared_function_leaves_from_below(void **state)
{
	struct synth *s = start();
	struct calls *c;

	synth_function(s, F)->flags |= KSLED_FUNC_SHARED;
	synth_entry(s, 10, F, 0);
	synth_exit(s, 20, F, 2);
	synth_entry(s, 30, F, 0);
	synth_event(s, 35, KSLED_EV_TAIL, F, 2);
	synth_call(s, 40, 60, G, 2);

	c = calls_pair(s);
	assert_int_equal(call_at(c, 10)->time.total, 10);
	assert_int_equal(call_at(c, 30)->time.total, 30);
	assert_int_equal(c->sum->inferred + c->sum->unmatched, 0);
	calls_free(c);
}

static void exit_without_entry_takes_no_frame(void **state)
{
	struct synth *s = start();
	struct calls *c;

	synth_exit(s, 5, H, 0);
	synth_entry(s, 10, F, 0);
	synth_exit(s, 20, F, 1);
	synth_exit(s, 30, F, 0);
	synth_entry(s, 40, F, 0);
	synth_exit(s, 50, G, 0);

	c = calls_pair(s);
	assert_int_equal(call_at(c, 10)->time.total, 20);
	assert_int_equal(ENDING(call_at(c, 40)), KSLED_CALL_INFERRED);
	assert_int_equal(c->sum->unmatched, 3);
	calls_free(c);
}

static void unpatching_cuts_only_that_function(void **state)
{
	struct synth *s = start();
	struct calls *c;

	synth_entry(s, 10, F, 0);
	synth_entry(s, 20, G, 1);
	synth_call(s, 22, 25, H, 2);
	synth_event(s, 30, KSLED_EV_UNPATCH, G, 0);
	/* Patched again: this exit may be another call's. */
	synth_exit(s, 40, G, 1);
	synth_call(s, 50, 60, G, 1);
	synth_exit(s, 110, F, 0);

	c = calls_pair(s);
	assert_int_equal(ENDING(call_at(c, 20)), KSLED_CALL_CUT);
	assert_int_equal(call_at(c, 50)->time.total, 10);
	assert_int_equal(call_at(c, 10)->self, 87);
	calls_free(c);
}

static void arguments_last_until_the_end(void **state)
{
	const u64 args[KSLED_NR_ARGS] = { 1, 2, 3, 4, 5, UINT64_MAX };
	struct synth *s = start();
	struct calls *c;

	synth_record(s, 10, KSLED_EV_ENTRY, F, synth_sp(0), args, sizeof(args));
	synth_return(s, 20, F, 0, 9);

	c = calls_pair(s);
	assert_memory_equal(c->list[0].args, args, sizeof(args));
	calls_free(c);
}

static void endless_tail_loop_is_cut(void **state)
{
	struct synth *s = start();
	struct calls *c;

	synth_sled(s, F, KSLED_SLED_SHORT_TAIL, F, "f");
	for (u64 i = 1; i <= 600000; i++)
		synth_entry(s, i, F, 0);

	c = calls_pair(s);
	assert_int_equal(c->sum->cut + c->sum->open, 600000);
	calls_free(c);
}

/* Only the low 16 bits are recorded, and they wrap between depths 2 and 3. */
static void unseen_exit_across_a_wrap_of_the_stack_pointer(void **state)
{
	struct synth *s = start();
	struct calls *c;

	assert_true(synth_sp(3) > synth_sp(2));
	synth_entry(s, 10, F, 2);
	synth_entry(s, 20, G, 3);
	synth_exit(s, 50, F, 2);

	c = calls_pair(s);
	assert_int_equal(ENDING(call_at(c, 20)), KSLED_CALL_INFERRED);
	assert_int_equal(ENDING(call_at(c, 10)), 0);
	assert_int_equal(call_at(c, 10)->time.total, 40);
	calls_free(c);
}

/* f may have left by its indirect jump, and its caller have called g next. */
static void short_tail_beside_an_unseen_exit_is_a_bound(void **state)
{
	struct synth *s = start();
	struct calls *c;

	synth_sled(s, F, KSLED_SLED_SHORT_TAIL, G, "g");
	synth_sled(s, F, KSLED_SLED_INDIRECT, 0, "");
	synth_entry(s, 10, F, 0);
	synth_entry(s, 20, G, 0);
	synth_return(s, 50, G, 0, 7);

	c = calls_pair(s);
	assert_true(call_at(c, 20)->flags & KSLED_CALL_RETVAL);
	assert_int_equal(ENDING(call_at(c, 10)), KSLED_CALL_INFERRED);
	assert_false(call_at(c, 10)->flags & KSLED_CALL_RETVAL);
	calls_free(c);
}

/* The g in the middle is never shown, so the innermost comes out of the outermost's time. */
static void recursion_counts_once_through_a_hidden_call(void **state)
{
	struct synth *s = start();
	struct calls *c;

	synth_entry(s, 10, G, 0);
	synth_entry(s, 20, F, 1);
	synth_event(s, 25, KSLED_EV_TAIL, F, 1);
	synth_event(s, 30, KSLED_EV_HIDDEN, G, 1);
	synth_call(s, 40, 60, G, 2);
	synth_exit(s, 80, G, 1);
	synth_exit(s, 110, G, 0);

	c = calls_pair(s);
	assert_int_equal(call_at(c, 40)->unique.total, 20);
	assert_int_equal(call_at(c, 10)->unique.total, 80);
	calls_free(c);
}

/* The end of a page fault is noticed only later, so it gives no time. */
static void a_call_ends_with_its_piece_of_work(void **state)
{
	static const u32 kinds[] = { KSLED_DONE_SYSCALL, KSLED_DONE_WORK, KSLED_DONE_USER };
	struct synth *s = start();
	struct calls *c;

	for (u32 i = 0; i < ARRAY_SIZE(kinds); i++) {
		synth_entry(s, 100 * i + 10, F, i);
		synth_event(s, 100 * i + 30, KSLED_EV_DONE, kinds[i], 0);
	}

	c = calls_pair(s);
	for (u32 i = 0; i < ARRAY_SIZE(kinds); i++) {
		const struct ksled_call *call = call_at(c, 100 * i + 10);
		bool timed = kinds[i] != KSLED_DONE_USER;

		assert_int_equal(call->depth, 0);
		assert_int_equal(ENDING(call), timed ? KSLED_CALL_INFERRED : KSLED_CALL_CUT);
		assert_int_equal(call->time.total, timed ? 20 : 0);
	}
	calls_free(c);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(recursion_counts_once),
		cmocka_unit_test(recursion_under_an_open_call_keeps_its_time),
		cmocka_unit_test(tail_chain_ends_together),
		cmocka_unit_test(conditional_tail_not_taken),
		cmocka_unit_test(indirect_tail_is_inferred),
		cmocka_unit_test(leaving_ends_the_chain_without_a_value),
		cmocka_unit_test(hidden_time_is_self_time),
		cmocka_unit_test(shared_function_leaves_from_below),
		cmocka_unit_test(exit_without_entry_takes_no_frame),
		cmocka_unit_test(unpatching_cuts_only_that_function),
		cmocka_unit_test(arguments_last_until_the_end),
		cmocka_unit_test(endless_tail_loop_is_cut),
		cmocka_unit_test(unseen_exit_across_a_wrap_of_the_stack_pointer),
		cmocka_unit_test(short_tail_beside_an_unseen_exit_is_a_bound),
		cmocka_unit_test(recursion_counts_once_through_a_hidden_call),
		cmocka_unit_test(a_call_ends_with_its_piece_of_work),
	};

	return cmocka_run_group_tests_name("stack", tests, NULL, NULL);
}
