/* SPDX-License-Identifier: GPL-2.0 */
/* What record and watch share: the options that say what to record, and a recording by those. */
#ifndef KSLED_RECORDER_H
#define KSLED_RECORDER_H

#include "events.h"
#include "live/session.h"
#include "trigger.h"
#include "types/types.h"
#include "values.h"

/* The options set the members before @roots. Once @recording exists, failures must not exit. */
struct recorder {
	struct session session;
	struct type_search search;
	struct triggers triggers;
	struct probes probes;
	struct events events;
	struct strings under;
	uint32_t depth;
	uint64_t ring_bytes;
	bool callees;
	bool retval;
	bool args;
	bool flight;
	bool panic_dump;
	unsigned int rdtsc;

	struct ksled_filter *roots;
	bool in_memory;
	struct ksled_recording *recording;
	char *command_line;
	void *types;		/* of the load that is being patched */
	size_t types_bytes;
	bool started;
	bool *put_off;		/* for each load, in the order of their ids: its types are not stored yet */
	size_t nr_put_off;
};

#define RECORDER_OPTIONS(r) OPT_GROUP(								\
	SESSION_OPTIONS(&(r)->session),								\
	PID_OPTIONS(&(r)->session),								\
	ONLY_COMMAND_OPTION(&(r)->session),							\
	USER_OPTION(&(r)->session),								\
	{ 0, "under", "GLOB", "only these functions and what they call; may be repeated",	\
	  opt_strings, &(r)->under },								\
	{ 0, "when", "GLOB:TEST", "the same, for the calls that pass TEST", opt_condition,	\
	  &(r)->probes },									\
	{ 0, "depth", "N", "only N levels of calls", opt_count, &(r)->depth },			\
	{ 0, "callees", NULL, "also each call from traced code to other code", opt_flag,	\
	  &(r)->callees },									\
	{ 0, "retval", NULL, "also record return values", opt_flag, &(r)->retval },		\
	{ 0, "args", NULL, "also record arguments in registers", opt_flag, &(r)->args },	\
	{ 0, "value", "GLOB:EXPR", "also record EXPR at these calls; may be repeated",		\
	  opt_value, &(r)->probes },								\
	{ 0, "event", "SYSTEM:GLOB", "also record these tracepoints; may be repeated",		\
	  opt_event, &(r)->events },								\
	{ 0, "types", "SOURCE", "auto (the default), btf, dwarf or none", opt_choice,		\
	  &(r)->search.sources, CHOICES("auto", "btf", "dwarf", "none") },			\
	DEBUGINFO_OPTION(&(r)->search.where),							\
	{ 0, "trigger", "GLOB:WHEN", "catch calls that are slow, fail or hang", opt_trigger,	\
	  &(r)->triggers },									\
	{ 0, "panic-dump", NULL, "print the last events if the kernel panics", opt_flag,	\
	  &(r)->panic_dump },									\
	{ 0, "ring-size", "SIZE", "each CPU's buffer, a power of two such as 32M",		\
	  opt_bytes, &(r)->ring_bytes },							\
	{ 0, "clock", "CLOCK", "rdtscp (the default) or rdtsc", opt_choice, &(r)->rdtsc,	\
	  CHOICES("rdtscp", "rdtsc") })

#define RECORDER_HELP										\
	"EXPR is an argument or $retval, then any of ->NAME .NAME [N], as in C. TEST is\n"	\
	"an EXPR, one of == != < <= > >= &, and a number, an enumerator or a string.\n"	\
	"WHEN is a time such as 10ms, 'error', an errno such as ENOSPC, or stuck=5s.\n"

/* Returns true, after saying why, if @ret is an error of the library's. */
static inline bool failed(int ret)
{
	if (ret < 0)
		warnx("%s", ksled_error());
	return ret < 0;
}

/* These go in this order. The first three exit on failure. @command may be empty. */
void recorder_settle(struct recorder *r, char **command);
void recorder_attach(struct recorder *r, char **command);
/* @config has only where the trace goes, and any options for that. */
void recorder_create(struct recorder *r, struct ksled_recording_config config, int argc, char **argv);
/* Patch, start, and let the command go. If only a signal can end it, say what it is @doing. */
bool recorder_start(struct recorder *r, const char *doing);
/*
 * Serve it until the end, or until @snapshot returns nonzero. That is called when one is due,
 * and told whether a signal has asked for it. Then stop. Returns false if there is no result.
 */
bool recorder_run(struct recorder *r, int (*snapshot)(void *ctx, bool asked), void *ctx);
/* Returns the exit status. */
int recorder_finish(struct recorder *r, bool succeeded);

#endif /* KSLED_RECORDER_H */
