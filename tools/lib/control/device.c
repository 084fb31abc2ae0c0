// SPDX-License-Identifier: GPL-2.0
/* /dev/ksled: its ioctls, and what their errors mean. */
#include <fcntl.h>
#include <unistd.h>

#include "control/device.h"

static int fail_open(void)
{
	switch (errno) {
	case ENOENT:
	case ENODEV:
	case ENXIO:
		return fail(ENODEV, "cannot open " KSLED_DEVICE ": ksled.ko is not loaded");
	case EACCES:
		return fail(EACCES, "no permission to open " KSLED_DEVICE ": run as root");
	case EPERM:
		return fail(EPERM, "no permission to open " KSLED_DEVICE
			    ": it needs CAP_SYS_ADMIN, and no confidentiality lockdown");
	default:
		return fail_errno("cannot open " KSLED_DEVICE);
	}
}

int ksled_device_open(struct ksled_device **result)
{
	struct ksled_device *device = calloc(1, sizeof(*device));
	int err = 0;

	if (!device)
		return fail_nomem();

	device->fd = open(KSLED_DEVICE, O_RDWR | O_CLOEXEC);
	if (device->fd < 0)
		err = fail_open();
	else if (ioctl(device->fd, KSLED_IOC_GET_INFO, &device->info))
		err = fail_errno("cannot query " KSLED_DEVICE);
	else if (device->info.version != KSLED_ABI_VERSION)
		err = fail(EPROTO, "the loaded ksled.ko has interface version %u, not %u",
			   device->info.version, KSLED_ABI_VERSION);
	if (err) {
		ksled_device_close(device);
		return err;
	}
	*result = device;
	return 0;
}

void ksled_device_close(struct ksled_device *device)
{
	if (!device)
		return;
	if (device->fd >= 0)
		close(device->fd);
	for (size_t i = 0; i < device->nr_loads; i++)
		ksled__mod_free(device->loads[i].mod);
	free(device->loads);
	free(device);
}

int ksled_device_fd(const struct ksled_device *device)
{
	return device->fd;
}

void ksled_device_set_lazy(struct ksled_device *device, bool lazy)
{
	device->lazy = lazy;
}

const struct ksled_mod *ksled_device_mod(const struct ksled_device *device, size_t index)
{
	return index < device->nr_loads ? &device->loads[index].mod->pub : NULL;
}

int ksled__device_tables(struct ksled_device *device, u32 id, void **result, size_t *bytes)
{
	struct ksled_module module = { .id = id };
	struct ksled_table tables[] = {
		{ id, KSLED_TABLE_FUNCTIONS, sizeof(struct ksled_function) },
		{ id, KSLED_TABLE_SLEDS, sizeof(struct ksled_sled) },
		{ id, KSLED_TABLE_STRINGS, 1 },
	};
	struct file_module sizes = {
		sizeof(module), tables[0].element_bytes, tables[1].element_bytes
	};
	char *data, *end;

	if (ioctl(device->fd, KSLED_IOC_GET_MODULE, &module))
		return fail_errno("cannot query module %u", id);
	tables[0].count = module.nr_functions;
	tables[1].count = module.nr_sleds;
	tables[2].count = module.strings_bytes;

	*bytes = sizeof(sizes) + sizeof(module);
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++)
		*bytes += (size_t)tables[i].count * tables[i].element_bytes;
	data = calloc(1, *bytes);
	if (!data)
		return fail_nomem();

	end = mempcpy(mempcpy(data, &sizes, sizeof(sizes)), &module, sizeof(module));
	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		tables[i].elements = (uintptr_t)end;
		end += (size_t)tables[i].count * tables[i].element_bytes;
		if (ioctl(device->fd, KSLED_IOC_GET_TABLE, &tables[i])) {
			int err = fail_errno("cannot read the tables of %s", module.name);

			free(data);
			return err;
		}
	}
	*result = data;
	return 0;
}

int ksled__device_table(struct ksled_device *device, const struct ksled_mod *mod, u32 kind,
			void *elements, size_t element_bytes, size_t count)
{
	struct ksled_table table = { mod->id, kind, element_bytes, count, (uintptr_t)elements };

	if (ioctl(device->fd, KSLED_IOC_GET_TABLE, &table))
		return fail_errno("cannot read the tables of %s", mod->name);
	return 0;
}

