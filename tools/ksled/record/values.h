/* SPDX-License-Identifier: GPL-2.0 */
/* The --value and --when options of record. */
#ifndef KSLED_RECORD_VALUES_H
#define KSLED_RECORD_VALUES_H

#include "expr/compile.h"

/**
 * struct probe - one --value or --when
 * @typed: As the user gave it.
 * @pattern: Its functions.
 * @name: Its expression, without spaces.
 * @expr: The same, parsed.
 * @matched: The functions that can be traced and that @pattern has matched.
 * @armed: Those of them that have been given it.
 * @has: For each function of the load that is being armed, whether it has.
 * @problem: Why the first of the others was not, or "".
 * @vague: That was for want of its arguments.
 */
struct probe {
	const char *typed;
	char *pattern;
	char *name;
	struct expr expr;
	uint64_t matched, armed;
	bool *has;
	struct label problem;
	bool vague;
};

/* @recording and @err are for the load that is being armed. */
struct probes {
	struct probe *list;
	size_t count;
	bool conditions;
	struct ksled_recording *recording;
	int err;
};

void opt_value(const struct opt *opt, const char *text);	/* struct probes */
void opt_condition(const struct opt *opt, const char *text);	/* the same */

/* As triggers_decode(). */
void probes_decode(const struct probes *probes, struct ksled_device *device);
/*
 * Whether any matches a function of @mod, which is not patched yet. If so, the search for
 * its types is to have the visitor arm them. probes_end() then returns any error of the library's.
 */
bool probes_begin(struct probes *probes, struct ksled_recording *recording, const struct ksled_mod *mod,
		  struct type_visitor *visitor);
int probes_end(struct probes *probes);
/* Say which have not been given to all their functions. Returns false if one is on none. */
bool probes_check(const struct probes *probes, const struct ksled_device *device);
void probes_uninit(struct probes *probes);

#endif /* KSLED_RECORD_VALUES_H */
