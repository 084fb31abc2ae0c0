// SPDX-License-Identifier: GPL-2.0
/* ksled tree: each call under its caller. */
#include "tree/tree.h"

#define MAX_SLOWEST	1000

static void opt_percent(const struct opt *opt, const char *text)
{
	char *end;
	double percent = strtod(text, &end);

	if (end == text || text[strspn(text, "0123456789.%")] || (*end && strcmp(end, "%") != 0) ||
	    percent > 100)
		opt_refuse(opt, text, "a number from 0 to 100, such as 5 or 0.5");
	*(double *)opt->value = percent;
}

struct request {
	struct view view;
	struct tree_options trees;
	double min_percent;		/* negative if it was not given */
	bool fired;
	bool merge;
};

static void parse(struct request *r, int argc, char **argv)
{
	struct tree_options *trees = &r->trees;
	const struct opt opts[] = {
		VIEW_OPTIONS(&r->view),
		{ 0, "slowest", "GLOB", "only this function's slowest call", opt_string,
		  &trees->slowest },
		{ 'n', "limit", "N", "its N slowest calls", opt_count, &trees->limit },
		{ 0, "during", "GLOB", "all calls that overlap this function's slowest", opt_string,
		  &trees->during },
		{ 'e', "errno", "NAME", "only calls that return this; may be repeated", opt_errno,
		  &trees->errnos },
		{ 0, "fired", NULL, "only calls that fired a trigger", opt_flag, &r->fired },
		{ 0, "open", NULL, "only calls that are open at the end", opt_flag, &trees->open },
		{ 'd', "depth", "N", "only N levels", opt_count, &trees->max_depth },
		{ 0, "no-fold", NULL, "give each repeat its own line", opt_flag, &trees->no_fold },
		{ 0, "merge", NULL, "add up all calls that have the same path", opt_flag, &r->merge },
		{ 0, "min-percent", "N", "with --merge, only paths with N% of the time", opt_percent,
		  &r->min_percent },
		WHEN_OPTION(&trees->when),
		CORRECTION_OPTIONS(&r->view),
		FILTER_OPTIONS(&r->view.filter),
		{}
	};

	parse_options(&cmd_tree, argc, argv, opts);
	if (trees->slowest && r->merge)
		errx(EXIT_USAGE, "give only one of --slowest and --merge");
	if (trees->during && (trees->slowest || r->merge))
		errx(EXIT_USAGE, "give only one of --during and %s", r->merge ? "--merge" : "--slowest");
	if (r->merge && (trees->errnos.any || r->fired || trees->open))
		errx(EXIT_USAGE, "--merge adds up all calls, and takes no --errno, --fired or --open");
	if (r->min_percent >= 0 && !r->merge)
		errx(EXIT_USAGE, "--min-percent needs --merge");
	if (trees->limit && !trees->slowest)
		errx(EXIT_USAGE, "--limit needs --slowest");
	if (trees->limit > MAX_SLOWEST)
		errx(EXIT_USAGE, "--limit is at most %d; --min-time shows any number of slow calls",
		     MAX_SLOWEST);
	trees->limit = trees->limit ?: 1;
	trees->fired = r->fired ? KSLED_CALL_TRIGGER | KSLED_CALL_STUCK : 0;
}

static int run(int argc, char **argv)
{
	struct request r = { .view.empty = true, .view.corrects = true, .min_percent = -1 };
	uint64_t inexact = 0;

	parse(&r, argc, argv);
	view_open(&r.view);
	if (r.trees.errnos.any)
		results_require(r.view.info, r.view.input);
	if (r.merge)
		tree_merge(&r.view, r.trees.max_depth, r.min_percent);
	else
		inexact = trees_print(&r.view, &r.trees);
	view_close(&r.view);
	if (inexact)
		warnx("warning: %s call%s of %s had no exact time, and could be slower",
		      text_count(inexact).s, plural(inexact), r.trees.slowest ?: r.trees.during);
	return EXIT_SUCCESS;
}

const struct command cmd_tree = {
	.name = "tree",
	.summary = "Show each call under its caller",
	.usage = "[OPTION]...",
	.help = "'->' is a tail call. After a name it leads out of the module, and the time\n"
		"is a lower bound, marked '>'. '~' marks a time that rests on an inferred exit.\n"
		"A line with '[N calls]' adds up repeats. CSV and JSON have a row for each call.\n\n"
		"Examples:\n"
		"  ksled tree --slowest xfs_file_fsync --min-time 10us\n"
		"  ksled tree --during xfs_file_fsync --min-time 10us\n"
		"  ksled tree --errno EINVAL\n"
		"  ksled tree -i ksled.data.1 --open\n"
		"  ksled tree --merge --under xfs_create --depth 3\n"
		"  ksled tree --merge --min-percent 0.5\n"
		"  ksled tree --comm dd --since 1.5s --until 1.6s\n",
	.run = run,
};