static int add_load(struct ksled_device *device, const struct ksled_module *module)
{
	struct load *loads = ksled__grow(device->loads, device->nr_loads, sizeof(*loads));
	struct mod *mod;
	void *tables = NULL;
	size_t bytes = 0;
	int err;

	if (!loads)
		return fail_nomem();
	device->loads = loads;

	err = ksled__device_tables(device, module->id, &tables, &bytes);
	if (err)
		return err;
	err = ksled__mod_new(tables, bytes, &mod);
	free(tables);
	if (err == -EBADMSG)
		return fail(EPROTO, "ksled.ko's tables for %s make no sense", module->name);
	if (!err)
		loads[device->nr_loads++] = (struct load){ .mod = mod, .state = module->flags };
	return err;
}

int ksled__device_refresh(struct ksled_device *device)
{
	int err = 0;

	for (size_t i = 0; !err; i++) {
		struct ksled_module module = { .id = i + 1 };

		if (i < device->nr_loads && device->loads[i].state & KSLED_MODULE_GONE)
			continue;
		if (ioctl(device->fd, KSLED_IOC_GET_MODULE, &module))
			return errno == ENOENT ? 0 : fail_errno("cannot query module %zu", i + 1);

		if (i < device->nr_loads)
			device->loads[i].state = module.flags;
		else
			err = add_load(device, &module);
	}
	return err;
}

int ksled__device_attach(struct ksled_device *device, const char *name, bool await)
{
	struct ksled_attach attach = {
		.flags = (await ? KSLED_ATTACH_AWAIT : 0) | (device->lazy ? KSLED_ATTACH_LAZY : 0)
	};
	size_t len = strlen(name);

	if (!len || len >= sizeof(attach.name))
		return fail(EINVAL, "'%s' cannot be a module's name", name);
	if (!strcmp(name, "ksled"))
		return fail(EINVAL, "ksled cannot trace itself");
	memcpy(attach.name, name, len + 1);

	if (!ioctl(device->fd, KSLED_IOC_ATTACH, &attach))
		return ksled__device_refresh(device);
	if (errno == ENOENT)
		return fail(ENOENT, "module %s is not loaded", name);
	if (errno == ENOSPC && await)
		return fail(ENOSPC, "cannot wait for %s: too many modules are awaited", name);
	return fail_errno("cannot attach to module %s", name);
}

int ksled_device_stranded(struct ksled_device *device, size_t index,
			  const struct ksled_stranded_site **result)
{
	struct ksled_stranded sled = { .index = min_u64(index, UINT32_MAX) };
	struct stranded *copy = &device->stranded;

	*result = NULL;
	if (ioctl(device->fd, KSLED_IOC_GET_STRANDED, &sled))
		return errno == ENOENT ? 0 : fail_errno("cannot query the stranded sleds");

	ksled__escape(copy->module, sled.module, sizeof(sled.module));
	ksled__escape(copy->function, sled.function, sizeof(sled.function));
	copy->pub = (struct ksled_stranded_site){ copy->module, copy->function, sled.offset_bytes };
	*result = &copy->pub;
	return 1;
}

int ksled_device_lingering(struct ksled_device *device, const struct ksled_lingering **result)
{
	struct ksled_info info = {};

	*result = &device->lingering;
	if (ioctl(device->fd, KSLED_IOC_GET_INFO, &info))
		return fail_errno("cannot query " KSLED_DEVICE);
	ksled__escape(device->lingering_comm, info.lingering_comm, sizeof(info.lingering_comm));
	device->lingering = (struct ksled_lingering){ info.nr_lingering, info.lingering_pid,
						      device->lingering_comm };
	return !!info.nr_lingering;
}

static int fail_busy(struct ksled_device *device)
{
	char comm[4 * KSLED_COMM_LEN + 1];
	struct ksled_info info = {};

	if (ioctl(device->fd, KSLED_IOC_GET_INFO, &info) || !*info.recorder_comm)
		return fail(EBUSY, "another process is already recording");

	ksled__escape(comm, info.recorder_comm, sizeof(info.recorder_comm));
	if (!info.recorder_pid)
		return fail(EBUSY, "%s, in another pid namespace, is already recording", comm);
	return fail(EBUSY, "%s (pid %u) is already recording", comm, info.recorder_pid);
}

