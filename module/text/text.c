// SPDX-License-Identifier: GPL-2.0
/* The lifetime of a text, and its tables of functions and sleds. */
#include <linux/bsearch.h>
#include <linux/slab.h>

#include "base/stage.h"
#include "base/util.h"
#include "finder.h"
#include "text.h"

/* Ids are set aside for the sleds that are yet to be found. The kernel has 1.5 for each function. */
#define SLEDS_PER_FUNC	8
/* A text with fewer functions is soon decoded, and might be far from that average. */
#define MANY_FUNCS	1024

/* Those that are not gone. Clients and hooks find each other's texts here. */
static LIST_HEAD(texts);

/* Returns the offset of the copy, or -ENOMEM. */
int ksled_text_add_string(struct ksled_text *text, const char *string)
{
	u32 at = text->strings_len, size = strlen(string) + 1;
	char *strings = ksled_grow(text->strings, at, size, &text->strings_room, 1);

	if (!strings)
		return -ENOMEM;
	memcpy(strings + at, string, size);
	text->strings = strings;
	text->strings_len += size;
	return at;
}

/* The symbol is of a function, or of a cold part of one. */
int ksled_text_add_symbol(struct ksled_text *text, const char *name, unsigned long addr, u32 size,
			  bool init)
{
	int at = ksled_text_add_string(text, name);
	struct ksled_text_func *funcs;

	if (at < 0)
		return at;
	funcs = ksled_grow(text->funcs, text->nr_funcs, 1, &text->funcs_room, sizeof(*funcs));
	if (!funcs)
		return -ENOMEM;
	text->funcs = funcs;
	funcs[text->nr_funcs++] = (struct ksled_text_func) {
		.addr = addr,
		.size = size,
		.name = at,
		.flags = KSLED_FUNC_UNREAD | (init ? KSLED_FUNC_INIT : 0),
		.reason = KSLED_REASON_NO_ENTRY,
	};
	return 0;
}

/* Returns NULL if there is no memory. */
struct ksled_text_sled *ksled_text_add_sled(struct ksled_text *text, unsigned long addr, u32 func,
					    u8 kind)
{
	struct ksled_text_sled *sled;

	sled = ksled_grow(text->sleds, text->nr_sleds, 1, &text->sleds_room, sizeof(*sled));
	if (!sled)
		return NULL;
	text->sleds = sled;
	sled += text->nr_sleds++;
	*sled = (struct ksled_text_sled) {
		.addr = addr,
		.func = func,
		.callee = KSLED_NO_FUNC,
		.kind = kind,
	};
	return sled;
}

static int func_contains(const void *key, const void *element)
{
	unsigned long addr = (unsigned long)key;
	const struct ksled_text_func *func = element;

	return addr < func->addr ? -1 : addr - func->addr >= func->size;
}

struct ksled_text_func *ksled_text_func_at(const struct ksled_text *text, unsigned long addr)
{
	return bsearch((void *)addr, text->funcs, text->nr_funcs, sizeof(*text->funcs),
		       func_contains);
}

static int cold_contains(const void *key, const void *element)
{
	unsigned long addr = (unsigned long)key;
	const struct ksled_cold_part *cold = element;

	return addr < cold->addr ? -1 : addr - cold->addr >= cold->size;
}

struct ksled_cold_part *ksled_text_cold_at(const struct ksled_text *text, unsigned long addr)
{
	return bsearch((void *)addr, text->colds, text->nr_colds, sizeof(*text->colds),
		       cold_contains);
}

/* The function that has been entered, and is past its entry, if @addr is being run. */
struct ksled_text_func *ksled_text_func_running(const struct ksled_text *text, unsigned long addr)
{
	struct ksled_text_func *func = ksled_text_func_at(text, addr);
	const struct ksled_cold_part *cold = ksled_text_cold_at(text, addr);

	if (cold)
		return cold->func;
	return func && addr >= func->entry + KSLED_SLED_BYTES ? func : NULL;
}

/* Add to @funcs all that they tail-call or, if @backwards, all that tail-call them. */
void ksled_text_follow_tails(const struct ksled_text *text, unsigned long *funcs, bool backwards)
{
	const struct ksled_text_sled *sled;
	bool grown;

	do {
		grown = false;
		ksled_for_each_sled(sled, text)
			if (sled->callee != KSLED_NO_FUNC &&
			    test_bit(backwards ? sled->callee : sled->func, funcs))
				grown |= !__test_and_set_bit(backwards ? sled->func : sled->callee,
							     funcs);
	} while (grown);
}

