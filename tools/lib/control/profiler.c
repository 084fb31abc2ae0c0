// SPDX-License-Identifier: GPL-2.0
/* A profile: patch each load of the attached modules, and read what the kernel has summed. */
#include <search.h>

#include "control/session.h"

ASSERT_SAME(KSLED_NR_COUNTERS, KSLED_MAX_COUNTERS);
ASSERT_SAME(KSLED_NR_BUCKETS, KSLED_PROFILE_BUCKETS);

#define OPTIONS		(KSLED_OPT_TASKS | KSLED_OPT_NOT_SELF | KSLED_OPT_CENSUS | KSLED_OPT_EXACT)

/* A load that has been patched, and for each of its functions the sums that it adds to, or NULL. */
struct source {
	const struct ksled_mod *mod;
	struct ksled_sums **sums;
};

struct ksled_profiler {
	struct session session;
	struct ksled_profiler_config config;
	struct ksled_profiler_info info;
	struct ksled_sums **sums;
	void *by_name;			/* a tsearch() tree of the same */
	struct source *sources;
	size_t nr_sources;
};

static int patch_load(void *ctx, const struct ksled_mod *mod);

static const struct session_ops ops = { "profile", patch_load };

int ksled_profiler_new(struct ksled_device *device, const struct ksled_profiler_config *config,
		       struct ksled_profiler **result)
{
	struct ksled_profiler *profiler = calloc(1, sizeof(*profiler));
	struct ksled_config request = {};
	int err;

	if (!profiler)
		return fail_nomem();
	profiler->session = (struct session){ device, &ops, profiler, &profiler->info.late_loads };
	profiler->info.tsc_khz = device->info.tsc_khz;
	profiler->info.tsc_unstable = device->info.flags & KSLED_INFO_TSC_UNSTABLE;
	err = import_struct(&profiler->config, config);
	request.flags = KSLED_RECORD_PROFILE | profiler->config.options;

	if (!err && (profiler->config.options & ~OPTIONS || profiler->config.reserved))
		err = fail(EINVAL, "a profile takes no option but KSLED_OPT_TASKS, _NOT_SELF, _CENSUS and _EXACT");
	err = err ?: ksled__device_configure(device, &request);
	if (err) {
		free(profiler);
		return err;
	}
	*result = profiler;
	return 0;
}

void ksled_profiler_free(struct ksled_profiler *profiler)
{
	if (!profiler)
		return;
	for (size_t i = 0; i < profiler->nr_sources; i++)
		free(profiler->sources[i].sums);
	tdestroy(profiler->by_name, free);
	free(profiler->sources);
	free(profiler->sums);
	free(profiler);
}

const struct ksled_profiler_info *ksled_profiler_get_info(const struct ksled_profiler *profiler)
{
	return &profiler->info;
}

int ksled_profiler_add_counter(struct ksled_profiler *profiler, uint32_t type, uint64_t config)
{
	struct ksled_counter counter = { .type = type, .config = config };

	if (!ioctl(profiler->session.device->fd, KSLED_IOC_ADD_COUNTER, &counter)) {
		profiler->info.nr_counters++;
		return 0;
	}
	if (errno == EOPNOTSUPP)
		return fail(EOPNOTSUPP, "this machine cannot count that event");
	if (errno == ENOSPC && profiler->info.nr_counters == KSLED_NR_COUNTERS)
		return fail(ENOSPC, "a profile has at most %d counters", KSLED_NR_COUNTERS);
	if (errno == EBUSY && profiler->nr_sources + profiler->session.started)
		return fail(EBUSY, "counters must be added before the profile starts");
	return fail_errno("cannot add a counter");
}

int ksled_profiler_add_task(struct ksled_profiler *profiler, pid_t pid, bool children)
{
	return ksled__session_add_task(&profiler->session, pid, children);
}

static int compare_names(const void *a, const void *b)
{
	const struct ksled_func *x = ((const struct ksled_sums *)a)->func;
	const struct ksled_func *y = ((const struct ksled_sums *)b)->func;

	return strcmp(x->name, y->name) ?: strcmp(x->mod->name, y->mod->name) ?:
	       compare_u64(x->ordinal, y->ordinal);
}

/* The sums that @func shares with its namesakes in other loads. NULL if memory is short. */
static struct ksled_sums *sums_for(struct ksled_profiler *profiler, const struct ksled_func *func)
{
	struct ksled_sums key = { func }, *sums, **all;
	struct ksled_sums **found = tfind(&key, &profiler->by_name, compare_names);

	if (found)
		return *found;

