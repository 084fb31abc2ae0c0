// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdlib.h>

#include "counts.h"

static __u32 *new_table(const struct rig_module *module)
{
	__u32 *values = calloc(module->info.nr_sleds + 1, sizeof(*values));

	if (!values)
		err(1, "counts");
	return values;
}

int counts_switch(struct rig *rig, struct rig_module *module, unsigned long cmd,
		  const char *function)
{
	struct ksled_selection selection = { .module = module->info.id, .count = !!function };
	int result;

	if (function)
		selection.functions = (unsigned long)&rig_function(module, function)->id;
	else
		selection.flags = KSLED_SELECT_ALL;
	result = rig_ioctl(rig, cmd, &selection);
	rig_module(rig, module->info.id);
	return result;
}

struct counts counts_read(struct rig *rig, const struct rig_module *module, const char *function)
{
	__u32 i, id = rig_function(module, function)->id, *values = new_table(module);
	struct ksled_table table = {
		module->info.id, KSLED_TABLE_COUNTS, sizeof(*values), module->info.nr_sleds,
		(unsigned long)values
	};
	struct counts counts = { };

	if (rig_ioctl(rig, KSLED_IOC_GET_TABLE, &table))
		err(1, "the counts of %s", module->info.name);
	for (i = 0; i < module->info.nr_sleds; i++) {
		bool block = module->sleds[i].kind == KSLED_SLED_BLOCK;

		if (!block && values[i])
			errx(1, "sled %u is no block, and has a count", module->sleds[i].id);
		if (!block || module->sleds[i].function != id)
			continue;
		if (counts.nr == COUNTS_MAX_BLOCKS)
			errx(1, "%s has too many blocks", function);
		counts.of[counts.nr++] = values[i];
	}
	free(values);
	return counts;
}

int counts_fill(struct rig *rig, const struct rig_module *module, __u32 value)
{
	__u32 i, *values = new_table(module);
	struct ksled_counts request = {
		.module = module->info.id,
		.count = module->info.nr_sleds,
		.values = (unsigned long)values,
	};
	int result;

	for (i = 0; i < module->info.nr_sleds; i++)
		if (module->sleds[i].kind == KSLED_SLED_BLOCK)
			values[i] = value;
	result = rig_ioctl(rig, KSLED_IOC_SET_COUNTS, &request);
	free(values);
	return result;
}

int counts_reset(struct rig *rig, const struct rig_module *module)
{
	struct ksled_counts request = { .module = module->info.id };

	return rig_ioctl(rig, KSLED_IOC_SET_COUNTS, &request);
}
