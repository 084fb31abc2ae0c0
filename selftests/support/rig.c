// SPDX-License-Identifier: GPL-2.0
/* The control side of the rig: the device, its modules and their tables. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "machine.h"
#include "rig.h"

#define AWAIT_MS	60000

int rig_ioctl(struct rig *rig, unsigned long cmd, void *arg)
{
	return ioctl(rig->fd, cmd, arg) ? -errno : 0;
}

void rig_open(struct rig *rig)
{
	module_need("ksled");
	module_need("ksled_fix");
	*rig = (struct rig) { .fd = open(KSLED_DEVICE, O_RDWR | O_CLOEXEC) };
	if (rig->fd < 0 || rig_ioctl(rig, KSLED_IOC_GET_INFO, &rig->info))
		err(1, KSLED_DEVICE);
	if (rig->info.nr_cpus > RIG_MAX_CPUS)
		errx(1, "the tests allow for %d CPUs", RIG_MAX_CPUS);
}

static size_t rings_bytes(const struct rig *rig)
{
	return rig->info.nr_cpus * rig->ring_slots * sizeof(*rig->rings);
}

static size_t cursors_bytes(const struct rig *rig)
{
	return rig->info.nr_cpus * sizeof(*rig->cursors);
}

int rig_configure(struct rig *rig, __u32 flags, __u32 ring_bytes)
{
	struct ksled_config config = { .flags = flags, .ring_bytes = ring_bytes };
	void *rings, *cursors;

	if (rig_ioctl(rig, KSLED_IOC_CONFIGURE, &config))
		return -errno;
	rig->ring_slots = config.ring_bytes / sizeof(*rig->rings);

	rings = mmap(NULL, rings_bytes(rig), PROT_READ, MAP_SHARED, rig->fd, KSLED_MMAP_RINGS);
	if (rings == MAP_FAILED)
		return -errno;
	rig->rings = rings;
	cursors = mmap(NULL, cursors_bytes(rig), PROT_READ | PROT_WRITE, MAP_SHARED, rig->fd,
		       KSLED_MMAP_CURSORS);
	if (cursors == MAP_FAILED)
		return -errno;
	rig->cursors = cursors;
	return 0;
}

struct rig_module *rig_record(struct rig *rig, const char *module, __u32 flags, __u32 ring_bytes)
{
	rig_open(rig);
	if (rig_configure(rig, flags, ring_bytes) || rig_ioctl(rig, KSLED_IOC_START, NULL))
		err(1, "cannot start a recording");
	return rig_attach(rig, module, 0);
}

void rig_close(struct rig *rig)
{
	struct rig_module *module;

	if (rig->draining)
		rig_stop(rig);
	if (rig->rings)
		munmap((void *)rig->rings, rings_bytes(rig));
	if (rig->cursors)
		munmap(rig->cursors, cursors_bytes(rig));
	if (rig->fd > 0)
		close(rig->fd);
	while (rig->nr_modules) {
		module = rig->modules[--rig->nr_modules];
		free(module->functions);
		free(module->sleds);
		free(module->strings);
		free(module);
	}
	free(rig->modules);
	free(rig->events);
	free(rig->counts);
	*rig = (struct rig) { .fd = -1 };
}

static void *read_table(struct rig *rig, __u32 module, __u32 kind, void *elements, __u32 size,
			__u32 count)
{
	struct ksled_table table = { module, kind, size, count, 0 };

	elements = elements ?: calloc(count + 1, size);
	table.elements = (unsigned long)elements;
	if (!elements || rig_ioctl(rig, KSLED_IOC_GET_TABLE, &table))
		err(1, "table %u of module %u", kind, module);
	return elements;
}

struct rig_module *rig_module(struct rig *rig, __u32 id)
{
	struct ksled_module info = { .id = id };
	struct rig_module *module;

	if (rig_ioctl(rig, KSLED_IOC_GET_MODULE, &info))
		return NULL;
	while (rig->nr_modules < id) {
		rig->modules = reallocarray(rig->modules, rig->nr_modules + 1, sizeof(module));
		if (!rig->modules)
			err(1, "modules");
		rig->modules[rig->nr_modules++] = calloc(1, sizeof(*module));
	}
	module = rig->modules[id - 1];
	/* These two grow as functions are decoded. */
	if (info.nr_sleds != module->info.nr_sleds || info.strings_bytes != module->info.strings_bytes) {
		free(module->sleds);
		free(module->strings);
		module->sleds = NULL;
		module->strings = NULL;
	}
	module->info = info;
	module->functions = read_table(rig, id, KSLED_TABLE_FUNCTIONS, module->functions,
				       sizeof(*module->functions), info.nr_functions);
	module->sleds = read_table(rig, id, KSLED_TABLE_SLEDS, module->sleds,
				   sizeof(*module->sleds), info.nr_sleds);
	module->strings = read_table(rig, id, KSLED_TABLE_STRINGS, module->strings, 1,
				     info.strings_bytes);
	return module;
}

