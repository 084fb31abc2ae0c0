// SPDX-License-Identifier: GPL-2.0
/* A module's tables of functions and sleds, from the device or from a file. */
#include "file/module.h"

#define SYMBOL_MAX_BYTES	512

ASSERT_SAME(KSLED_FN_INIT, KSLED_FUNC_INIT);
ASSERT_SAME(KSLED_FN_INFERRED, KSLED_FUNC_INFERRED);
ASSERT_SAME(KSLED_FN_LOOP, KSLED_FUNC_LOOP);
ASSERT_SAME(KSLED_FN_SELECTED, KSLED_FUNC_SELECTED);
ASSERT_SAME(KSLED_FN_PATCHED, KSLED_FUNC_PATCHED);
ASSERT_SAME(KSLED_FN_SHARED, KSLED_FUNC_SHARED);
ASSERT_SAME(KSLED_FN_XRAY, KSLED_FUNC_XRAY);
ASSERT_SAME(KSLED_FN_ALWAYS, KSLED_FUNC_ALWAYS);
ASSERT_SAME(KSLED_FN_LOG_ARGS, KSLED_FUNC_LOG_ARGS);
ASSERT_SAME(KSLED_FN_TAKEN, KSLED_FUNC_TAKEN);
ASSERT_SAME(KSLED_FN_UNREAD, KSLED_FUNC_UNREAD);
ASSERT_SAME(KSLED_FN_BOUND, KSLED_FUNC_BOUND);

/* The flags that are known only once a function is decoded. */
#define DECODED_FLAGS	(KSLED_FUNC_UNREAD | KSLED_FUNC_LOOP | KSLED_FUNC_INFERRED | KSLED_FUNC_BOUND)

struct tables {
	struct file_module sizes;
	struct ksled_module module;
	const void *functions;
	const void *sleds;
	const char *strings;
};

static bool ids_fit(u32 first, u32 count)
{
	return !count || (first && (u64)first + count - 1 <= KSLED_MAX_ID);
}

static int locate_tables(struct tables *t, const void *data, size_t bytes)
{
	u64 function_bytes, sled_bytes;

	if (bytes < sizeof(t->sizes))
		return -EBADMSG;
	memcpy(&t->sizes, data, sizeof(t->sizes));
	data += sizeof(t->sizes);
	bytes -= sizeof(t->sizes);

	if (t->sizes.module_bytes > bytes ||
	    t->sizes.function_bytes < offsetof(struct ksled_function, instructions) ||
	    t->sizes.sled_bytes < offsetof(struct ksled_sled, padding))
		return -EBADMSG;
	ksled__copy_struct(&t->module, sizeof(t->module), data, t->sizes.module_bytes);

	if (!t->module.id || !ids_fit(t->module.first_function, t->module.nr_functions) ||
	    !ids_fit(t->module.first_sled, t->module.nr_sleds))
		return -EBADMSG;
	function_bytes = (u64)t->module.nr_functions * t->sizes.function_bytes;
	sled_bytes = (u64)t->module.nr_sleds * t->sizes.sled_bytes;
	if (t->sizes.module_bytes + function_bytes + sled_bytes + t->module.strings_bytes != bytes)
		return -EBADMSG;

	t->functions = data + t->sizes.module_bytes;
	t->sleds = t->functions + function_bytes;
	t->strings = t->sleds + sled_bytes;
	return 0;
}

/* Offsets must stay as they are, so a byte that no real symbol has becomes '?'. */
static int load_strings(struct mod *mod, const struct tables *t)
{
	char *end = mempcpy(mod->strings, t->strings, t->module.strings_bytes);

	for (char *name = mod->strings, *at; name < end; name = at + 1) {
		for (at = name; (u8)(*at - ' ') <= '~' - ' ' || *at; at++) {
			if (unlikely((u8)(*at - ' ') > '~' - ' '))
				*at = '?';
		}
		if (at - name > SYMBOL_MAX_BYTES)
			return -EBADMSG;
	}
	return 0;
}

