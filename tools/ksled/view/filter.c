// SPDX-License-Identifier: GPL-2.0
/* The filters that views share: which calls of a trace are looked at. */
#include <ctype.h>
#include <fnmatch.h>

#include "filter.h"
#include "suggest.h"

#define GROUP_INCLUDED	(1U << 0)
#define GROUP_EXCLUDED	(1U << 1)
#define GROUP_UNDER	(1U << 2)
#define GROUP_IN_MODULE	(1U << 3)

struct pass {
	const struct filter *filter;
	const struct ksled_pair_ops *ops;
	void *ctx;
};

static bool parse_number(const char **text, uint32_t *number)
{
	char *end;
	uint64_t value = strtoull(*text, &end, 10);
	bool valid = isdigit((unsigned char)**text) && value <= UINT32_MAX;

	*number = value;
	*text = end;
	return valid;
}

void opt_ranges(const struct opt *opt, const char *text)
{
	struct ranges *ranges = opt->value;
	const char *at = text;

	do {
		struct range range;
		bool valid = parse_number(&at, &range.first);

		range.last = range.first;
		if (valid && *at == '-') {
			at++;
			valid = parse_number(&at, &range.last);
		}
		if (!valid || range.last < range.first || (*at && *at != ','))
			opt_refuse(opt, text, "numbers such as 3 or 0,4-7");
		ranges->list = must(reallocarray(ranges->list, ranges->count + 1, sizeof(range)));
		ranges->list[ranges->count++] = range;
	} while (*at++);
}

/* @groups and @near may be NULL. */
static bool mark(const struct ksled_trace *trace, const char *pattern, uint8_t *groups, uint8_t bit,
		 struct suggestions *near)
{
	const struct ksled_mod *mod;
	bool found = false;

	for (size_t m = 0; (mod = ksled_trace_mod(trace, m)); m++) {
		for (uint32_t i = 0; i < mod->nr_funcs; i++) {
			const struct ksled_func *func = ksled_mod_func(mod, i);
			bool match = ksled_func_match(func, pattern);

			found |= match;
			if (match && groups)
				groups[func->group] |= bit;
			if (!found && near)
				suggest_consider(near, func->name);
		}
	}
	return found;
}

void mark_functions(const struct ksled_trace *trace, const char *pattern, uint8_t *groups,
		    uint8_t bit)
{
	const char *colon = strchr(pattern, ':');
	struct suggestions near = { .typed = colon ? colon + 1 : pattern };

	if (!mark(trace, pattern, groups, bit, &near))
		errx(EXIT_FAILURE, "no function in the trace matches '%s'%s", pattern,
		     suggest_text(&near));
}

static void mark_all(struct filter *filter, const struct ksled_trace *trace,
		     const struct strings *patterns, uint8_t bit)
{
	for (size_t i = 0; i < patterns->count; i++) {
		if (filter->peer && mark(filter->peer, patterns->list[i], NULL, 0, NULL))
			mark(trace, patterns->list[i], filter->groups, bit, NULL);
		else
			mark_functions(trace, patterns->list[i], filter->groups, bit);
	}
}

/* It names the calls that it wants, so what lies outside every call is not wanted. */
static bool is_choosy(const struct filter *filter)
{
	return filter->modules.count || filter->include.count || filter->under.count;
}

/* A built-in module that has a name in the trace is no longer vmlinux. @groups may be NULL. */
static bool mark_module(const struct ksled_trace *trace, const char *glob, uint8_t *groups,
			struct suggestions *near)
{
	const char *last = NULL;
	const struct ksled_mod *mod;
	bool match = false, found = false;

	for (size_t m = 0; (mod = ksled_trace_mod(trace, m)); m++) {
		for (uint32_t i = 0; i < mod->nr_funcs; i++) {
			const struct ksled_func *func = ksled_mod_func(mod, i);

			if (func->module != last) {
				last = func->module;
				match = !fnmatch(glob, last, 0);
				suggest_consider(near, last);
			}
			found |= match;
			if (match && groups)
				groups[func->group] |= GROUP_IN_MODULE;
		}
	}
	return found;
}