struct rig_module *rig_attach(struct rig *rig, const char *name, __u32 flags)
{
	struct ksled_attach attach = { .flags = flags };

	snprintf(attach.name, sizeof(attach.name), "%s", name);
	if (rig_ioctl(rig, KSLED_IOC_ATTACH, &attach))
		err(1, "attach %s", name);
	return attach.module ? rig_module(rig, attach.module) : NULL;
}

struct rig_module *rig_await(struct rig *rig, __u32 id)
{
	struct pollfd news = { rig->fd, POLLPRI, 0 };
	struct rig_module *module;
	__u32 known;

	for (;;) {
		for (known = id > 2 ? id - 2 : 1; known < id; known++)
			rig_module(rig, known);
		module = rig_module(rig, id);
		if (module)
			return module;
		if (poll(&news, 1, AWAIT_MS) != 1)
			errx(1, "module %u did not come", id);
	}
}

int rig_resume(struct rig *rig, const struct rig_module *module)
{
	return rig_ioctl(rig, KSLED_IOC_RESUME, &(struct ksled_resume) { module->info.id, 0 });
}

const char *rig_name(const struct rig_module *module, __u32 function)
{
	function -= module->info.first_function;
	if (function >= module->info.nr_functions)
		return NULL;
	return module->strings + module->functions[function].name;
}

const struct ksled_function *rig_function(const struct rig_module *module, const char *name)
{
	__u32 i;

	for (i = 0; i < module->info.nr_functions; i++)
		if (!strcmp(module->strings + module->functions[i].name, name))
			return &module->functions[i];
	errx(1, "%s has no function %s", module->info.name, name);
}

const struct ksled_sled *rig_sled(const struct rig_module *module, const char *function, int nth)
{
	__u32 i, id = rig_function(module, function)->id;

	for (i = 0; i < module->info.nr_sleds; i++)
		if (module->sleds[i].function == id && !nth--)
			return &module->sleds[i];
	return NULL;
}

static int change(struct rig *rig, struct rig_module *module, const char *names, unsigned long cmd)
{
	struct ksled_selection selection = { .module = module->info.id };
	char *list = strdupa(names ?: ""), *name;
	__u32 ids[64];
	int result;

	while (names && (name = strsep(&list, " ")) && selection.count < sizeof(ids) / sizeof(*ids))
		ids[selection.count++] = rig_function(module, name)->id;
	selection.flags = names ? 0 : KSLED_SELECT_ALL;
	selection.functions = names ? (unsigned long)ids : 0;

	result = rig_ioctl(rig, cmd, &selection);
	rig_module(rig, module->info.id);
	return result;
}

int rig_patch(struct rig *rig, struct rig_module *module, const char *names)
{
	return change(rig, module, names, KSLED_IOC_PATCH);
}

int rig_unpatch(struct rig *rig, struct rig_module *module, const char *names)
{
	return change(rig, module, names, KSLED_IOC_UNPATCH);
}
