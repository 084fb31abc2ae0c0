// SPDX-License-Identifier: GPL-2.0
/* Give a threshold to KSLED_IOC_PATCH, and print the functions that it patches. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "../support/rig.h"

#define MAX_NAMED	16

int main(int argc, char **argv)
{
	struct ksled_selection selection = {};
	struct rig_module *module;
	__u32 ids[MAX_NAMED];
	struct rig rig = {};

	if (argc < 3 || argc > 3 + MAX_NAMED)
		errx(2, "usage: patch_threshold MODULE N [FUNCTION]...");
	module = rig_record(&rig, argv[1], 0, 64 << 10);
	selection.module = module->info.id;
	selection.threshold = strtoul(argv[2], NULL, 10);
	for (char **name = argv + 3; *name; name++) {
		ids[selection.count++] = rig_function(module, *name)->id;
		selection.functions = (unsigned long)ids;
	}
	selection.flags = selection.count ? 0 : KSLED_SELECT_ALL;
	if (rig_ioctl(&rig, KSLED_IOC_PATCH, &selection))
		err(1, "cannot patch %s", argv[1]);

	module = rig_module(&rig, selection.module);
	for (__u32 i = 0; i < module->info.nr_functions; i++) {
		if (module->functions[i].flags & KSLED_FUNC_PATCHED)
			puts(rig_name(module, module->functions[i].id));
	}
	rig_close(&rig);
	return 0;
}
