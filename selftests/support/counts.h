/* SPDX-License-Identifier: GPL-2.0 */
/* The rig's way to block counts. Results and failures are as in rig.h. */
#ifndef _SUPPORT_COUNTS_H
#define _SUPPORT_COUNTS_H

#include "rig.h"

#define COUNTS_MAX_BLOCKS	32

/* The counts of one function's blocks, in the order of the table of sleds. */
struct counts {
	int nr;
	__u32 of[COUNTS_MAX_BLOCKS];
};

/* @cmd is KSLED_IOC_COUNT or _UNCOUNT, and @function NULL for all. Reads the tables again. */
int counts_switch(struct rig *rig, struct rig_module *module, unsigned long cmd,
		  const char *function);
struct counts counts_read(struct rig *rig, const struct rig_module *module, const char *function);
/* Give every block of @module the count @value. */
int counts_fill(struct rig *rig, const struct rig_module *module, __u32 value);
int counts_reset(struct rig *rig, const struct rig_module *module);

#endif /* _SUPPORT_COUNTS_H */
