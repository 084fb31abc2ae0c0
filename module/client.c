// SPDX-License-Identifier: GPL-2.0
/* What an open file has attached, and its undoing when the file closes. */
#include <linux/slab.h>

#include "client.h"
#include "counts.h"
#include "loader.h"
#include "recording.h"
#include "select.h"
#include "trigger.h"
#include "wake.h"

struct ksled_client *ksled_client_create(void)
{
	struct ksled_client *client = kzalloc(sizeof(*client), GFP_KERNEL);

	if (client)
		xa_init(&client->views);
	return client;
}

static bool holds_recording(const struct ksled_client *client)
{
	return client->recorder && !client->recorder->hooks;
}

/* Take back everything that was done to the module through @view. */
void ksled_view_withdraw(struct ksled_view *view)
{
	if (!view->target->mod)
		return;
	ksled_counts_drop(view, false);
	ksled_select_drop(view, false);
	if (holds_recording(view->client))
		ksled_triggers_remove(view);
}

void ksled_client_destroy(struct ksled_client *client)
{
	struct ksled_view *view;
	unsigned long id;

	lockdep_assert_held(&ksled_lock);

	ksled_loader_forget(client);
	xa_for_each(&client->views, id, view)
		ksled_view_withdraw(view);
	if (holds_recording(client))
		ksled_recording_end();

	xa_for_each(&client->views, id, view) {
		ksled_loader_resume(view);
		ksled_counts_free(view);
		list_del(&view->node);
		ksled_target_put(view->target);
		kfree(view);
	}
	xa_destroy(&client->views);
	kfree(client);
}

struct ksled_view *ksled_client_view(struct ksled_client *client, u32 id)
{
	return xa_load(&client->views, id);
}

struct ksled_view *ksled_client_view_of(struct ksled_client *client, u32 function)
{
	struct ksled_view *view;
	unsigned long id;

	xa_for_each(&client->views, id, view)
		if (ksled_view_func(view, function))
			return view;
	return NULL;
}

struct ksled_view *ksled_client_find(struct ksled_client *client, const struct module *mod)
{
	struct ksled_target *target = ksled_target_find(mod);
	struct ksled_view *view;

	if (target)
		list_for_each_entry(view, &target->views, node)
			if (view->client == client)
				return view;
	return NULL;
}

static struct ksled_view *view_create(struct ksled_client *client, struct ksled_target *target)
{
	struct ksled_view *view;
	int err;

	if (target->nr_funcs > KSLED_MAX_ID - client->nr_functions ||
	    target->nr_sites > KSLED_MAX_ID - client->nr_sleds || client->nr_views == KSLED_MAX_ID)
		return ERR_PTR(-ENOSPC);

	view = kzalloc(sizeof(*view), GFP_KERNEL);
	if (!view)
		return ERR_PTR(-ENOMEM);
	view->client = client;
	view->target = target;
	view->id = client->nr_views + 1;
	view->first_function = client->nr_functions + 1;
	view->first_sled = client->nr_sleds + 1;

	err = xa_insert(&client->views, view->id, view, GFP_KERNEL);
	if (err) {
		kfree(view);
		return ERR_PTR(err);
	}
	list_add_tail(&view->node, &target->views);
	client->nr_views++;
	client->nr_functions += target->nr_funcs;
	client->nr_sleds += target->nr_sites;
	return view;
}

/* The client must have no view of @mod yet. For @live, see ksled_target_get(). */
struct ksled_view *ksled_client_attach(struct ksled_client *client, struct module *mod, bool live)
{
	struct ksled_target *target = ksled_target_get(mod, live);
	struct ksled_view *view;

	if (IS_ERR(target))
		return ERR_CAST(target);
	view = view_create(client, target);
	if (IS_ERR(view))
		ksled_target_put(target);
	return view;
}

void ksled_view_set_news(struct ksled_view *view, bool news)
{
	WRITE_ONCE(view->client->nr_news, view->client->nr_news + news - view->news);
	view->news = news;
	if (news)
		ksled_wake_news();
}
