// SPDX-License-Identifier: GPL-2.0
/* A random forest of calls pairs back to itself. $SEED picks other forests. */
#include "calls.h"
#include "forest.h"

#define ROUNDS	30

static u64 base_seed;
static u64 round_seed;

static void check_call(const struct true_call *truth, const struct ksled_call *call)
{
	assert_int_equal(call->func->id, truth->func);
	assert_int_equal(call->thread->pid, truth->pid);
	assert_int_equal(call->context, truth->context);
	if (!truth->end || truth->spoilt)
		assert_true(call->flags & KSLED_CALL_UNTIMED);
	if (call->flags & KSLED_CALL_UNTIMED) {
		assert_true(!truth->end || truth->near_gap);
		return;
	}

	assert_int_equal(ENDING(call), 0);
	assert_int_equal(call->end, truth->end);
	assert_int_equal(call->time.total, truth->time.total);
	assert_int_equal(call->time.sleep, truth->time.sleep);
	assert_int_equal(call->time.preempt, truth->time.preempt);
	assert_int_equal(call->time.irq, truth->time.irq);
	assert_int_equal(call->time.descendants, truth->time.descendants);
	assert_int_equal(call->self, truth->self);
	assert_int_equal(call->retval, truth->retval);
	assert_int_equal(call->migrations, truth->migrations);
}

static void check_forest(struct forest forest)
{
	size_t visible = 0;
	struct calls *c;

	round_seed = forest.seed;
	forest_grow(&forest);
	c = calls_pair(forest.synth);
	assert_int_equal(c->sum->events + c->sum->lost, forest.events);
	assert_int_equal(c->sum->anomalies, 0);
	assert_int_equal(c->sum->gaps > 0, forest.gaps);

	for (size_t i = 0; i < forest.nr_calls; i++) {
		const struct true_call *truth = &forest.calls[i];
		const struct paired *found;

		if (truth->hidden || truth->entry_lost)
			continue;
		visible++;
		found = to_paired(call_at(c, truth->start));
		check_call(truth, &found->call);
		/* A gap can lose a call's parent, but cannot give it another. */
		if (found->parent_start || !forest.gaps)
			assert_int_equal(found->parent_start, truth->parent_start);
	}
	assert_int_equal(c->count, visible);
	assert_true(c->count - c->sum->cut - c->sum->open > visible / 2);
	calls_free(c);
	free(forest.calls);
	round_seed = 0;
}

static void whole(void **state)
{
	for (u32 i = 0; i < ROUNDS; i++)
		check_forest((struct forest){ base_seed + i, 1 + i % 7, 20000 });
}

static void with_gaps(void **state)
{
	for (u32 i = 0; i < ROUNDS; i++)
		check_forest((struct forest){ base_seed + i, 1 + i % 7, 20000, .gaps = true });
}

static void on_512_cpus(void **state)
{
	check_forest((struct forest){ base_seed, 512, 20000 });
}

/* calls_pair() checks that no time is negative or more than its whole. */
static void with_skew(void **state)
{
	for (u32 i = 0; i < ROUNDS; i++) {
		struct forest forest = { base_seed + i, 2 + i % 7, 20000, i % 2, .skew = true };
		struct calls *c;

		round_seed = forest.seed;
		forest_grow(&forest);
		c = calls_pair(forest.synth);
		assert_true(c->sum->anomalies > 0);
		calls_free(c);
		free(forest.calls);
	}
	round_seed = 0;
}

static int name_failed_seed(void **state)
{
	if (round_seed)
		printf("# failed with the seed %lu\n", round_seed);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_teardown(whole, name_failed_seed),
		cmocka_unit_test_teardown(with_gaps, name_failed_seed),
		cmocka_unit_test_teardown(on_512_cpus, name_failed_seed),
		cmocka_unit_test_teardown(with_skew, name_failed_seed),
	};

	base_seed = strtoull(getenv("SEED") ?: "1", NULL, 0);
	return cmocka_run_group_tests_name("forest", tests, NULL, NULL);
}
