// SPDX-License-Identifier: GPL-2.0
/* Show a module and its tables to userspace: ids and offsets, never addresses. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "base/util.h"
#include "consumer/counts.h"
#include "consumer/profile.h"
#include "table.h"

int ksled_table_describe(struct ksled_client *client, struct ksled_module *module)
{
	struct ksled_load *load = ksled_client_load(client, module->id);
	struct ksled_text *text;

	if (module->padding)
		return -EINVAL;
	if (!load)
		return -ENOENT;
	text = load->text;

	module->flags = load->flags | (text->source.live ? KSLED_MODULE_LIVE : 0) |
			(text->gone ? KSLED_MODULE_GONE : 0) |
			(ksled_source_is_kernel(&text->source) ? KSLED_MODULE_KERNEL : 0);
	module->first_function = load->first_function;
	module->nr_functions = text->nr_funcs;
	module->first_sled = load->first_sled;
	module->nr_sleds = text->nr_sleds;
	module->strings_bytes = text->strings_len;
	strscpy_pad(module->name, text->source.name, sizeof(module->name));
	ksled_load_set_news(load, false);
	return 0;
}

/* The KSLED_FUNC_* bits that tell the client of @load what @owner has done with @func. */
static u32 owner_flags(const struct ksled_load *load, const struct ksled_owner *owner, u32 func)
{
	if (!test_bit(func, owner->patched))
		return 0;
	if (owner->consumer == &ksled_counts_consumer)
		return owner == load->counted ? KSLED_FUNC_COUNTED : KSLED_FUNC_COUNTS_TAKEN;
	if (owner != load->recorded)
		return KSLED_FUNC_TAKEN;
	return KSLED_FUNC_PATCHED | (test_bit(func, owner->selected) ? KSLED_FUNC_SELECTED : 0) |
	       (test_bit(func, owner->slow) ? KSLED_FUNC_SHARED : 0);
}

static int fill_functions(const struct ksled_load *load, struct ksled_function *out)
{
	const struct ksled_text *text = load->text;
	unsigned long *inferred = ksled_text_new_set(text), *bound = ksled_text_new_set(text);
	const struct ksled_owner *owner;
	u32 i;

	if (!inferred || !bound) {
		bitmap_free(bound);
		bitmap_free(inferred);
		return -ENOMEM;
	}
	ksled_text_find_bounded(text, bound);
	ksled_text_follow_tails(text, bound, true);
	ksled_text_find_unseen(text, inferred);
	ksled_text_follow_tails(text, inferred, true);
	for (i = 0; i < text->nr_funcs; i++) {
		const struct ksled_text_func *func = &text->funcs[i];

		out[i] = (struct ksled_function) {
			.id = load->first_function + i,
			.name = func->name,
			.flags = func->flags | (test_bit(i, inferred) ? KSLED_FUNC_INFERRED : 0) |
				 (test_bit(i, bound) ? KSLED_FUNC_BOUND : 0),
			.reason = func->reason,
			.size_bytes = func->size,
			.instructions = func->instructions,
			.offset_bytes = text->source.base ? func->addr - text->source.base : 0,
		};
		list_for_each_entry(owner, &text->owners, node)
			out[i].flags |= owner_flags(load, owner, i);
	}
	bitmap_free(bound);
	bitmap_free(inferred);
	return 0;
}

static void fill_sleds(const struct ksled_load *load, struct ksled_sled *out)
{
	const struct ksled_text *text = load->text;
	const struct ksled_text_sled *sled;

	ksled_for_each_sled(sled, text) {
		*out++ = (struct ksled_sled) {
			.id = load->first_sled + (sled - text->sleds),
			.function = load->first_function + sled->func,
			.kind = sled->kind,
			.flags = sled->flags,
			.offset_bytes = ksled_sled_offset(text, sled),
			.target = sled->callee == KSLED_NO_FUNC ? sled->block :
								  load->first_function + sled->callee,
			.target_name = sled->dest_name,
		};
	}
}

/* A table in the kernel's memory, where it can be filled in under the lock. */
struct copy {
	void *elements;
	u32 element_bytes;
	u32 count;
};

static int copy_alloc(struct copy *copy, const struct ksled_table *request, u32 element_bytes,
		      u32 count)
{
	if (!request->element_bytes || request->element_bytes > KSLED_MAX_ELEMENT_BYTES)
		return -EINVAL;
	if (request->count < count)
		return -ENOSPC;
	*copy = (struct copy) { kvcalloc(count, element_bytes, GFP_KERNEL), element_bytes, count };
	return copy->elements ? 0 : -ENOMEM;
}

static int copy_make(struct copy *copy, const struct ksled_load *load,
		     const struct ksled_table *request)
{
	struct ksled_recording *profile = ksled_client_recording(load->client, &ksled_profile_ops);
	const struct ksled_text *text = load->text;
	int err;

	switch (request->kind) {
	case KSLED_TABLE_FUNCTIONS:
		return copy_alloc(copy, request, sizeof(struct ksled_function), text->nr_funcs) ?:
		       fill_functions(load, copy->elements);
	case KSLED_TABLE_SLEDS:
		err = copy_alloc(copy, request, sizeof(struct ksled_sled), text->nr_sleds);
		if (!err)
			fill_sleds(load, copy->elements);
		return err;
	case KSLED_TABLE_STRINGS:
		if (request->element_bytes != 1)
			return -EINVAL;
		err = copy_alloc(copy, request, 1, text->strings_len);
		if (!err)
			memcpy(copy->elements, text->strings, copy->count);
		return err;
	case KSLED_TABLE_PROFILE:
		if (!profile)
			return -ENXIO;
		err = copy_alloc(copy, request, sizeof(struct ksled_profile), text->nr_funcs);
		if (!err)
			ksled_sums_read(&ksled_profiler_of(profile)->sums, load->first_function,
					copy->count, copy->elements);
		return err;
	case KSLED_TABLE_COUNTS:
		err = copy_alloc(copy, request, sizeof(u32), text->nr_sleds);
		if (!err && load->counted)
			ksled_counts_read(load->counted, copy->elements);
		return err;
	default:
		return -EINVAL;
	}
}

/* Takes ksled_lock itself, as it writes to user memory. */
int ksled_table_read(struct ksled_client *client, const struct ksled_table *request)
{
	struct ksled_load *load;
	struct copy copy = { };
	int err;

	mutex_lock(&ksled_lock);
	load = ksled_client_load(client, request->module);
	err = load ? copy_make(&copy, load, request) : -ENOENT;
	mutex_unlock(&ksled_lock);

	if (!err)
		err = ksled_copy_elements(u64_to_user_ptr(request->elements), request->element_bytes,
					  copy.elements, copy.element_bytes, copy.count);
	kvfree(copy.elements);
	return err;
}
