/* SPDX-License-Identifier: GPL-2.0 */
/* libksled: modules, their functions, and selecting among those. */
#ifndef LIBKSLED_FUNCTIONS_H
#define LIBKSLED_FUNCTIONS_H

#ifndef LIBKSLED_H
#error "include <libksled.h> instead"
#endif

struct ksled_filter;

#define KSLED_FN_INIT		(1U << 0)	/* in init text */
#define KSLED_FN_INFERRED	(1U << 1)	/* it, or a tail target, has an unseen exit */
#define KSLED_FN_LOOP		(1U << 2)	/* its control flow has a cycle */
#define KSLED_FN_SELECTED	(1U << 3)	/* asked for */
#define KSLED_FN_PATCHED	(1U << 4)	/* selected, or the tail target of one that is */
#define KSLED_FN_SHARED		(1U << 5)	/* entered by the slower route, beside BPF */
#define KSLED_FN_XRAY		(1U << 6)	/* its sleds are XRay's */
#define KSLED_FN_ALWAYS		(1U << 7)	/* its source exempts it from the threshold */
#define KSLED_FN_LOG_ARGS	(1U << 8)	/* its entries always carry arguments */
#define KSLED_FN_TAKEN		(1U << 9)	/* patched by a handler or another process */
#define KSLED_FN_UNREAD		(1U << 12)	/* the kernel's own, and not decoded yet */
#define KSLED_FN_BOUND		(1U << 13)	/* even KSLED_OPT_EXACT can give it only a bound */
/* On a device: the kernel's own, while only other parts of that are attached. Nothing matches it. */
#define KSLED_FN_UNATTACHED	(1U << 24)

/**
 * struct ksled_func - a function in one load of a module
 * @name: Its symbol.
 * @mod: That load.
 * @id: Unique in its device or trace.
 * @group: In a trace: below ksled_trace_nr_groups(), and shared by the same
 *	function in every load of its module. Index statistics by it.
 * @ordinal: 0 if no other function of @mod has this name; else 1, 2, ...
 * @flags: KSLED_FN_* bits.
 * @size_bytes: The size of its symbol.
 * @instructions: How many it has, unless it is %KSLED_FN_UNREAD.
 * @traceable: Whether it can be patched. See ksled_func_reason().
 * @offset_bytes: In the kernel's own text: how far it is from _text. Otherwise 0.
 * @module: The name of @mod, or of the built-in module that it has been found to be part of.
 */
struct ksled_func {
	const char *name;
	const struct ksled_mod *mod;
	uint32_t id;
	uint32_t group;
	uint32_t ordinal;
	uint32_t flags;
	uint32_t size_bytes;
	uint32_t instructions;
	bool traceable;
	uint32_t offset_bytes;
	const char *module;
};

/**
 * struct ksled_mod - one load of a module, or the kernel's own text
 * @name: As in /proc/modules, or %KSLED_VMLINUX.
 * @id: Unique in its device or trace.
 * @nr_funcs: The bound for ksled_mod_func().
 * @build_id: In a trace: in hex, or "" if the module never became live.
 * @types: In a trace: what ksled_recording_add_types() stored, or NULL. The library
 *	does not look into it.
 * @types_bytes: Its size.
 * @is_kernel: It is the kernel's own text.
 * @is_callees: It is no load, but those functions of the module @name that traced code
 *	calls, for %KSLED_OPT_CALLEES. Only such calls of them are recorded.
 */
struct ksled_mod {
	const char *name;
	uint32_t id;
	uint32_t nr_funcs;
	const char *build_id;
	const void *types;
	size_t types_bytes;
	bool is_kernel;
	bool is_callees;
};

#define KSLED_VMLINUX	"vmlinux"

const struct ksled_func *ksled_mod_func(const struct ksled_mod *mod, size_t index);

/**
 * enum ksled_builtin_source - how the functions of a built-in module were found
 * @KSLED_BUILTIN_RANGES: Exactly, from the kernel's modules.builtin.ranges.
 * @KSLED_BUILTIN_DEBUGINFO: Exactly, from the source files in its debug information.
 * @KSLED_BUILTIN_SYMBOLS: From their names and their order. Some at the ends may be wrong.
 */
enum ksled_builtin_source {
	KSLED_BUILTIN_RANGES,
	KSLED_BUILTIN_DEBUGINFO,
	KSLED_BUILTIN_SYMBOLS,
};

/**
 * struct ksled_builtin - a module that is built into the kernel
 * @name: What the &ksled_func.module of each of its functions points to.
 * @source: An &enum ksled_builtin_source.
 * @nr_funcs: The number of its functions.
 */
struct ksled_builtin {
	const char *name;
	uint32_t source;
	uint32_t nr_funcs;
};

/* Those that have been named in @mod; NULL past the last. */
const struct ksled_builtin *ksled_mod_builtin(const struct ksled_mod *mod, size_t index);

/* Why @func cannot be traced, or why its time can be a bound. Otherwise "". */
const char *ksled_func_reason(const struct ksled_func *func);

/*
 * A pattern is [MODULE:]GLOB[#ORDINAL], or a function's id. GLOB also matches
 * the compiler's clones of what it names, such as foo.isra.0. A function of a
 * built-in module matches both that name and %KSLED_VMLINUX.
 */
bool ksled_func_match(const struct ksled_func *func, const char *pattern);

/* A new filter passes every function but tracepoint stubs. It copies patterns. */
int ksled_filter_new(struct ksled_filter **filter);
void ksled_filter_free(struct ksled_filter *filter);
/* Leave out functions of fewer instructions, unless KSLED_FN_LOOP, _ALWAYS or _UNREAD. */
void ksled_filter_set_threshold(struct ksled_filter *filter, uint32_t instructions);
void ksled_filter_set_tracepoints(struct ksled_filter *filter, bool wanted);
bool ksled_filter_match(const struct ksled_filter *filter, const struct ksled_func *func);

/**
 * enum ksled_rule_kind - what a pattern does in a filter. The first that matches decides.
 * @KSLED_RULE_EXCLUDE: Leaves functions out.
 * @KSLED_RULE_ALWAYS: Takes them, whatever the threshold.
 * @KSLED_RULE_NEVER: Leaves them out.
 * @KSLED_RULE_INCLUDE: Takes those that pass the threshold.
 *
 * A function that none matches is left out if the filter has an INCLUDE, or an
 * ALWAYS and no threshold.
 */
enum ksled_rule_kind {
	KSLED_RULE_EXCLUDE,
	KSLED_RULE_ALWAYS,
	KSLED_RULE_NEVER,
	KSLED_RULE_INCLUDE,
};

int ksled_filter_add(struct ksled_filter *filter, enum ksled_rule_kind kind, const char *pattern);

/**
 * struct ksled_rule - a line of a file of functions
 * @pattern: Valid during the callback.
 * @path: As it was given.
 * @line: From 1.
 * @kind: An &enum ksled_rule_kind.
 * @args: It ends in "=arg1", which asks for arguments.
 */
struct ksled_rule {
	const char *pattern;
	const char *path;
	uint32_t line;
	uint32_t kind;
	bool args;
};

/*
 * Read patterns, one a line, or an XRay attribute list. Calls @add for each, and
 * stops at its first negative result. A bad line, or no rule at all, is -EINVAL.
 */
int ksled_rules_read(const char *path, int (*add)(void *ctx, const struct ksled_rule *rule),
		     void *ctx);

#endif /* LIBKSLED_FUNCTIONS_H */
