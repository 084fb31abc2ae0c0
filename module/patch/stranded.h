/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_STRANDED_H
#define _KSLED_STRANDED_H

#include "text/text.h"

void ksled_stranded_add(struct ksled_text *text, struct ksled_text_sled *sled);
void ksled_stranded_retry(void);
u32 ksled_stranded_count(void);
int ksled_stranded_describe(struct ksled_stranded *stranded);
void ksled_stranded_uninit(void);

#endif /* _KSLED_STRANDED_H */
