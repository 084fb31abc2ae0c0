/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A module's types, as a trace stores them:
 *
 *	struct types_header	header;
 *	struct enumerator	enumerators[nr_enumerators];
 *	struct signature	signatures[nr_signatures];	by index in the module
 *	struct value		values[nr_values];
 *	char			strings[string_bytes];
 */
#ifndef KSLED_TYPES_FORMAT_H
#define KSLED_TYPES_FORMAT_H

#include <stdint.h>

#define TYPES_VERSION		1

#define TYPES_FROM_BTF		(1U << 0)
#define TYPES_FROM_DWARF	(1U << 1)

struct types_header {
	uint32_t version;
	uint32_t sources;	/* TYPES_FROM_* */
	uint32_t nr_enumerators;
	uint32_t nr_signatures;
	uint32_t nr_values;
	uint32_t string_bytes;
};

struct enumerator {
	uint64_t number;
	uint32_t name;
	uint32_t padding;
};

#define SIGNATURE_TYPED		(1U << 0)	/* without it, the rest is zero */
#define SIGNATURE_ARGS		(1U << 1)	/* the arguments are listed */
#define SIGNATURE_VARIADIC	(1U << 2)
#define SIGNATURE_DOUBTFUL	(1U << 3)	/* the compiler may have dropped the result */
#define SIGNATURE_COMPARES	(1U << 4)	/* it has the type of a sort's comparator */

#define MAX_COMPARATOR_ARGS	3

struct signature {
	uint32_t result;	/* an index in values[]; the arguments follow it */
	uint16_t nr_args;
	uint16_t flags;
};

enum value_kind {
	VALUE_UNKNOWN,
	VALUE_VOID,
	VALUE_BOOL,
	VALUE_UNSIGNED,
	VALUE_SIGNED,
	VALUE_STATUS,		/* signed, and of a type that commonly carries an errno */
	VALUE_ENUM,
	VALUE_POINTER,
	VALUE_AGGREGATE,
};

#define VALUE_NO_REGISTER	0xff

struct value {
	uint32_t name;		/* an offset in strings[] */
	uint32_t first_enumerator;
	uint32_t nr_enumerators;
	uint8_t kind;
	uint8_t bytes;		/* 255 for anything larger */
	uint8_t reg;		/* an argument's index in &ksled_call.args */
	uint8_t padding;
};

#endif /* KSLED_TYPES_FORMAT_H */
