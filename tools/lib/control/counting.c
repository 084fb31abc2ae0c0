// SPDX-License-Identifier: GPL-2.0
/* Counting the basic blocks of a device's loads. */
#include "control/session.h"

ASSERT_SAME(KSLED_BLOCK_SATURATED, KSLED_COUNT_MAX);

struct block {
	struct ksled_block pub;
	u32 sled;		/* its index in the load's tables of sleds and counts */
};

struct blocks {
	struct block *list;
	size_t count;
};

struct ksled_counting {
	struct session session;
	const struct ksled_filter *filter;
	struct ksled_counting_info info;
	struct blocks *loads;	/* by module id, less 1 */
	size_t nr_loads;
};

size_t ksled_mod_nr_blocks(const struct ksled_mod *pub)
{
	const struct mod *mod = to_mod(pub);
	size_t count = 0;

	for (u32 i = 0; i < mod->nr_sleds; i++)
		count += mod->sleds[i].kind == KSLED_SLED_BLOCK;
	return count;
}

/* The caller frees *@table, whatever happens. */
static int read_table(struct ksled_counting *counting, const struct ksled_mod *mod, u32 kind,
		      void **table, size_t element_bytes, size_t count)
{
	*table = calloc(count + 1, element_bytes);
	if (!*table)
		return fail_nomem();
	return ksled__device_table(counting->session.device, mod, kind, *table, element_bytes, count);
}

/* The kernel passes over some of the functions that it is given, so ask which are on. */
static int list_blocks(struct ksled_counting *counting, const struct mod *mod,
		       const struct ksled_function *functions, const struct ksled_sled *sleds)
{
	struct blocks *blocks = &counting->loads[mod->pub.id - 1];

	blocks->list = calloc(ksled_mod_nr_blocks(&mod->pub) + 1, sizeof(*blocks->list));
	if (!blocks->list)
		return fail_nomem();

	for (u32 i = 0; i < mod->nr_sleds; i++) {
		const struct ksled_func *func = &mod->sleds[i].func->pub;

		if (mod->sleds[i].kind != KSLED_SLED_BLOCK)
			continue;
		blocks->list[blocks->count].sled = i;
		blocks->list[blocks->count++].pub = (struct ksled_block) {
			.func = func,
			.index = sleds[i].target,
			.offset_bytes = sleds[i].offset_bytes,
			.cold = sleds[i].flags & KSLED_SLED_COLD,
			.counted = functions[func->id - mod->first_func].flags & KSLED_FUNC_COUNTED,
		};
	}
	for (u32 i = 0; i < mod->pub.nr_funcs; i++)
		counting->info.functions += !!(functions[i].flags & KSLED_FUNC_COUNTED);
	return 0;
}

static bool is_wanted(const void *filter, const struct ksled_func *func)
{
	return !filter || ksled_filter_match(filter, func);
}

static int count_load(void *ctx, const struct ksled_mod *mod)
{
	struct ksled_counting *counting = ctx;
	void *functions = NULL, *sleds = NULL;
	int err;

	while (counting->nr_loads < mod->id) {
		struct blocks *loads = ksled__grow(counting->loads, counting->nr_loads,
						   sizeof(*loads));

		if (!loads)
			return fail_nomem();
		counting->loads = loads;
		loads[counting->nr_loads++] = (struct blocks){};
	}
	if (!ksled_mod_nr_blocks(mod))
		return 0;

	err = ksled__device_select_if(counting->session.device, KSLED_IOC_COUNT, mod, is_wanted,
				      counting->filter);
	if (err < 0)
		return err;
	err = read_table(counting, mod, KSLED_TABLE_FUNCTIONS, &functions,
			 sizeof(struct ksled_function), mod->nr_funcs);
	err = err ?: read_table(counting, mod, KSLED_TABLE_SLEDS, &sleds, sizeof(struct ksled_sled),
				to_mod(mod)->nr_sleds);
	err = err ?: list_blocks(counting, to_mod(mod), functions, sleds);
	free(sleds);
	free(functions);
	return err;
}

static const struct session_ops ops = { "count", count_load };

int ksled_counting_new(struct ksled_device *device, const struct ksled_counting_config *config,
		       struct ksled_counting **result)
{
	struct ksled_counting_config known;
	struct ksled_counting *counting;
	int err = import_struct(&known, config);

