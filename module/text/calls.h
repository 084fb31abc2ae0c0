/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_CALLS_H
#define _KSLED_CALLS_H

#include "text.h"

/**
 * struct ksled_call - a direct call, or a jump that has the effect of one
 * @addr: Where it is.
 * @dest: Where it goes.
 * @func: The index of the function that makes it.
 * @is_tail: It stands for a tail call, so its target has the usual convention.
 */
struct ksled_call {
	unsigned long addr;
	unsigned long dest;
	u32 func;
	bool is_tail;
};

/**
 * struct ksled_calls - those of some functions of one text. It starts as zeros.
 * @all: In no order.
 * @count: Their number.
 * @room: Those allocated.
 * @func: The one that is being searched.
 * @open_user: The set of the functions that may call something while user memory is open to them.
 */
struct ksled_calls {
	struct ksled_call *all;
	u32 count;
	u32 room;
	u32 func;
	unsigned long *open_user;
};

int ksled_calls_add(struct ksled_calls *calls, struct ksled_call call);
int ksled_calls_find(struct ksled_calls *calls, const struct ksled_text *text,
		     const unsigned long *funcs);
void ksled_calls_free(struct ksled_calls *calls);

#endif /* _KSLED_CALLS_H */
