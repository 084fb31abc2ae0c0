/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TARGET_H
#define _KSLED_TARGET_H

#include <linux/kref.h>
#include <linux/list.h>

#include "ksled.h"

#define KSLED_SITE_MAX_BYTES	6

/**
 * struct ksled_func - a function symbol of a target
 * @addr: Where it starts.
 * @entry: Its __fentry__ site or its XRay entry sled, or 0.
 * @cold_addr: Where its .cold part starts.
 * @size: The size of its symbol.
 * @cold_size: The size of its .cold part, or 0.
 * @name: Offset in the target's strings.
 * @instructions: As in &struct ksled_function.
 * @flags: KSLED_FUNC_INIT, _LOOP, _XRAY, _ALWAYS and _LOG_ARGS.
 * @reason: An &enum ksled_reason.
 * @cold: It is no function, but part of one.
 * @claimed: It is cold, and its function has been found.
 * @unseen: While it is patched: it has a way out that no record shows.
 * @has_blocks: It has BLOCK sites.
 * @owner: The view that has it patched, or NULL.
 * @counter: The view that is counting its blocks, or NULL.
 * @batch: The ftrace registration that calls the recorder from its entry.
 * @slow: The shared ftrace callback serves its entry.
 * @selected: @owner asked for it, and does not just follow a tail call into it.
 * @watched: Its calls are also paired in the kernel.
 * @wanted: Scratch for ksled_target_follow_tails().
 * @marked: Scratch: the functions that a patching step is to work on.
 */
struct ksled_func {
	unsigned long addr;
	unsigned long entry;
	unsigned long cold_addr;
	u32 size;
	u32 cold_size;
	u32 name;
	u32 instructions;
	u16 flags;
	u8 reason;
	bool cold;
	bool claimed;
	bool unseen;
	bool has_blocks;
	struct ksled_view *owner;
	struct ksled_view *counter;
	struct ksled_batch *batch;
	bool slow;
	bool selected;
	bool watched;
	bool wanted;
	bool marked;
};

/**
 * struct ksled_site - an instruction that leaves a function, or a sled that a compiler added
 * @addr: Where it is.
 * @dest: Where its stub goes on to; 0 for a return.
 * @func: The function that it is in.
 * @callee: The function that it enters, for a TAIL or a SHORT_TAIL.
 * @dest_name: Offset in the target's strings.
 * @block: For a BLOCK, its index in the module's map.
 * @stub: While it is patched or stranded, the stub that it jumps to. Else 0.
 * @kind: An &enum ksled_sled_kind.
 * @flags: KSLED_SLED_PATCHED, _HELD and _COLD.
 * @len: The length of @bytes; 0 if it cannot be patched.
 * @bytes: The instruction as it was found.
 * @patch: The instruction as it is while patched or stranded.
 * @stranded: It could not be restored. See stranded.c.
 */
struct ksled_site {
	unsigned long addr;
	unsigned long dest;
	struct ksled_func *func;
	struct ksled_func *callee;
	u32 dest_name;
	u32 block;
	u32 stub;
	u8 kind;
	u8 flags;
	u8 len;
	u8 bytes[KSLED_SITE_MAX_BYTES];
	u8 patch[KSLED_SITE_MAX_BYTES];
	bool stranded;
};

/**
 * struct ksled_target - one load of a module, and its sleds
 * @ref: One for each view, one while it has stranded sites, and one while its
 *	load is being held.
 * @node: In the list of targets, while @mod is set.
 * @views: Every &struct ksled_view of it.
 * @stranded_node: In the list of stranded.c, while @nr_stranded is not 0.
 * @nr_stranded: How many of @sites are stranded.
 * @mod: The module, until it goes. No reference is held.
 * @live: Its init has succeeded.
 * @funcs: Sorted by address.
 * @nr_funcs: Their number.
 * @sites: Sorted by address.
 * @nr_sites: Their number.
 * @strings: The names of functions and of jump targets.
 * @strings_len: The bytes in use.
 * @strings_room: The bytes allocated.
 * @ips: Scratch, one for each function, so that unpatching need not allocate.
 * @name: The module's name.
 *
 * The text is read once, before anything in it is patched. All who trace a
 * module therefore share its target. It outlives the module for as long as
 * anyone may ask for its names. ksled_lock covers everything.
 */
struct ksled_target {
	struct kref ref;
	struct list_head node;
	struct list_head views;
	struct list_head stranded_node;
	u32 nr_stranded;
	struct module *mod;
	bool live;
	struct ksled_func *funcs;
	u32 nr_funcs;
	struct ksled_site *sites;
	u32 nr_sites;
	char *strings;
	u32 strings_len;
	u32 strings_room;
	unsigned long *ips;
	char name[KSLED_MODULE_NAME_LEN];
};

#define ksled_for_each_func(f, t) \
	for ((f) = (t)->funcs; (f) < (t)->funcs + (t)->nr_funcs; (f)++)
#define ksled_for_each_site(s, t) \
	for ((s) = (t)->sites; (s) < (t)->sites + (t)->nr_sites; (s)++)

static inline const char *ksled_func_name(const struct ksled_target *target,
					  const struct ksled_func *func)
{
	return target->strings + func->name;
}

/* Has its text been freed? */
static inline bool ksled_func_is_gone(const struct ksled_target *target,
				      const struct ksled_func *func)
{
	return !READ_ONCE(target->mod) || (READ_ONCE(target->live) && func->flags & KSLED_FUNC_INIT);
}

struct ksled_target *ksled_target_find(const struct module *mod);
struct ksled_target *ksled_target_get(struct module *mod, bool live);
void ksled_target_put(struct ksled_target *target);
void ksled_target_forget_text(struct ksled_target *target, bool init_only);

struct ksled_func *ksled_target_func_at(const struct ksled_target *target, unsigned long addr);
struct ksled_func *ksled_target_func_running(const struct ksled_target *target, unsigned long addr);
int ksled_target_add_string(struct ksled_target *target, const char *string);
void ksled_target_follow_tails(struct ksled_target *target, bool backwards);
bool ksled_site_is_unseen(const struct ksled_site *site);

void *ksled_grow(void *array, u32 used, u32 more, u32 *room, size_t size);

#endif /* _KSLED_TARGET_H */
