// SPDX-License-Identifier: GPL-2.0
#include <elf.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libkmod.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine.h"

int module_load(const char *name, const char *parameters)
{
	struct kmod_ctx *context = kmod_new(NULL, (const char *[]) { NULL });
	struct kmod_module *module;
	int result;

	if (!context || kmod_module_new_from_name(context, name, &module))
		errx(1, "libkmod fails on %s", name);
	result = kmod_module_probe_insert_module(module, 0, parameters, NULL, NULL, NULL);
	kmod_module_unref(module);
	kmod_unref(context);
	return result;
}

int module_unload(const char *name)
{
	return syscall(SYS_delete_module, name, O_NONBLOCK) ? -errno : 0;
}

bool module_is_loaded(const char *name)
{
	char path[128];

	snprintf(path, sizeof(path), "/sys/module/%s/initstate", name);
	return !access(path, F_OK);
}

void module_need(const char *name)
{
	errno = module_is_loaded(name) ? 0 : -module_load(name, NULL);
	if (errno)
		err(1, "cannot load %s", name);
}

int machine_cpus(void)
{
	return sysconf(_SC_NPROCESSORS_ONLN);
}

void machine_pin(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "cannot move to cpu %d", cpu);
}

unsigned char *text_reread(const struct text *text)
{
	int fd = open("/proc/kcore", O_RDONLY | O_CLOEXEC), i;
	unsigned char *bytes = malloc(text->size);
	Elf64_Phdr segment;
	Elf64_Ehdr header;

	if (!bytes || pread(fd, &header, sizeof(header), 0) != sizeof(header))
		err(1, "/proc/kcore");
	for (i = 0; i < header.e_phnum; i++) {
		if (pread(fd, &segment, sizeof(segment), header.e_phoff + i * sizeof(segment)) < 0)
			break;
		if (segment.p_type != PT_LOAD || text->start - segment.p_vaddr >= segment.p_memsz)
			continue;
		if (pread(fd, bytes, text->size, segment.p_offset + text->start - segment.p_vaddr) !=
		    (ssize_t)text->size)
			break;
		close(fd);
		return bytes;
	}
	errx(1, "/proc/kcore does not have %#lx", text->start);
}

/*
 * The module's lines of /proc/kallsyms. The kernel takes seconds to print that
 * under emulation, so they are kept for as long as the module has this address.
 */
static FILE *open_symbols(const char *module)
{
	char path[256], addr[32], command[640];
	FILE *file;

	snprintf(path, sizeof(path), "/sys/module/%s/sections/.text", module);
	file = fopen(path, "re");
	if (!file || fscanf(file, "%31s", addr) != 1)
		err(1, "%s", path);
	fclose(file);

	snprintf(path, sizeof(path), "/run/kallsyms-%s-%s", module, addr);
	snprintf(command, sizeof(command), "grep -F '[%s]' /proc/kallsyms >%s", module, path);
	if (access(path, F_OK) && system(command))
		errx(1, "%s has no symbols", module);
	return fopen(path, "re");
}

/* The kernel's own text gets no symbols. */
static void kernel_text_read(struct text *text)
{
	static const char bounds[] = "/run/kallsyms-vmlinux";
	unsigned long end;
	FILE *file;

	if (access(bounds, F_OK) &&
	    system("grep -E -m 2 ' _[se]text$' /proc/kallsyms >/run/kallsyms-vmlinux"))
		errx(1, "the kernel has no symbols");
	file = fopen(bounds, "re");
	*text = (struct text) { };
	if (!file || fscanf(file, "%lx %*s %*s %lx", &text->start, &end) != 2)
		err(1, "%s", bounds);
	fclose(file);
	text->size = end - text->start;
	text->bytes = text_reread(text);
}

/* The range ends with the page in which the last function starts. */
static void module_text_read(struct text *text, const char *module)
{
	FILE *kallsyms = open_symbols(module);
	char line[1024], suffix[80], *name, *tab;
	unsigned long addr, last = 0;

	if (!kallsyms)
		err(1, "/proc/kallsyms");
	*text = (struct text) { .start = ~0UL };
	snprintf(suffix, sizeof(suffix), "\t[%s]\n", module);

	while (fgets(line, sizeof(line), kallsyms)) {
		tab = strchr(line, '\t');
		if (!tab || strcmp(tab, suffix))
			continue;
		addr = strtoul(line, &name, 16);
		if (name[1] != 't' && name[1] != 'T')
			continue;
		text->symbols = reallocarray(text->symbols, text->nr_symbols + 1,
					     sizeof(*text->symbols));
		if (!text->symbols)
			err(1, "symbols");
		text->symbols[text->nr_symbols].addr = addr;
		text->symbols[text->nr_symbols++].name = strndup(name + 3, tab - name - 3);
		text->start = addr < text->start ? addr : text->start;
		last = addr > last ? addr : last;
	}
	fclose(kallsyms);
	if (!last)
		errx(1, "%s has no text", module);
	text->size = (last | 4095) + 1 - text->start;
	text->bytes = text_reread(text);
}

void text_read(struct text *text, const char *module)
{
	if (strcmp(module, "vmlinux"))
		module_text_read(text, module);
	else
		kernel_text_read(text);
}

bool text_is_unchanged(const struct text *text)
{
	unsigned char *now = text_reread(text);
	size_t at = 0;

	while (at < text->size && now[at] == text->bytes[at])
		at++;
	if (at < text->size)
		printf("# text at %#lx was %#x, is %#x\n", text->start + at, text->bytes[at], now[at]);
	free(now);
	return at == text->size;
}

unsigned long text_symbol(const struct text *text, const char *name)
{
	size_t i;

	for (i = 0; i < text->nr_symbols; i++)
		if (!strcmp(text->symbols[i].name, name))
			return text->symbols[i].addr;
	errx(1, "no symbol %s", name);
}

void text_free(struct text *text)
{
	while (text->nr_symbols)
		free(text->symbols[--text->nr_symbols].name);
	free(text->symbols);
	free(text->bytes);
}