	if (err)
		return err;
	counting = calloc(1, sizeof(*counting));
	if (!counting)
		return fail_nomem();
	counting->session = (struct session){ device, &ops, counting, &counting->info.late_loads };
	counting->filter = known.filter;
	*result = counting;
	return 0;
}

int ksled_counting_start(struct ksled_counting *counting)
{
	/* Counting needs no START. */
	counting->session.started = true;
	return ksled__session_serve(&counting->session);
}

void ksled_counting_free(struct ksled_counting *counting)
{
	if (!counting)
		return;
	for (size_t i = 0; i < counting->nr_loads; i++)
		free(counting->loads[i].list);
	free(counting->loads);
	free(counting);
}

const struct ksled_counting_info *ksled_counting_get_info(const struct ksled_counting *counting)
{
	return &counting->info;
}

int ksled_counting_poll(struct ksled_counting *counting, int fd, int timeout_ms)
{
	struct pollfd fds[] = { SESSION_POLLFDS(&counting->session, fd) };

	return ksled__session_poll(&counting->session, fds, ARRAY_SIZE(fds), timeout_ms);
}

int ksled_counting_stop(struct ksled_counting *counting)
{
	int fd = counting->session.device->fd;

	for (size_t i = 0; i < counting->nr_loads; i++) {
		struct ksled_selection all = { .module = i + 1, .flags = KSLED_SELECT_ALL };

		if (counting->loads[i].count && ioctl(fd, KSLED_IOC_UNCOUNT, &all) && errno != ESTALE)
			return fail_errno("cannot stop counting the blocks of %s",
					  ksled_device_mod(counting->session.device, i)->name);
	}
	return ksled__session_missed_loads(&counting->session, &counting->info.missed_loads) ?:
	       ksled_counting_read(counting);
}

static int read_load(struct ksled_counting *counting, const struct ksled_mod *mod)
{
	const struct blocks *blocks = &counting->loads[mod->id - 1];
	void *counts;
	int err;

	err = read_table(counting, mod, KSLED_TABLE_COUNTS, &counts, sizeof(u32),
			 to_mod(mod)->nr_sleds);
	for (size_t i = 0; !err && i < blocks->count; i++)
		blocks->list[i].pub.count = ((const u32 *)counts)[blocks->list[i].sled];
	free(counts);
	return err;
}

int ksled_counting_read(struct ksled_counting *counting)
{
	int err = 0;

	for (size_t i = 0; !err && i < counting->nr_loads; i++) {
		if (counting->loads[i].count)
			err = read_load(counting, ksled_device_mod(counting->session.device, i));
	}
	return err;
}

static struct blocks blocks_of(const struct ksled_counting *counting, const struct ksled_mod *mod)
{
	return mod->id <= counting->nr_loads ? counting->loads[mod->id - 1] : (struct blocks){};
}

int ksled_counting_set(struct ksled_counting *counting, const struct ksled_mod *mod,
		       const uint32_t *counts, size_t nr_counts)
{
	struct blocks blocks = blocks_of(counting, mod);
	struct ksled_counts request = { .module = mod->id };
	u32 *values = NULL;
	int err = 0;

	if (counts && nr_counts != blocks.count)
		return fail(EINVAL, "%s has %zu blocks, not %zu", mod->name, blocks.count,
			    nr_counts);
	if (counts && blocks.count) {
		request.count = to_mod(mod)->nr_sleds;
		values = calloc(request.count, sizeof(*values));
		if (!values)
			return fail_nomem();
		for (size_t i = 0; i < blocks.count; i++)
			values[blocks.list[i].sled] = counts[i];
		request.values = (uintptr_t)values;
	}
	if (ioctl(counting->session.device->fd, KSLED_IOC_SET_COUNTS, &request))
		err = fail_errno("cannot set the counts of %s", mod->name);
	free(values);
	return err;
}

const struct ksled_block *ksled_counting_block(const struct ksled_counting *counting,
					       const struct ksled_mod *mod, size_t index)
{
	struct blocks blocks = blocks_of(counting, mod);

	return index < blocks.count ? &blocks.list[index].pub : NULL;
}