	all = ksled__grow(profiler->sums, profiler->info.functions, sizeof(void *));
	if (!all)
		return NULL;
	profiler->sums = all;
	sums = malloc(sizeof(*sums));
	if (!sums)
		return NULL;
	*sums = key;
	if (!tsearch(sums, &profiler->by_name, compare_names)) {
		free(sums);
		return NULL;
	}
	all[profiler->info.functions++] = sums;
	return sums;
}

static int patch_load(void *ctx, const struct ksled_mod *mod)
{
	struct ksled_profiler *profiler = ctx;
	struct source *sources = ksled__grow(profiler->sources, profiler->nr_sources,
					     sizeof(*sources));
	struct ksled_sums **sums;
	int ret;

	if (!sources)
		return fail_nomem();
	profiler->sources = sources;
	ret = ksled__device_decode_if(profiler->session.device, mod, ksled__filter_traces,
				      profiler->config.filter);
	if (ret)
		return ret;
	sums = calloc(mod->nr_funcs + 1, sizeof(void *));
	if (!sums)
		return fail_nomem();
	sources[profiler->nr_sources++] = (struct source){ mod, sums };

	for (u32 i = 0; i < mod->nr_funcs; i++) {
		if (!ksled__filter_traces(profiler->config.filter, ksled_mod_func(mod, i)))
			continue;
		sums[i] = sums_for(profiler, ksled_mod_func(mod, i));
		if (!sums[i])
			return fail_nomem();
	}
	ret = ksled__device_select_if(profiler->session.device, KSLED_IOC_PATCH, mod,
				      ksled__filter_traces, profiler->config.filter);
	return ret < 0 ? ret : 0;
}

int ksled_profiler_start(struct ksled_profiler *profiler)
{
	return ksled__session_start(&profiler->session);
}

int ksled_profiler_poll(struct ksled_profiler *profiler, int fd, int timeout_ms)
{
	struct pollfd fds[] = { SESSION_POLLFDS(&profiler->session, fd) };

	return ksled__session_poll(&profiler->session, fds, ARRAY_SIZE(fds), timeout_ms);
}

int ksled_profiler_stop(struct ksled_profiler *profiler)
{
	return ksled__session_stop(&profiler->session);
}

static void sums_add(struct ksled_sums *to, const struct ksled_profile *from)
{
	to->calls += from->calls;
	to->earlier += from->earlier;
	to->left += from->left;
	to->inferred += from->inferred;
	to->inferred_children += from->inferred_children;
	to->untracked += from->untracked;
	to->total += from->total_cycles;
	to->self += from->self_cycles;
	to->max = max_u64(to->max, from->max_cycles);
	to->uncounted += from->uncounted;
	for (size_t i = 0; i < KSLED_NR_COUNTERS; i++) {
		to->counter_total[i] += from->counter_total[i];
		to->counter_self[i] += from->counter_self[i];
	}
	for (size_t i = 0; i < KSLED_NR_BUCKETS; i++)
		to->histogram[i] += from->histogram[i];
}

static int read_source(struct ksled_profiler *profiler, const struct source *source)
{
	u32 count = source->mod->nr_funcs;
	struct ksled_profile *table = calloc(count + 1, sizeof(*table));
	int err;

	if (!table)
		return fail_nomem();
	err = ksled__device_table(profiler->session.device, source->mod, KSLED_TABLE_PROFILE, table,
				  sizeof(*table), count);
	for (u32 i = 0; !err && i < count; i++) {
		if (source->sums[i] && (table[i].calls || table[i].earlier))
			sums_add(source->sums[i], &table[i]);
	}
	free(table);
	return err;
}

int ksled_profiler_read(struct ksled_profiler *profiler)
{
	int err = ksled__session_missed_loads(&profiler->session, &profiler->info.missed_loads);

	err = err ?: ksled__session_census(&profiler->session, profiler->config.options);
	if (err)
		return err;
	for (size_t i = 0; i < profiler->info.functions; i++)
		*profiler->sums[i] = (struct ksled_sums){ profiler->sums[i]->func };
	for (size_t i = 0; !err && i < profiler->nr_sources; i++)
		err = read_source(profiler, &profiler->sources[i]);
	return err;
}

const struct ksled_sums *ksled_profiler_sums(const struct ksled_profiler *profiler, size_t index)
{
	return index < profiler->info.functions ? profiler->sums[index] : NULL;
}

uint64_t ksled_profiler_ns(const struct ksled_profiler *profiler, uint64_t cycles)
{
	return cycles_to_ns(cycles, profiler->info.tsc_khz);
}
