/* SPDX-License-Identifier: GPL-2.0 */
/* What GCC's ASan has, and its headers lack. */
#ifndef KSLED_TEST_SANITIZER_H
#define KSLED_TEST_SANITIZER_H

#include <stddef.h>

size_t __sanitizer_get_current_allocated_bytes(void);

#endif /* KSLED_TEST_SANITIZER_H */
