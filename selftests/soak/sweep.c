// SPDX-License-Identifier: GPL-2.0
/*
 * usage: sweep [--thunked] <LIST
 *
 * Hold the sleds that ksled finds in stock modules against the lists that objtool
 * left in their files, patch them all, and see that unpatching restores each byte.
 * Each line of LIST has the paths of modules to patch at one time. With --thunked,
 * returns must be seen to go through a thunk.
 */
#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support/machine.h"
#include "../support/rig.h"
#include "ko.h"

#define MAX_GROUP		128
#define MAX_COMPLAINTS		10
#define MIN_LOADED_PERCENT	95.0
#define MIN_TRACEABLE_PERCENT	99.5

#define CALL_OPCODE		0xe8
#define JMP_OPCODE		0xe9
#define JUMP_BYTES		5

enum figure {
	LISTED, LOADED, TEXT_BYTES, MOST_PATCHED,
	WITH_ENTRY, TRACEABLE, INFERRED, BOUND, ENTRY_IN_INIT, ENTRY_NO_SYMBOL,
	RETURNS, RETURN_FOUND, RETURN_THUNKED, RETURN_IN_INIT, RETURN_TRAMPOLINE,
	RETURN_NO_ENTRY, RETURN_NO_SYMBOL, RETURN_UNDECODABLE, RETURN_MISSED, RETURN_UNLISTED,
	SLEDS,	/* plus an enum ksled_sled_kind */
	FIGURES = SLEDS + KSLED_SLED_OPAQUE + 1
};

static const char *const captions[FIGURES] = {
	[LISTED]			= "modules",
	[LOADED]			= "  loaded",
	[TEXT_BYTES]			= "bytes of text compared",
	[MOST_PATCHED]			= "most exits patched at one time",
	[WITH_ENTRY]			= "functions with an fentry site",
	[TRACEABLE]			= "  traceable",
	[INFERRED]			= "    with an exit that is unseen without wrappers",
	[BOUND]				= "    with an exit that no wrapper makes exact",
	[ENTRY_IN_INIT]			= "fentry sites in init text, which is freed",
	[ENTRY_NO_SYMBOL]		= "fentry sites of overridden weak functions, with no symbol",
	[RETURNS]			= "sites in .return_sites",
	[RETURN_FOUND]			= "  found",
	[RETURN_THUNKED]		= "    that jump to a thunk",
	[RETURN_IN_INIT]		= "  in init text",
	[RETURN_TRAMPOLINE]		= "  in static call trampolines",
	[RETURN_NO_ENTRY]		= "  in functions with no fentry site",
	[RETURN_NO_SYMBOL]		= "  in overridden weak functions",
	[RETURN_UNDECODABLE]		= "  in functions that do not decode",
	[RETURN_MISSED]			= "  unexplained",
	[RETURN_UNLISTED]		= "returns found that are not in .return_sites",
	[SLEDS + KSLED_SLED_RETURN]	= "exits by a return",
	[SLEDS + KSLED_SLED_TAIL]	= "exits by a tail call",
	[SLEDS + KSLED_SLED_LEAVE]	= "exits by a jump to untraced code",
	[SLEDS + KSLED_SLED_SHORT_TAIL]	= "exits by a short tail call",
	[SLEDS + KSLED_SLED_INDIRECT]	= "exits by an indirect jump, unseen",
	[SLEDS + KSLED_SLED_FOREIGN]	= "exits that the kernel rewrites",
	[SLEDS + KSLED_SLED_OPAQUE]	= "other exits, unseen",
};

struct subject {
	char name[KSLED_MODULE_NAME_LEN];
	const char *path;
	struct ko ko;
	struct text text;
	struct rig_module *module;
	/* For each function of @module, its symbol in @ko. */
	const struct ko_function **symbols;
	unsigned int complaints;
};

static unsigned long figures[FIGURES];
static unsigned int nr_results, nr_failures;

static void result(bool ok, const char *what)
{
	printf("%sok %u %s\n", ok ? "" : "not ", ++nr_results, what);
	nr_failures += !ok;
}

static void __attribute__((format(printf, 2, 3)))
complain(struct subject *subject, const char *format, ...)
{
	va_list args;

	if (subject->complaints++ >= MAX_COMPLAINTS)
		return;
	printf("# %s: ", subject->name);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
}

