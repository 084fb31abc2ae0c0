/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_PLAIN_H
#define KSLED_LIB_PLAIN_H

#include "calls/reader.h"
#include "calls/stack.h"

/* Returns NULL if there is no memory. The caller frees it. */
struct plain *ksled__plain_new(void);
/* Apply the next @count short records of @stream, which are function events, to @stack. */
void ksled__plain_apply(struct ksled_reader *reader, struct stream *stream, struct matcher *matcher,
			struct stack *stack, u32 count);

#endif /* KSLED_LIB_PLAIN_H */
