/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Newer kernels keep clang's coverage out of __init functions, for the sake of
 * another user of it. That would leave a module's init without block sleds.
 */
#undef __no_kstack_erase
#define __no_kstack_erase
