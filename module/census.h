/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_CENSUS_H
#define _KSLED_CENSUS_H

#include "ksled.h"

struct ksled_client;

/* A call that a census has found. The members are those of &struct ksled_frame. */
struct ksled_found {
	u32 id;
	u16 sp;
	bool unseen;
};

void ksled_census_prepare(void);
void ksled_census_take(struct ksled_client *client);
void ksled_census_mark(enum ksled_census_mark mark);
bool ksled_census_awaits_current(void);

#endif /* _KSLED_CENSUS_H */
