// SPDX-License-Identifier: GPL-2.0
/* Show a module and its tables to userspace: ids and offsets, never addresses. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "client.h"
#include "counts.h"
#include "profile.h"
#include "table.h"

struct snapshot {
	void *elements;
	u32 element_bytes;
	u32 count;
};

int ksled_table_describe(struct ksled_client *client, struct ksled_module *module)
{
	struct ksled_view *view = ksled_client_view(client, module->id);
	struct ksled_target *target;

	if (module->padding)
		return -EINVAL;
	if (!view)
		return -ENOENT;
	target = view->target;

	module->flags = view->flags | (target->live ? KSLED_MODULE_LIVE : 0) |
			(target->mod ? 0 : KSLED_MODULE_GONE);
	module->first_function = view->first_function;
	module->nr_functions = target->nr_funcs;
	module->first_sled = view->first_sled;
	module->nr_sleds = target->nr_sites;
	module->strings_bytes = target->strings_len;
	strscpy_pad(module->name, target->name, sizeof(module->name));
	ksled_view_set_news(view, false);
	return 0;
}

/* Leave &ksled_func.wanted set on the functions whose exits may have to be inferred. */
static void find_inferred(struct ksled_target *target)
{
	struct ksled_func *func;
	struct ksled_site *site;

	ksled_for_each_func(func, target)
		func->wanted = false;
	ksled_for_each_site(site, target)
		if (ksled_site_is_unseen(site))
			site->func->wanted = true;
	ksled_target_follow_tails(target, true);
}

static void fill_functions(const struct ksled_view *view, struct ksled_function *out)
{
	struct ksled_func *func;

	find_inferred(view->target);
	ksled_for_each_func(func, view->target) {
		*out = (struct ksled_function) {
			.id = ksled_view_func_id(view, func),
			.name = func->name,
			.flags = func->flags | (func->wanted ? KSLED_FUNC_INFERRED : 0),
			.reason = func->reason,
			.size_bytes = func->size,
			.instructions = func->instructions,
		};
		if (func->owner == view)
			out->flags |= KSLED_FUNC_PATCHED |
				      (func->selected ? KSLED_FUNC_SELECTED : 0) |
				      (func->slow ? KSLED_FUNC_SHARED : 0);
		else if (func->owner)
			out->flags |= KSLED_FUNC_TAKEN;
		if (func->counter)
			out->flags |= func->counter == view ? KSLED_FUNC_COUNTED :
							      KSLED_FUNC_COUNTS_TAKEN;
		out++;
	}
}

static void fill_sleds(const struct ksled_view *view, struct ksled_sled *out)
{
	struct ksled_site *site;

	ksled_for_each_site(site, view->target) {
		*out++ = (struct ksled_sled) {
			.id = ksled_view_sled_id(view, site),
			.function = ksled_view_func_id(view, site->func),
			.kind = site->kind,
			.flags = site->flags,
			.offset_bytes = site->addr - site->func->addr,
			.target = site->callee ? ksled_view_func_id(view, site->callee) :
						 site->block,
			.target_name = site->dest_name,
		};
	}
}

static int snapshot_take(struct snapshot *snapshot, struct ksled_client *client,
			 const struct ksled_table *request)
{
	const struct ksled_view *view = ksled_client_view(client, request->module);

	if (!view)
		return -ENOENT;

	switch (request->kind) {
	case KSLED_TABLE_FUNCTIONS:
		snapshot->element_bytes = sizeof(struct ksled_function);
		snapshot->count = view->target->nr_funcs;
		break;
	case KSLED_TABLE_SLEDS:
		snapshot->element_bytes = sizeof(struct ksled_sled);
		snapshot->count = view->target->nr_sites;
		break;
	case KSLED_TABLE_STRINGS:
		if (request->element_bytes != 1)
			return -EINVAL;
		snapshot->element_bytes = 1;
		snapshot->count = view->target->strings_len;
		break;
	case KSLED_TABLE_PROFILE:
		if (!ksled_client_profiles(client))
			return -ENXIO;
		snapshot->element_bytes = sizeof(struct ksled_profile);
		snapshot->count = view->target->nr_funcs;
		break;
	case KSLED_TABLE_COUNTS:
		snapshot->element_bytes = sizeof(u32);
		snapshot->count = view->target->nr_sites;
		break;
	default:
		return -EINVAL;
	}
	if (!request->element_bytes || request->element_bytes > KSLED_MAX_ELEMENT_BYTES)
		return -EINVAL;
	if (request->count < snapshot->count)
		return -ENOSPC;

	snapshot->elements = kvcalloc(snapshot->count, snapshot->element_bytes, GFP_KERNEL);
	if (!snapshot->elements)
		return -ENOMEM;

	if (request->kind == KSLED_TABLE_FUNCTIONS)
		fill_functions(view, snapshot->elements);
	else if (request->kind == KSLED_TABLE_SLEDS)
		fill_sleds(view, snapshot->elements);
	else if (request->kind == KSLED_TABLE_PROFILE)
		ksled_profile_read(view, snapshot->elements);
	else if (request->kind == KSLED_TABLE_COUNTS)
		ksled_counts_read(view, snapshot->elements);
	else
		memcpy(snapshot->elements, view->target->strings, snapshot->count);
	return 0;
}

/* Cut or zero-extend each element from @size to @stride, the size that the caller knows. */
int ksled_table_copy(void __user *to, size_t stride, const void *elements, size_t size, u32 count)
{
	size_t common = min(size, stride), i;

	if (stride == size)
		return copy_to_user(to, elements, size * count) ? -EFAULT : 0;

	for (i = 0; i < count; i++, to += stride)
		if (copy_to_user(to, elements + i * size, common) ||
		    clear_user(to + common, stride - common))
			return -EFAULT;
	return 0;
}

/* Takes ksled_lock itself, as it writes to user memory. */
int ksled_table_read(struct ksled_client *client, const struct ksled_table *request)
{
	struct snapshot snapshot = { };
	int err;

	mutex_lock(&ksled_lock);
	err = snapshot_take(&snapshot, client, request);
	mutex_unlock(&ksled_lock);

	if (!err)
		err = ksled_table_copy(u64_to_user_ptr(request->elements), request->element_bytes,
				       snapshot.elements, snapshot.element_bytes, snapshot.count);
	kvfree(snapshot.elements);
	return err;
}
