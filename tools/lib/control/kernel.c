// SPDX-License-Identifier: GPL-2.0
/* Attaching the kernel's own text: all of it or built-in modules, and only what is needed decoded. */
#include "control/device.h"

struct mod *ksled__device_kernel(const struct ksled_device *device)
{
	for (size_t i = 0; i < device->nr_loads; i++) {
		if (device->loads[i].mod->pub.is_kernel)
			return device->loads[i].mod;
	}
	return NULL;
}

static int attach_kernel(struct ksled_device *device)
{
	int err;

	if (device->records && !ksled__device_kernel(device))
		return fail(EBUSY, "the kernel must be attached before the recording is made");
	err = ksled__device_attach(device, KSLED_KERNEL_NAME, false);
	if (err == -ENOENT || (!err && !ksled__device_kernel(device)))
		return fail(ENOTSUP, "the loaded ksled.ko cannot trace the kernel's own code");
	return err;
}

static void set_attached(struct mod *kernel, bool attached)
{
	for (struct func *func = kernel->funcs; func < kernel->funcs + kernel->pub.nr_funcs; func++) {
		func->pub.flags &= ~KSLED_FN_UNATTACHED;
		func->pub.flags |= attached ? 0 : KSLED_FN_UNATTACHED;
	}
}

int ksled_device_attach(struct ksled_device *device, const char *name, bool await)
{
	int err;

	if (strcmp(name, KSLED_VMLINUX) != 0)
		return ksled__device_attach(device, name, await);
	err = attach_kernel(device);
	if (!err)
		set_attached(ksled__device_kernel(device), true);
	return err;
}

int ksled_device_kernel(struct ksled_device *device, const struct ksled_mod **result)
{
	if (!ksled__device_kernel(device)) {
		int err = attach_kernel(device);

		if (err)
			return err;
		set_attached(ksled__device_kernel(device), false);
	}
	*result = &ksled__device_kernel(device)->pub;
	return 0;
}

int ksled_device_attach_builtin(struct ksled_device *device, const char *name,
				enum ksled_builtin_source source, const uint32_t *ids, size_t count)
{
	struct file_builtin head = { .source = source };
	struct mod *kernel = ksled__device_kernel(device);
	size_t len = strlen(name);
	int err;

	if (!len || len >= sizeof(head.name))
		return fail(EINVAL, "'%s' cannot be a module's name", name);
	if (device->records)
		return fail(EBUSY, "%s must be attached before the recording is made", name);
	memcpy(head.name, name, len + 1);
	err = kernel ? ksled__mod_add_builtin(kernel, &head, ids, count) : -EBADMSG;
	return err == -EBADMSG ? fail(EINVAL, "the functions of %s are not the kernel's", name) : err;
}

struct wish {
	bool (*wanted)(const void *ctx, const struct ksled_func *func);
	const void *ctx;
};

static bool is_wanted_and_unread(const void *ctx, const struct ksled_func *func)
{
	const struct wish *wish = ctx;

	return func->flags & KSLED_FN_UNREAD && wish->wanted(wish->ctx, func);
}

int ksled__device_decode_if(struct ksled_device *device, const struct ksled_mod *mod,
			    bool (*wanted)(const void *ctx, const struct ksled_func *func),
			    const void *ctx)
{
	struct wish wish = { wanted, ctx };
	void *tables;
	size_t bytes;
	int ret;

	ret = ksled__device_select_if(device, KSLED_IOC_DECODE, mod, is_wanted_and_unread, &wish);
	if (ret <= 0)
		return ret;
	ret = ksled__device_tables(device, mod->id, &tables, &bytes);
	if (ret)
		return ret;
	ret = ksled__mod_update(container_of(mod, struct mod, pub), tables, bytes);
	free(tables);
	return ret == -EBADMSG ? fail(EPROTO, "ksled.ko's tables for %s make no sense", mod->name) : ret;
}

static bool passes(const void *filter, const struct ksled_func *func)
{
	return ksled_filter_match(filter, func);
}

int ksled_device_decode(struct ksled_device *device, const struct ksled_filter *filter)
{
	int err = 0;

	for (size_t i = 0; !err && i < device->nr_loads; i++)
		err = ksled__device_decode_if(device, &device->loads[i].mod->pub, passes, filter);
	return err;
}
