// SPDX-License-Identifier: GPL-2.0
/* ksled errors: where each error arose, the path that it climbed, and how it ended. */
#include <errno.h>

#include "errors/origins.h"
#include "view/values.h"

/* People see this many paths of an origin, unless they ask for all. */
#define BRIEF_PATHS	3

static const struct column origin_columns[] = {
	{ "module" }, { "function" }, { "errno" }, { "count" },
	{ "escaped" }, { "handled" }, { "unknown" }, { "path" }, { "ambiguous" }, {}
};

static const struct column path_columns[] = {
	{ "module" }, { "function" }, { "errno" }, { "count" },
	{ "fate" }, { "handled_by" }, { "became" }, { "perhaps_from" }, { "path" },
	{ "ambiguous" }, {}
};

static const char * const fate_names[NR_FATES] = { "escaped", "handled", "unknown" };

/* The paths of one errno from one function. */
struct origin {
	struct path **paths;
	size_t nr_paths;
	uint64_t count;
	uint64_t fates[NR_FATES];
};

struct errors {
	struct view view;
	struct strings names;
	bool escaped;
	bool all_paths;
	struct origins found;
	struct origin *origins;
	size_t nr_origins;
};

static int compare_places(const struct step *x, const struct step *y)
{
	return compare_u64(x->func->group, y->func->group) ?: x->error - y->error;
}

static int compare_routes(const struct step *x, const struct step *y)
{
	int order = 0;

	for (; x && y && !order; x = x->below, y = y->below)
		order = compare_places(x, y);
	return order ?: !!x - !!y;
}

static int compare_paths(const void *a, const void *b)
{
	const struct path *x = *(void * const *)a, *y = *(void * const *)b;

	return compare_places(x->origin, y->origin) ?: compare_u64(x->fate, y->fate) ?:
	       compare_u64(y->count, x->count) ?: compare_routes(x->top, y->top);
}

static int compare_origins(const void *a, const void *b)
{
	const struct origin *x = a, *y = b;

	return compare_u64(y->fates[FATE_ESCAPED], x->fates[FATE_ESCAPED]) ?:
	       compare_u64(y->count, x->count) ?:
	       compare_places(x->paths[0]->origin, y->paths[0]->origin);
}

static void opt_errno(const struct opt *opt, const char *text)
{
	const char *name = text + (*text == '-');

	for (int error = 1; error <= MAX_ERRNO; error++) {
		if (!strcasecmp(name, errno_text(error).s)) {
			opt_strings(opt, name);
			return;
		}
	}
	opt_refuse(opt, text, "a name such as ENOSPC");
}

static bool is_wanted(const struct errors *e, const struct path *path)
{
	bool named = !e->names.count;

	for (size_t i = 0; i < e->names.count; i++)
		named |= !strcasecmp(e->names.list[i], errno_text(path->origin->error).s);
	return named && (!e->escaped || path->fate == FATE_ESCAPED);
}

static void group_paths(struct errors *e)
{
	struct path **paths = e->found.paths;
	struct origin *origin = NULL;
	size_t count = 0;

	for (size_t i = 0; i < e->found.nr_paths; i++) {
		if (is_wanted(e, paths[i]))
			paths[count++] = paths[i];
	}
	if (!count)
		return;
	qsort(paths, count, sizeof(void *), compare_paths);

	e->origins = zalloc(count, sizeof(*e->origins));
	for (size_t i = 0; i < count; i++) {
		if (!origin || compare_places(paths[i - 1]->origin, paths[i]->origin)) {
			origin = &e->origins[e->nr_origins++];
			origin->paths = paths + i;
		}
		origin->nr_paths++;
		origin->count += paths[i]->count;
		origin->fates[paths[i]->fate] += paths[i]->count;
	}
	qsort(e->origins, e->nr_origins, sizeof(*e->origins), compare_origins);
}

static struct label name_of(const struct errors *e, const struct ksled_func *func)
{
	return func ? func_label(func, e->view.several_modules) : (struct label){};
}

