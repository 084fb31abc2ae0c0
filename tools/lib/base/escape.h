/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_ESCAPE_H
#define KSLED_LIB_ESCAPE_H

#include <stddef.h>

/* Make @len bytes printable. @to needs room for 4 * @len + 1. */
void ksled__escape_bytes(char *to, const void *from, size_t len);
/* The same, but stop at a NUL. */
void ksled__escape(char *to, const char *from, size_t len);

#endif /* KSLED_LIB_ESCAPE_H */
