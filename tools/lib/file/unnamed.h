/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_UNNAMED_H
#define KSLED_LIB_UNNAMED_H

#include "file/format.h"

/*
 * Set @file->fd to a new file with no name, in the directory of @file->path. It has
 * the owner and mode of the descriptor @like, or if that is -1, ours and 0600.
 */
int ksled__unnamed_create(struct chunk_file *file, int like);
/* Put it, @size bytes long, in the place of @file->path. @file->fd can change. */
int ksled__unnamed_place(struct chunk_file *file, u64 size);
/* Copy the first @size bytes of the descriptor @from to @file, which is new. */
int ksled__file_copy(struct chunk_file *file, int from, u64 size);

#endif /* KSLED_LIB_UNNAMED_H */
