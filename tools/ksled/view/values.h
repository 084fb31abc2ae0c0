/* SPDX-License-Identifier: GPL-2.0 */
/* Arguments and return values, read by the types that a trace stores. */
#ifndef KSLED_VALUES_H
#define KSLED_VALUES_H

#include "print/units.h"

#define MAX_ERRNO		4095
/* Errnos from here on are for the kernel's own use. */
#define FIRST_KERNEL_ERRNO	512

/*
 * What follows a call's name: "(len=4, wait=true) = -ENOSPC {name=foo}", or as much of that
 * as was recorded, which may be nothing; and whether it fired a trigger. The call must have
 * ended. The caller frees the text, which is NULL if there is none.
 */
char *call_values(const struct ksled_call *call);
/* "len=4, wait=true", or the six registers in hex if there are no types. */
struct label args_text(const struct ksled_func *func, const uint64_t *regs);
/* "-ENOSPC", "" for void, or the register in hex if its meaning is not certain. */
struct label retval_text(const struct ksled_func *func, uint64_t rax);
/* Why a trigger fired: "took 12.0 ms" or "returned -ENOSPC". @cause is a KSLED_CAUSE_* bit. */
struct label firing_text(uint32_t cause, uint64_t ns, uint64_t rax);
/* "iocb->ki_pos=0, name=foo", or NULL if the call has no values. The caller frees it. */
char *values_text(const struct ksled_call *call);
/* "mark", "custom", "typed", "tracepoint", "log" or "stuck". */
const char *message_kind(const struct ksled_event *event);
/* A marker's "label" = 3, a custom event's "data", or a typed one's 7: "data". Not for notes. */
struct label message_text(const struct ksled_event *event);

/* The errnos that options have named. */
struct errnos {
	bool any;
	bool has[MAX_ERRNO + 1];
};

enum fallibility {
	FALLIBLE_UNTYPED,
	FALLIBLE_NO,
	FALLIBLE_PERHAPS,	/* what looks like an errno may be a leftover, or a number */
	FALLIBLE_YES,
};

/* What a function's type says of errors. */
struct result_type {
	enum fallibility fallible;
	bool wide;		/* an error fills rax, not just eax */
	bool pointer;
	bool compares;		/* it has the type of a sort's comparator */
	bool takes_a_pair;	/* two of its few arguments are alike, as a comparator's are */
};

/* @types is a module's, of @bytes, and may be NULL. */
struct result_type result_type_in(const void *types, size_t bytes, const struct ksled_func *func);

static inline struct result_type result_type(const struct ksled_func *func)
{
	return result_type_in(func->mod->types, func->mod->types_bytes, func);
}

/* Exit unless the trace at @path can tell which calls have returned an errno. */
void results_require(const struct ksled_trace_info *info, const char *path);

/* Whether @call, which has ended, is known to have returned no errno, though not what else. */
static inline bool call_returned_no_errno(const struct ksled_trace_info *info, const struct ksled_call *call)
{
	return info->options & KSLED_OPT_ERRORS &&
	       !(call->flags & (KSLED_CALL_RETVAL | KSLED_CALL_LEFT | KSLED_CALL_INFERRED |
				KSLED_CALL_UNTIMED | KSLED_CALL_UNFINISHED));
}

/* The positive errno that @rax would be under @type, or 0. */
int result_errno(struct result_type type, uint64_t rax);
/* "ENOSPC", or the number if it has no name. */
struct text errno_text(int error);
/* The reverse, in either case and with or without a minus sign. 0 if @name is none. */
int errno_of_name(const char *name);
void opt_errno(const struct opt *opt, const char *text);	/* struct errnos */
/* "BTF", "DWARF", "BTF and DWARF", or "" if @mod has no types. */
const char *types_source(const struct ksled_mod *mod);

#endif /* KSLED_VALUES_H */
