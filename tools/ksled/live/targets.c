// SPDX-License-Identifier: GPL-2.0
/* From what follows -m to what is attached: modules, built-in modules and the kernel. */
#include <fnmatch.h>

#include "builtin.h"
#include "print/units.h"
#include "suggest.h"
#include "targets.h"

static void add_once(struct strings *names, const char *name)
{
	if (!strings_have(names, name))
		strings_add_copy(names, name);
}

/* Add to @names those of @paths that @glob matches, less those in @except. This frees @paths. */
static bool add_matches(struct strings *names, struct strings paths, const char *glob,
			const struct strings *except)
{
	bool found = false;

	for (size_t i = 0; i < paths.count; i++) {
		struct module_name name = module_name(paths.list[i]);

		if (fnmatch(glob, name.s, 0) || !strcmp(name.s, "ksled"))
			continue;
		found = true;
		if (!strings_have(except, name.s))
			add_once(names, name.s);
	}
	modules_free(&paths);
	return found;
}

/* No glob matches the kernel itself, which is too much to get by accident. */
static void find_glob(struct targets *targets, const char *glob)
{
	bool found = add_matches(&targets->modules, modules_loaded(), glob, &targets->modules);

	found |= add_matches(&targets->later, modules_installed(), glob, &targets->modules);
	found |= add_matches(&targets->guesses, modules_built_in(), glob, &targets->builtins);
	if (!found)
		errx(EXIT_FAILURE, "no module that is loaded, installed or built in matches '%s'", glob);
}

static _Noreturn void refuse_unknown(const char *name)
{
	struct strings lists[] = { modules_loaded(), modules_installed(), modules_built_in() };
	struct suggestions near = { .typed = name };

	suggest_consider(&near, KSLED_VMLINUX);
	for (size_t l = 0; l < ARRAY_SIZE(lists); l++) {
		for (size_t i = 0; i < lists[l].count; i++)
			suggest_consider(&near, module_name(lists[l].list[i]).s);
	}
	errx(EXIT_FAILURE, "no module %s is loaded or installed%s", name, suggest_text(&near));
}

static void find_name(struct targets *targets, const char *name, bool anything)
{
	enum module_state state = module_state(name);

	if (state == MODULE_UNKNOWN && !anything)
		refuse_unknown(name);
	add_once(state == MODULE_BUILT_IN ? &targets->builtins : &targets->modules, name);
}

void targets_find(struct targets *targets, const struct strings *typed, bool anything)
{
	for (size_t i = 0; i < typed->count; i++) {
		if (!strcmp(typed->list[i], KSLED_VMLINUX))
			targets->kernel = true;
		else if (!strpbrk(typed->list[i], "*?["))
			find_name(targets, typed->list[i], anything);
	}
	for (size_t i = 0; i < typed->count; i++) {
		if (strpbrk(typed->list[i], "*?["))
			find_glob(targets, typed->list[i]);
	}
}

static bool attach_builtin(struct ksled_device *device, const char *name)
{
	struct strings paths = modules_built_in();
	const char *path = NULL;
	bool found;

	for (size_t i = 0; i < paths.count; i++) {
		if (!strcmp(module_name(paths.list[i]).s, name))
			path = paths.list[i];
	}
	found = builtin_attach(device, name, path);
	modules_free(&paths);
	return found;
}

void targets_attach(const struct targets *targets, struct ksled_device *device, bool await)
{
	struct phrase missed = {};

	for (size_t i = 0; i < targets->modules.count; i++)
		check(ksled_device_attach(device, targets->modules.list[i], await));
	for (size_t i = 0; await && i < targets->later.count; i++)
		check(ksled_device_attach(device, targets->later.list[i], true));
	if (targets->kernel)
		check(ksled_device_attach(device, KSLED_VMLINUX, false));

	for (size_t i = 0; i < targets->builtins.count; i++) {
		if (!attach_builtin(device, targets->builtins.list[i]))
			errx(EXIT_FAILURE, "%s is built in, and none of its functions can be found; %s",
			     targets->builtins.list[i], "try -m vmlinux with -f");
	}
	for (size_t i = 0; i < targets->guesses.count; i++) {
		if (!attach_builtin(device, targets->guesses.list[i]))
			phrase_add(&missed, ", ", "%s", targets->guesses.list[i]);
	}
	if (missed.s)
		warnx("warning: found no functions for these built-in modules: %s", missed.s);
	free(missed.s);
}

bool targets_are_several(const struct targets *targets)
{
	return targets->modules.count + targets->later.count + targets->builtins.count +
	       targets->guesses.count + targets->kernel > 1;
}

bool target_is_seen(const char *typed, const struct ksled_device *device)
{
	const struct ksled_builtin *builtin;
	const struct ksled_mod *mod;

	for (size_t m = 0; (mod = ksled_device_mod(device, m)); m++) {
		if (mod->is_callees)
			continue;
		if (mod->is_kernel ? !strcmp(typed, mod->name) : !fnmatch(typed, mod->name, 0))
			return true;
		for (size_t i = 0; (builtin = ksled_mod_builtin(mod, i)); i++) {
			if (!fnmatch(typed, builtin->name, 0))
				return true;
		}
	}
	return false;
}
