// SPDX-License-Identifier: GPL-2.0
/* Finding kernel modules by name, and loading ksled.ko. */
#include <errno.h>
#include <fcntl.h>
#include <libkmod.h>
#include <limits.h>
#include <unistd.h>

#include "modules.h"
#include "suggest.h"

static char *underscored(char *name)
{
	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

void opt_modules(const struct opt *opt, const char *text)
{
	char *rest = underscored(strdupa(text)), *name;
	struct strings *names = opt->value;

	while ((name = strsep(&rest, ","))) {
		size_t i = 0;

		if (!*name || strpbrk(name, "/."))
			opt_refuse(opt, text, "a module's name");
		while (i < names->count && strcmp(names->list[i], name))
			i++;
		if (i < names->count)
			continue;
		strings_add(names, NULL);
		names->list[i] = must(strdup(name));
	}
}

struct kmod_ctx *open_kmod(void)
{
	struct kmod_ctx *kmod = must(kmod_new(NULL, NULL));

	kmod_set_log_fn(kmod, NULL, NULL);
	return kmod;
}

struct kmod_module *find_module(struct kmod_ctx *kmod, const char *name)
{
	struct kmod_module *module;

	if (kmod_module_new_from_name(kmod, name, &module) < 0)
		errx(EXIT_FAILURE, "'%s' cannot be a module's name", name);
	return module;
}

/* The first word of each line is a module's name or path. */
static void suggest_from(struct suggestions *near, const char *path)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	size_t size;

	if (!file)
		return;
	while (getline(&line, &size, file) > 0) {
		char *name;

		line[strcspn(line, " :\n")] = '\0';
		name = basename(line);
		name[strcspn(name, ".")] = '\0';
		suggest_consider(near, underscored(name));
	}
	free(line);
	fclose(file);
}

void module_require(const char *name, bool anything)
{
	struct kmod_ctx *kmod = open_kmod();
	struct kmod_module *module = find_module(kmod, name);
	int state = kmod_module_get_initstate(module);

	if (state == KMOD_MODULE_BUILTIN)
		errx(EXIT_FAILURE, "%s is built into the kernel, and ksled traces only modules",
		     name);

	if (state < 0 && !anything && !kmod_module_get_path(module)) {
		struct suggestions near = { .typed = name };
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s/modules.dep", kmod_get_dirname(kmod));
		suggest_from(&near, "/proc/modules");
		suggest_from(&near, path);
		errx(EXIT_FAILURE, "no module %s is loaded or installed%s", name,
		     suggest_text(&near));
	}
	kmod_module_unref(module);
	kmod_unref(kmod);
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
	struct kmod_ctx *kmod = open_kmod();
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
