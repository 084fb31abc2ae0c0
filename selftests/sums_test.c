// SPDX-License-Identifier: GPL-2.0
/*
 * Hold the kernel's sums to the library's pairing of a recording.
 *
 * Both see the same rounds of calls. Counts must be equal. Times may differ by
 * what the profile costs, and are those of the round that was least disturbed.
 */
#include <sys/param.h>

#include "kselftest_harness.h"

#include "support/fixture.h"
#include "support/machine.h"
#include "support/profiled.h"

#define ROUNDS		10
#define ATTEMPTS	10
#define MAX_FUNCS	256
#define COST_CALLS	100
#define TRACE		"sums.data"
/* Called once, at the end of each round. */
#define LAST		"fix_echo_int"

static const struct {
	const char *name;
	long arg;
} shapes[] = {
	{ "fix_nest", 1 }, { "fix_recurse", 4 }, { "fix_tail", 300 }, { "fix_short", 1 },
	{ "fix_cond", 0 }, { "fix_cond", 1 }, { "fix_indirect", 1 }, { "fix_leave", 1 },
	{ "fix_leave_kernel", 9 }, { "fix_self", 5 }, { "fix_echo_tail", 3 }, { "fix_cold", 1 },
	{ "fix_static_tail", 1 }, { "fix_abi", 0 }, { "fix_helpers", 0 }, { "fix_repeat", 20 },
	{ "fix_around", 1 }, { LAST, 0 },
};

/* What one function comes to in a round. */
struct share {
	uint64_t calls, left, inferred, self_bound, total, self, inside;
};

/* By function id. */
struct side {
	struct share round[MAX_FUNCS], best[MAX_FUNCS];
	bool counts_varied;
};

static void play_round(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++)
		fixture_call(shapes[i].name, shapes[i].arg);
}

static void end_round(struct side *side)
{
	for (int id = 0; id < MAX_FUNCS; id++) {
		struct share *now = &side->round[id], *best = &side->best[id];

		if (!best->calls)
			*best = *now;
		side->counts_varied |= memcmp(now, best, offsetof(struct share, total)) != 0;
		best->total = MIN(best->total, now->total);
		best->self = MIN(best->self, now->self);
	}
	memset(side->round, 0, sizeof(side->round));
}

static int add_call(void *ctx, struct ksled_call *call)
{
	struct side *side = ctx;
	struct share *share = &side->round[call->func->id];

	share->calls++;
	share->left += !!(call->flags & KSLED_CALL_LEFT);
	share->inferred += !!(call->flags & KSLED_CALL_INFERRED);
	share->self_bound += !!(call->flags & KSLED_CALL_SELF_BOUND);
	share->total += call->unique.total;
	share->self += call->self;
	share->inside += 1 + call->unique.descendants;
	if (!strcmp(call->func->name, LAST))
		end_round(side);
	return 0;
}

static void record_rounds(struct side *side, const char *globs)
{
	static const struct ksled_pair_ops ops = { sizeof(ops), .end = add_call };
	struct ksled_recording_config config = { sizeof(config), TRACE, .ring_bytes = 1 << 18 };
	struct ksled_recording *recording;
	struct ksled_reader *reader;
	struct ksled_trace *trace;
	struct profiled p;

	profiled_attach(&p, globs);
	if (ksled_device_mod(p.device, 0)->nr_funcs >= MAX_FUNCS)
		abort();
	config.filter = p.filter;
	must_work(ksled_recording_new(p.device, &config, &recording));
	must_work(ksled_recording_start(recording));
	for (int n = 0; n < ROUNDS; n++)
		play_round();
	must_work(ksled_recording_stop(recording));
	must_work(ksled_recording_save(recording));
	ksled_recording_free(recording);
	profiled_close(&p);

	must_work(ksled_trace_open(TRACE, &trace));
	must_work(ksled_reader_new(trace, &reader));
	must_work(ksled_reader_pair(reader, &ops, side));
	ksled_reader_free(reader);
	ksled_trace_close(trace);
	unlink(TRACE);
}

