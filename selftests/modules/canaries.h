/* SPDX-License-Identifier: GPL-2.0 */
/* The first argument and the result of fix_untouched_target(). Each next one is a step higher. */
#ifndef _CANARIES_H
#define _CANARIES_H

#define FIX_CANARY_ARGS		0x1817161514131211
#define FIX_CANARY_RESULT	0x7877767574737271
#define FIX_CANARY_STEP		0x1010101010101010

#endif /* _CANARIES_H */
