// SPDX-License-Identifier: GPL-2.0
/* ksled errors: where each error arose, the path that it climbed, and how it ended. */
#include <errno.h>

#include "errors/origins.h"
#include "errors/ranking.h"
#include "view/values.h"
#include "view/when.h"

/* People see this many paths of an origin, unless they ask for all. */
#define BRIEF_PATHS	3

#define LAST_COLUMNS \
	OPT_GROUP({ "offset" }, { "file" }, { "line" }, { "pid" }, { "comm" }, { "tsc" }, { "time_ns" }, {})

static const struct column origin_columns[] = {
	{ "module" }, { "function" }, { "errno" }, { "count" },
	{ "escaped" }, { "handled" }, { "unknown" }, { "path" }, { "ambiguous" },
	{ "outcome" }, { "rivals" }, { "failed" }, { "undecided" }, LAST_COLUMNS
};

static const struct column path_columns[] = {
	{ "module" }, { "function" }, { "errno" }, { "count" },
	{ "fate" }, { "handled_by" }, { "became" }, { "perhaps_from" }, { "path" },
	{ "ambiguous" }, { "outcome" }, { "rivals" }, { "undecided_in" }, { "syscall" }, LAST_COLUMNS
};

static const char * const fate_names[NR_FATES] = { "escaped", "handled", "unknown" };

static const char * const outcome_names[] = {
	[OUTCOME_FAILED] = "failed",
	[OUTCOME_PERHAPS_FAILED] = "perhaps_failed",
	[OUTCOME_LINKED] = "linked",
	[OUTCOME_UNANSWERED] = "unanswered",
	[OUTCOME_BACKGROUND] = "background",
	[OUTCOME_NONE] = "none",
};

struct errors {
	struct view view;
	struct errnos errnos;
	struct when when;
	bool escaped;
	bool all_paths;
	struct origins found;
	struct origin *origins;
	size_t nr_origins;
	uint64_t minus_ones;		/* left out for want of evidence, as are the next */
	uint64_t doubtful;
	uint64_t without_syscall;	/* listed, though their system call's result is missing */
};

static bool is_wanted(const struct errors *e, const struct path *path)
{
	return !path->top->origin->unwanted && (!e->errnos.any || e->errnos.has[path->top->error]) &&
	       (!e->escaped || path->returned);
}

/* Then it is listed as a possible error, since nothing speaks against it. */
static bool is_untyped(const struct path *path)
{
	return result_type(path->top->origin->func).fallible == FALLIBLE_UNTYPED;
}

/* A -1 that may be a plain number is listed only for whoever asks for EPERM. */
static void choose_paths(struct errors *e)
{
	struct path **paths = e->found.paths.list;
	size_t count = 0;

	for (size_t i = 0; i < e->found.paths.count; i++) {
		struct path *path = paths[i];

		if (!is_wanted(e, path))
			continue;
		if (path->doubtful && path->top->error != EPERM && !is_untyped(path)) {
			e->doubtful += path->count;
		} else if (path->doubtful && path->top->error == EPERM && !e->errnos.any) {
			e->minus_ones += path->count;
		} else {
			paths[count++] = path;
			if (path->outcome == OUTCOME_UNANSWERED && path->syscall == SYSCALL_UNKNOWN)
				e->without_syscall += path->count;
		}
	}
	e->origins = rank_origins(paths, count, &e->nr_origins);
}

static struct label name_of(const struct errors *e, const struct ksled_func *func)
{
	return func ? func_label(func, e->view.several_modules) : (struct label){};
}

/* From the origin up. The caller frees it. */
static char *route_text(const struct errors *e, const struct path *path, const char *separator)
{
	const struct step **steps, *step;
	size_t count = 0, bytes;
	char *text;
	FILE *out = must(open_memstream(&text, &bytes));

	for (step = path->top; step; step = step->below)
		count++;
	steps = zalloc(count, sizeof(void *));
	for (count = 0, step = path->top; step; step = step->below)
		steps[count++] = step;
	while (count--)
		fprintf(out, "%s%s", name_of(e, steps[count]->func).s, count ? separator : "");
	free(steps);
	fclose(out);
	return must(text);
}

/* Where the other errors arose that may have gone this way instead. The caller frees it. */
static char *rivals_text(const struct errors *e, const struct path *path, const char *separator)
{
	const char *before = "";
	size_t bytes;
	char *text;
	FILE *out = must(open_memstream(&text, &bytes));

	for (const struct suspects *s = path->suspects; s; s = s->next) {
		/* A function is its own rival if its errors came by several paths. */
		if (s->func->group == path->top->origin->func->group && path->suspects->next)
			continue;
		fprintf(out, "%s%s", before, name_of(e, s->func).s);
		before = separator;
	}
	fclose(out);
	return must(text);
}

