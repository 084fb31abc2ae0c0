/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_PACK_H
#define KSLED_LIB_PACK_H

#include "format.h"

/* Compress in place the chunks of a file of *@size bytes, and count the calls in them. */
int ksled__pack(struct chunk_file *file, u64 *size, u64 *calls);

#endif /* KSLED_LIB_PACK_H */
