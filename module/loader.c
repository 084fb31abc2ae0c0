// SPDX-License-Identifier: GPL-2.0
/*
 * Attach modules by name, and follow them as they come and go.
 *
 * An awaited module is held in its COMING notifier, with its tables published,
 * while the client chooses what to patch. Whatever goes wrong, its load goes on.
 * The only load that is ever failed is one with a bad map of sleds.
 */
#include <linux/slab.h>

#include "client.h"
#include "counts.h"
#include "hook.h"
#include "kernel.h"
#include "loader.h"
#include "maps.h"
#include "select.h"
#include "stranded.h"

#define MAX_AWAITED	4096

struct awaited {
	struct list_head node;
	struct ksled_client *client;
	char name[KSLED_MODULE_NAME_LEN];
};

static LIST_HEAD(awaited_list);
static DECLARE_WAIT_QUEUE_HEAD(resume_wait);
/* Counts resumes, so that a held load can sleep without ksled_lock. */
static unsigned long resumes;

static int loader_await(struct ksled_client *client, const char *name)
{
	struct awaited *awaited;
	u32 count = 0;

	list_for_each_entry(awaited, &awaited_list, node) {
		if (awaited->client != client)
			continue;
		if (!strcmp(awaited->name, name))
			return 0;
		count++;
	}
	if (count == MAX_AWAITED)
		return -ENOSPC;

	awaited = kzalloc(sizeof(*awaited), GFP_KERNEL);
	if (!awaited)
		return -ENOMEM;
	awaited->client = client;
	strscpy(awaited->name, name, sizeof(awaited->name));
	list_add_tail(&awaited->node, &awaited_list);
	return 0;
}

void ksled_loader_forget(struct ksled_client *client)
{
	struct awaited *awaited, *next;

	list_for_each_entry_safe(awaited, next, &awaited_list, node) {
		if (awaited->client == client) {
			list_del(&awaited->node);
			kfree(awaited);
		}
	}
}

int ksled_loader_attach(struct ksled_client *client, struct ksled_attach *request)
{
	bool await = request->flags & KSLED_ATTACH_AWAIT;
	struct ksled_view *view;
	struct module *mod;

	if (request->flags & ~KSLED_ATTACH_AWAIT || !request->name[0] ||
	    !memchr(request->name, '\0', sizeof(request->name)) ||
	    !strcmp(request->name, KBUILD_MODNAME))
		return -EINVAL;

	request->module = 0;
	mod = ksled_find_live_module(request->name);
	if (mod) {
		view = ksled_client_find(client, mod) ?: ksled_client_attach(client, mod, true);
		if (IS_ERR(view))
			return PTR_ERR(view);
		request->module = view->id;
	} else if (!await) {
		return -ENOENT;
	}
	return await ? loader_await(client, request->name) : 0;
}

void ksled_loader_resume(struct ksled_view *view)
{
	view->flags &= ~KSLED_MODULE_WAITING;
	WRITE_ONCE(resumes, resumes + 1);
	wake_up_all(&resume_wait);
}

static bool target_is_held(struct ksled_target *target)
{
	struct ksled_view *view;

	list_for_each_entry(view, &target->views, node)
		if (view->flags & KSLED_MODULE_WAITING)
			return true;
	return false;
}

/* Drops ksled_lock while it waits. The load cannot go on, so the text stays. */
static void loader_hold(struct ksled_target *target)
{
	long left = msecs_to_jiffies(KSLED_AWAIT_TIMEOUT_MS);
	struct ksled_view *view;
	unsigned long seen;

	kref_get(&target->ref);
	while (left > 0 && target_is_held(target)) {
		seen = resumes;
		mutex_unlock(&ksled_lock);
		left = wait_event_killable_timeout(resume_wait, READ_ONCE(resumes) != seen, left);
		mutex_lock(&ksled_lock);
	}
	list_for_each_entry(view, &target->views, node) {
		if (view->flags & KSLED_MODULE_WAITING) {
			view->flags = KSLED_MODULE_LATE;
			ksled_view_set_news(view, true);
		}
	}
	ksled_target_put(target);
}

/*
 * Attach @mod for all who await it. At LIVE, that is whoever began to await it
 * while its init was running, and for them it is too late to trace that.
 */
static void loader_offer(struct module *mod, bool live)
{
	struct ksled_target *target = NULL;
	struct awaited *awaited;
	struct ksled_view *view;

	list_for_each_entry(awaited, &awaited_list, node) {
		if (strcmp(awaited->name, mod->name) || ksled_client_find(awaited->client, mod))
			continue;
		view = ksled_client_attach(awaited->client, mod, live);
		if (IS_ERR(view)) {
			pr_warn("%s: cannot trace this load: error %ld\n", mod->name,
				PTR_ERR(view));
			awaited->client->missed_loads++;
			continue;
		}
		view->flags = KSLED_MODULE_WAITING | (live ? KSLED_MODULE_LATE : 0);
		ksled_view_set_news(view, true);
		target = view->target;
	}
	if (target)
		loader_hold(target);
}

/* The kernel frees the module's init text after LIVE, and all of it after GOING. */
static void loader_let_go(struct module *mod, bool init_only)
{
	struct ksled_target *target = ksled_target_find(mod);
	struct ksled_view *view;

	if (!target)
		return;
	list_for_each_entry(view, &target->views, node) {
		if (init_only) {
			ksled_counts_drop(view, true);
			ksled_select_drop(view, true);
		} else {
			ksled_view_withdraw(view);
		}
		ksled_view_set_news(view, true);
	}
	ksled_target_forget_text(target, init_only);
	ksled_stranded_retry();
}

static int loader_notify(struct notifier_block *block, unsigned long state, void *data)
{
	struct module *mod = data;
	int err = 0;

	mutex_lock(&ksled_lock);
	switch (state) {
	case MODULE_STATE_COMING:
		err = ksled_maps_check(mod);
		if (!err)
			loader_offer(mod, false);
		break;
	case MODULE_STATE_LIVE:
		loader_let_go(mod, true);
		loader_offer(mod, true);
		break;
	case MODULE_STATE_GOING:
		ksled_hooks_forget(mod);
		loader_let_go(mod, false);
		break;
	}
	mutex_unlock(&ksled_lock);
	return notifier_from_errno(err);
}

/* After jump labels, static calls and kprobes have dealt with the module. */
static struct notifier_block loader_block = {
	.notifier_call = loader_notify,
	.priority = -100,
};

int __init ksled_loader_init(void)
{
	return register_module_notifier(&loader_block);
}

void ksled_loader_uninit(void)
{
	unregister_module_notifier(&loader_block);
}
