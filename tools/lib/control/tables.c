// SPDX-License-Identifier: GPL-2.0
/* Keeping a trace's tables true. Patching changes flags that the pairing and the views need. */
#include "control/tables.h"

/* Fill @patches with what @now has and the trace lacks. Returns their number. */
static size_t find_patches(struct mod *mod, const struct mod *now, struct file_patch *patches,
			   int *selected)
{
	size_t count = 0;

	for (u32 i = 0; i < mod->pub.nr_funcs; i++) {
		const struct func *func = &now->funcs[i];
		u32 gained = func->pub.flags & FILE_PATCH_FLAGS & ~mod->funcs[i].stored_flags;

		if (gained)
			patches[count++] = (struct file_patch){ func->pub.id, gained, func->unseen };
		mod->funcs[i].stored_flags |= gained;
		*selected += !!(gained & KSLED_FUNC_SELECTED);
	}
	return count;
}

static int store_builtin(const struct mod *mod, const struct ksled_builtin *builtin,
			 struct writer *writer)
{
	size_t bytes = sizeof(struct file_builtin) + builtin->nr_funcs * sizeof(u32);
	struct file_builtin *head = calloc(1, bytes);
	u32 *id = (u32 *)(head + 1);
	int err;

	if (!head)
		return fail_nomem();
	memcpy(head->name, builtin->name, strnlen(builtin->name, sizeof(head->name)));
	head->source = builtin->source;
	for (u32 i = 0; i < mod->pub.nr_funcs; i++) {
		if (mod->funcs[i].pub.module == builtin->name)
			*id++ = mod->funcs[i].pub.id;
	}
	err = ksled__writer_add(writer, CHUNK_BUILTIN, mod->pub.id, head, bytes);
	free(head);
	return err;
}

static int store(struct mod *mod, const void *tables, size_t bytes, struct writer *writer)
{
	struct file_patch *patches = calloc(mod->pub.nr_funcs + 1, sizeof(*patches));
	struct mod *now = NULL;
	int err, selected = 0;
	size_t count = 0;

	err = patches ? ksled__mod_parse(tables, bytes, &now) : fail_nomem();
	if (err == -EBADMSG)
		err = fail(EPROTO, "ksled.ko's tables for %s make no sense", mod->name);
	if (!err)
		count = find_patches(mod, now, patches, &selected);

	if (!err && !mod->stored) {
		err = ksled__writer_add(writer, CHUNK_MODULE, mod->pub.id, tables, bytes);
		for (size_t i = 0; !err && i < mod->nr_builtins; i++)
			err = store_builtin(mod, &mod->builtins[i]->pub, writer);
	} else if (count) {
		if (now->nr_sleds != mod->stored_sleds)
			err = ksled__writer_add(writer, CHUNK_DECODED, mod->pub.id, tables, bytes);
		err = err ?: ksled__writer_add(writer, CHUNK_PATCH, mod->pub.id, patches,
					       count * sizeof(*patches));
	}
	if (!err && (count || !mod->stored))
		mod->stored_sleds = now->nr_sleds;
	mod->stored |= !err;
	ksled__mod_free(now);
	free(patches);
	return err ?: selected;
}

int ksled__tables_store(struct ksled_device *device, const struct ksled_mod *mod,
			struct writer *writer)
{
	void *tables;
	size_t bytes;
	int ret;

	ret = ksled__device_tables(device, mod->id, &tables, &bytes);
	if (ret)
		return ret;
	ret = store(container_of(mod, struct mod, pub), tables, ksled__tables_trim(tables, bytes),
		    writer);
	free(tables);
	return ret;
}
