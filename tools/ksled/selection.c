// SPDX-License-Identifier: GPL-2.0
/* The options that choose modules and functions on the device. */
#include "selection.h"
#include "suggest.h"

struct ksled_filter *selection_filter(const struct selection *selection)
{
	struct ksled_filter *filter;

	if (!selection->modules.count)
		errx(EXIT_USAGE, "name a module with -m");

	check(ksled_filter_new(&filter));
	for (size_t i = 0; i < selection->include.count; i++)
		check(ksled_filter_include(filter, selection->include.list[i]));
	for (size_t i = 0; i < selection->exclude.count; i++)
		check(ksled_filter_exclude(filter, selection->exclude.list[i]));
	ksled_filter_set_threshold(filter, selection->threshold);
	ksled_filter_set_tracepoints(filter, selection->tracepoints);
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
		if (at->func < mod->nr_funcs)
			return ksled_mod_func(mod, at->func++);
	}
	return NULL;
}

static bool check_glob(const char *glob, const struct ksled_device *device)
{
	const char *colon = strchr(glob, ':');
	struct suggestions near = { .typed = colon ? colon + 1 : glob };
	const struct ksled_func *func;

	for (struct position at = {}; (func = next_func(device, &at));) {
		if (ksled_func_match(func, glob))
			return true;
	}
	for (struct position at = {}; (func = next_func(device, &at));)
		suggest_consider(&near, func->name);
	warnx("no function matches '%s'%s", glob, suggest_text(&near));
	return false;
}

static bool check_globs(const struct strings *globs, const struct ksled_device *device)
{
	for (size_t i = 0; i < globs->count; i++) {
		if (!check_glob(globs->list[i], device))
			return false;
	}
	return true;
}

bool selection_check_globs(const struct selection *selection, const struct ksled_device *device)
{
	return check_globs(&selection->include, device) && check_globs(&selection->exclude, device);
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
		const char *name = selection->modules.list[i];
		const struct ksled_mod *mod;
		size_t m = 0;

		while ((mod = ksled_device_mod(device, m)) && strcmp(mod->name, name))
			m++;
		if (!mod)
			return name;
	}
	return NULL;
}
