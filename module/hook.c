// SPDX-License-Identifier: GPL-2.0
/*
 * Let other modules own sleds. A hook is a client with no file and one view,
 * whose recorder calls a handler.
 */
#include <linux/export.h>

#include "client.h"
#include "handler.h"
#include "hook.h"
#include "kernel.h"
#include "select.h"
#include "stub.h"

#define for_each_hook(hook) \
	for ((hook) = ksled_hooks; (hook) < ksled_hooks + KSLED_HOOK_SLOTS; (hook)++)

static struct ksled_hook *hook_create(struct module *mod, bool live, const struct module *owner)
{
	struct ksled_client *client;
	struct ksled_hook *hook;
	struct ksled_view *view;
	int err;

	err = ksled_kernel_locked_down();
	if (err)
		return ERR_PTR(err);
	for_each_hook(hook)
		if (!hook->view)
			break;
	if (hook == ksled_hooks + KSLED_HOOK_SLOTS)
		return ERR_PTR(-ENOSPC);

	client = ksled_client_create();
	if (!client)
		return ERR_PTR(-ENOMEM);
	client->recorder = &ksled_hook_recorder;
	client->nr_functions = (hook - ksled_hooks) << KSLED_HOOK_ID_BITS;

	view = ksled_client_attach(client, mod, live);
	if (IS_ERR(view) || view->target->nr_funcs >= BIT(KSLED_HOOK_ID_BITS)) {
		ksled_client_destroy(client);
		return IS_ERR(view) ? ERR_CAST(view) : ERR_PTR(-ENOSPC);
	}
	hook->view = view;
	hook->owner = owner;
	return hook;
}

static void hook_destroy(struct ksled_hook *hook)
{
	/* A handler can be reading the names. */
	ksled_handler_replace(hook, NULL);
	ksled_client_destroy(hook->view->client);
	/* The slot's next handler must not be told of this one's sleds. */
	ksled_stubs_reclaim();
	*hook = (struct ksled_hook) { };
}

struct ksled_hook *__ksled_hook_open(const char *module, const struct module *owner)
{
	struct ksled_hook *hook;
	struct module *mod;

	mutex_lock(&ksled_lock);
	mod = ksled_find_live_module(module);
	if (!mod || mod == THIS_MODULE)
		hook = ERR_PTR(mod ? -EINVAL : -ENOENT);
	else
		hook = hook_create(mod, true, owner);
	mutex_unlock(&ksled_lock);
	return hook;
}
EXPORT_SYMBOL_GPL(__ksled_hook_open);

struct ksled_hook *ksled_hook_open_self(struct module *self)
{
	struct ksled_hook *hook = ERR_PTR(-ENOENT);
	enum module_state state;

	/* In either state, the notifier that frees what the state has still needs the lock. */
	mutex_lock(&ksled_lock);
	state = READ_ONCE(self->state);
	if (state == MODULE_STATE_COMING || state == MODULE_STATE_LIVE)
		hook = hook_create(self, state == MODULE_STATE_LIVE, self);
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

/* @mod is going. Leave nothing that would call it, or outlast ksled. */
void ksled_hooks_forget(const struct module *mod)
{
	struct ksled_hook *hook;

	for_each_hook(hook) {
		if (hook->view && hook->owner == mod) {
			pr_notice("%s: closing the hook that it left on %s\n", mod->name,
				  hook->view->target->name);
			hook_destroy(hook);
		} else if (within_module((unsigned long)hook->handler, mod)) {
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
	return hook->view->target->nr_funcs;
}
EXPORT_SYMBOL_GPL(ksled_hook_max_id);

static const struct ksled_func *hook_func(const struct ksled_hook *hook, u32 id)
{
	return id - 1 < ksled_hook_max_id(hook) ? &hook->view->target->funcs[id - 1] : NULL;
}

static int hook_change(struct ksled_hook *hook, u32 id, bool patch)
{
	const struct ksled_func *func = hook_func(hook, id);
	struct ksled_choice choice = { };
	u32 view_id;
	int err;

	if (func) {
		view_id = ksled_view_func_id(hook->view, func);
		choice = (struct ksled_choice) { .ids = &view_id, .count = 1 };
	} else if (id != KSLED_HOOK_ALL) {
		return -EINVAL;
	}

	mutex_lock(&ksled_lock);
	if (!patch)
		err = ksled_select_remove(hook->view, &choice);
	else if (func && func->reason)
		err = func->reason == KSLED_REASON_GONE ? -ESTALE : -EOPNOTSUPP;
	else
		err = ksled_select_add(hook->view, &choice);
	mutex_unlock(&ksled_lock);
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
	const struct ksled_func *func = hook_func(hook, id);

	return func ? ksled_func_name(hook->view->target, func) : NULL;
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
	const struct ksled_func *func = hook_func(hook, id);

	return func && !ksled_func_is_gone(hook->view->target, func) ? func->addr : 0;
}
EXPORT_SYMBOL_GPL(ksled_hook_address);
