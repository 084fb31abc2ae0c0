// SPDX-License-Identifier: GPL-2.0
/* What other modules call to own sleds. Each hook is one owner, whose sleds call a handler. */
#include <linux/export.h>

#include "base/kernel.h"
#include "handler.h"
#include "hook.h"
#include "patch/reclaim.h"
#include "patch/select.h"
#include "text/module/module.h"

#define for_each_hook(hook) \
	for ((hook) = ksled_hooks; (hook) < ksled_hooks + KSLED_HOOK_SLOTS; (hook)++)

static struct ksled_hook *hook_create(const struct ksled_source *source, const void *opener)
{
	struct ksled_hook *hook;
	struct ksled_text *text;
	bool fits;
	int err;

	err = ksled_kernel_locked_down();
	if (err)
		return ERR_PTR(err);
	for_each_hook(hook)
		if (!hook->owner)
			break;
	if (hook == ksled_hooks + KSLED_HOOK_SLOTS)
		return ERR_PTR(-ENOSPC);

	text = ksled_text_get(source, false);
	if (IS_ERR(text))
		return ERR_CAST(text);
	fits = text->nr_funcs < BIT(KSLED_HOOK_ID_BITS);
	if (fits)
		hook->owner = ksled_owner_create(&ksled_handler_consumer, text,
						 ((hook - ksled_hooks) << KSLED_HOOK_ID_BITS) + 1, 0);
	ksled_text_put(text);
	hook->opener = opener;
	return hook->owner ? hook : ERR_PTR(fits ? -ENOMEM : -ENOSPC);
}

static void hook_destroy(struct ksled_hook *hook)
{
	/* A handler can be reading the names. */
	ksled_handler_replace(hook, NULL);
	ksled_select_drop(hook->owner, false);
	ksled_owner_destroy(hook->owner);
	/* The slot's next handler must not be told of this one's sleds. */
	ksled_stubs_reclaim();
	hook->owner = NULL;
}

struct ksled_hook *__ksled_hook_open(const char *module, const struct module *owner)
{
	struct ksled_source source;
	struct ksled_hook *hook;
	int err;

	mutex_lock(&ksled_lock);
	err = strcmp(module, KBUILD_MODNAME) ? ksled_module_find(module, &source) : -EINVAL;
	hook = err ? ERR_PTR(err) : hook_create(&source, owner);
	mutex_unlock(&ksled_lock);
	return hook;
}
EXPORT_SYMBOL_GPL(__ksled_hook_open);

struct ksled_hook *ksled_hook_open_self(struct module *self)
{
	struct ksled_source source;
	struct ksled_hook *hook;
	int err;

	mutex_lock(&ksled_lock);
	err = ksled_module_describe(self, &source);
	hook = err ? ERR_PTR(err) : hook_create(&source, self);
	mutex_unlock(&ksled_lock);
	return hook;
}
EXPORT_SYMBOL_GPL(ksled_hook_open_self);

void ksled_hook_close(struct ksled_hook *hook)
{
	if (IS_ERR_OR_NULL(hook))
		return;
	mutex_lock(&ksled_lock);
	hook_destroy(hook);
	mutex_unlock(&ksled_lock);
}
EXPORT_SYMBOL_GPL(ksled_hook_close);

/* @source is going. Leave nothing that would call it, or outlast ksled. */
void ksled_hooks_forget(const struct ksled_source *source)
{
	struct ksled_hook *hook;

	for_each_hook(hook) {
		if (hook->owner && hook->opener == source->handle) {
			pr_notice("%s: closing the hook that it left on %s\n", source->name,
				  hook->owner->text->source.name);
			hook_destroy(hook);
		} else if (source->ops->contains(source, (unsigned long)hook->handler)) {
			ksled_handler_replace(hook, NULL);
		}
	}
}

static void hook_handle(struct ksled_hook *hook, ksled_handler_t handler)
{
	mutex_lock(&ksled_lock);
	ksled_handler_replace(hook, handler);
	mutex_unlock(&ksled_lock);
}

int ksled_hook_set_handler(struct ksled_hook *hook, ksled_handler_t handler)
{
	if (!handler)
		return -EINVAL;
	hook_handle(hook, handler);
	return 0;
}
EXPORT_SYMBOL_GPL(ksled_hook_set_handler);

void ksled_hook_remove_handler(struct ksled_hook *hook)
{
	hook_handle(hook, NULL);
}
EXPORT_SYMBOL_GPL(ksled_hook_remove_handler);

u32 ksled_hook_max_id(const struct ksled_hook *hook)
{
	return hook->owner->text->nr_funcs;
}
EXPORT_SYMBOL_GPL(ksled_hook_max_id);

static const struct ksled_text_func *hook_func(const struct ksled_hook *hook, u32 id)
{
	return id - 1 < ksled_hook_max_id(hook) ? &hook->owner->text->funcs[id - 1] : NULL;
}

static int hook_change(struct ksled_hook *hook, u32 id, bool patch)
{
	const struct ksled_text_func *func = hook_func(hook, id);
	unsigned long *named = NULL;
	int err;

	if (func) {
		named = ksled_text_new_set(hook->owner->text);
		if (!named)
			return -ENOMEM;
		__set_bit(id - 1, named);
	} else if (id != KSLED_HOOK_ALL) {
		return -EINVAL;
	}

	mutex_lock(&ksled_lock);
	if (!patch)
		err = ksled_select_remove(hook->owner, named);
	else if (func && func->reason)
		err = func->reason == KSLED_REASON_GONE ? -ESTALE : -EOPNOTSUPP;
	else
		err = ksled_select_add(hook->owner, named);
	mutex_unlock(&ksled_lock);
	bitmap_free(named);
	return err;
}

int ksled_hook_patch(struct ksled_hook *hook, u32 id)
{
	return hook_change(hook, id, true);
}
EXPORT_SYMBOL_GPL(ksled_hook_patch);

int ksled_hook_unpatch(struct ksled_hook *hook, u32 id)
{
	return hook_change(hook, id, false);
}
EXPORT_SYMBOL_GPL(ksled_hook_unpatch);

const char *ksled_hook_name(const struct ksled_hook *hook, u32 id)
{
	return hook_func(hook, id) ? ksled_func_name(hook->owner->text, id - 1) : NULL;
}
EXPORT_SYMBOL_GPL(ksled_hook_name);

u32 ksled_hook_id(const struct ksled_hook *hook, const char *name)
{
	u32 id;

	for (id = 1; id <= ksled_hook_max_id(hook); id++)
		if (!strcmp(ksled_hook_name(hook, id), name))
			return id;
	return 0;
}
EXPORT_SYMBOL_GPL(ksled_hook_id);

unsigned long ksled_hook_address(const struct ksled_hook *hook, u32 id)
{
	const struct ksled_text_func *func = hook_func(hook, id);

	return func && !ksled_func_is_gone(hook->owner->text, id - 1) ? func->addr : 0;
}
EXPORT_SYMBOL_GPL(ksled_hook_address);
