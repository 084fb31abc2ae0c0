/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_BUILD_ID_H
#define KSLED_LIB_BUILD_ID_H

#include <stddef.h>

#include "libksled.h"

#define BUILD_ID_MAX_BYTES	32

/* The build id of what is loaded as @mod. Returns its size, or 0 if none is to be seen. */
size_t ksled__build_id_read(const struct ksled_mod *mod, unsigned char id[BUILD_ID_MAX_BYTES]);

#endif /* KSLED_LIB_BUILD_ID_H */
