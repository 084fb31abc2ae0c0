// SPDX-License-Identifier: GPL-2.0
/* What an open file has attached, and its undoing when the file closes. */
#include <linux/slab.h>

#include "client.h"
#include "consumer/counts.h"
#include "patch/callees.h"
#include "patch/select.h"
#include "recording.h"
#include "runtime/wake.h"

struct ksled_client *ksled_client_create(void)
{
	struct ksled_client *client = kzalloc(sizeof(*client), GFP_KERNEL);

	if (client)
		xa_init(&client->loads);
	return client;
}

void ksled_client_destroy(struct ksled_client *client)
{
	struct ksled_load *load;
	unsigned long id;

	lockdep_assert_held(&ksled_lock);

	if (client->recording)
		ksled_recording_destroy(client->recording);
	xa_for_each(&client->loads, id, load) {
		ksled_select_drop(load->counted, false);
		ksled_owner_destroy(load->counted);
		list_del(&load->node);
		ksled_text_put(load->text);
		kfree(load);
	}
	xa_destroy(&client->loads);
	kfree(client);
}

int ksled_client_configure(struct ksled_client *client, struct ksled_config *config)
{
	struct ksled_recording *rec = ksled_recording_create(config);

	if (IS_ERR(rec))
		return PTR_ERR(rec);
	/* Pairs with ksled_client_recording(). */
	smp_store_release(&client->recording, rec);
	return 0;
}

struct ksled_load *ksled_client_load(struct ksled_client *client, u32 id)
{
	return xa_load(&client->loads, id);
}

struct ksled_load *ksled_client_load_of(struct ksled_client *client, u32 function)
{
	struct ksled_load *load;
	unsigned long id;

	xa_for_each(&client->loads, id, load)
		if (function - load->first_function < load->text->nr_funcs)
			return load;
	return NULL;
}

static struct ksled_load *load_create(struct ksled_client *client, struct ksled_text *text)
{
	struct ksled_load *load;
	int err;

	if (text->nr_funcs > KSLED_MAX_ID - client->nr_functions ||
	    text->max_sleds > KSLED_MAX_ID - client->nr_sleds || client->nr_loads == KSLED_MAX_ID)
		return ERR_PTR(-ENOSPC);

	load = kzalloc(sizeof(*load), GFP_KERNEL);
	if (!load)
		return ERR_PTR(-ENOMEM);
	load->client = client;
	load->text = text;
	INIT_LIST_HEAD(&load->node);
	load->id = client->nr_loads + 1;
	load->first_function = client->nr_functions + 1;
	load->first_sled = client->nr_sleds + 1;

	err = xa_insert(&client->loads, load->id, load, GFP_KERNEL);
	if (err) {
		kfree(load);
		return ERR_PTR(err);
	}
	client->nr_loads++;
	client->nr_functions += text->nr_funcs;
	client->nr_sleds += text->max_sleds;
	return load;
}

/* The client must have no load of @source yet. */
struct ksled_load *ksled_client_attach(struct ksled_client *client, const struct ksled_source *source,
				       bool lazy)
{
	struct ksled_text *text = ksled_text_get(source, lazy);
	struct ksled_load *load;

	if (IS_ERR(text))
		return ERR_CAST(text);
	load = load_create(client, text);
	if (IS_ERR(load))
		ksled_text_put(text);
	return load;
}

void ksled_load_set_news(struct ksled_load *load, bool news)
{
	WRITE_ONCE(load->client->nr_news, load->client->nr_news + news - load->news);
	load->news = news;
	if (news)
		ksled_wake_news();
}

/* These two make the owner at its first use. They return NULL if there is no memory. */
struct ksled_owner *ksled_load_recorded(struct ksled_load *load)
{
	if (!load->recorded)
		load->recorded = ksled_recording_add_text(load->client->recording, load->text,
							  load->first_function, load->first_sled);
	return load->recorded;
}

struct ksled_owner *ksled_load_counted(struct ksled_load *load)
{
	if (!load->counted)
		load->counted = ksled_owner_create(&ksled_counts_consumer, load->text,
						   load->first_function, load->first_sled);
	return load->counted;
}

/* A jump is followed only into a text that the recording knows of when the jump is patched. */
int ksled_client_record_all(struct ksled_client *client)
{
	struct ksled_load *load;
	unsigned long id;

	xa_for_each(&client->loads, id, load)
		if (!load->text->gone && !ksled_load_recorded(load))
			return -ENOMEM;
	return 0;
}

/* Does the client's recording have the function at @addr selected? */
static bool is_selected(void *data, unsigned long addr)
{
	const struct ksled_client *client = data;
	const struct ksled_text_func *func;
	const struct ksled_owner *owner;

	list_for_each_entry(owner, &client->recording->owners, sibling) {
		func = ksled_text_contains(owner->text, addr) ? ksled_text_func_at(owner->text, addr) : NULL;
		if (func)
			return func->addr == addr && test_bit(func - owner->text->funcs, owner->selected);
	}
	return false;
}

static int take_callees(void *client, struct ksled_text *callees)
{
	struct ksled_load *load = load_create(client, callees);

	if (IS_ERR(load))
		return PTR_ERR(load);
	kref_get(&callees->ref);
	load->flags = KSLED_MODULE_CALLEES;
	return 0;
}

/* Attach what those of @funcs call that are selected. NULL stands for all. */
int ksled_load_find_callees(struct ksled_load *load, const unsigned long *funcs)
{
	const struct ksled_text *text = load->text;
	unsigned long *callers;
	int err;

	if (text->caller)
		return -EINVAL;
	if (text->gone)
		return -ESTALE;
	if (!load->recorded)
		return 0;
	callers = ksled_text_new_set(text);
	if (!callers)
		return -ENOMEM;
	bitmap_and(callers, load->recorded->selected, funcs ?: load->recorded->selected,
		   text->nr_funcs);
	err = ksled_callees_find(load->recorded, callers, is_selected, take_callees, load->client);
	bitmap_free(callers);
	return err;
}
