/* SPDX-License-Identifier: GPL-2.0 */
/* libksled: profiles that the kernel sums. Include libksled.h, not this. */
#ifndef LIBKSLED_PROFILE_H
#define LIBKSLED_PROFILE_H

#endif /* LIBKSLED_PROFILE_H */