static int load_funcs(struct mod *mod, const struct tables *t)
{
	size_t size = t->sizes.function_bytes;

	for (u32 i = 0; i < mod->pub.nr_funcs; i++) {
		struct ksled_function in;

		ksled__copy_struct(&in, sizeof(in), t->functions + i * size, size);
		if (in.id != mod->first_func + i || in.name > t->module.strings_bytes)
			return -EBADMSG;
		mod->xray |= !!(in.flags & KSLED_FUNC_XRAY);
		mod->funcs[i].reason = in.reason;
		mod->funcs[i].pub = (struct ksled_func) {
			.name = mod->strings + in.name,
			.mod = &mod->pub,
			.id = in.id,
			.flags = in.flags & ~KSLED_FN_UNATTACHED,
			.size_bytes = in.size_bytes,
			.instructions = in.instructions,
			.traceable = in.reason == KSLED_REASON_NONE,
			.offset_bytes = in.offset_bytes,
			.module = mod->name,
		};
	}
	return 0;
}

static struct func *find_func(struct mod *mod, u32 id)
{
	id -= mod->first_func;
	return id < mod->pub.nr_funcs ? &mod->funcs[id] : NULL;
}

static bool is_way_out(u32 kind)
{
	return kind >= KSLED_SLED_RETURN && kind <= KSLED_SLED_OPAQUE;
}

/* Ids rise, but a trace's skip the sleds that ksled__tables_trim() took out. */
static int load_sleds(struct mod *mod, const struct tables *t)
{
	u32 next_id = t->module.first_sled;
	size_t size = t->sizes.sled_bytes;

	for (u32 i = 0; i < mod->nr_sleds; i++) {
		struct sled *sled = &mod->sleds[i];
		struct ksled_sled in;

		ksled__copy_struct(&in, sizeof(in), t->sleds + i * size, size);
		sled->func = find_func(mod, in.function);
		if (in.id < next_id || in.id > KSLED_MAX_ID || !sled->func ||
		    in.target_name > t->module.strings_bytes)
			return -EBADMSG;
		sled->target_name = mod->strings + in.target_name;
		sled->id = in.id;
		sled->kind = in.kind;
		sled->flags = in.flags;
		next_id = in.id + 1;
		if (!is_way_out(in.kind))
			continue;

		sled->target = find_func(mod, in.target);
		if (in.kind == KSLED_SLED_SHORT_TAIL) {
			sled->next_short = sled->func->short_tails;
			sled->func->short_tails = sled;
		}
		/* A static call is the least of the reasons. */
		if ((!sled->func->unseen || mod->sleds[sled->func->unseen - 1].flags & KSLED_SLED_EXACT) &&
		    (in.flags & KSLED_SLED_HELD || in.kind == KSLED_SLED_INDIRECT ||
		     in.kind == KSLED_SLED_FOREIGN || in.kind == KSLED_SLED_OPAQUE))
			sled->func->unseen = i + 1;
	}
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	const struct ksled_func *x = *(void * const *)a, *y = *(void * const *)b;

	return strcmp(x->name, y->name) ?: compare_u64(x->id, y->id);
}

static int number_namesakes(struct mod *mod)
{
	size_t count = mod->pub.nr_funcs;
	void **sorted = calloc(count + 1, sizeof(*sorted));

	if (!sorted)
		return fail_nomem();
	for (size_t i = 0; i < count; i++)
		sorted[i] = &mod->funcs[i].pub;
	qsort(sorted, count, sizeof(*sorted), compare_names);

	for (size_t i = 1; i < count; i++) {
		struct ksled_func *prev = sorted[i - 1], *func = sorted[i];

		if (strcmp(prev->name, func->name) != 0)
			continue;
		if (!prev->ordinal)
			prev->ordinal = 1;
		func->ordinal = prev->ordinal + 1;
	}
	free(sorted);
	return 0;
}

