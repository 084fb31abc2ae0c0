// SPDX-License-Identifier: GPL-2.0
/*
 * Free retired stubs once no task needs them. quiesce.c waits for the tasks that are passing
 * through one, and linger.c finds those that will return to one.
 */
#include "linger.h"
#include "quiesce.h"
#include "reclaim.h"
#include "stub.h"

/* Find the retired wrappers that tasks are still in, and make those record nothing. */
void ksled_stubs_search(void)
{
	if (!ksled_stubs_need_search())
		return;
	ksled_stubs_begin_search();
	ksled_stubs_release_held();
	if (ksled_linger_search())
		ksled_stubs_disarm_held();
}

/* Look again at the tasks that were found. Returns whether any stub is no longer needed. */
bool ksled_stubs_recheck(void)
{
	u32 before = ksled_stubs_count_held();

	if (ksled_stubs_need_search())
		return true;
	ksled_stubs_release_held();
	ksled_linger_recheck();
	return ksled_stubs_count_held() != before;
}

/* Wait until nothing is left in the recorder or in a retired stub, and free those not held. */
void ksled_stubs_reclaim(void)
{
	ksled_stubs_search();
	ksled_quiesce();
	ksled_stubs_free_retired();
}

/* Reclaiming is slow, so it is put off until @count stubs cannot be had without. */
void ksled_stubs_make_room(u32 count)
{
	if (count > ksled_stubs_count_free() && ksled_stubs_any_retired())
		ksled_stubs_reclaim();
}

void ksled_stubs_uninit(void)
{
	ksled_linger_uninit();
	if (ksled_stubs_any_retired())
		ksled_stubs_reclaim();
}