/* Both lists are in the order of addresses, which tells namesakes apart. */
static void match_functions(struct subject *subject)
{
	const struct ko_function *symbol = subject->ko.functions;
	const struct ko_function *end = symbol + subject->ko.nr_functions;
	const struct rig_module *module = subject->module;
	const char *name;

	subject->symbols = calloc(module->info.nr_functions + 1, sizeof(symbol));
	if (!subject->symbols)
		err(1, "symbols");

	for (__u32 i = 0; i < module->info.nr_functions; i++) {
		name = module->strings + module->functions[i].name;
		while (symbol < end && strcmp(symbol->name, name))
			symbol++;
		if (symbol == end || symbol->size != module->functions[i].size_bytes)
			errx(1, "%s has no function like %s", subject->path, name);
		subject->symbols[i] = symbol++;
	}
}

static const struct ko_function *sled_symbol(const struct subject *subject,
					     const struct ksled_sled *sled)
{
	return subject->symbols[sled->function - subject->module->info.first_function];
}

static unsigned long sled_address(const struct subject *subject, const struct ksled_sled *sled)
{
	return sled_symbol(subject, sled)->addr + sled->offset_bytes;
}

static void check_entries(struct subject *subject)
{
	const struct rig_module *module = subject->module;
	const struct ksled_function *function;
	const struct ko *ko = &subject->ko;

	figures[ENTRY_IN_INIT] += ko->entries.in_init;
	for (size_t i = 0; i < ko->entries.count; i++)
		figures[ko_function_at(ko, ko->entries.sorted[i].addr) ?
			WITH_ENTRY : ENTRY_NO_SYMBOL]++;

	for (__u32 i = 0; i < module->info.nr_functions; i++) {
		function = &module->functions[i];
		if (!subject->symbols[i]->entry != (function->reason == KSLED_REASON_NO_ENTRY))
			complain(subject, "__mcount_loc disagrees on %s", subject->symbols[i]->name);
		if (function->reason == KSLED_REASON_UNDECODABLE)
			printf("# %s: %s does not decode\n", subject->name, subject->symbols[i]->name);
		figures[TRACEABLE] += !function->reason;
		figures[INFERRED] += !function->reason && function->flags & KSLED_FUNC_INFERRED;
		figures[BOUND] += !function->reason && function->flags & KSLED_FUNC_BOUND;
	}
}

/* Is @part the symbol @function, or by its name a cold part of it? */
static bool is_part_of(const struct ko_function *part, const struct ko_function *function)
{
	const char *cold = strstr(part->name, ".cold");

	if (!cold)
		return part->addr == function->addr;
	return !strncmp(part->name, function->name, cold - part->name) &&
	       !function->name[cold - part->name];
}

/* A weak function that lost to another keeps its code and its fentry site, but no symbol. */
static bool follows_nameless_entry(const struct ko *ko, unsigned long addr)
{
	size_t i = ko->entries.count;

	while (i && ko->entries.sorted[i - 1].addr > addr)
		i--;
	return i && !ko_function_at(ko, ko->entries.sorted[i - 1].addr);
}

/* Why ksled has no sled at a return site. */
static enum figure explain_return(struct subject *subject, const struct ko_site *site)
{
	const struct ko_function *part = ko_function_at(&subject->ko, site->addr);
	const struct rig_module *module = subject->module;

	if (!strcmp(site->section, ".static_call.text"))
		return RETURN_TRAMPOLINE;
	if (!part) {
		if (follows_nameless_entry(&subject->ko, site->addr))
			return RETURN_NO_SYMBOL;
		complain(subject, "a return in %s belongs to no function", site->section);
		return RETURN_MISSED;
	}

	for (__u32 i = 0; i < module->info.nr_functions; i++) {
		if (!module->functions[i].reason || !is_part_of(part, subject->symbols[i]))
			continue;
		return subject->symbols[i]->entry ? RETURN_UNDECODABLE : RETURN_NO_ENTRY;
	}
	complain(subject, "the return at %s+%#lx was not found", part->name,
		 site->addr - part->addr);
	return RETURN_MISSED;
}

