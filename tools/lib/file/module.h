/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_MODULE_H
#define KSLED_LIB_MODULE_H

#include "base/build_id.h"
#include "file/format.h"

struct sled {
	struct func *func;
	struct func *target;		/* of a jump within the module */
	const char *target_name;
	struct sled *next_short;	/* @func's next SHORT_TAIL */
	u32 id;
	u32 kind;
	u32 flags;
};

struct func {
	struct ksled_func pub;
	struct sled *short_tails;
	u32 reason;			/* an enum ksled_reason */
	u32 unseen;			/* 1 + the index of its first unseen way out, or 0 */
	u32 index;			/* in a trace: dense, from 0 */
	u32 stored_flags;		/* in a device: the FILE_PATCH_FLAGS that its trace has */
	bool has_rule;			/* in a device: a trigger or a value selects it */
};

struct builtin {
	struct ksled_builtin pub;
	char name[4 * KSLED_MODULE_NAME_LEN + 1];
};

struct mod {
	struct ksled_mod pub;
	struct func *funcs;
	struct sled *sleds;
	char *names;			/* its first string table, which has its functions' names */
	char *strings;			/* its latest, which may be the same */
	struct builtin **builtins;
	size_t nr_builtins;
	u32 first_func;
	u32 nr_sleds;
	bool xray;			/* some function has XRay's sleds */
	bool stored;			/* in a device: its trace has its tables */
	u32 stored_sleds;		/* and how many sleds those have */
	char name[4 * KSLED_MODULE_NAME_LEN + 1];
	char build_id[2 * BUILD_ID_MAX_BYTES + 1];
};

static inline const struct mod *to_mod(const struct ksled_mod *mod)
{
	return container_of(mod, const struct mod, pub);
}

static inline const struct func *to_func(const struct ksled_func *func)
{
	return container_of(func, const struct func, pub);
}

/* Parse the payload of a module chunk. Returns -EBADMSG without a message. */
int ksled__mod_new(const void *tables, size_t bytes, struct mod **mod);
/* The same, but its functions get no ordinals. */
int ksled__mod_parse(const void *tables, size_t bytes, struct mod **mod);
/* Take from newer tables of the same load what decoding has found. Its functions do not move. */
int ksled__mod_update(struct mod *mod, const void *tables, size_t bytes);
/* Parse the payload of a built-in module's chunk. Returns -EBADMSG without a message. */
int ksled__mod_add_builtin(struct mod *mod, const struct file_builtin *head, const u32 *ids,
			   size_t count);
void ksled__mod_free(struct mod *mod);
/* Drop from ksled__device_tables() the sleds that no reader needs. Returns the new size. */
size_t ksled__tables_trim(void *tables, size_t bytes);

#endif /* KSLED_LIB_MODULE_H */
