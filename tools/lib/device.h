/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_DEVICE_H
#define KSLED_LIB_DEVICE_H

#include <sys/ioctl.h>

#include "module.h"

/* One load of a module. The flags after @mod are the recording's. */
struct load {
	struct mod *mod;
	u32 state;		/* KSLED_MODULE_* bits, when last asked */
	bool patched;
	bool resumed;
	bool identified;
	bool late;
};

/* A stranded site, and room for its names once they are escaped. */
struct stranded {
	struct ksled_stranded_site pub;
	char module[4 * KSLED_MODULE_NAME_LEN + 1];
	char function[4 * sizeof((struct ksled_stranded){}.function) + 1];
};

struct ksled_device {
	int fd;
	struct ksled_info info;
	struct load *loads;	/* by id, less 1 */
	size_t nr_loads;
	struct stranded stranded;
};

/* Learn of new loads, and the state of the others. */
int ksled__device_refresh(struct ksled_device *device);
/* Read a load's tables as the payload of a module chunk. The caller frees it. */
int ksled__device_tables(struct ksled_device *device, u32 id, void **tables, size_t *bytes);
/* Take the recording. */
int ksled__device_configure(struct ksled_device *device, struct ksled_config *config);
/* @request is KSLED_IOC_PATCH or KSLED_IOC_UNPATCH, and @count is not 0. */
int ksled__device_select(struct ksled_device *device, unsigned long request,
			 const struct ksled_mod *mod, const u32 *ids, size_t count);

#endif /* KSLED_LIB_DEVICE_H */