/* Returns the cycles of a profiled call that the assembly leaves to the C code. */
static uint64_t profile_rounds(struct side *side, const char *globs)
{
	static struct ksled_sums before[MAX_FUNCS];
	const struct ksled_sums *sums;
	uint64_t cost = UINT64_MAX, cycles;
	struct profiled p;

	memset(before, 0, sizeof(before));
	profiled_open(&p, globs, 0);
	must_work(ksled_profiler_start(p.profiler));
	for (int n = 0; n < ROUNDS; n++) {
		play_round();
		must_work(ksled_profiler_read(p.profiler));
		for (size_t i = 0; (sums = ksled_profiler_sums(p.profiler, i)); i++) {
			side->round[sums->func->id] = (struct share) {
				sums->calls - before[i].calls, sums->left - before[i].left,
				sums->inferred - before[i].inferred,
				sums->inferred_children - before[i].inferred_children,
				sums->total - before[i].total, sums->self - before[i].self, 0,
			};
			before[i] = *sums;
		}
		end_round(side);
	}
	for (int n = 0; n < ROUNDS; n++) {
		cycles = fixture_run("fix_leave", 1, COST_CALLS).cycles;
		cost = MIN(cost, cycles / COST_CALLS);
	}
	profiled_close(&p);
	return cost;
}

static bool is_near(uint64_t a, uint64_t b, uint64_t slack)
{
	return MAX(a, b) - MIN(a, b) <= slack;
}

/* The first function on whose times the two differ, or 0. A call with cold caches costs more. */
static int first_difference(const struct side *library, const struct side *kernel, uint64_t cost)
{
	for (int id = 1; id < MAX_FUNCS; id++) {
		const struct share *a = &library->best[id], *b = &kernel->best[id];
		uint64_t slack = 2 * cost * a->inside;

		if (!is_near(a->total, b->total, slack) || !is_near(a->self, b->self, slack))
			return id;
	}
	return 0;
}

FIXTURE(sums) {
	struct side library, kernel;
};

FIXTURE_VARIANT(sums) {
	const char *globs;
	int least_called;
};

FIXTURE_VARIANT_ADD(sums, all) { "*", 25 };
/* fix_tail() ends in fix_spin() by way of a hidden function. The others' tail calls are hidden. */
FIXTURE_VARIANT_ADD(sums, some) {
	"fix_tail fix_spin fix_short fix_cond fix_echo_tail fix_nest fix_indirect fix_leave " LAST, 9
};

FIXTURE_SETUP(sums)
{
}

FIXTURE_TEARDOWN(sums)
{
}

TEST_F_TIMEOUT(sums, agree_with_the_library, SLOW_TEST_SECONDS)
{
	struct side *library = &self->library, *kernel = &self->kernel;
	int id, attempt = 0, called = 0;
	uint64_t cost;

	/* A busy host can disturb every round, but only ever adds time. */
	do {
		record_rounds(library, variant->globs);
		cost = profile_rounds(kernel, variant->globs);
		id = first_difference(library, kernel, cost);
	} while (++attempt < ATTEMPTS && id);

	TH_LOG("%d attempts, and %lu cycles a profiled call", attempt, cost);
	EXPECT_EQ(0, id)
		TH_LOG("total %lu and %lu, self %lu and %lu", library->best[id].total,
		       kernel->best[id].total, library->best[id].self, kernel->best[id].self);
	EXPECT_FALSE(library->counts_varied || kernel->counts_varied);
	for (id = 1; id < MAX_FUNCS; id++) {
		EXPECT_EQ(0, memcmp(&library->best[id], &kernel->best[id],
				    offsetof(struct share, total)))
			TH_LOG("the counts of function %d differ", id);
		called += !!kernel->best[id].calls;
	}
	EXPECT_LE(variant->least_called, called);
}

TEST_HARNESS_MAIN
