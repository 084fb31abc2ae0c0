/* SPDX-License-Identifier: GPL-2.0 */
/* Turning an expression into offsets, by the types of one function. */
#ifndef KSLED_EXPR_COMPILE_H
#define KSLED_EXPR_COMPILE_H

#include "parse.h"
#include "print/units.h"
#include "types/ctype.h"

/* The names in @enumerators are those of the source of types, and last only while that is open. */
struct compiled {
	struct ksled_fetch fetch;
	enum ksled_val_kind kind;
	struct ksled_enumerator *enumerators;
	uint32_t nr_enumerators;
	struct label problem;
};

/* Returns false, with @out->problem set, if it cannot be done. Free @out->enumerators in any case. */
bool expr_compile(struct compiled *out, const struct expr *expr, const struct declaration *declaration);

#endif /* KSLED_EXPR_COMPILE_H */
