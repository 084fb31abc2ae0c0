// SPDX-License-Identifier: GPL-2.0
/* Finding kernel modules by name, and loading ksled.ko. */
#include <errno.h>
#include <fcntl.h>
#include <libkmod.h>
#include <limits.h>
#include <unistd.h>

#include "modules.h"

static struct kmod_ctx *open_kmod_with(const char * const *config_paths)
{
	struct kmod_ctx *kmod = must(kmod_new(NULL, config_paths));

	kmod_set_log_fn(kmod, NULL, NULL);
	return kmod;
}

/* It takes long to read modprobe's configuration, which matters only for loading. */
struct kmod_ctx *open_kmod(void)
{
	return open_kmod_with((const char * const []){ NULL });
}

struct kmod_module *find_module(struct kmod_ctx *kmod, const char *name)
{
	struct kmod_module *module;

	if (kmod_module_new_from_name(kmod, name, &module) < 0)
		errx(EXIT_FAILURE, "'%s' cannot be a module's name", name);
	return module;
}

FILE *modules_open_list(const char *list)
{
	struct kmod_ctx *kmod = open_kmod();
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", kmod_get_dirname(kmod), list);
	kmod_unref(kmod);
	return fopen(path, "re");
}

/* The first word of each line is a module's name, or the path of its file. This closes @file. */
static struct strings read_list(FILE *file)
{
	static const char top[] = "kernel/";
	struct strings paths = {};
	char *line = NULL;
	size_t size;

	if (!file)
		return paths;
	while (getline(&line, &size, file) > 0) {
		size_t skip;
		char *name;

		line[strcspn(line, " :\n")] = '\0';
		name = basename(line);
		name[strcspn(name, ".")] = '\0';
		skip = strncmp(line, top, strlen(top)) ? 0 : strlen(top);
		strings_add_copy(&paths, line + skip);
	}
	free(line);
	fclose(file);
	return paths;
}

struct strings modules_loaded(void)
{
	return read_list(fopen("/proc/modules", "re"));
}

struct strings modules_installed(void)
{
	return read_list(modules_open_list("modules.dep"));
}

struct strings modules_built_in(void)
{
	return read_list(modules_open_list("modules.builtin"));
}

void modules_free(struct strings *paths)
{
	while (paths->count)
		free((char *)paths->list[--paths->count]);
	free(paths->list);
}

struct module_name module_name(const char *path)
{
	struct module_name name;

	snprintf(name.s, sizeof(name.s), "%s", basename(path));
	underscored(name.s);
	return name;
}

enum module_state module_state(const char *name)
{
	struct kmod_ctx *kmod = open_kmod();
	struct kmod_module *module = find_module(kmod, name);
	int state = kmod_module_get_initstate(module);
	bool known = state >= 0 || kmod_module_get_path(module);

	kmod_module_unref(module);
	kmod_unref(kmod);
	return state == KMOD_MODULE_BUILTIN ? MODULE_BUILT_IN : known ? MODULE_LOADABLE : MODULE_UNKNOWN;
}

char *module_path(const char *name)
{
	struct kmod_ctx *kmod = open_kmod();
	struct kmod_module *module = find_module(kmod, name);
	const char *path = kmod_module_get_path(module);
	char *copy = path ? must(strdup(path)) : NULL;

	kmod_module_unref(module);
	kmod_unref(kmod);
	return copy;
}

/* ksled.ko says in the kernel's log why it will not load. */
static _Noreturn void refuse_load(int log, int error)
{
	static const char prefix[] = ";ksled: ";
	char record[8192], cause[256];
	ssize_t len;

	snprintf(cause, sizeof(cause), "%s", strerror(error));
	while (log >= 0 && (len = read(log, record, sizeof(record) - 1)) > 0) {
		const char *text;

		record[len] = '\0';
		text = strstr(record, prefix);
		if (!text || strstr(text, "taint"))
			continue;
		text += strlen(prefix);
		snprintf(cause, sizeof(cause), "%.*s", (int)strcspn(text, "\n"), text);
	}
	errx(EXIT_FAILURE, "cannot load ksled.ko: %s", cause);
}

static void load_ksled(void)
{
	struct kmod_ctx *kmod = open_kmod_with(NULL);
	struct kmod_module *module = find_module(kmod, "ksled");
	int log, ret;

	if (geteuid())
		errx(EXIT_FAILURE, "no permission to load ksled.ko: run as root");
	if (!kmod_module_get_path(module))
		errx(EXIT_FAILURE, "ksled.ko is neither loaded nor installed in %s",
		     kmod_get_dirname(kmod));

	log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (log >= 0)
		lseek(log, 0, SEEK_END);
	ret = kmod_module_probe_insert_module(module, 0, NULL, NULL, NULL, NULL);
	if (ret < 0)
		refuse_load(log, -ret);

	if (log >= 0)
		close(log);
	kmod_module_unref(module);
	kmod_unref(kmod);
}

struct ksled_device *device_open(void)
{
	struct ksled_device *device;
	int ret = ksled_device_open(&device);

	if (ret == -ENODEV) {
		load_ksled();
		ret = ksled_device_open(&device);
	}
	check(ret);
	return device;
}
