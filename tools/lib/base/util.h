/* SPDX-License-Identifier: GPL-2.0 */
/* What every file of the library uses. */
#ifndef KSLED_LIB_UTIL_H
#define KSLED_LIB_UTIL_H

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/cycles.h"
#include "base/escape.h"
#include "libksled.h"
#include "uapi/ksled.h"

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof((array)[0]))
#define container_of(ptr, type, member) ((type *)((char *)(ptr) - offsetof(type, member)))
#define likely(x)		__builtin_expect(!!(x), 1)
#define unlikely(x)		__builtin_expect(!!(x), 0)
#define __noinline		__attribute__((__noinline__))
#define __printf(a, b)		__attribute__((__format__(__printf__, a, b)))

/* For a public constant that is passed to or from the kernel as it is. */
#define ASSERT_SAME(ours, kernels) static_assert((uint64_t)(ours) == (kernels) + 0ULL, #ours)

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int16_t s16;
typedef int64_t s64;

static inline u64 min_u64(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 max_u64(u64 a, u64 b)
{
	return a > b ? a : b;
}

static inline int compare_u64(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

/* Set the text of ksled_error(). If @err is not 0, ": " and its name follow. */
__printf(2, 3) void ksled__set_error(int err, const char *fmt, ...);

/* These set that text, and evaluate to the negative errno. */
#define fail(err, ...)		(ksled__set_error(0, __VA_ARGS__), -(err))
#define fail_nomem()		fail(ENOMEM, "out of memory")
#define fail_errno(...)	({					\
	int err__ = errno;					\
								\
	ksled__set_error(err__, __VA_ARGS__);			\
	-err__ < 0 ? -err__ : -EIO;				\
})

/* Make room for one more element in an array of @count that only this has grown. */
void *ksled__grow(void *array, size_t count, size_t element_bytes);

/* Copy a structure that may be shorter or longer than ours. */
void ksled__copy_struct(void *to, size_t to_bytes, const void *from, size_t from_bytes);

/* The same for one of the caller's, which starts with its size. What we lack must be zero. */
int ksled__import_struct(void *to, size_t to_bytes, const void *from, size_t from_bytes);
#define import_struct(to, from)	ksled__import_struct(to, sizeof(*(to)), from, (from)->size)

/* A callee is recorded unless a rule of @filter, which may be NULL, leaves it out by name. */
bool ksled__filter_takes_callee(const struct ksled_filter *filter, const struct ksled_func *func);

#endif /* KSLED_LIB_UTIL_H */
