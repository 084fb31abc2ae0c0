/* SPDX-License-Identifier: GPL-2.0 */
/* libksled: what calls were about, and the other things that a trace can carry. */
#ifndef LIBKSLED_VALUES_H
#define LIBKSLED_VALUES_H

#ifndef LIBKSLED_H
#error "include <libksled.h> instead"
#endif

/* The kernel's, in ksled.h. */
struct ksled_fetch;

/* How a value is shown. */
enum ksled_val_kind {
	KSLED_VAL_UNSIGNED,
	KSLED_VAL_SIGNED,
	KSLED_VAL_BOOL,
	KSLED_VAL_POINTER,
	KSLED_VAL_STRING,
};

#define KSLED_VAL_FAULT		(1U << 0)	/* it could not be read */
#define KSLED_VAL_CUT		(1U << 1)	/* the string may go on */

/**
 * struct ksled_val - the value of an expression at one call. It lives as long as that call.
 * @expr: The expression. It lives as long as the trace.
 * @text: A number, an enumerator, a string or "<fault>". A string is in quotes unless it is
 *	a plain word, and has a backslash and bytes other than printable ASCII as \xNN.
 * @next: The call's next value, or NULL.
 * @number: Unless it is a string or a fault.
 * @kind: An &enum ksled_val_kind.
 * @flags: KSLED_VAL_* bits.
 */
struct ksled_val {
	const char *expr;
	const char *text;
	const struct ksled_val *next;
	uint64_t number;
	uint32_t kind;
	uint32_t flags;
};

/* It is an element of an array, so it will never grow. */
struct ksled_enumerator {
	uint64_t number;
	const char *name;
};

/**
 * struct ksled_value_config - a value to record, or a condition. Unused members are zero.
 * @size: sizeof() this structure.
 * @fetch: How the kernel reads it. Its function and tag are ignored. If it has a test, it
 *	is a condition for %KSLED_OPT_WHEN, and the other members are ignored too.
 * @expr: What to call it.
 * @enumerators: Names for some of its numbers.
 * @nr_enumerators: Their number.
 * @kind: An &enum ksled_val_kind.
 */
struct ksled_value_config {
	size_t size;
	const struct ksled_fetch *fetch;
	const char *expr;
	const struct ksled_enumerator *enumerators;
	uint32_t nr_enumerators;
	uint32_t kind;
};

/* From @before_patch: select @func, and read this at each of its calls. */
int ksled_recording_add_value(struct ksled_recording *recording, const struct ksled_func *func,
			      const struct ksled_value_config *config);
/* Record each hit of the trace event that has this @id in tracefs. */
int ksled_recording_add_event(struct ksled_recording *recording, uint32_t id);

/**
 * struct ksled_attachment - bytes that a trace carries for the program that made it
 * @name: Several can have the same.
 * @data: The library does not look into it. It is aligned to 8 bytes, and a NUL follows it.
 * @bytes: Its size.
 */
struct ksled_attachment {
	const char *name;
	const void *data;
	size_t bytes;
};

/* Put one in the trace and in all later snapshots. @name has up to 63 bytes. */
int ksled_recording_attach(struct ksled_recording *recording, const char *name, const void *data,
			   size_t bytes);
/* In the order of attaching; NULL past the last. */
const struct ksled_attachment *ksled_trace_attachment(const struct ksled_trace *trace, size_t index);

#endif /* LIBKSLED_VALUES_H */
