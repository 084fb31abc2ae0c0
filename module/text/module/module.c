// SPDX-License-Identifier: GPL-2.0
/*
 * Modules as a source of text.
 *
 * No reference is taken on a module, as that would make a concurrent rmmod fail.
 * Instead, the kernel frees none of its text before the notifier here has run, and
 * that needs ksled_lock.
 */
#include "base/kernel.h"
#include "maps.h"
#include "module.h"
#include "symbols.h"
#include "text/landmarks.h"

static bool module_contains(const struct ksled_source *source, unsigned long addr)
{
	return within_module(addr, source->handle);
}

static void module_add_landmarks(const struct ksled_source *source, struct ksled_landmarks *marks)
{
	const struct module *mod = source->handle;

	/* The exception table is trimmed just after the module goes live. */
	ksled_modules_lock();
#ifdef CONFIG_JUMP_LABEL
	ksled_landmarks_add_jumps(marks, mod->jump_entries, mod->num_jump_entries);
#endif
#ifdef CONFIG_HAVE_STATIC_CALL_INLINE
	ksled_landmarks_add_static_calls(marks, mod->static_call_sites, mod->num_static_call_sites);
#endif
#ifdef CONFIG_GENERIC_BUG
	ksled_landmarks_add_bugs(marks, mod->bug_table, mod->num_bugs);
#endif
	ksled_landmarks_add_fixups(marks, mod->extable, mod->num_exentries);
	ksled_modules_unlock();
	ksled_maps_list(source, marks);
}

static void module_find_entries(struct ksled_text *text)
{
	ksled_symbols_find_entries(text);
	ksled_maps_find_entries(text);
	ksled_symbols_find_annotations(text);
}

static const struct ksled_source_ops module_ops = {
	.contains = module_contains,
	.add_symbols = ksled_symbols_add,
	.find_entries = module_find_entries,
	.add_landmarks = module_add_landmarks,
};

static void source_init(struct ksled_source *source, struct module *mod, bool live)
{
	*source = (struct ksled_source) { .ops = &module_ops, .handle = mod, .live = live };
	strscpy(source->name, mod->name, sizeof(source->name));
}

/* Returns -ENOENT unless @mod is live, or is the caller and has its init still to finish. */
int ksled_module_describe(struct module *mod, struct ksled_source *source)
{
	enum module_state state = READ_ONCE(mod->state);

	lockdep_assert_held(&ksled_lock);

	source_init(source, mod, state == MODULE_STATE_LIVE);
	return state == MODULE_STATE_COMING || state == MODULE_STATE_LIVE ? 0 : -ENOENT;
}

/* Finds only a live module. */
int ksled_module_find(const char *name, struct ksled_source *source)
{
	struct module *mod;
	bool found;

	ksled_modules_lock();
	mod = ksled_modules_find(name);
	found = mod && !ksled_module_describe(mod, source) && source->live;
	ksled_modules_unlock();
	return found ? 0 : -ENOENT;
}

/* Finds the module that has the code at @addr, which something must keep from being freed. */
int ksled_module_at(unsigned long addr, struct ksled_source *source)
{
	struct module *mod = ksled_modules_at(addr);

	if (!mod)
		return -ENOENT;
	source_init(source, mod, READ_ONCE(mod->state) != MODULE_STATE_COMING);
	return 0;
}

u32 ksled_modules_generation;
static ksled_source_watcher_t module_watcher;

/* The only load that is ever failed is one with a bad map of sleds. */
static int module_notify(struct notifier_block *block, unsigned long state, void *mod)
{
	struct ksled_source source;
	int err = 0;

	source_init(&source, mod, state != MODULE_STATE_COMING);
	mutex_lock(&ksled_lock);
	if (state == MODULE_STATE_COMING) {
		WRITE_ONCE(ksled_modules_generation, ksled_modules_generation + 1);
		err = ksled_maps_check(mod);
		if (!err)
			module_watcher(&source, KSLED_SOURCE_COMING);
	} else {
		module_watcher(&source, state == MODULE_STATE_LIVE ? KSLED_SOURCE_LIVE :
								     KSLED_SOURCE_GOING);
	}
	mutex_unlock(&ksled_lock);
	return notifier_from_errno(err);
}

/* After jump labels, static calls and kprobes have dealt with the module. */
static struct notifier_block module_block = {
	.notifier_call = module_notify,
	.priority = -100,
};

/* Have @watcher told, under ksled_lock, of what happens to any module. */
int __init ksled_modules_watch(ksled_source_watcher_t watcher)
{
	module_watcher = watcher;
	return register_module_notifier(&module_block);
}

void ksled_modules_unwatch(void)
{
	unregister_module_notifier(&module_block);
}
