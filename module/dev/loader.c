// SPDX-License-Identifier: GPL-2.0
/*
 * Attach modules by name, and follow them as they come and go.
 *
 * An awaited module is held in its COMING notifier, with its tables published,
 * while the client chooses what to patch. Whatever goes wrong, its load goes on.
 */
#include <linux/slab.h>

#include "consumer/hook.h"
#include "loader.h"
#include "patch/select.h"
#include "patch/stranded.h"
#include "text/module/module.h"
#include "text/vmlinux/vmlinux.h"

#define MAX_AWAITED	16384

struct awaited {
	struct list_head node;
	struct ksled_client *client;
	char name[KSLED_MODULE_NAME_LEN];
};

/* A module comes or goes for all clients at once, so these lists are of them all. */
static LIST_HEAD(awaited_list);
static LIST_HEAD(loads);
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

void ksled_loader_resume(struct ksled_load *load)
{
	load->flags &= ~KSLED_MODULE_WAITING;
	WRITE_ONCE(resumes, resumes + 1);
	wake_up_all(&resume_wait);
}

/* The client awaits nothing any more, and holds up no module. */
void ksled_loader_forget(struct ksled_client *client)
{
	struct awaited *awaited, *next;
	struct ksled_load *load;

	list_for_each_entry_safe(awaited, next, &awaited_list, node) {
		if (awaited->client == client) {
			list_del(&awaited->node);
			kfree(awaited);
		}
	}
	list_for_each_entry(load, &loads, node)
		if (load->client == client)
			ksled_loader_resume(load);
}

static struct ksled_load *loader_find(struct ksled_client *client, const struct ksled_source *source)
{
	struct ksled_load *load;

	list_for_each_entry(load, &loads, node)
		if (load->client == client && load->text->source.handle == source->handle)
			return load;
	return NULL;
}

static struct ksled_load *loader_add(struct ksled_client *client, const struct ksled_source *source,
				     bool lazy)
{
	struct ksled_load *load = ksled_client_attach(client, source, lazy);

	if (!IS_ERR(load))
		list_add_tail(&load->node, &loads);
	return load;
}

int ksled_loader_attach(struct ksled_client *client, struct ksled_attach *request)
{
	bool is_kernel = !strncmp(request->name, KSLED_KERNEL_NAME, sizeof(request->name));
	bool await = request->flags & KSLED_ATTACH_AWAIT && !is_kernel;
	struct ksled_source source;
	struct ksled_load *load;

	if (request->flags & ~(KSLED_ATTACH_AWAIT | KSLED_ATTACH_LAZY) || !request->name[0] ||
	    !memchr(request->name, '\0', sizeof(request->name)) ||
	    !strcmp(request->name, KBUILD_MODNAME))
		return -EINVAL;

	request->module = 0;
	if (is_kernel ? !ksled_vmlinux_find(&source) : !ksled_module_find(request->name, &source)) {
		load = loader_find(client, &source) ?:
		       loader_add(client, &source, request->flags & KSLED_ATTACH_LAZY);
		if (IS_ERR(load))
			return PTR_ERR(load);
		request->module = load->id;
	} else if (!await) {
		return -ENOENT;
	}
	return await ? loader_await(client, request->name) : 0;
}

static bool text_is_held(const struct ksled_text *text)
{
	struct ksled_load *load;

	list_for_each_entry(load, &loads, node)
		if (load->text == text && load->flags & KSLED_MODULE_WAITING)
			return true;
	return false;
}

/* Drops ksled_lock while it waits. The module cannot go on, so the text stays. */
static void loader_hold(struct ksled_text *text)
{
	long left = msecs_to_jiffies(KSLED_AWAIT_TIMEOUT_MS);
	struct ksled_load *load;
	unsigned long seen;

	kref_get(&text->ref);
	while (left > 0 && text_is_held(text)) {
		seen = resumes;
		mutex_unlock(&ksled_lock);
		left = wait_event_killable_timeout(resume_wait, READ_ONCE(resumes) != seen, left);
		mutex_lock(&ksled_lock);
	}
	list_for_each_entry(load, &loads, node) {
		if (load->text == text && load->flags & KSLED_MODULE_WAITING) {
			load->flags = KSLED_MODULE_LATE;
			ksled_load_set_news(load, true);
		}
	}
	ksled_text_put(text);
}

/*
 * Attach @source for all who await it. Once it is live, that is whoever began to await
 * it while its init was running, and for them it is too late to trace that.
 */
static void loader_offer(const struct ksled_source *source)
{
	struct ksled_text *text = NULL;
	struct awaited *awaited;
	struct ksled_load *load;

	list_for_each_entry(awaited, &awaited_list, node) {
		if (strcmp(awaited->name, source->name) || loader_find(awaited->client, source))
			continue;
		load = loader_add(awaited->client, source, false);
		if (IS_ERR(load)) {
			pr_warn("%s: cannot trace this load: error %ld\n", source->name,
				PTR_ERR(load));
			awaited->client->missed_loads++;
			continue;
		}
		load->flags = KSLED_MODULE_WAITING | (source->live ? KSLED_MODULE_LATE : 0);
		ksled_load_set_news(load, true);
		text = load->text;
	}
	if (text)
		loader_hold(text);
}

/* The init text of @source, or all of it, is about to be freed. */
static void loader_let_go(const struct ksled_source *source, bool init_only)
{
	struct ksled_text *text = ksled_text_find(source);
	struct ksled_load *load, *next;
	struct ksled_owner *owner;

	if (!text)
		return;
	list_for_each_entry(owner, &text->owners, node)
		ksled_select_drop(owner, init_only);
	list_for_each_entry_safe(load, next, &loads, node) {
		if (load->text != text)
			continue;
		ksled_load_set_news(load, true);
		if (!init_only)
			list_del_init(&load->node);
	}
	ksled_text_forget(text, init_only);
	ksled_stranded_retry();
}

void ksled_loader_watch(const struct ksled_source *source, enum ksled_source_event event)
{
	if (event == KSLED_SOURCE_GOING)
		ksled_hooks_forget(source);
	if (event != KSLED_SOURCE_COMING)
		loader_let_go(source, event == KSLED_SOURCE_LIVE);
	if (event != KSLED_SOURCE_GOING)
		loader_offer(source);
}
