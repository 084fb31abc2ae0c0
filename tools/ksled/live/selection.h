/* SPDX-License-Identifier: GPL-2.0 */
/* The options that choose modules and functions on the device. */
#ifndef KSLED_SELECTION_H
#define KSLED_SELECTION_H

#include "targets.h"

/* The lines of every --functions file. */
struct rules {
	struct ksled_rule *list;
	size_t count;
};

struct selection {
	struct strings modules;
	struct targets targets;
	struct strings include;
	struct strings exclude;
	struct rules rules;
	uint32_t threshold;
	bool tracepoints;
};

#define SELECTION_OPTIONS(s) OPT_GROUP(							\
	{ 'm', "module", "MODULE", "this module, a glob of them, or vmlinux; may be repeated",	\
	  opt_modules, &(s)->modules },								\
	{ 'f', "function", "GLOB", "only these functions; may be repeated", opt_strings,	\
	  &(s)->include },								\
	{ 'x', "exclude", "GLOB", "not these; may be repeated", opt_strings,		\
	  &(s)->exclude },								\
	{ 0, "functions", "FILE", "only those in FILE; may be repeated", opt_rules,	\
	  &(s)->rules },								\
	{ 0, "threshold", "N", "not those of under N instructions and no loop",		\
	  opt_number, &(s)->threshold },						\
	{ 0, "tracepoints", NULL, "also tracepoint stubs", opt_flag, &(s)->tracepoints })

#define SELECTION_HELP									\
	"A GLOB matches a symbol and its clones, such as foo.isra.0. MODULE:GLOB keeps\n"	\
	"to one module. NAME#2, or an id, picks one of several functions of one name.\n"	\
	"A file of functions has a GLOB on each line, or is an XRay attribute list.\n\n"

void opt_rules(const struct opt *opt, const char *text);	/* struct rules */

struct ksled_filter *selection_filter(const struct selection *selection);
/* A filter that passes whatever one of @globs matches. */
struct ksled_filter *filter_of_globs(const struct strings *globs);
/*
 * Say so if a glob matches nothing in the modules attached so far, and return false.
 * A file's globs get a warning instead, unless none that selects has a match.
 */
bool selection_check_globs(const struct selection *selection, const struct ksled_device *device);
/* The same for some other globs. */
bool selection_check_list(const struct strings *globs, const struct ksled_device *device);
/* The same, if @filter leaves nothing that can be traced. */
bool selection_check_traceable(const struct ksled_filter *filter,
			       const struct ksled_device *device);
/* Both of those, for one glob. */
bool selection_check_glob(const char *glob, const struct ksled_device *device);
/* Types are found only for functions that are decoded. Exits on failure. */
void selection_decode_glob(const char *glob, struct ksled_device *device);
/* The first name or glob of -m that has not been seen loaded, or NULL. */
const char *selection_unseen(const struct selection *selection, const struct ksled_device *device);

#endif /* KSLED_SELECTION_H */
