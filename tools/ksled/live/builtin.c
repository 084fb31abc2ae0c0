// SPDX-License-Identifier: GPL-2.0
/*
 * Finding which of the kernel's functions belong to a built-in module.
 *
 * The running kernel does not know. Linux 6.12 can install a list of each module's
 * ranges, and debug information has each function's source file. Failing both, the
 * linker has kept the module's functions together, and most are named after it.
 */
#include <dwarf.h>
#include <limits.h>

#include "builtin.h"
#include "debuginfo.h"
#include "modules.h"

/* In a run of functions, one that has the module's name outweighs so many that do not. */
#define NAMED_WEIGHT	8
/* A run beside the best one, as of the compiler's cold functions, needs so many names. */
#define MIN_SIDE_NAMES	3

/* The functions of @kernel that have been found, by their index. */
struct members {
	const struct ksled_mod *kernel;
	bool *has;
};

/* Functions are in the order of their addresses. */
static void add_range(struct members *members, uint64_t start, uint64_t end)
{
	const struct ksled_mod *kernel = members->kernel;
	uint32_t low = 0, high = kernel->nr_funcs;

	while (low < high) {
		uint32_t middle = (low + high) / 2;

		if (ksled_mod_func(kernel, middle)->offset_bytes < start)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < kernel->nr_funcs && ksled_mod_func(kernel, low)->offset_bytes < end; low++)
		members->has[low] = true;
}

static bool has_word(char *words, const char *wanted)
{
	for (const char *word; (word = strsep(&words, "\n "));) {
		if (!strcmp(word, wanted))
			return true;
	}
	return false;
}

/* A line is "SECTION START-END MODULE...". A section's first has "= SYMBOL", which START is from. */
static bool from_ranges(struct members *members, const char *name)
{
	FILE *file = modules_open_list("modules.builtin.ranges");
	bool anchored = false;
	char *line = NULL;
	size_t size;

	if (!file)
		return false;
	while (getline(&line, &size, file) > 0) {
		uint64_t start, end;
		int rest = 0;

		if (sscanf(line, ".text %" SCNx64 "-%" SCNx64 " %n", &start, &end, &rest) != 2)
			continue;
		if (line[rest] == '=')
			anchored = !strcmp(line + rest, "= _text\n") || !strcmp(line + rest, "= _stext\n");
		else if (anchored && has_word(line + rest, name))
			add_range(members, start, end);
	}
	free(line);
	fclose(file);
	return anchored;
}

/* Is @file, which may be absolute, @part or below it? */
static bool is_within(const char *file, const char *part)
{
	const char *found = strstr(file, part);

	return found && (found == file || found[-1] == '/');
}

static bool add_units(struct members *members, const struct vmlinux *vmlinux, const char *part)
{
	Dwarf_Addr bias, base, start, end;
	Dwarf_Die *unit = NULL;
	bool found = false;

	while ((unit = dwfl_module_nextcu(vmlinux->file, unit, &bias))) {
		if (!is_within(dwarf_diename(unit) ?: "", part))
			continue;
		found = true;
		for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &start, &end)) > 0;)
			add_range(members, start + bias - vmlinux->text, end + bias - vmlinux->text);
	}
	return found;
}

/* Whether another built-in module has its object in the folder @dir, or below. */
static bool shares_folder(const char *dir)
{
	struct strings paths = modules_built_in();
	size_t count = 0;

	for (size_t i = 0; i < paths.count; i++)
		count += !strncmp(paths.list[i], dir, strlen(dir));
	modules_free(&paths);
	return count > 1;
}

/* A module is one source file of its name, or has a folder of its name to itself. Others differ. */
static bool from_debuginfo(struct members *members, const char *path)
{
	const char *stem = basename(path);
	char file[PATH_MAX], dir[PATH_MAX], twice[PATH_MAX];
	struct vmlinux vmlinux;
	bool found;

	if (!vmlinux_open(&vmlinux, members->kernel, NULL))
		return false;
	snprintf(file, sizeof(file), "%s.c", path);
	snprintf(dir, sizeof(dir), "%.*s", (int)(stem - path), path);
	snprintf(twice, sizeof(twice), "%s/%s.c", stem, stem);
	found = add_units(members, &vmlinux, file) ||
		(is_within(file, twice) && !shares_folder(dir) && add_units(members, &vmlinux, dir));
	dwfl_end(vmlinux.dwfl);
	return found;
}

/* Is @name a whole word of @symbol, as in __ext4_error or trace_raw_output_ext4_error? */
static bool is_named_after(const char *symbol, const char *name)
{
	for (const char *at = symbol; (at = strstr(at, name)); at++) {
		if ((at == symbol || at[-1] == '_') && strchr("_.", at[strlen(name)]))
			return true;
	}
	return false;
}

/* The functions from @first to @last, which are both named after the module. */
struct run {
	uint32_t first, last;
	uint32_t names;
	uint32_t prefixed;	/* the names that start with the module's */
	int score;
};

/* The best run that starts at @first. It ends where going on never makes up for the gap. */
static struct run run_from(const struct ksled_mod *kernel, uint32_t first, const char *name)
{
	struct run best = { first }, now = best;

	for (now.last = first; now.last < kernel->nr_funcs; now.last++) {
		const char *symbol = ksled_mod_func(kernel, now.last)->name;

		if (!is_named_after(symbol, name)) {
			if (--now.score <= 0 || now.score < best.score - NAMED_WEIGHT * NAMED_WEIGHT)
				break;
			continue;
		}
		now.score += NAMED_WEIGHT;
		now.names++;
		now.prefixed += !strncmp(symbol + strspn(symbol, "_"), name, strlen(name));
		if (now.score > best.score)
			best = now;
	}
	return best;
}

static void add_run(struct members *members, const struct run *run)
{
	for (uint32_t i = run->first; run->names && i <= run->last; i++)
		members->has[i] = true;
}

static void from_symbols(struct members *members, const char *name)
{
	const struct ksled_mod *kernel = members->kernel;
	struct run best = {};

	for (uint32_t i = 0; i < kernel->nr_funcs; i++) {
		struct run run;

		if (!is_named_after(ksled_mod_func(kernel, i)->name, name))
			continue;
		run = run_from(kernel, i, name);
		if (run.prefixed >= MIN_SIDE_NAMES)
			add_run(members, &run);
		if (run.score > best.score)
			best = run;
		i = run.last;
	}
	add_run(members, &best);
}

bool builtin_attach(struct ksled_device *device, const char *name, const char *path)
{
	enum ksled_builtin_source source = KSLED_BUILTIN_SYMBOLS;
	struct members members;
	size_t count = 0;
	uint32_t *ids;

	check(ksled_device_kernel(device, &members.kernel));
	members.has = zalloc(members.kernel->nr_funcs, sizeof(*members.has));
	ids = zalloc(members.kernel->nr_funcs, sizeof(*ids));

	if (from_ranges(&members, name))
		source = KSLED_BUILTIN_RANGES;
	else if (path && from_debuginfo(&members, path))
		source = KSLED_BUILTIN_DEBUGINFO;
	else
		from_symbols(&members, name);

	for (uint32_t i = 0; i < members.kernel->nr_funcs; i++) {
		if (members.has[i])
			ids[count++] = ksled_mod_func(members.kernel, i)->id;
	}
	if (count)
		check(ksled_device_attach_builtin(device, name, source, ids, count));
	free(ids);
	free(members.has);
	return count;
}
