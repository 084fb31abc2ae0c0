// SPDX-License-Identifier: GPL-2.0
/* The options that choose modules and functions on the device. */
#include "print/units.h"
#include "selection.h"
#include "suggest.h"

#define MAX_WARNINGS	5

static int add_rule(void *ctx, const struct ksled_rule *rule)
{
	struct rules *rules = ctx;

	rules->list = must(reallocarray(rules->list, rules->count + 1, sizeof(*rule)));
	rules->list[rules->count] = *rule;
	rules->list[rules->count++].pattern = must(strdup(rule->pattern));
	return 0;
}

void opt_rules(const struct opt *opt, const char *text)
{
	check(ksled_rules_read(text, add_rule, opt->value));
}

struct ksled_filter *selection_filter(const struct selection *selection)
{
	const struct rules *rules = &selection->rules;
	struct ksled_filter *filter;

	if (!selection->modules.count)
		errx(EXIT_USAGE, "name a module with -m");

	check(ksled_filter_new(&filter));
	for (size_t i = 0; i < selection->include.count; i++)
		check(ksled_filter_add(filter, KSLED_RULE_INCLUDE, selection->include.list[i]));
	for (size_t i = 0; i < selection->exclude.count; i++)
		check(ksled_filter_add(filter, KSLED_RULE_EXCLUDE, selection->exclude.list[i]));
	for (size_t i = 0; i < rules->count; i++)
		check(ksled_filter_add(filter, rules->list[i].kind, rules->list[i].pattern));
	ksled_filter_set_threshold(filter, selection->threshold);
	ksled_filter_set_tracepoints(filter, selection->tracepoints);
	return filter;
}

struct ksled_filter *filter_of_globs(const struct strings *globs)
{
	struct ksled_filter *filter;

	check(ksled_filter_new(&filter));
	for (size_t i = 0; i < globs->count; i++)
		check(ksled_filter_add(filter, KSLED_RULE_INCLUDE, globs->list[i]));
	return filter;
}

struct position {
	size_t mod;
	size_t func;
};

static const struct ksled_func *next_func(const struct ksled_device *device, struct position *at)
{
	const struct ksled_mod *mod;

	for (; (mod = ksled_device_mod(device, at->mod)); at->mod++, at->func = 0) {
		if (at->func < mod->nr_funcs && !mod->is_callees)
			return ksled_mod_func(mod, at->func++);
	}
	return NULL;
}

static bool has_match(const char *glob, const struct ksled_device *device)
{
	const struct ksled_func *func;

	for (struct position at = {}; (func = next_func(device, &at));) {
		if (ksled_func_match(func, glob))
			return true;
	}
	return false;
}

/* @rule is where the glob comes from, or NULL for an option. */
static void say_unmatched(const char *glob, const struct ksled_rule *rule,
			  const struct ksled_device *device)
{
	const char *colon = strchr(glob, ':');
	struct suggestions near = { .typed = colon ? colon + 1 : glob };
	const struct ksled_func *func;

	for (struct position at = {}; (func = next_func(device, &at));) {
		if (!(func->flags & KSLED_FN_UNATTACHED))
			suggest_consider(&near, func->name);
	}
	if (rule)
		warnx("%s: line %u: no function matches '%s'%s", rule->path, rule->line, glob,
		      suggest_text(&near));
	else
		warnx("no function matches '%s'%s", glob, suggest_text(&near));
}

bool selection_check_list(const struct strings *globs, const struct ksled_device *device)
{
	for (size_t i = 0; i < globs->count; i++) {
		if (!has_match(globs->list[i], device)) {
			say_unmatched(globs->list[i], NULL, device);
			return false;
		}
	}
	return true;
}

/* A file outlasts the builds of a module, and one build inlines what another does not. */
static bool check_rules(const struct selection *selection, const struct ksled_device *device)
{
	bool needed = false, found = selection->include.count;
	size_t unmatched = 0;

	for (size_t i = 0; i < selection->rules.count; i++) {
		const struct ksled_rule *rule = &selection->rules.list[i];

		needed |= rule->kind == KSLED_RULE_INCLUDE ||
			  (rule->kind == KSLED_RULE_ALWAYS && !selection->threshold);
		if (has_match(rule->pattern, device))
			found |= rule->kind != KSLED_RULE_NEVER;
		else if (unmatched++ < MAX_WARNINGS)
			say_unmatched(rule->pattern, rule, device);
	}
	if (unmatched > MAX_WARNINGS)
		warnx("in all, %zu lines match no function", unmatched);
	return found || !needed;
}

bool selection_check_globs(const struct selection *selection, const struct ksled_device *device)
{
	return selection_check_list(&selection->include, device) &&
	       selection_check_list(&selection->exclude, device) && check_rules(selection, device);
}

bool selection_check_traceable(const struct ksled_filter *filter, const struct ksled_device *device)
{
	const struct ksled_func *func, *refused = NULL;

	for (struct position at = {}; (func = next_func(device, &at));) {
		if (!ksled_filter_match(filter, func))
			continue;
		if (func->traceable)
			return true;
		refused = refused ?: func;
	}
	if (refused)
		warnx("no selected function can be traced (%s: %s)", refused->name,
		      ksled_func_reason(refused));
	else
		warnx("the selection leaves no function to trace");
	return false;
}

const char *selection_unseen(const struct selection *selection, const struct ksled_device *device)
{
	for (size_t i = 0; i < selection->modules.count; i++) {
		if (!target_is_seen(selection->modules.list[i], device))
			return selection->modules.list[i];
	}
	return NULL;
}

static struct ksled_filter *filter_of_glob(const char *glob)
{
	struct ksled_filter *filter = filter_of_globs(&(struct strings){ &glob, 1 });

	ksled_filter_set_tracepoints(filter, true);
	return filter;
}

bool selection_check_glob(const char *glob, const struct ksled_device *device)
{
	struct ksled_filter *filter = filter_of_glob(glob);
	bool found = selection_check_list(&(struct strings){ &glob, 1 }, device) &&
		     selection_check_traceable(filter, device);

	ksled_filter_free(filter);
	return found;
}

void selection_decode_glob(const char *glob, struct ksled_device *device)
{
	struct ksled_filter *filter = filter_of_glob(glob);

	check(ksled_device_decode(device, filter));
	ksled_filter_free(filter);
}
