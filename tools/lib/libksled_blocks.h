/* SPDX-License-Identifier: GPL-2.0 */
/* libksled: counts of basic blocks. Include libksled.h, not this. */
#ifndef LIBKSLED_BLOCKS_H
#define LIBKSLED_BLOCKS_H

#endif /* LIBKSLED_BLOCKS_H */
