/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_LISTING_H
#define _KSLED_LISTING_H

#include "text.h"

int ksled_listing_make(struct ksled_text *text, const unsigned long *funcs, u32 first_function,
		       struct ksled_instruction *out, u32 *count);

#endif /* _KSLED_LISTING_H */
