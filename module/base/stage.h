/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_STAGE_H
#define _KSLED_STAGE_H

#include <linux/printk.h>
#include <asm/tsc.h>

/* The work of one stage of patching: the code that it read or wrote, and when it began. */
struct ksled_stage {
	u32 sleds;
	u32 bytes;
	u32 instructions;
	u64 began;
};

/* Seen only with dynamic debug. The benchmark reads these lines. */
static inline void ksled_stage_end(const struct ksled_stage *stage, const char *text,
				   const char *name)
{
	pr_debug("%s: %s: %u sleds, %u bytes, %u instructions, %llu cycles\n", text, name,
		 stage->sleds, stage->bytes, stage->instructions, rdtsc_ordered() - stage->began);
}

#endif /* _KSLED_STAGE_H */
