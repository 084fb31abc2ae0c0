/* SPDX-License-Identifier: GPL-2.0 */
/* Streaming JSON through yajl. */
#ifndef KSLED_JSON_H
#define KSLED_JSON_H

#include <yajl/yajl_gen.h>

#include "cli.h"

static inline void json_write(void *out, const char *text, size_t len)
{
	fwrite_unlocked(text, 1, len, out);
}

/* Free it with yajl_gen_free(). */
static inline yajl_gen json_new(FILE *out)
{
	yajl_gen json = must(yajl_gen_alloc(NULL));

	yajl_gen_config(json, yajl_gen_print_callback, json_write, out);
	return json;
}

/* The library's strings are ASCII, so they are valid UTF-8. */
static inline void json_string(yajl_gen json, const char *text)
{
	yajl_gen_string(json, (const unsigned char *)text, strlen(text));
}

static inline void json_u64(yajl_gen json, uint64_t value)
{
	char digits[24];

	yajl_gen_number(json, digits, snprintf(digits, sizeof(digits), "%" PRIu64, value));
}

#endif /* KSLED_JSON_H */
