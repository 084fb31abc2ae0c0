// SPDX-License-Identifier: GPL-2.0
/* Choosing functions by name and size. */
#include <fnmatch.h>

#include "util.h"

struct patterns {
	char **list;
	size_t count;
};

struct ksled_filter {
	struct patterns include;
	struct patterns exclude;
	u32 threshold;
	bool tracepoints;
};

static bool is_number(const char *text)
{
	return *text && !text[strspn(text, "0123456789")];
}

/* The colon after a module's name, not one in a class such as [[:digit:]]. */
static const char *skip_module(const char *pattern)
{
	size_t len = strcspn(pattern, ":[");

	return pattern[len] == ':' ? pattern + len + 1 : pattern;
}

static bool match_module(const char *name, const char *pattern, size_t len)
{
	char *glob = strndupa(pattern, len);

	for (char *dash = glob; (dash = strchr(dash, '-'));)
		*dash = '_';
	return !fnmatch(glob, name, 0);
}

static bool match_name(const char *name, const char *glob)
{
	const char *dot = strchr(name, '.');

	return !fnmatch(glob, name, 0) || (dot && !fnmatch(glob, strndupa(name, dot - name), 0));
}

bool ksled_func_match(const struct ksled_func *func, const char *pattern)
{
	const char *glob = skip_module(pattern), *hash = strrchr(glob, '#');

	if (glob != pattern && !match_module(func->mod->name, pattern, glob - pattern - 1))
		return false;
	if (is_number(glob))
		return strtoull(glob, NULL, 10) == func->id;
	if (!hash || !is_number(hash + 1))
		return match_name(func->name, glob);

	/* Ordinals count the functions of one exact name. */
	return strtoull(hash + 1, NULL, 10) == max_u64(func->ordinal, 1) &&
	       !fnmatch(strndupa(glob, hash - glob), func->name, 0);
}

int ksled_filter_new(struct ksled_filter **filter)
{
	*filter = calloc(1, sizeof(**filter));
	return *filter ? 0 : fail_nomem();
}

static void patterns_free(struct patterns *patterns)
{
	for (size_t i = 0; i < patterns->count; i++)
		free(patterns->list[i]);
	free(patterns->list);
}

void ksled_filter_free(struct ksled_filter *filter)
{
	if (!filter)
		return;
	patterns_free(&filter->include);
	patterns_free(&filter->exclude);
	free(filter);
}

static int patterns_add(struct patterns *patterns, const char *pattern)
{
	char **list = ksled__grow(patterns->list, patterns->count, sizeof(*list));

	if (!list)
		return fail_nomem();
	patterns->list = list;
	list[patterns->count] = strdup(pattern);
	if (!list[patterns->count])
		return fail_nomem();
	patterns->count++;
	return 0;
}

int ksled_filter_include(struct ksled_filter *filter, const char *pattern)
{
	return patterns_add(&filter->include, pattern);
}

int ksled_filter_exclude(struct ksled_filter *filter, const char *pattern)
{
	return patterns_add(&filter->exclude, pattern);
}

void ksled_filter_set_threshold(struct ksled_filter *filter, uint32_t instructions)
{
	filter->threshold = instructions;
}

void ksled_filter_set_tracepoints(struct ksled_filter *filter, bool wanted)
{
	filter->tracepoints = wanted;
}

static bool is_stub(const char *name)
{
	static const char * const prefixes[] = {
		"__traceiter_", "trace_event_raw_event_", "perf_trace_",
		"__bpf_trace_", "trace_raw_output_", "__probestub_",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return false;
}

bool ksled_filter_match(const struct ksled_filter *filter, const struct ksled_func *func)
{
	bool unwanted_stub = !filter->tracepoints && is_stub(func->name);

	if (func->instructions < filter->threshold &&
	    !(func->flags & (KSLED_FN_LOOP | KSLED_FN_ALWAYS)))
		return false;
	for (size_t i = 0; i < filter->exclude.count; i++) {
		if (ksled_func_match(func, filter->exclude.list[i]))
			return false;
	}
	for (size_t i = 0; i < filter->include.count; i++) {
		const char *pattern = filter->include.list[i], *glob = skip_module(pattern);

		/* A pattern that spells out a stub's prefix, or its id, asks for it. */
		if (unwanted_stub && !is_stub(glob) && !is_number(glob))
			continue;
		if (ksled_func_match(func, pattern))
			return true;
	}
	return !filter->include.count && !unwanted_stub;
}
