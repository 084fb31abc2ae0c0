// SPDX-License-Identifier: GPL-2.0
/* How a trace describes its values, and how they become text. */
#include <inttypes.h>
#include <stdio.h>

#include "file/expression.h"

#define MAX_ERRNO	4095
#define WORD_CHARACTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./:+-@~"

ASSERT_SAME(KSLED_VAL_FAULT, KSLED_VALUE_FAULT);
ASSERT_SAME(KSLED_VAL_CUT, KSLED_VALUE_CUT);

int ksled__expression_pack(const struct ksled_value_config *config, void **payload, size_t *bytes)
{
	struct file_expression head = { config->kind, config->nr_enumerators };
	FILE *out = open_memstream((char **)payload, bytes);

	if (!out)
		return fail_nomem();
	fwrite(&head, sizeof(head), 1, out);
	for (u32 i = 0; i < head.nr_enumerators; i++)
		fwrite(&config->enumerators[i].number, sizeof(u64), 1, out);
	fwrite(config->expr, strlen(config->expr) + 1, 1, out);
	for (u32 i = 0; i < head.nr_enumerators; i++)
		fwrite(config->enumerators[i].name, strlen(config->enumerators[i].name) + 1, 1, out);
	if (ferror(out) | fclose(out) || !*payload) {
		free(*payload);
		return fail_nomem();
	}
	return 0;
}

/* Copy the next string of a payload to *@to, as printable text. Returns NULL if there is none. */
static const char *take_string(char **to, const char **from, const char *end)
{
	const char *nul = memchr(*from, '\0', end - *from), *copy = *to;

	if (!nul)
		return NULL;
	ksled__escape_bytes(*to, *from, nul - *from);
	*to += strlen(copy) + 1;
	*from = nul + 1;
	return copy;
}

int ksled__expression_unpack(const void *payload, size_t bytes, struct expression **result)
{
	const struct file_expression *head = payload;
	const char *from, *end = payload + bytes;
	struct expression *expression;
	const u64 *numbers;
	bool whole;
	char *to;

	if (bytes < sizeof(*head) || head->nr_enumerators > (bytes - sizeof(*head)) / sizeof(u64))
		return -EBADMSG;
	numbers = (const u64 *)(head + 1);
	from = (const char *)(numbers + head->nr_enumerators);
	expression = malloc(sizeof(*expression) + head->nr_enumerators * sizeof(struct ksled_enumerator) +
			    4 * (end - from));
	if (!expression)
		return fail_nomem();

	to = (char *)(expression->enumerators + head->nr_enumerators);
	*expression = (struct expression){ take_string(&to, &from, end), head->kind, head->nr_enumerators };
	whole = expression->text;
	for (u32 i = 0; whole && i < head->nr_enumerators; i++) {
		expression->enumerators[i] = (struct ksled_enumerator){ numbers[i],
									take_string(&to, &from, end) };
		whole = expression->enumerators[i].name;
	}
	if (!whole) {
		free(expression);
		return -EBADMSG;
	}
	*result = expression;
	return 0;
}

/* In quotes, no string can pass for a fault, or for the end of one value and the start of another. */
static void write_string(char *text, const struct ksled_value *in)
{
	char escaped[4 * KSLED_STRING_BYTES + 1];

	ksled__escape_bytes(escaped, in->bytes, in->count);
	if (*escaped && !escaped[strspn(escaped, WORD_CHARACTERS)] && !(in->flags & KSLED_VALUE_CUT)) {
		stpcpy(text, escaped);
		return;
	}
	*text++ = '"';
	for (const char *at = escaped; *at; at++) {
		if (*at == '"')
			*text++ = '\\';
		*text++ = *at;
	}
	stpcpy(text, in->flags & KSLED_VALUE_CUT ? "\"..." : "\"");
}

static const char *number_text(const struct expression *expression, u64 number, char *text)
{
	for (u32 i = 0; i < expression->nr_enumerators; i++) {
		if (expression->enumerators[i].number == number)
			return expression->enumerators[i].name;
	}
	if (expression->kind == KSLED_VAL_BOOL && number <= 1)
		return number ? "true" : "false";
	if (expression->kind != KSLED_VAL_POINTER)
		sprintf(text, expression->kind == KSLED_VAL_SIGNED ? "%" PRId64 : "%" PRIu64, number);
	else if (number)
		sprintf(text, -number <= MAX_ERRNO ? "ERR_PTR(%" PRId64 ")" : "0x%" PRIx64, number);
	else
		return "NULL";
	return text;
}

bool ksled__expression_read(const struct expression *expression, const struct ksled_value *in,
			    struct ksled_val *val, char text[VALUE_TEXT_BYTES])
{
	*val = (struct ksled_val){ expression->text, text, .kind = expression->kind, .flags = in->flags };

	if (in->flags & KSLED_VALUE_FAULT) {
		val->text = "<fault>";
	} else if (expression->kind == KSLED_VAL_STRING) {
		if (in->count > sizeof(in->bytes))
			return false;
		write_string(text, in);
	} else {
		if (in->count != sizeof(val->number))
			return false;
		memcpy(&val->number, in->bytes, sizeof(val->number));
		val->text = number_text(expression, val->number, text);
	}
	return true;
}
