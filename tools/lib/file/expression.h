/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_EXPRESSION_H
#define KSLED_LIB_EXPRESSION_H

#include "file/format.h"

/* Room for the text of any value. */
#define VALUE_TEXT_BYTES	(4 * KSLED_STRING_BYTES + sizeof("\"\"..."))

/* What the values of one tag are. It is one allocation. */
struct expression {
	const char *text;
	u32 kind;
	u32 nr_enumerators;
	struct ksled_enumerator enumerators[];
};

/* Make the payload of a chunk, which the caller frees. */
int ksled__expression_pack(const struct ksled_value_config *config, void **payload, size_t *bytes);
/* The reverse. Returns -EBADMSG without a message. */
int ksled__expression_unpack(const void *payload, size_t bytes, struct expression **expression);
/* Fill in @val, whose text is put in @text. Returns false if @in is no value of that kind. */
bool ksled__expression_read(const struct expression *expression, const struct ksled_value *in,
			    struct ksled_val *val, char text[VALUE_TEXT_BYTES]);

#endif /* KSLED_LIB_EXPRESSION_H */