static bool sled_is_unpatched(const struct ksled_text_sled *sled)
{
	return sled->flags & KSLED_SLED_HELD || (!sled->len && sled->kind != KSLED_SLED_SHORT_TAIL);
}

/* Make @funcs the set of those that can leave with no record to show it. */
void ksled_text_find_unseen(const struct ksled_text *text, unsigned long *funcs)
{
	const struct ksled_text_sled *sled;

	bitmap_zero(funcs, text->nr_funcs);
	ksled_for_each_sled(sled, text)
		if (sled_is_unpatched(sled) || sled->kind == KSLED_SLED_FOREIGN)
			__set_bit(sled->func, funcs);
}

/* The same for those that have a way out that no wrapper can make exact. */
void ksled_text_find_bounded(const struct ksled_text *text, unsigned long *funcs)
{
	const struct ksled_text_sled *sled;

	bitmap_zero(funcs, text->nr_funcs);
	ksled_for_each_sled(sled, text)
		if (sled_is_unpatched(sled) ||
		    (sled->kind == KSLED_SLED_LEAVE && !(sled->flags & KSLED_SLED_EXACT)))
			__set_bit(sled->func, funcs);
}

static bool symbols_are_sorted(const struct ksled_text *text)
{
	u32 i;

	for (i = 1; i < text->nr_funcs; i++)
		if (text->funcs[i].addr < text->funcs[i - 1].addr)
			return false;
	return true;
}

/*
 * Sort the symbols into functions and cold parts. Of several names for one address
 * keep the first, as kallsyms does: foo_init, not init_module. Drop a symbol that
 * lies inside another, so that each byte belongs to one function.
 */
static int text_sort_symbols(struct ksled_text *text)
{
	struct ksled_cold_part *colds;
	struct ksled_text_func *func;
	u32 kept = 0, room = 0;
	unsigned long end = 0;

	if (!symbols_are_sorted(text) && ksled_sort_by_address(text->funcs, text->nr_funcs, sizeof(*func)))
		return -ENOMEM;
	ksled_for_each_func(func, text) {
		if (func->addr < end)
			continue;
		end = func->addr + func->size;
		if (!strstr(strchrnul(text->strings + func->name, '.'), ".cold")) {
			text->funcs[kept++] = *func;
			continue;
		}
		colds = ksled_grow(text->colds, text->nr_colds, 1, &room, sizeof(*colds));
		if (!colds)
			return -ENOMEM;
		text->colds = colds;
		colds[text->nr_colds++] = (struct ksled_cold_part) { func->addr, func->size };
	}
	text->nr_funcs = kept;

	text->init_funcs = ksled_text_new_set(text);
	if (!text->init_funcs)
		return -ENOMEM;
	ksled_for_each_func(func, text)
		__assign_bit(func - text->funcs, text->init_funcs, func->flags & KSLED_FUNC_INIT);
	return 0;
}

/* Patching is faster in the order of addresses. Nothing else needs that, so this may fail. */
void ksled_text_sort_sleds(struct ksled_text *text, u32 first)
{
	ksled_sort_by_address(text->sleds + first, text->nr_sleds - first, sizeof(*text->sleds));
}

/* Decode those of @funcs that are still unread, or all for NULL, and all that they tail-call. */
int ksled_text_decode(struct ksled_text *text, const unsigned long *funcs)
{
	struct ksled_stage stage = { .began = rdtsc_ordered() };
	u32 func, first = text->nr_sleds;
	unsigned long *due;
	int err;

	lockdep_assert_held(&ksled_lock);

	for (func = 0; func < text->nr_funcs; func++)
		if (text->funcs[func].flags & KSLED_FUNC_UNREAD && (!funcs || test_bit(func, funcs)))
			break;
	if (func == text->nr_funcs)
		return 0;
	if (text->gone)
		return -ESTALE;
	due = ksled_text_new_set(text);
	if (!due)
		return -ENOMEM;
	for (; func < text->nr_funcs; func++)
		if (text->funcs[func].flags & KSLED_FUNC_UNREAD && (!funcs || test_bit(func, funcs)))
			__set_bit(func, due);

	WRITE_ONCE(text->growing, true);
	err = ksled_finder_run(text, due, &stage);
	ksled_text_sort_sleds(text, first);
	WRITE_ONCE(text->growing, false);
	bitmap_free(due);

	stage.sleds = text->nr_sleds - first;
	if (!err)
		ksled_stage_end(&stage, text->source.name, "find");
	return err;
}

