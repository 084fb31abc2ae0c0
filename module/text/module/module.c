// SPDX-License-Identifier: GPL-2.0
/*
 * Modules as a source of text.
 *
 * No reference is taken on a module, as that would make a concurrent rmmod fail.
 * Instead, the kernel frees none of its text before the notifier here has run, and
 * that needs ksled_lock.
 */
#include <linux/bug.h>
#include <linux/jump_label.h>
#include <linux/static_call.h>
#include <asm/extable.h>

#include "base/kernel.h"
#include "maps.h"
#include "module.h"
#include "symbols.h"
#include "text/landmarks.h"

static bool module_contains(const struct ksled_source *source, unsigned long addr)
{
	return within_module(addr, source->handle);
}

static unsigned long relative(const s32 *offset)
{
	return (unsigned long)offset_to_ptr(offset);
}

static void module_add_landmarks(const struct ksled_source *source, struct ksled_landmarks *marks)
{
	const struct module *mod = source->handle;
	u32 i;

	/* The exception table is trimmed just after the module goes live. */
	ksled_modules_lock();
#ifdef CONFIG_JUMP_LABEL
	for (i = 0; i < mod->num_jump_entries; i++)
		ksled_landmarks_add(marks, KSLED_LANDMARK_JUMP_LABEL,
				    jump_entry_code(&mod->jump_entries[i]),
				    jump_entry_target(&mod->jump_entries[i]));
#endif
#ifdef CONFIG_HAVE_STATIC_CALL_INLINE
	for (i = 0; i < mod->num_static_call_sites; i++) {
		const struct static_call_site *site = &mod->static_call_sites[i];
		bool tail = relative(&site->key) & STATIC_CALL_SITE_TAIL;

		ksled_landmarks_add(marks,
				    tail ? KSLED_LANDMARK_STATIC_TAIL : KSLED_LANDMARK_STATIC_CALL,
				    relative(&site->addr), 0);
	}
#endif
#ifdef CONFIG_GENERIC_BUG
	for (i = 0; i < mod->num_bugs; i++)
		if (mod->bug_table[i].flags & BUGFLAG_WARNING)
			ksled_landmarks_add(marks, KSLED_LANDMARK_WARN,
					    relative(&mod->bug_table[i].bug_addr_disp), 0);
#endif
	for (i = 0; i < mod->num_exentries; i++)
		ksled_landmarks_add(marks, KSLED_LANDMARK_FIXUP, relative(&mod->extable[i].insn),
				    relative(&mod->extable[i].fixup));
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

static ksled_source_watcher_t module_watcher;

/* The only load that is ever failed is one with a bad map of sleds. */
static int module_notify(struct notifier_block *block, unsigned long state, void *mod)
{
	struct ksled_source source;
	int err = 0;

	source_init(&source, mod, state != MODULE_STATE_COMING);
	mutex_lock(&ksled_lock);
	if (state == MODULE_STATE_COMING) {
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
