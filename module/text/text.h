/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_TEXT_H
#define _KSLED_TEXT_H

#include <linux/bitmap.h>
#include <linux/kref.h>

#include "arch/x86/decode.h"
#include "source.h"

/**
 * struct ksled_text_func - a function
 * @addr: Where it starts.
 * @entry: Its call of __fentry__ or its XRay entry sled, or 0.
 * @size: The size of its symbol.
 * @name: Offset in the text's strings.
 * @instructions: As in &struct ksled_function.
 * @flags: KSLED_FUNC_INIT, _LOOP, _XRAY, _ALWAYS, _LOG_ARGS and _UNREAD.
 * @reason: Why it cannot be traced, as an &enum ksled_reason.
 * @has_blocks: It has BLOCK sleds.
 * @jumps_are_calls: Each of its indirect jumps is known to be a tail call, without a look.
 */
struct ksled_text_func {
	unsigned long addr;
	unsigned long entry;
	u32 size;
	u32 name;
	u32 instructions;
	u16 flags;
	u8 reason;
	bool has_blocks;
	bool jumps_are_calls;
};

/* Unlikely code that the compiler has moved out of @func. That is NULL if nothing jumps here. */
struct ksled_cold_part {
	unsigned long addr;
	u32 size;
	struct ksled_text_func *func;
};

/* What each of the stubs of a patched sled does. All but the first are parts of a wrapper. */
enum ksled_stub_role {
	KSLED_STUB_PLAIN,	/* records, and does what the sled did */
	KSLED_STUB_ASK,		/* decides whether the call can be wrapped */
	KSLED_STUB_ENTRY,	/* records a callee's entry */
	KSLED_STUB_CALLER,	/* calls the target */
	KSLED_STUB_LANDING,	/* lets an indirect call reach the target */
	KSLED_STUB_EXIT,	/* records an exit, and returns */
	KSLED_STUB_ROLES
};

/* What is known of whether a sled's target has arguments on the stack. */
enum ksled_proof {
	KSLED_PROOF_UNTRIED,
	KSLED_PROOF_NO_STACK,
	KSLED_PROOF_FAILED,
};

/**
 * struct ksled_text_sled - an instruction that leaves or calls a function, or a compiler's nop
 * @addr: Where it is.
 * @dest: Where its stub goes on to; 0 for a return, and for an indirect jump with no thunk.
 * @func: The index of the function that it is in or, for a CALL, that it calls.
 * @callee: The index of the function that it enters, for a TAIL or a SHORT_TAIL.
 *	Otherwise %KSLED_NO_FUNC.
 * @dest_name: Offset in the text's strings.
 * @block: For a BLOCK, its index in the module's map.
 * @kind: An &enum ksled_sled_kind.
 * @via: For an indirect jump that can be patched, its register as an &enum ksled_via.
 * @len: The length of @bytes; 0 if it cannot be patched.
 * @bytes: The instruction as it was found.
 * @proof: An &enum ksled_proof.
 * @keeps: It is a CALL of what may be assembly, whose caller may count on any register.
 * @before_indirect: It is the nop that XRay has put before an indirect tail call.
 * @flags: KSLED_SLED_* bits. This and the rest say what is there now.
 * @patch: The instruction as it is while patched or stranded.
 * @stranded: It could not be restored. See patch/stranded.c.
 * @stubs: While it is patched or stranded, those that it has, by their roles. Else 0.
 */
struct ksled_text_sled {
	unsigned long addr;
	unsigned long dest;
	u32 func;
	u32 callee;
	u32 dest_name;
	u32 block;
	u8 kind;
	u8 via;
	u8 len;
	u8 bytes[KSLED_SLED_MAX_BYTES];
	u8 proof;
	bool keeps;
	bool before_indirect;
	u8 flags;
	u8 patch[KSLED_SLED_MAX_BYTES];
	bool stranded;
	u32 stubs[KSLED_STUB_ROLES];
};

#define KSLED_NO_FUNC	U32_MAX

/**
 * struct ksled_text - the code of one source, and its sleds
 * @ref: One for each client's load of it, for each owner, for its stranded sleds,
 *	and for its source while that is being held up.
 * @node: In the list of texts, until it is @gone.
 * @source: Where it comes from.
 * @gone: All of it has been freed.
 * @has_nops: It was built with sleds of its own, of which it can have any number.
 * @funcs: Sorted by address.
 * @nr_funcs: Their number.
 * @init_funcs: The set of those that are in init text.
 * @colds: Sorted by address.
 * @nr_colds: Their number.
 * @sleds: Those that were found together are sorted by address.
 * @nr_sleds: Their number.
 * @max_sleds: How many there can ever be.
 * @sleds_room: The sleds allocated.
 * @growing: @sleds and @strings are being added to, and may move.
 * @strings: The names of functions and of jump targets.
 * @strings_len: The bytes in use.
 * @strings_room: The bytes allocated.
 * @funcs_room: The functions allocated.
 * @caller: For a text of callees, the one that calls them. Holds a reference. See callees.c.
 * @callees: The texts whose @caller this is.
 * @callees_node: In that list.
 * @owners: Everyone who may patch it. This and the rest belong to patch/.
 * @stranded_node: In the list of stranded.c, while @nr_stranded is not 0.
 * @nr_stranded: How many of @sleds are stranded.
 *
 * A function is decoded once, before it is first patched, so all who trace a text share
 * this object. Those of a small module are all decoded at once, and others on demand. It
 * outlives its source for as long as anyone may ask for its names. ksled_lock covers everything.
 *
 * A set of functions is a bitmap with a bit for each of @funcs.
 */