static struct text syscall_text(const struct path *path)
{
	if (path->syscall > 0)
		return errno_text(path->syscall);
	if (path->syscall == SYSCALL_OK)
		return (struct text){ "ok" };
	return path->syscall == SYSCALL_NONE ? (struct text){ "none" } : (struct text){};
}

static void print_fate(const struct errors *e, const struct path *path)
{
	const char *perhaps = path->fork ? "perhaps " : "";

	if (path->returned)
		printf("%sescaped", perhaps);
	else if (path->fate == FATE_UNKNOWN)
		printf("of unknown fate");
	else if (path->became)
		printf("%sturned into %s by %s", perhaps, errno_text(path->became).s,
		       name_of(e, path->handler).s);
	else if (path->stranded)
		printf("%sended in %s, which cannot return it", perhaps, name_of(e, path->handler).s);
	else
		printf("%shandled by %s", perhaps, name_of(e, path->handler).s);
}

static void print_outcome(const struct path *path)
{
	if (path->outcome == OUTCOME_FAILED)
		printf(" and made a system call fail");
	else if (path->outcome == OUTCOME_PERHAPS_FAILED)
		printf(" and %smade a system call fail", path->returned && path->fork ? "" : "perhaps ");
	else if (path->outcome == OUTCOME_LINKED)
		printf(", which may be why a system call failed with %s", errno_text(path->syscall).s);
	else if (path->syscall > 0)
		printf(", in a system call that failed with %s", errno_text(path->syscall).s);
	else if (path->syscall == SYSCALL_OK)
		printf(", in a system call that succeeded");
	else if (path->syscall == SYSCALL_NONE)
		printf(", outside any system call");
}

static void print_path(const struct errors *e, const struct path *path)
{
	char *route = route_text(e, path, "\n    "), *rivals = rivals_text(e, path, " or ");
	const struct step *origin = path->top->origin;

	printf("\n  %s ", text_count(path->count).s);
	print_fate(e, path);
	print_outcome(path);
	if (origin->jumper)
		printf(", perhaps from %s -> %s", name_of(e, origin->jumper).s, origin->target);
	printf("%s:\n    %s\n", path->doubtful ? ", if it is an error at all" : "", route);
	if (path->suspects)
		printf("  The trace cannot tell whether %s passed on this error or %s from %s.\n",
		       path->fork ? name_of(e, path->fork).s : "the system call",
		       path->suspects->next ? "one" : "another", rivals);
	free(rivals);
	free(route);
}

static void print_places(const struct places *places)
{
	if (places->count == 1) {
		printf("  at %s\n", places->phrase);
		return;
	}
	printf("  at one of %zu places, which the trace cannot tell apart:\n", places->count);
	for (const char *line = places->phrase; *line; line += *line == '\n') {
		printf("    %.*s\n", (int)strcspn(line, "\n"), line);
		line += strcspn(line, "\n");
	}
}

static void print_origin(const struct errors *e, const struct origin *origin)
{
	size_t shown = e->all_paths || origin->nr_paths < BRIEF_PATHS ? origin->nr_paths : BRIEF_PATHS;
	const struct step *step = origin->paths[0]->top->origin;
	const struct instance *instance = &origin->paths[0]->instance;

	printf("%s%s%s in %s, %s time%s\n", origin == e->origins ? "" : "\n", errno_text(step->error).s,
	       !origin->paths[0]->doubtful ? " arose" :
	       step->error == EPERM ? ", or a plain -1, arose" : " possibly arose",
	       name_of(e, step->func).s, text_count(origin->count).s, plural(origin->count));
	if (step->places)
		print_places(step->places);
	else if (e->found.placer.known)
		printf("  at a place that the trace cannot tell\n");
	printf("  %s %s (%u) at %s%s\n", origin->count > 1 ? "such as in" : "in", instance->comm,
	       instance->pid, when_text(&e->when, &e->view, instance->start, 6).s,
	       when_is_date(&e->when) ? "" : " s");
	for (size_t i = 0; i < shown; i++)
		print_path(e, origin->paths[i]);
	if (shown < origin->nr_paths)
		printf("\n  and by %zu more path%s; see --paths\n", origin->nr_paths - shown,
		       plural(origin->nr_paths - shown));
}

