// SPDX-License-Identifier: GPL-2.0
/* Give the recorder the one address that the module loader cannot. */
#include "base/kernel.h"
#include "recorder.h"

/* Nothing has run the recorder yet. */
void __init ksled_recorder_link(void)
{
	s32 operand = (__force long)ksled_irq_stack_flag;
	const u32 *site;

	ksled_code_lock();
	for (site = ksled_flag_sites_start; site < ksled_flag_sites_end; site++)
		ksled_code_write_dead(ksled_recorder_text[0] + *site, &operand, sizeof(operand));
	ksled_code_unlock();
}