int ksled__mod_parse(const void *tables, size_t bytes, struct mod **result)
{
	struct tables t;
	struct mod *mod;
	int err;

	err = locate_tables(&t, tables, bytes);
	if (err)
		return err;

	mod = calloc(1, sizeof(*mod));
	if (!mod)
		return fail_nomem();
	ksled__escape(mod->name, t.module.name, sizeof(t.module.name));
	mod->pub.name = mod->name;
	mod->pub.build_id = mod->build_id;
	mod->pub.id = t.module.id;
	mod->pub.nr_funcs = t.module.nr_functions;
	mod->pub.is_kernel = t.module.flags & KSLED_MODULE_KERNEL;
	mod->pub.is_callees = t.module.flags & KSLED_MODULE_CALLEES;
	mod->first_func = t.module.first_function;
	mod->nr_sleds = t.module.nr_sleds;
	mod->funcs = calloc(mod->pub.nr_funcs + 1, sizeof(*mod->funcs));
	mod->sleds = calloc(mod->nr_sleds + 1, sizeof(*mod->sleds));
	mod->strings = calloc(t.module.strings_bytes + 1, 1);
	mod->names = mod->strings;

	if (!mod->funcs || !mod->sleds || !mod->strings)
		err = fail_nomem();
	err = err ?: load_strings(mod, &t);
	err = err ?: load_funcs(mod, &t);
	err = err ?: load_sleds(mod, &t);
	if (err) {
		ksled__mod_free(mod);
		return err;
	}
	*result = mod;
	return 0;
}

int ksled__mod_new(const void *tables, size_t bytes, struct mod **result)
{
	int err = ksled__mod_parse(tables, bytes, result);

	if (err)
		return err;
	err = number_namesakes(*result);
	if (err)
		ksled__mod_free(*result);
	return err;
}

static struct func *same_func(struct mod *mod, const struct func *other)
{
	return other ? find_func(mod, other->pub.id) : NULL;
}

int ksled__mod_update(struct mod *mod, const void *tables, size_t bytes)
{
	struct mod *now;
	int err = ksled__mod_parse(tables, bytes, &now);

	if (err)
		return err;
	if (now->first_func != mod->first_func || now->pub.nr_funcs != mod->pub.nr_funcs) {
		ksled__mod_free(now);
		return -EBADMSG;
	}

	for (u32 i = 0; i < mod->pub.nr_funcs; i++) {
		struct func *func = &mod->funcs[i], *newer = &now->funcs[i];

		func->pub.flags &= ~KSLED_FUNC_UNREAD;
		func->pub.flags |= newer->pub.flags & DECODED_FLAGS;
		func->pub.instructions = newer->pub.instructions;
		func->pub.traceable = newer->pub.traceable;
		func->reason = newer->reason;
		func->short_tails = newer->short_tails;
		/* A kprobe that was once in the way still counts. Sleds are only ever added. */
		func->unseen = newer->unseen ?: func->unseen <= now->nr_sleds ? func->unseen : 0;
	}
	for (struct sled *sled = now->sleds; sled < now->sleds + now->nr_sleds; sled++) {
		sled->func = same_func(mod, sled->func);
		sled->target = same_func(mod, sled->target);
	}

	if (mod->strings != mod->names)
		free(mod->strings);
	free(mod->sleds);
	mod->strings = now->strings;
	mod->sleds = now->sleds;
	mod->nr_sleds = now->nr_sleds;
	free(now->funcs);
	free(now);
	return 0;
}

int ksled__mod_add_builtin(struct mod *mod, const struct file_builtin *head, const u32 *ids,
			   size_t count)
{
	struct builtin **all, *builtin;

	for (size_t i = 0; i < count; i++) {
		if (!find_func(mod, ids[i]))
			return -EBADMSG;
	}
	all = ksled__grow(mod->builtins, mod->nr_builtins, sizeof(void *));
	if (!all)
		return fail_nomem();
	mod->builtins = all;
	builtin = calloc(1, sizeof(*builtin));
	if (!builtin)
		return fail_nomem();
	all[mod->nr_builtins++] = builtin;

	ksled__escape(builtin->name, head->name, sizeof(head->name));
	builtin->pub = (struct ksled_builtin){ builtin->name, head->source };
	for (size_t i = 0; i < count; i++) {
		struct ksled_func *func = &find_func(mod, ids[i])->pub;

		if (func->module != mod->name)
			continue;
		func->module = builtin->name;
		func->flags &= ~KSLED_FN_UNATTACHED;
		builtin->pub.nr_funcs++;
	}
	return 0;
}

