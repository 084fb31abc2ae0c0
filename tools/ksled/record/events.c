// SPDX-License-Identifier: GPL-2.0
/*
 * Choosing trace events in tracefs. Only their formats are read there: nothing is switched
 * on, so other users of ftrace see no change, and a recorder that is killed leaves none.
 */
#include <glob.h>
#include <unistd.h>

#include "events.h"
#include "print/units.h"
#include "suggest.h"
#include "view/notes.h"

#define TRACEFS		"/sys/kernel/tracing"
#define EVENTS_DIR	TRACEFS "/events/"

/* What the events that are new need beside their formats, in order to be printed. */
struct needs {
	bool symbols;
	bool strings;
};

void opt_event(const struct opt *opt, const char *text)
{
	const char *colon = strchr(text, ':');
	struct events *events = opt->value;

	if (!colon || colon == text || !colon[1] || strchr(colon + 1, ':') || strpbrk(text, "/."))
		opt_refuse(opt, text, "SYSTEM:NAME, such as block:block_rq_issue or xfs:*");
	strings_add(&events->patterns, text);
}

void events_prepare(const struct events *events)
{
	if (events->patterns.count && access(EVENTS_DIR, R_OK))
		err(EXIT_FAILURE, "--event needs tracefs, as from 'mount -t tracefs none " TRACEFS "'");
}

/* The files called "id" of the events that match. Those of ftrace's own tracers are no events. */
static glob_t find(const char *pattern)
{
	int system_len = (int)strcspn(pattern, ":");
	struct phrase path = {};
	glob_t found;

	phrase_add(&path, "", EVENTS_DIR "%.*s/%s/id", system_len, pattern, pattern + system_len + 1);
	if (glob(path.s, 0, NULL, &found) == GLOB_NOSPACE)
		must(NULL);
	free(path.s);
	return found;
}

static bool is_ftraces_own(const char *path)
{
	return !strncmp(path, EVENTS_DIR "ftrace/", strlen(EVENTS_DIR "ftrace/"));
}

/* All of a text file, which the caller frees; or NULL. */
static char *read_text(const char *path)
{
	FILE *file = fopen(path, "re");
	char *text = NULL;
	size_t room = 0;

	if (!file)
		return NULL;
	if (getdelim(&text, &room, '\0', file) < 0) {
		free(text);
		text = NULL;
	}
	fclose(file);
	return text;
}

/* A file that cannot be read is left out, and what needs it is then shown as a number. */
static int attach_file(struct ksled_recording *recording, const char *name, const char *path)
{
	char *text = read_text(path);
	int ret = text ? ksled_recording_attach(recording, name, text, strlen(text)) : 0;

	free(text);
	return ret;
}

static void note_needs(struct needs *needs, const char *format)
{
	for (const char *at = format; (at = strstr(at, "%p")); at++)
		needs->symbols |= at[2] && strchr("sSfF", at[2]);
	needs->strings |= strstr(format, "char *") || strstr(format, "char const *");
}

/* An event whose module has just gone is passed over. */
static int arm_one(const char *id_path, struct ksled_recording *recording, struct needs *needs)
{
	const char *system = id_path + strlen(EVENTS_DIR);
	struct phrase path = {}, name = {};
	char *id = read_text(id_path), *format;
	int ret = 0;

	phrase_add(&path, "", "%.*sformat", (int)(strlen(id_path) - strlen("id")), id_path);
	phrase_add(&name, "", ATTACHED_FORMAT "%.*s", (int)strcspn(system, "/"), system);
	format = read_text(path.s);
	if (id && format) {
		note_needs(needs, format);
		ret = ksled_recording_attach(recording, name.s, format, strlen(format)) ?:
		      ksled_recording_add_event(recording, strtoul(id, NULL, 10));
	}
	free(format);
	free(name.s);
	free(path.s);
	free(id);
	return ret;
}

int events_arm(struct events *events, struct ksled_recording *recording)
{
	struct needs needs = {};
	int ret = 0;

	for (size_t i = 0; i < events->patterns.count; i++) {
		const char *pattern = events->patterns.list[i];
		glob_t found = find(pattern);

		for (size_t n = 0; !ret && n < found.gl_pathc; n++) {
			if (is_ftraces_own(found.gl_pathv[n]))
				continue;
			if (!strings_have(&events->matched, pattern))
				strings_add(&events->matched, pattern);
			if (strings_have(&events->paths, found.gl_pathv[n]))
				continue;
			strings_add(&events->paths, must(strdup(found.gl_pathv[n])));
			/* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): the list keeps the copy. */
			ret = arm_one(found.gl_pathv[n], recording, &needs);
		}
		globfree(&found);
	}
	if (!ret && needs.symbols)
		ret = attach_file(recording, ATTACHED_SYMBOLS, "/proc/kallsyms");
	if (!ret && needs.strings)
		ret = attach_file(recording, ATTACHED_STRINGS, TRACEFS "/printk_formats");
	return ret;
}

bool events_check(const struct events *events)
{
	for (size_t i = 0; i < events->patterns.count; i++) {
		struct suggestions near = { .typed = events->patterns.list[i] };
		char *all, *rest, *name;

		if (strings_have(&events->matched, near.typed))
			continue;
		all = read_text(TRACEFS "/available_events");
		for (rest = all; (name = strsep(&rest, "\n"));)
			suggest_consider(&near, name);
		warnx("no event matches '%s'%s", near.typed, suggest_text(&near));
		free(all);
		return false;
	}
	return true;
}

void events_uninit(struct events *events)
{
	for (size_t i = 0; i < events->paths.count; i++)
		free((void *)events->paths.list[i]);
	free(events->paths.list);
	free(events->matched.list);
	free(events->patterns.list);
}
