// SPDX-License-Identifier: GPL-2.0
/* Choosing functions by name and size. */
#include <ctype.h>
#include <fnmatch.h>

#include "base/util.h"

struct patterns {
	char **list;
	size_t count;
};

struct ksled_filter {
	struct patterns rules[KSLED_RULE_INCLUDE + 1];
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

/* A file can hold thousands of patterns, and most start unlike the name. */
static bool differs_at_once(const char *name, const char *pattern)
{
	size_t i = 0;

	while (name[i] == pattern[i] && (isalnum((u8)name[i]) || name[i] == '_'))
		i++;
	return (isalpha((u8)pattern[i]) || pattern[i] == '_') && !strchr(pattern, ':');
}

static bool match_pattern(const struct ksled_func *func, const char *pattern)
{
	const char *glob = skip_module(pattern), *hash = strrchr(glob, '#');

	if (glob != pattern && !match_module(func->module, pattern, glob - pattern - 1) &&
	    !match_module(func->mod->name, pattern, glob - pattern - 1))
		return false;
	if (is_number(glob))
		return strtoull(glob, NULL, 10) == func->id;
	if (!hash || !is_number(hash + 1))
		return match_name(func->name, glob);

	/* Ordinals count the functions of one exact name. */
	return strtoull(hash + 1, NULL, 10) == max_u64(func->ordinal, 1) &&
	       !fnmatch(strndupa(glob, hash - glob), func->name, 0);
}

bool ksled_func_match(const struct ksled_func *func, const char *pattern)
{
	return !(func->flags & KSLED_FN_UNATTACHED) && !differs_at_once(func->name, pattern) &&
	       match_pattern(func, pattern);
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
	for (size_t i = 0; i < ARRAY_SIZE(filter->rules); i++)
		patterns_free(&filter->rules[i]);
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

int ksled_filter_add(struct ksled_filter *filter, enum ksled_rule_kind kind, const char *pattern)
{
	if (kind >= ARRAY_SIZE(filter->rules))
		return fail(EINVAL, "%u is no kind of rule", kind);
	return patterns_add(&filter->rules[kind], pattern);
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

/* With @spelt_out, only a pattern that has a stub's prefix, or is an id, counts. */
static bool match_any(const struct patterns *patterns, const struct ksled_func *func,
		      bool spelt_out)
{
	for (size_t i = 0; i < patterns->count; i++) {
		const char *pattern = patterns->list[i];

		if (ksled_func_match(func, pattern) &&
		    (!spelt_out || is_stub(skip_module(pattern)) || is_number(skip_module(pattern))))
			return true;
	}
	return false;
}

bool ksled_filter_match(const struct ksled_filter *filter, const struct ksled_func *func)
{
	bool unwanted_stub = !filter->tracepoints && is_stub(func->name);
	const struct patterns *rules = filter->rules;

	if (func->flags & KSLED_FN_UNATTACHED || match_any(&rules[KSLED_RULE_EXCLUDE], func, false))
		return false;
	if (match_any(&rules[KSLED_RULE_ALWAYS], func, unwanted_stub))
		return true;
	if (match_any(&rules[KSLED_RULE_NEVER], func, false))
		return false;
	if (func->instructions < filter->threshold &&
	    !(func->flags & (KSLED_FN_LOOP | KSLED_FN_ALWAYS | KSLED_FN_UNREAD)))
		return false;

	if (rules[KSLED_RULE_INCLUDE].count)
		return match_any(&rules[KSLED_RULE_INCLUDE], func, unwanted_stub);
	return !unwanted_stub && (filter->threshold || !rules[KSLED_RULE_ALWAYS].count);
}

/* What a sanitizer has put before every access to memory is no call of the program's. */
static bool is_instrumentation(const char *name)
{
	static const char * const prefixes[] = {
		"__asan_", "__kasan_check_", "__tsan_", "__kcsan_", "__msan_", "__sanitizer_", "__fentry__",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!strncmp(name, prefixes[i], strlen(prefixes[i])))
			return true;
	}
	return false;
}

bool ksled__filter_takes_callee(const struct ksled_filter *filter, const struct ksled_func *func)
{
	if (!func->traceable || is_instrumentation(func->name))
		return false;
	return !filter || !(match_any(&filter->rules[KSLED_RULE_EXCLUDE], func, false) ||
			    match_any(&filter->rules[KSLED_RULE_NEVER], func, false));
}