const struct ksled_builtin *ksled_mod_builtin(const struct ksled_mod *mod, size_t index)
{
	return index < to_mod(mod)->nr_builtins ? &to_mod(mod)->builtins[index]->pub : NULL;
}

size_t ksled__tables_trim(void *tables, size_t bytes)
{
	struct ksled_module *module = tables + sizeof(struct file_module);
	struct ksled_function *functions = (void *)(module + 1);
	struct ksled_sled *sleds = (void *)(functions + module->nr_functions);
	u32 count = module->nr_sleds;

	module->nr_sleds = 0;
	for (u32 i = 0; i < count; i++) {
		if (is_way_out(sleds[i].kind))
			sleds[module->nr_sleds++] = sleds[i];
	}
	memmove(sleds + module->nr_sleds, sleds + count, module->strings_bytes);
	return bytes - (count - module->nr_sleds) * sizeof(*sleds);
}

void ksled__mod_free(struct mod *mod)
{
	if (!mod)
		return;
	free((void *)mod->pub.types);
	while (mod->nr_builtins)
		free(mod->builtins[--mod->nr_builtins]);
	free(mod->builtins);
	if (mod->strings != mod->names)
		free(mod->strings);
	free(mod->names);
	free(mod->sleds);
	free(mod->funcs);
	free(mod);
}

const struct ksled_func *ksled_mod_func(const struct ksled_mod *mod, size_t index)
{
	if (index >= mod->nr_funcs)
		return NULL;
	return &to_mod(mod)->funcs[index].pub;
}

/* Its jumps are all seen, or can be made so. */
static const char *why_left(const struct func *func)
{
	const struct mod *mod = to_mod(func->pub.mod);

	for (const struct sled *sled = mod->sleds; sled < mod->sleds + mod->nr_sleds; sled++) {
		if (sled->func == func && sled->kind == KSLED_SLED_LEAVE &&
		    !(sled->flags & KSLED_SLED_EXACT))
			return "time is a bound: it jumps to code that changes the context";
	}
	return "time is a bound: that of a function that it jumps to is one";
}

static const char *why_inferred(const struct func *func)
{
	const struct mod *mod = to_mod(func->pub.mod);

	if (!func->unseen)
		return "exit inferred: a function that it jumps to has an unseen exit";
	if (mod->sleds[func->unseen - 1].flags & KSLED_SLED_HELD)
		return "exit inferred: a kprobe is in the way";

	switch (mod->sleds[func->unseen - 1].kind) {
	case KSLED_SLED_INDIRECT:
		return "exit inferred: an indirect jump that cannot be patched";
	case KSLED_SLED_FOREIGN:
		return "exit inferred: the kernel owns one of its jumps";
	case KSLED_SLED_OPAQUE:
		return "exit inferred: a jump that cannot be patched";
	default:
		return "exit inferred: a kprobe is in the way";
	}
}

const char *ksled_func_reason(const struct ksled_func *func)
{
	switch (to_func(func)->reason) {
	case KSLED_REASON_NONE:
		if (func->flags & KSLED_FN_INFERRED)
			return why_inferred(to_func(func));
		return func->flags & KSLED_FN_BOUND ? why_left(to_func(func)) : "";
	case KSLED_REASON_NO_ENTRY:
		if (func->mod->is_kernel)
			return "no entry sled: notrace, noinstr or assembly";
		return to_mod(func->mod)->xray ? "no entry sled: the compiler left it out" :
						 "no entry sled";
	case KSLED_REASON_UNDECODABLE:
		return "its code does not decode";
	case KSLED_REASON_GONE:
		return "its text has been freed";
	case KSLED_REASON_NEVER:
		return "its source says KSLED_NEVER()";
	case KSLED_REASON_CONTEXT:
		return "it changes the context that it runs in";
	default:
		return "a reason that this version does not know";
	}
}