/* A row for @path alone, or for all of @origin. */
static void print_row(const struct errors *e, struct table *table, const struct path *path,
		      const struct origin *origin)
{
	const struct step *step = path->top->origin;
	char *route = route_text(e, path, " < "), *rivals = rivals_text(e, path, " ");

	table_text(table, step->func->module);
	table_text(table, step->func->name);
	table_text(table, errno_text(step->error).s);
	if (origin) {
		table_number(table, origin->count);
		for (int fate = 0; fate < NR_FATES; fate++)
			table_number(table, origin->fates[fate]);
	} else {
		table_number(table, path->count);
		table_text(table, fate_names[path->fate]);
		table_text(table, name_of(e, path->handler).s);
		table_text(table, path->became ? errno_text(path->became).s : "");
		table_text(table, step->target ?: "");
	}
	table_text(table, route);
	table_number(table, path->doubtful);
	table_text(table, outcome_names[path->outcome]);
	table_text(table, rivals);
	if (origin) {
		table_number(table, origin->failed);
		table_number(table, origin->undecided);
	} else {
		table_text(table, name_of(e, path->fork).s);
		table_text(table, syscall_text(path).s);
	}
	table_text(table, step->places ? step->places->offsets : "");
	table_text(table, step->places ? step->places->files : "");
	table_text(table, step->places ? step->places->lines : "");
	table_number(table, path->instance.pid);
	table_text(table, path->instance.comm);
	table_number(table, path->instance.start);
	table_number(table, view_time(&e->view, path->instance.start));
	free(rivals);
	free(route);
}

static void print_rows(struct errors *e)
{
	struct table *table = view_table(&e->view, e->all_paths ? path_columns : origin_columns);

	for (const struct origin *origin = e->origins; origin < e->origins + e->nr_origins; origin++) {
		if (!e->all_paths)
			print_row(e, table, origin->paths[0], origin);
		for (size_t i = 0; e->all_paths && i < origin->nr_paths; i++)
			print_row(e, table, origin->paths[i], NULL);
	}
	table_finish(table);
}

static void print_limits(const struct errors *e)
{
	const struct origins *found = &e->found;

	progress_stop();
	fflush(stdout);
	pager_stop();
	warnx("%s%s of the %s function%s called could not be typed",
	      e->nr_origins ? "" : "no errors found; ", text_count(found->untyped).s,
	      text_count(found->called).s, plural(found->called));
	if (e->doubtful)
		warnx("left out %s doubtful value%s of clones, comparisons or s64 functions",
		      text_count(e->doubtful).s, plural(e->doubtful));
	if (e->minus_ones)
		warnx("left out %s result%s of -1 that nothing shows to be EPERM; see -e EPERM",
		      text_count(e->minus_ones).s, plural(e->minus_ones));
	if (e->without_syscall)
		warnx("for %s error%s, the trace does not show whether a system call failed",
		      text_count(e->without_syscall).s, plural(e->without_syscall));
}

static int run(int argc, char **argv)
{
	struct errors e = {};
	const struct opt opts[] = {
		VIEW_OPTIONS(&e.view),
		{ 'e', "errno", "NAME", "only this error; may be repeated", opt_errno, &e.errnos },
		{ 0, "escaped", NULL, "not the errors that were handled", opt_flag, &e.escaped },
		{ 0, "paths", NULL, "every path; in CSV and JSON, a row for each", opt_flag,
		  &e.all_paths },
		WHEN_OPTION(&e.when),
		FILTER_OPTIONS(&e.view.filter),
		{}
	};

	parse_options(&cmd_errors, argc, argv, opts);
	view_open(&e.view);
	results_require(e.view.info, e.view.input);
	when_check(&e.when, &e.view);
	origins_find(&e.found, &e.view);
	choose_paths(&e);

	if (e.view.format == FORMAT_TABLE) {
		view_start_output(&e.view);
		for (size_t i = 0; i < e.nr_origins; i++)
			print_origin(&e, &e.origins[i]);
	} else {
		print_rows(&e);
	}
	print_limits(&e);

	free(e.origins);
	origins_uninit(&e.found);
	view_close(&e.view);
	return EXIT_SUCCESS;
}

const struct command cmd_errors = {
	.name = "errors",
	.summary = "Show where each error arose, and the path that it climbed",
	.usage = "[OPTION]...",
	.help = "Without types, what looks like an errno may be one. An error has escaped if the\n"
		"outermost recorded call returned it, and was handled if a caller did not.\n"
		"Errors that made a system call fail come first. Where the trace cannot tell\n"
		"which of several errors a function passed on, all are named. Likewise for the\n"
		"place in the function. The filters choose among the calls where errors arose.\n\n"
		"Examples:\n"
		"  sudo ksled record -m xfs -- ./workload\n"
		"  ksled errors --escaped\n"
		"  ksled errors -e ENOSPC --paths --format csv\n"
		"  ksled tree --errno ENOSPC\n",
	.run = run,
};
