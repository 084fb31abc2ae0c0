/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_CLIENT_H
#define _KSLED_CLIENT_H

#include <linux/xarray.h>

#include "target.h"
#include "variant.h"

/**
 * struct ksled_client - an open /dev/ksled, or a hook
 * @views: Its views, by module id. None is removed until the file closes.
 * @nr_views: The highest module id.
 * @nr_functions: The highest function id.
 * @nr_sleds: The highest sled id.
 * @nr_news: How many views have changed since it last asked about them.
 * @missed_loads: As in &struct ksled_info.
 * @recorder: Set, for good, once it holds the recording or is a hook.
 *
 * ksled_lock covers it, but poll() and mmap() read @nr_news and @recorder
 * without.
 */
struct ksled_client {
	struct xarray views;
	u32 nr_views;
	u32 nr_functions;
	u32 nr_sleds;
	u32 nr_news;
	u32 missed_loads;
	const struct ksled_recorder *recorder;
};

/**
 * struct ksled_view - a target, under the ids that one client knows it by
 * @client: Whose view it is.
 * @target: Holds a reference.
 * @node: In @target's list.
 * @id: The module id.
 * @first_function: The id of @target's first function.
 * @first_sled: The id of @target's first site.
 * @flags: KSLED_MODULE_WAITING and KSLED_MODULE_LATE.
 * @tally: Its block counts, once it has counted or set any.
 * @news: It has changed since @client last asked about it.
 */
struct ksled_view {
	struct ksled_client *client;
	struct ksled_target *target;
	struct list_head node;
	u32 id;
	u32 first_function;
	u32 first_sled;
	u32 flags;
	struct ksled_tally *tally;
	bool news;
};

static inline bool ksled_client_records(struct ksled_client *client)
{
	/* Pairs with ksled_recording_begin(). */
	return smp_load_acquire(&client->recorder);
}

static inline bool ksled_client_profiles(struct ksled_client *client)
{
	return ksled_client_records(client) && client->recorder->profiles;
}

static inline u32 ksled_view_func_id(const struct ksled_view *view, const struct ksled_func *func)
{
	return view->first_function + (func - view->target->funcs);
}

static inline u32 ksled_view_sled_id(const struct ksled_view *view, const struct ksled_site *site)
{
	return view->first_sled + (site - view->target->sites);
}

static inline struct ksled_func *ksled_view_func(const struct ksled_view *view, u32 id)
{
	id -= view->first_function;
	return id < view->target->nr_funcs ? &view->target->funcs[id] : NULL;
}

struct ksled_client *ksled_client_create(void);
void ksled_client_destroy(struct ksled_client *client);
struct ksled_view *ksled_client_view(struct ksled_client *client, u32 id);
struct ksled_view *ksled_client_view_of(struct ksled_client *client, u32 function);
struct ksled_view *ksled_client_find(struct ksled_client *client, const struct module *mod);
struct ksled_view *ksled_client_attach(struct ksled_client *client, struct module *mod, bool live);

void ksled_view_set_news(struct ksled_view *view, bool news);
void ksled_view_withdraw(struct ksled_view *view);

#endif /* _KSLED_CLIENT_H */
