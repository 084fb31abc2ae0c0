/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_FINDER_H
#define _KSLED_FINDER_H

struct ksled_stage;
struct ksled_text;

int ksled_finder_run(struct ksled_text *text, unsigned long *funcs, struct ksled_stage *stage);

#endif /* _KSLED_FINDER_H */