int ksled__device_configure(struct ksled_device *device, struct ksled_config *config)
{
	const struct ksled_info *info = &device->info;
	u32 bytes = config->ring_bytes;

	if (config->flags & ~info->features)
		return fail(ENOTSUP, "the loaded ksled.ko lacks the recording options %#x",
			    config->flags & ~info->features);
	if (bytes && (bytes & (bytes - 1) || bytes < info->min_ring_bytes ||
		      bytes > info->max_ring_bytes))
		return fail(EINVAL, "a ring's size must be a power of two from %u KiB to %u MiB",
			    info->min_ring_bytes >> 10, info->max_ring_bytes >> 20);

	if (ioctl(device->fd, KSLED_IOC_CONFIGURE, config))
		return errno == EBUSY ? fail_busy(device) : fail_errno("cannot make the rings");
	device->records = true;
	return 0;
}

static const char *verb_of(unsigned long request)
{
	switch (request) {
	case KSLED_IOC_PATCH:
		return "patch";
	case KSLED_IOC_DECODE:
		return "decode";
	case KSLED_IOC_ADD_ROOTS:
		return "record under functions of";
	case KSLED_IOC_COUNT:
		return "count the blocks of";
	default:
		return "unpatch";
	}
}

/* Name the first of @ids that someone else holds, if they still do. */
static int fail_taken(struct ksled_device *device, unsigned long request,
		      const struct ksled_mod *mod, const u32 *ids, size_t count)
{
	struct ksled_function *now = calloc(mod->nr_funcs + 1, sizeof(*now));
	bool counting = request == KSLED_IOC_COUNT;
	u32 taken = counting ? KSLED_FUNC_COUNTS_TAKEN : KSLED_FUNC_TAKEN;
	const char *holder = counting ? "another process" : "a handler or another process";
	const char *name = NULL, *verb = verb_of(request);

	if (now && !ksled__device_table(device, mod, KSLED_TABLE_FUNCTIONS, now, sizeof(*now),
					mod->nr_funcs)) {
		for (size_t i = 0; !name && i < count; i++) {
			u32 index = ids[i] - now[0].id;

			if (index < mod->nr_funcs && now[index].flags & taken)
				name = ksled_mod_func(mod, index)->name;
		}
	}
	free(now);
	return fail(EBUSY, "cannot %s %s: %s holds %s", verb, mod->name, holder,
		    name ?: "one of its functions");
}

int ksled__device_select(struct ksled_device *device, unsigned long request,
			 const struct ksled_mod *mod, const u32 *ids, size_t count)
{
	struct ksled_selection selection = {
		.module = mod->id,
		.count = count,
		.functions = (uintptr_t)ids,
	};
	const char *verb = verb_of(request);

	if (!ioctl(device->fd, request, &selection))
		return 0;

	switch (errno) {
	case ENOSPC:
		return fail(ENOSPC, "cannot %s %s: over %u sleds in all; select fewer functions",
			    verb, mod->name, device->info.max_sleds);
	case ESTALE:
		return fail(ESTALE, "cannot %s %s: it has been unloaded", verb, mod->name);
	case ENODEV:
		return fail(ENODEV, "cannot %s %s: ftrace is off; is kernel.ftrace_enabled set to 1?",
			    verb, mod->name);
	case EBUSY:
		return fail_taken(device, request, mod, ids, count);
	default:
		return fail_errno("cannot %s %s", verb, mod->name);
	}
}

int ksled__device_select_if(struct ksled_device *device, unsigned long request,
			    const struct ksled_mod *mod,
			    bool (*wanted)(const void *ctx, const struct ksled_func *func),
			    const void *ctx)
{
	u32 *ids = calloc(mod->nr_funcs + 1, sizeof(*ids));
	int count = 0, err = 0;

	if (!ids)
		return fail_nomem();
	for (u32 i = 0; i < mod->nr_funcs; i++) {
		const struct ksled_func *func = ksled_mod_func(mod, i);

		if (wanted(ctx, func))
			ids[count++] = func->id;
	}
	if (count)
		err = ksled__device_select(device, request, mod, ids, count);
	free(ids);
	return err == -ESTALE ? 0 : err ?: count;
}

bool ksled__filter_traces(const void *filter, const struct ksled_func *func)
{
	if (filter)
		return func->traceable && ksled_filter_match(filter, func);
	return func->traceable && !(func->flags & KSLED_FN_UNATTACHED);
}
