/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_LINGER_H
#define _KSLED_LINGER_H

#include "base/ksled.h"

bool ksled_linger_search(void);
void ksled_linger_recheck(void);
void ksled_linger_describe(struct ksled_info *info);
void ksled_linger_uninit(void);

#endif /* _KSLED_LINGER_H */
