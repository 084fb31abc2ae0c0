/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_CLIENT_H
#define _KSLED_CLIENT_H

#include <linux/xarray.h>

#include "runtime/recording.h"

/**
 * struct ksled_client - an open /dev/ksled
 * @loads: By module id. None is removed until the file closes.
 * @nr_loads: The highest module id.
 * @nr_functions: The highest function id.
 * @nr_sleds: The highest sled id that has been set aside.
 * @nr_news: How many loads have changed since it last asked about them.
 * @missed_loads: As in &struct ksled_info.
 * @recording: Set, for good, once it holds one.
 *
 * ksled_lock covers it, but @nr_news and @recording are also read without.
 */
struct ksled_client {
	struct xarray loads;
	u32 nr_loads;
	u32 nr_functions;
	u32 nr_sleds;
	u32 nr_news;
	u32 missed_loads;
	struct ksled_recording *recording;
};

/**
 * struct ksled_load - one load of a module, under the ids that one client knows it by
 * @client: That client.
 * @text: Holds a reference.
 * @node: In the list of every client's loads, until @text is gone.
 * @id: The module id.
 * @first_function: The id of @text's first function.
 * @first_sled: The id of @text's first sled.
 * @flags: KSLED_MODULE_WAITING, _LATE and _CALLEES.
 * @recorded: What the client's recording has of @text, or NULL.
 * @counted: The same for the client's block counts.
 * @news: It has changed since @client last asked about it.
 */
struct ksled_load {
	struct ksled_client *client;
	struct ksled_text *text;
	struct list_head node;
	u32 id;
	u32 first_function;
	u32 first_sled;
	u32 flags;
	struct ksled_owner *recorded;
	struct ksled_owner *counted;
	bool news;
};

/* The client's recording, if it has one. With @ops, only if it is of that kind. */
static inline struct ksled_recording *ksled_client_recording(struct ksled_client *client,
							     const struct ksled_recording_ops *ops)
{
	/* Pairs with ksled_client_configure(). */
	struct ksled_recording *rec = smp_load_acquire(&client->recording);

	return rec && (!ops || rec->ops == ops) ? rec : NULL;
}

struct ksled_client *ksled_client_create(void);
void ksled_client_destroy(struct ksled_client *client);
int ksled_client_configure(struct ksled_client *client, struct ksled_config *config);
struct ksled_load *ksled_client_load(struct ksled_client *client, u32 id);
struct ksled_load *ksled_client_load_of(struct ksled_client *client, u32 function);
struct ksled_load *ksled_client_attach(struct ksled_client *client,
				       const struct ksled_source *source,
				       bool lazy);

void ksled_load_set_news(struct ksled_load *load, bool news);
struct ksled_owner *ksled_load_recorded(struct ksled_load *load);
struct ksled_owner *ksled_load_counted(struct ksled_load *load);
int ksled_load_find_callees(struct ksled_load *load, const unsigned long *funcs);
int ksled_client_record_all(struct ksled_client *client);

#endif /* _KSLED_CLIENT_H */
