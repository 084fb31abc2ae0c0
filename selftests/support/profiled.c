// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <string.h>

#include "machine.h"
#include "profiled.h"

void must_work(int ret)
{
	if (ret < 0)
		errx(1, "%s", ksled_error());
}

void profiled_attach(struct profiled *p, const char *globs)
{
	char *list = strdupa(globs), *glob;

	module_need("ksled");
	module_need("ksled_fix");
	*p = (struct profiled) { };
	must_work(ksled_device_open(&p->device));
	must_work(ksled_device_attach(p->device, "ksled_fix", false));
	must_work(ksled_filter_new(&p->filter));
	while ((glob = strsep(&list, " ")))
		must_work(ksled_filter_add(p->filter, KSLED_RULE_INCLUDE, glob));
}

void profiled_open(struct profiled *p, const char *globs, uint32_t options)
{
	struct ksled_profiler_config config = { .size = sizeof(config), .options = options };

	profiled_attach(p, globs);
	config.filter = p->filter;
	must_work(ksled_profiler_new(p->device, &config, &p->profiler));
}

void profiled_close(struct profiled *p)
{
	ksled_profiler_free(p->profiler);
	ksled_device_close(p->device);
	ksled_filter_free(p->filter);
	*p = (struct profiled) { };
}

const struct ksled_sums *profiled_sums(struct profiled *p, const char *name)
{
	const struct ksled_sums *sums;

	must_work(ksled_profiler_read(p->profiler));
	for (size_t i = 0; (sums = ksled_profiler_sums(p->profiler, i)); i++)
		if (!strcmp(sums->func->name, name))
			return sums;
	errx(1, "%s is not profiled", name);
}

uint64_t sums_exact(const struct ksled_sums *sums)
{
	uint64_t calls = 0;

	for (int i = 0; i < KSLED_NR_BUCKETS; i++)
		calls += sums->histogram[i];
	return calls;
}