static int text_decode_whole(struct ksled_text *text)
{
	int err = ksled_text_decode(text, NULL);

	if (!err)
		text->max_sleds = text->nr_sleds;
	return err;
}

static int text_read(struct ksled_text *text, bool lazy)
{
	int err;

	err = text->source.ops->add_symbols(text) ?: text_sort_symbols(text);
	if (err)
		return err;
	text->source.ops->find_entries(text);
	/* A loading module's init text is about to go. */
	if (lazy && text->nr_funcs >= MANY_FUNCS && text->source.live && !text->has_nops) {
		text->max_sleds = SLEDS_PER_FUNC * text->nr_funcs;
		return 0;
	}

	text->max_sleds = U32_MAX;
	return text_decode_whole(text);
}

/* An empty text, which nobody else can find; or NULL. */
struct ksled_text *ksled_text_create(const struct ksled_source *source)
{
	struct ksled_text *text = kzalloc(sizeof(*text), GFP_KERNEL);

	if (!text)
		return NULL;
	kref_init(&text->ref);
	INIT_LIST_HEAD(&text->node);
	INIT_LIST_HEAD(&text->callees);
	INIT_LIST_HEAD(&text->callees_node);
	INIT_LIST_HEAD(&text->owners);
	text->source = *source;

	/* Offset 0 is the empty string. */
	if (!ksled_text_add_string(text, ""))
		return text;
	ksled_text_put(text);
	return NULL;
}

/* The text of @source, if anyone has had it read. No reference is taken. */
struct ksled_text *ksled_text_find(const struct ksled_source *source)
{
	struct ksled_text *text;

	lockdep_assert_held(&ksled_lock);

	list_for_each_entry(text, &texts, node)
		if (text->source.handle == source->handle)
			return text;
	return NULL;
}

/* A large module may be left unread only if the caller is @lazy. The kernel's own text always is. */
struct ksled_text *ksled_text_get(const struct ksled_source *source, bool lazy)
{
	struct ksled_text *text = ksled_text_find(source);
	int err = 0;

	lazy |= ksled_source_is_kernel(source);
	if (text) {
		kref_get(&text->ref);
	} else {
		text = ksled_text_create(source);
		if (!text)
			return ERR_PTR(-ENOMEM);
		list_add(&text->node, &texts);
		err = text_read(text, lazy);
	}
	if (!err && !lazy)
		err = text_decode_whole(text);
	if (err) {
		ksled_text_put(text);
		return ERR_PTR(err);
	}
	return text;
}

static void text_free(struct kref *ref)
{
	struct ksled_text *text = container_of(ref, struct ksled_text, ref);

	list_del(&text->node);
	list_del(&text->callees_node);
	if (text->caller)
		ksled_text_put(text->caller);
	kvfree(text->sleds);
	kvfree(text->colds);
	bitmap_free(text->init_funcs);
	kvfree(text->funcs);
	kvfree(text->strings);
	kfree(text);
}

void ksled_text_put(struct ksled_text *text)
{
	lockdep_assert_held(&ksled_lock);
	kref_put(&text->ref, text_free);
}

/* Its init text, or all of it, is about to be freed. */
void ksled_text_forget(struct ksled_text *text, bool init_only)
{
	struct ksled_text_func *func;
	struct ksled_text *callees;

	list_for_each_entry(callees, &text->callees, callees_node)
		ksled_text_forget(callees, init_only);
	ksled_for_each_func(func, text)
		if (!func->reason && (!init_only || func->flags & KSLED_FUNC_INIT))
			func->reason = KSLED_REASON_GONE;

	if (init_only) {
		WRITE_ONCE(text->source.live, true);
	} else {
		WRITE_ONCE(text->gone, true);
		list_del_init(&text->node);
	}
}
