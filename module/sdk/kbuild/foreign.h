/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For clang, under the headers of a kernel that GCC built: take back what its
 * configuration says of GCC, and would not say of clang. No layout depends on it.
 */
#undef CONFIG_CC_HAS_NAMED_AS
#undef CONFIG_USE_X86_SEG_SUPPORT
#undef CONFIG_CC_HAS_ASSUME
#undef CONFIG_CC_HAS_COUNTED_BY
#undef CONFIG_CC_HAS_COUNTED_BY_PTR

/* The kernel's functions that are declared so were not built so. */
#define __preserve_most__	__cold__
