// SPDX-License-Identifier: GPL-2.0
/* ksled why: what a function's calls spent their time on, and whom they waited for. */
#include "why/why.h"

#define NO_WAKEUPS	"has no wakeups, so what a sleep waited for is unknown"

/**
 * struct question - which calls are asked about
 * @view: The trace. Its filters choose among those calls, and hide no part of their paths.
 * @glob: Their function.
 * @slowest: Only the slowest is wanted.
 * @longest: Then: its time.
 * @candidates: By function group: @glob matches it.
 * @subjects: Those calls.
 * @count: Their number.
 * @untimed: How many more there are that have no time to explain.
 */
struct question {
	struct view view;
	const char *glob;
	bool slowest;
	uint64_t longest;
	uint8_t *candidates;
	struct subject *subjects;
	size_t count;
	uint64_t untimed;
};

static int note_call(void *ctx, struct ksled_call *call)
{
	struct question *q = ctx;

	if (!q->candidates[call->func->group] || !filter_lasts(&q->view.filter, call))
		return 0;
	if (call->flags & (KSLED_CALL_UNTIMED | (q->slowest ? KSLED_CALL_INFERRED : 0))) {
		q->untimed++;
		return 0;
	}
	if (q->slowest && q->count && view_total(&q->view, call) <= q->longest)
		return 0;

	q->longest = view_total(&q->view, call);
	q->count = q->slowest ? 0 : q->count;
	if (powerof2(q->count))
		q->subjects = must(reallocarray(q->subjects, 2 * q->count ?: 1,
						sizeof(*q->subjects)));
	q->subjects[q->count++] = (struct subject) {
		call->start, call->end, call->thread->index, call->cpu, call->context, call->depth,
		call->flags, call->func
	};
	return 0;
}

static int compare_subjects(const void *a, const void *b)
{
	const struct subject *x = a, *y = b;

	return compare_u64(x->thread, y->thread) ?: compare_u64(x->context, y->context) ?:
	       compare_u64(x->start, y->start) ?: compare_u64(x->depth, y->depth);
}

/* The time of a call that is inside another is part of that one's. */
static void drop_inner_calls(struct question *q)
{
	size_t kept = 0;

	qsort(q->subjects, q->count, sizeof(*q->subjects), compare_subjects);
	for (const struct subject *s = q->subjects; s < q->subjects + q->count; s++) {
		const struct subject *last = kept ? &q->subjects[kept - 1] : NULL;

		if (!last || last->thread != s->thread || last->context != s->context ||
		    s->depth <= last->depth || s->end > last->end)
			q->subjects[kept++] = *s;
	}
	q->count = kept;
}

static void introduce(const struct question *q, const struct why *why)
{
	const struct view *view = &q->view;
	const struct subject *first = q->subjects;
	struct text total = text_ns(view_ns(view, why->chain.root.cycles));
	const struct life *life = &why->history.lives[first->thread];
	uint32_t flags = 0;

	if (q->slowest)
		print_remark("The slowest call of %s took %s, in %s (%u) at %s s.",
			     func_label(first->func, false).s, total.s, life->comm, life->pid,
			     text_seconds(view_time(view, first->start), 6).s);
	else
		print_remark("%s call%s of %s took %s.", text_count(q->count).s, plural(q->count),
			     q->glob, total.s);
	view_remark_on_times(view);

	for (size_t i = 0; i < q->count; i++)
		flags |= q->subjects[i].flags;
	if (*ending_mark(flags))
		print_remark("That is a bound, as the trace lacks the start or end of a call.");
	if (!(view->info->options & KSLED_OPT_WAKEUPS))
		print_remark("The trace " NO_WAKEUPS ".");
}

static void answer(struct question *q)
{
	struct why why = { &q->view };

	if (q->count) {
		drop_inner_calls(q);
		history_read(&why.history, &q->view);
		why.none = history_string(&why.history, "");
		for (size_t i = 0; i < q->count; i++)
			why_follow(&why, &q->subjects[i]);
		why_charge_stretches(&why);
	}

	view_start_output(&q->view);
	if (why.history.lives && q->view.format == FORMAT_TABLE)
		introduce(q, &why);
	else if (q->count && !(q->view.info->options & KSLED_OPT_WAKEUPS))
		warnx("warning: the trace " NO_WAKEUPS);
	why_print(&why, q->glob);

	free(why.stretches);
	chain_free(&why.chain);
	history_free(&why.history);
}

static int run(int argc, char **argv)
{
	static const struct ksled_pair_ops ops = { .end = note_call, .flags = KSLED_PAIR_BOUNDS };
	struct question q = { .view.corrects = true, .view.wanted = "timed call of that function" };
	const struct opt opts[] = {
		VIEW_OPTIONS(&q.view),
		{ 0, "slowest", NULL, "only the slowest call", opt_flag, &q.slowest },
		CORRECTION_OPTIONS(&q.view),
		FILTER_OPTIONS(&q.view.filter),
		{}
	};
	char **operands = parse_anywhere(&cmd_why, argc, argv, opts);

	if (!operands[0] || operands[1])
		errx(EXIT_USAGE, "why needs one function: ksled why FUNCTION");
	q.glob = operands[0];

	view_open(&q.view);
	q.candidates = zalloc(ksled_trace_nr_groups(q.view.trace), 1);
	mark_functions(q.view.trace, q.glob, q.candidates, 1);
	view_pair(&q.view, &ops, &q);
	q.view.empty = !q.count;
	answer(&q);
	view_close(&q.view);
	if (q.untimed)
		warnx("warning: %s call%s of %s had no exact time, and %s left out",
		      text_count(q.untimed).s, plural(q.untimed), q.glob,
		      q.untimed == 1 ? "is" : "are");

	free(q.subjects);
	free(q.candidates);
	return EXIT_SUCCESS;
}

const struct command cmd_why = {
	.name = "why",
	.summary = "Say what a function's calls spent their time on, and whom they waited for",
	.usage = "[OPTION]... FUNCTION",
	.help = "While a call sleeps, its time goes to whatever woke it, and so on back to an\n"
		"interrupt or a timer. The parts add up to the time of the calls. Filters\n"
		"choose among the calls. Record with --callees to see into untraced code.\n\n"
		"Examples:\n"
		"  ksled why xfs_file_fsync\n"
		"  ksled why --slowest --comm postgres xfs_file_fsync\n"
		"  ksled why --format csv xfs_file_fsync\n",
	.run = run,
};