/* An integer's -1 is as likely to mean "none" as -EPERM. */
static bool is_ambiguous(const struct step *origin)
{
	return origin->error == EPERM && !result_type(origin->func).pointer;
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

static void print_fate(const struct errors *e, const struct path *path)
{
	const struct step *origin = path->origin;

	printf("\n  %s ", text_count(path->count).s);
	if (path->fate == FATE_ESCAPED)
		printf("escaped");
	else if (path->fate == FATE_UNKNOWN)
		printf("of unknown fate");
	else if (path->became)
		printf("turned into %s by %s", errno_text(path->became).s, name_of(e, path->handler).s);
	else
		printf("handled by %s", name_of(e, path->handler).s);
	if (origin->jumper)
		printf(", perhaps from %s -> %s", name_of(e, origin->jumper).s, origin->target);
	puts(":");
}

static void print_origin(const struct errors *e, const struct origin *origin)
{
	size_t shown = e->all_paths || origin->nr_paths < BRIEF_PATHS ? origin->nr_paths : BRIEF_PATHS;
	const struct step *step = origin->paths[0]->origin;

	printf("%s%s%s arose in %s, %s time%s\n", origin == e->origins ? "" : "\n",
	       errno_text(step->error).s, is_ambiguous(step) ? ", or a plain -1," : "",
	       name_of(e, step->func).s, text_count(origin->count).s, plural(origin->count));
	for (size_t i = 0; i < shown; i++) {
		char *route = route_text(e, origin->paths[i], "\n    ");

		print_fate(e, origin->paths[i]);
		printf("    %s\n", route);
		free(route);
	}
	if (shown < origin->nr_paths)
		printf("\n  and by %zu more path%s; see --paths\n", origin->nr_paths - shown,
		       plural(origin->nr_paths - shown));
}

/* A row for @path alone, or for all of @origin. */
static void print_row(const struct errors *e, struct table *table, const struct path *path,
		      const struct origin *origin)
{
	const struct step *step = path->origin;
	char *route = route_text(e, path, " < ");

	table_text(table, step->func->mod->name);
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
	table_number(table, is_ambiguous(step));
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
	if (found->unconfirmed)
		warnx("left out %s doubtful value%s of clones, comparisons or s64 functions",
		      text_count(found->unconfirmed).s, plural(found->unconfirmed));
}

static int run(int argc, char **argv)
{
	struct errors e = {};
	const struct opt opts[] = {
		VIEW_OPTIONS(&e.view),
		{ 'e', "errno", "NAME", "only this error; may be repeated", opt_errno, &e.names },
		{ 0, "escaped", NULL, "not the errors that were handled", opt_flag, &e.escaped },
		{ 0, "paths", NULL, "every path; in CSV and JSON, a row for each", opt_flag,
		  &e.all_paths },
		{ 'p', "pid", "LIST", "only these threads or processes", opt_ranges,
		  &e.view.scope.pids },
		{}
	};

	parse_options(&cmd_errors, argc, argv, opts);
	view_open(&e.view);
	if (!(e.view.info->options & KSLED_OPT_RETVAL))
		errx(EXIT_FAILURE, "%s has no return values; record with --retval", e.view.input);
	origins_find(&e.found, &e.view);
	group_paths(&e);

	if (e.view.format == FORMAT_TABLE) {
		view_start_output(&e.view);
		for (size_t i = 0; i < e.nr_origins; i++)
			print_origin(&e, &e.origins[i]);
	} else {
		print_rows(&e);
	}
	print_limits(&e);

	free(e.origins);
	free(e.names.list);
	origins_uninit(&e.found);
	view_close(&e.view);
	return EXIT_SUCCESS;
}

const struct command cmd_errors = {
	.name = "errors",
	.summary = "Show where each error arose, and the path that it climbed",
	.usage = "[OPTION]...",
	.help = "The trace must have been recorded with --retval. An error has escaped if the\n"
		"outermost recorded call returned it, and was handled if a caller did not.\n"
		"An integer's EPERM is marked as ambiguous, since it may be a plain -1.\n\n"
		"Examples:\n"
		"  sudo ksled record -m xfs --retval -- ./workload\n"
		"  ksled errors --escaped\n"
		"  ksled errors -e ENOSPC --paths --format csv\n",
	.run = run,
};
