// SPDX-License-Identifier: GPL-2.0
/* Error messages, arrays and text. */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/util.h"

static __thread char message[PATH_MAX + 256];

const char *ksled_error(void)
{
	return message;
}

void ksled__set_error(int err, const char *fmt, ...)
{
	va_list args;
	size_t len;

	va_start(args, fmt);
	vsnprintf(message, sizeof(message), fmt, args);
	va_end(args);

	len = strlen(message);
	if (err)
		snprintf(message + len, sizeof(message) - len, ": %s", strerror(err));
}

void *ksled__grow(void *array, size_t count, size_t element_bytes)
{
	/* The capacity is @count rounded up to a power of two. */
	if (count & (count - 1))
		return array;
	return reallocarray(array, count ? 2 * count : 1, element_bytes);
}

void ksled__copy_struct(void *to, size_t to_bytes, const void *from, size_t from_bytes)
{
	memset(to, 0, to_bytes);
	memcpy(to, from, min_u64(to_bytes, from_bytes));
}

int ksled__import_struct(void *to, size_t to_bytes, const void *from, size_t from_bytes)
{
	if (from_bytes < sizeof(size_t) || from_bytes % sizeof(size_t))
		return fail(EINVAL, "a structure's size must be its sizeof(), not %zu", from_bytes);
	for (size_t i = to_bytes; i < from_bytes; i++) {
		if (((const u8 *)from)[i])
			return fail(E2BIG, "this libksled is too old for a member that is set");
	}
	ksled__copy_struct(to, to_bytes, from, from_bytes);
	return 0;
}

void ksled__escape_bytes(char *to, const void *from, size_t len)
{
	for (const u8 *byte = from; len; len--, byte++) {
		if (*byte >= ' ' && *byte <= '~' && *byte != '\\')
			*to++ = (char)*byte;
		else
			to += sprintf(to, "\\x%02x", *byte);
	}
	*to = '\0';
}

void ksled__escape(char *to, const char *from, size_t len)
{
	ksled__escape_bytes(to, from, strnlen(from, len));
}

const char *ksled_context_name(enum ksled_context context)
{
	static const char * const names[] = { "task", "softirq", "hardirq", "nmi" };

	return context < ARRAY_SIZE(names) ? names[context] : "unknown";
}