static void check_returns(struct subject *subject)
{
	const struct ko_sites *listed = &subject->ko.returns;
	const struct rig_module *module = subject->module;
	bool *found = calloc(listed->count + 1, sizeof(*found));
	const struct ksled_sled *sled;
	const struct ko_site *site;

	if (!found)
		err(1, "sites");
	for (sled = module->sleds; sled < module->sleds + module->info.nr_sleds; sled++) {
		if (sled->kind <= KSLED_SLED_OPAQUE)
			figures[SLEDS + sled->kind]++;
		if (sled->kind != KSLED_SLED_RETURN)
			continue;
		site = ko_site_at(listed, sled_address(subject, sled));
		if (!site) {
			complain(subject, "%s%+d is no return site", sled_symbol(subject, sled)->name,
				 sled->offset_bytes);
			figures[RETURN_UNLISTED]++;
			continue;
		}
		found[site - listed->sorted] = true;
		figures[RETURN_THUNKED] +=
			subject->text.bytes[site->addr - subject->text.start] == JMP_OPCODE;
	}

	figures[RETURNS] += listed->count + listed->in_init;
	figures[RETURN_IN_INIT] += listed->in_init;
	for (size_t i = 0; i < listed->count; i++)
		figures[found[i] ? RETURN_FOUND : explain_return(subject, &listed->sorted[i])]++;
	free(found);
}

/* Was the instruction at @addr made a call or jump? Undoes that in the copy @now. */
static bool take_back(const struct subject *subject, unsigned char *now, unsigned long addr,
		      unsigned char opcode)
{
	const unsigned char *before = subject->text.bytes + (addr - subject->text.start);
	size_t size = JUMP_BYTES;
	bool patched;

	now += addr - subject->text.start;
	/* A conditional jump has two bytes of opcode, and keeps them. */
	if (opcode == JMP_OPCODE && before[0] == 0x0f)
		patched = !memcmp(now, before, 2) && memcmp(now, before, ++size);
	else
		patched = now[0] == opcode && memcmp(now, before, size);
	memcpy(now, before, size);
	return patched;
}

/* Every sled that can be has been written, and nothing else. Returns the number of exits. */
static unsigned long check_patched(struct subject *subject)
{
	const struct rig_module *module = subject->module;
	unsigned char *now = text_reread(&subject->text);
	const struct ksled_sled *sled;
	unsigned long exits = 0;

	for (__u32 i = 0; i < module->info.nr_functions; i++)
		if (!module->functions[i].reason && subject->symbols[i]->entry &&
		    !take_back(subject, now, subject->symbols[i]->entry, CALL_OPCODE))
			complain(subject, "%s is not patched", subject->symbols[i]->name);

	for (sled = module->sleds; sled < module->sleds + module->info.nr_sleds; sled++) {
		if (sled->kind != KSLED_SLED_RETURN && sled->kind != KSLED_SLED_TAIL &&
		    sled->kind != KSLED_SLED_LEAVE && !(sled->flags & KSLED_SLED_EXACT))
			continue;
		exits++;
		if (!take_back(subject, now, sled_address(subject, sled), JMP_OPCODE))
			complain(subject, "%s%+d is not patched", sled_symbol(subject, sled)->name,
				 sled->offset_bytes);
	}
	if (memcmp(now, subject->text.bytes, subject->text.size))
		complain(subject, "patching wrote outside the sleds");
	free(now);
	return exits;
}

static int subject_load(struct subject *subject, const char *path)
{
	int error;

	*subject = (struct subject) { .path = path };
	snprintf(subject->name, sizeof(subject->name), "%s", basename(path));
	*strchrnul(subject->name, '.') = '\0';
	for (char *dash = subject->name; (dash = strchr(dash, '-'));)
		*dash = '_';

	error = module_load(subject->name, NULL);
	/* libkmod takes EEXIST from an init function for success. */
	return error ?: module_is_loaded(subject->name) ? 0 : -EEXIST;
}

/* Returns the number of exits that it patched. */
static unsigned long subject_patch(struct subject *subject, struct rig *rig)
{
	struct text *text = &subject->text;
	int error;

	ko_read(&subject->ko, subject->path, subject->name);
	text->start = subject->ko.text_start;
	text->size = subject->ko.text_end - text->start;
	if (text->size)
		text->bytes = text_reread(text);
	figures[TEXT_BYTES] += text->size;

	subject->module = rig_attach(rig, subject->name, 0);
	match_functions(subject);
	check_entries(subject);
	check_returns(subject);

	error = rig_patch(rig, subject->module, NULL);
	if (error)
		complain(subject, "cannot patch: %s", strerror(-error));
	return text->size ? check_patched(subject) : 0;
}