static void keep_to_modules(struct filter *filter, const struct ksled_trace *trace)
{
	for (size_t i = 0; i < filter->modules.count; i++) {
		struct suggestions near = { .typed = filter->modules.list[i] };

		if (!mark_module(trace, near.typed, filter->groups, &near) &&
		    !(filter->peer && mark_module(filter->peer, near.typed, NULL, &near)))
			errx(EXIT_FAILURE, "no module in the trace matches '%s'%s", near.typed,
			     suggest_text(&near));
	}
	for (size_t i = 0; filter->modules.count && i < ksled_trace_nr_groups(trace); i++) {
		if (!(filter->groups[i] & GROUP_IN_MODULE))
			filter->groups[i] |= GROUP_EXCLUDED;
	}
}

void filter_init(struct filter *filter, const struct ksled_trace *trace, uint64_t first_tsc)
{
	uint32_t khz = ksled_trace_get_info(trace)->tsc_khz;
	size_t nr_groups = ksled_trace_nr_groups(trace);

	if (filter->until_ns && filter->until_ns <= filter->since_ns)
		errx(EXIT_USAGE, "--until must be later than --since");
	filter->since = first_tsc + ns_to_cycles(filter->since_ns, khz);
	filter->until = filter->until_ns ? first_tsc + ns_to_cycles(filter->until_ns, khz) :
					   UINT64_MAX;
	filter->min = ns_to_cycles(filter->min_ns, khz);

	filter->groups = zalloc(nr_groups, 1);
	if (!filter->include.count)
		memset(filter->groups, GROUP_INCLUDED, nr_groups);
	mark_all(filter, trace, &filter->include, GROUP_INCLUDED);
	mark_all(filter, trace, &filter->exclude, GROUP_EXCLUDED);
	mark_all(filter, trace, &filter->under, GROUP_UNDER);
	keep_to_modules(filter, trace);

	filter->narrowed = is_choosy(filter) || filter->exclude.count ||
			   filter->comms.count || filter->pids.count || filter->cpus.count ||
			   filter->contexts || filter->since_ns || filter->until_ns;
}

void filter_uninit(struct filter *filter)
{
	free(filter->groups);
}

void filter_set_window(struct filter *filter, uint64_t start, uint64_t end)
{
	/* What only touches the window is outside it, unless the window is a mere instant. */
	filter->ends_from = start + (start < end);
	filter->until = end + (start == end);
	filter->since = 0;
	filter->windowed = true;
	filter->narrowed = true;
}

static bool misses_window(const struct filter *filter, uint64_t start, uint64_t end)
{
	return filter->windowed && (start >= filter->until || end < filter->ends_from);
}

static bool in_ranges(const struct ranges *ranges, uint32_t number)
{
	for (size_t i = 0; i < ranges->count; i++) {
		if (number >= ranges->list[i].first && number <= ranges->list[i].last)
			return true;
	}
	return !ranges->count;
}

static bool has_name(const struct strings *globs, const char *name)
{
	for (size_t i = 0; i < globs->count; i++) {
		if (!strcmp(globs->list[i], name) || !fnmatch(globs->list[i], name, 0))
			return true;
	}
	return !globs->count;
}

static bool has_place(const struct filter *filter, const struct ksled_thread *thread, uint32_t cpu,
		      uint64_t tsc)
{
	return tsc >= filter->since && tsc < filter->until && in_ranges(&filter->cpus, cpu) &&
	       (in_ranges(&filter->pids, thread->pid) || in_ranges(&filter->pids, thread->tgid)) &&
	       has_name(&filter->comms, thread->comm);
}

static bool has_context(const struct filter *filter, uint32_t context)
{
	return !filter->contexts || filter->contexts & 1U << context;
}

