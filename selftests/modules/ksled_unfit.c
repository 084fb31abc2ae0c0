// SPDX-License-Identifier: GPL-2.0
/*
 * ksled's check of the kernel, told of a lack that no kernel in the tests has.
 * With no parameter, the lack is a symbol.
 */
#include "../../module/base/compat.h"

static bool no_thunks, kcfi;
module_param(no_thunks, bool, 0);
MODULE_PARM_DESC(no_thunks, "As if the kernel had no return thunks");
module_param(kcfi, bool, 0);
MODULE_PARM_DESC(kcfi, "As if the kernel had kCFI");

#undef KSLED_HAS_RETHUNK
#define KSLED_HAS_RETHUNK	(!no_thunks)
#undef KSLED_HAS_KCFI
#define KSLED_HAS_KCFI		kcfi
#undef KSLED_POKE_FINISH
#define KSLED_POKE_FINISH	unfit_absent_function

/* Only its type is used. Being inline, it has no symbol. */
static inline void unfit_absent_function(void)
{
}

#include "../../module/base/kernel.c"

module_init(ksled_kernel_init);

MODULE_DESCRIPTION("ksled's refusals of a kernel, for its tests");
MODULE_LICENSE("GPL");