static void subject_finish(struct subject *subject, struct rig *rig)
{
	int error = rig_unpatch(rig, subject->module, NULL);

	if (error)
		complain(subject, "cannot unpatch: %s", strerror(-error));
	if (subject->text.size && !text_is_unchanged(&subject->text))
		complain(subject, "the text is not restored");
	result(!subject->complaints, subject->name);

	free(subject->symbols);
	text_free(&subject->text);
	ko_free(&subject->ko);
}

static void sweep_loaded(struct subject *subjects, size_t count)
{
	unsigned long patched = 0;
	struct rig rig;
	size_t i;

	rig_open(&rig);
	rig.count_only = true;
	if (rig_configure(&rig, KSLED_RECORD_EXACT, 1 << 20) ||
	    rig_ioctl(&rig, KSLED_IOC_START, NULL))
		err(1, "cannot start a recording");
	for (i = 0; i < count; i++)
		patched += subject_patch(&subjects[i], &rig);
	if (patched > figures[MOST_PATCHED])
		figures[MOST_PATCHED] = patched;
	for (i = 0; i < count; i++)
		subject_finish(&subjects[i], &rig);
	rig_stop(&rig);
	rig_close(&rig);

	/* Each change of ftrace's walks all loaded functions. Those in use may stay. */
	while (count--)
		module_unload(subjects[count].name);
}

/*
 * All are loaded first, since loading one can flip static keys in another. One
 * that clashes with another of the group gets a turn of its own.
 */
static void sweep_group(char **paths, size_t nr_paths)
{
	struct subject subjects[MAX_GROUP];
	size_t count = 0, nr_clashes = 0;
	int error;

	for (size_t i = 0; i < nr_paths; i++) {
		error = subject_load(&subjects[count], paths[i]);
		if (error == -EEXIST && nr_paths > 1) {
			paths[nr_clashes++] = paths[i];
			continue;
		}
		figures[LISTED]++;
		if (error)
			printf("# %s does not load: %s\n", subjects[count].name, strerror(-error));
		else
			count++;
	}
	figures[LOADED] += count;
	if (count)
		sweep_loaded(subjects, count);
	while (nr_clashes--)
		sweep_group(&paths[nr_clashes], 1);
}

static void sweep_line(char *line)
{
	char *paths[MAX_GROUP];
	size_t count = 0;

	for (char *path = strtok(line, "\n "); path; path = strtok(NULL, "\n ")) {
		if (count == MAX_GROUP)
			errx(1, "more than %d modules on a line", MAX_GROUP);
		paths[count++] = path;
	}
	sweep_group(paths, count);
}

static void require_share(enum figure part, enum figure whole, double least, const char *what)
{
	double percent = figures[whole] ? 100.0 * figures[part] / figures[whole] : 0;
	char line[128];

	snprintf(line, sizeof(line), "%.3f%% of %s (at least %g%%)", percent, what, least);
	result(percent >= least, line);
}

int main(int argc, char **argv)
{
	bool thunked = argc == 2 && !strcmp(argv[1], "--thunked");
	char *line = NULL;
	size_t room;

	if (argc != 1 + thunked)
		errx(2, "usage: sweep [--thunked] <LIST");
	setlinebuf(stdout);
	puts("TAP version 13");
	while (getline(&line, &room, stdin) > 0)
		sweep_line(line);
	free(line);

	for (int i = 0; i < FIGURES; i++)
		if (captions[i])
			printf("# %9lu %s\n", figures[i], captions[i]);
	require_share(LOADED, LISTED, MIN_LOADED_PERCENT, "modules load");
	require_share(TRACEABLE, WITH_ENTRY, MIN_TRACEABLE_PERCENT,
		      "functions with an fentry site are traceable");
	if (thunked)
		result(figures[RETURN_THUNKED], "returns go through a thunk");
	printf("1..%u\n", nr_results);
	return !!nr_failures;
}