struct ksled_text {
	struct kref ref;
	struct list_head node;
	struct ksled_source source;
	bool gone;
	bool has_nops;
	struct ksled_text_func *funcs;
	u32 nr_funcs;
	unsigned long *init_funcs;
	struct ksled_cold_part *colds;
	u32 nr_colds;
	struct ksled_text_sled *sleds;
	u32 nr_sleds;
	u32 max_sleds;
	u32 sleds_room;
	bool growing;
	char *strings;
	u32 strings_len;
	u32 strings_room;
	u32 funcs_room;
	struct ksled_text *caller;
	struct list_head callees;
	struct list_head callees_node;
	struct list_head owners;
	struct list_head stranded_node;
	u32 nr_stranded;
};

#define ksled_for_each_func(f, t) \
	for ((f) = (t)->funcs; (f) < (t)->funcs + (t)->nr_funcs; (f)++)
#define ksled_for_each_sled_from(s, t, first) \
	for ((s) = (t)->sleds + (first); (s) < (t)->sleds + (t)->nr_sleds; (s)++)
#define ksled_for_each_sled(s, t) ksled_for_each_sled_from(s, t, 0)

/* An empty set of its functions, for bitmap_free(). */
static inline unsigned long *ksled_text_new_set(const struct ksled_text *text)
{
	return bitmap_zalloc(text->nr_funcs, GFP_KERNEL);
}

static inline const char *ksled_func_name(const struct ksled_text *text, u32 func)
{
	return text->strings + text->funcs[func].name;
}

/* From its function's symbol. A call is in other code, and the distance to that is not told. */
static inline s32 ksled_sled_offset(const struct ksled_text *text, const struct ksled_text_sled *sled)
{
	return text->caller ? 0 : sled->addr - text->funcs[sled->func].addr;
}

/* Has its code been freed? */
static inline bool ksled_func_is_gone(const struct ksled_text *text, u32 func)
{
	return READ_ONCE(text->gone) ||
	       (READ_ONCE(text->source.live) && test_bit(func, text->init_funcs));
}

static inline bool ksled_text_contains(const struct ksled_text *text, unsigned long addr)
{
	return !text->gone && text->source.ops->contains(&text->source, addr);
}

/* The symbols of the padding before a function, and of static calls, only look like functions. */
static inline bool ksled_symbol_is_filler(const char *name)
{
	return name[0] == '_' && (strstarts(name, "__pfx_") || strstarts(name, "__cfi_") ||
				  strstarts(name, "__SCT__"));
}

/* A jump to a thunk is an indirect jump. Some kernels have an alias for each, with a prefix. */
static inline bool ksled_symbol_is_thunk(const char *name)
{
	return name[0] == '_' && strstr(name, "__x86_indirect_") && strstr(name, "thunk");
}

struct ksled_text *ksled_text_create(const struct ksled_source *source);
struct ksled_text *ksled_text_find(const struct ksled_source *source);
struct ksled_text *ksled_text_get(const struct ksled_source *source, bool lazy);
int ksled_text_decode(struct ksled_text *text, const unsigned long *funcs);
void ksled_text_sort_sleds(struct ksled_text *text, u32 first);
void ksled_text_put(struct ksled_text *text);
void ksled_text_forget(struct ksled_text *text, bool init_only);

int ksled_text_add_string(struct ksled_text *text, const char *string);
int ksled_text_add_symbol(struct ksled_text *text, const char *name, unsigned long addr, u32 size,
			  bool init);
struct ksled_text_sled *ksled_text_add_sled(struct ksled_text *text, unsigned long addr, u32 func,
					    u8 kind);

struct ksled_text_func *ksled_text_func_at(const struct ksled_text *text, unsigned long addr);
struct ksled_cold_part *ksled_text_cold_at(const struct ksled_text *text, unsigned long addr);
struct ksled_text_func *ksled_text_func_running(const struct ksled_text *text, unsigned long addr);
void ksled_text_follow_tails(const struct ksled_text *text, unsigned long *funcs, bool backwards);
void ksled_text_find_unseen(const struct ksled_text *text, unsigned long *funcs);
void ksled_text_find_bounded(const struct ksled_text *text, unsigned long *funcs);

#endif /* _KSLED_TEXT_H */