bool filter_admits(const struct filter *filter, struct ksled_call *call)
{
	uint8_t group = filter->groups[call->func->group];

	if (group & GROUP_UNDER || (call->parent && call->parent->flags & CALL_UNDER))
		call->flags |= CALL_UNDER;
	else if (filter->under.count)
		return false;

	if ((group & (GROUP_INCLUDED | GROUP_EXCLUDED)) != GROUP_INCLUDED ||
	    !has_context(filter, call->context) ||
	    !has_place(filter, call->thread, call->cpu, call->start))
		return false;
	call->flags |= CALL_PASSED;
	return true;
}

static int begin(void *ctx, struct ksled_call *call)
{
	const struct pass *pass = ctx;

	if (filter_admits(pass->filter, call))
		return pass->ops->begin ? pass->ops->begin(pass->ctx, call) : 0;
	call->flags |= KSLED_CALL_IGNORED;
	return 0;
}

static int end(void *ctx, struct ksled_call *call)
{
	const struct pass *pass = ctx;

	return call->flags & CALL_PASSED && pass->ops->end ? pass->ops->end(pass->ctx, call) : 0;
}

/* A pause belongs to the innermost call that passes. */
static int pass_pause(const struct pass *pass, const struct ksled_pause *whole,
		      int (*callback)(void *ctx, const struct ksled_pause *pause))
{
	const struct filter *filter = pass->filter;
	struct ksled_pause pause = *whole;

	if (pause.call && !(pause.call->flags & CALL_PASSED))
		pause.call = filter_parent(filter, pause.call);
	if (!pause.call &&
	    (is_choosy(filter) || !has_place(filter, pause.thread, pause.cpu, pause.start)))
		return 0;
	return callback ? callback(pass->ctx, &pause) : 0;
}

static int switch_out(void *ctx, const struct ksled_pause *pause)
{
	const struct pass *pass = ctx;

	return pass_pause(pass, pause, pass->ops->switch_out);
}

static int switch_in(void *ctx, const struct ksled_pause *pause)
{
	const struct pass *pass = ctx;

	if (misses_window(pass->filter, pause->start, pause->end))
		return 0;
	return pass_pause(pass, pause, pass->ops->switch_in);
}

static int still_out(void *ctx, const struct ksled_pause *pause)
{
	const struct pass *pass = ctx;

	return pass_pause(pass, pause, pass->ops->still_out);
}

static int gap(void *ctx, const struct ksled_event *event)
{
	const struct pass *pass = ctx;

	return pass->ops->gap ? pass->ops->gap(pass->ctx, event) : 0;
}

static int other(void *ctx, const struct ksled_event *event)
{
	const struct pass *pass = ctx;

	return pass->ops->other ? pass->ops->other(pass->ctx, event) : 0;
}

/* A message belongs to the innermost call that passes, as a pause does. */
static int message(void *ctx, const struct ksled_event *event, struct ksled_call *call)
{
	const struct pass *pass = ctx;
	const struct filter *filter = pass->filter;

	if (misses_window(filter, event->tsc, event->tsc + 1))
		return 0;
	if (call && !(call->flags & CALL_PASSED))
		call = filter_parent(filter, call);
	if (!call && (is_choosy(filter) || !has_context(filter, event->context) ||
		      !has_place(filter, event->thread, event->cpu, event->tsc)))
		return 0;
	return pass->ops->message ? pass->ops->message(pass->ctx, event, call) : 0;
}

int filter_pair(const struct filter *filter, struct ksled_reader *reader,
		const struct ksled_pair_ops *ops, void *ctx)
{
	static const struct ksled_pair_ops narrowing = {
		.begin = begin,
		.end = end,
		.switch_out = switch_out,
		.switch_in = switch_in,
		.gap = gap,
		.other = other,
		.message = message,
		.still_out = still_out,
	};
	struct pass pass = { filter, ops, ctx };
	struct ksled_pair_ops used = filter->narrowed ? narrowing : *ops;

	used.size = sizeof(used);
	used.flags = ops->flags;
	return ksled_reader_pair(reader, &used, filter->narrowed ? &pass : ctx);
}
