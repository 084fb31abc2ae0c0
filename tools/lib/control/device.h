/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_DEVICE_H
#define KSLED_LIB_DEVICE_H

#include <sys/ioctl.h>

#include "file/module.h"

/* One load of a module. The flags after @state are its session's. */
struct load {
	struct mod *mod;
	u32 state;		/* KSLED_MODULE_* bits, when last asked */
	bool patched;
	bool resumed;
	bool live;
};

/* A stranded sled, and room for its names once they are escaped. */
struct stranded {
	struct ksled_stranded_site pub;
	char module[4 * KSLED_MODULE_NAME_LEN + 1];
	char function[4 * sizeof(((struct ksled_stranded *)0)->function) + 1];
};

struct ksled_device {
	int fd;
	struct ksled_info info;
	struct load *loads;	/* by id, less 1 */
	size_t nr_loads;
	struct stranded stranded;
	struct ksled_lingering lingering;
	char lingering_comm[4 * KSLED_COMM_LEN + 1];
	bool lazy;		/* modules are attached with KSLED_ATTACH_LAZY */
	bool records;		/* it holds a recording or a profile */
};

/* ksled_device_attach(), which knows nothing of the kernel's parts. */
int ksled__device_attach(struct ksled_device *device, const char *name, bool await);
/* The kernel's own text, if it is attached. */
struct mod *ksled__device_kernel(const struct ksled_device *device);
/* Learn of new loads, and the state of the others. */
int ksled__device_refresh(struct ksled_device *device);
/* Read a load's tables as the payload of a module chunk. The caller frees it. */
int ksled__device_tables(struct ksled_device *device, u32 id, void **tables, size_t *bytes);
/* Take the recording. */
int ksled__device_configure(struct ksled_device *device, struct ksled_config *config);
/* Read one table, a KSLED_TABLE_* @kind, into room for @count elements. */
int ksled__device_table(struct ksled_device *device, const struct ksled_mod *mod, u32 kind,
			void *elements, size_t element_bytes, size_t count);
/* @request is an ioctl that takes a &struct ksled_selection, and @count is not 0. */
int ksled__device_select(struct ksled_device *device, unsigned long request,
			 const struct ksled_mod *mod, const u32 *ids, size_t count);
/*
 * The same for the functions of @mod that @wanted accepts. Returns their number,
 * or 0 if the load has gone.
 */
int ksled__device_select_if(struct ksled_device *device, unsigned long request,
			    const struct ksled_mod *mod,
			    bool (*wanted)(const void *ctx, const struct ksled_func *func),
			    const void *ctx);
/* Decode those that @wanted accepts while they are unread. It may then accept fewer. */
int ksled__device_decode_if(struct ksled_device *device, const struct ksled_mod *mod,
			    bool (*wanted)(const void *ctx, const struct ksled_func *func),
			    const void *ctx);
/* A @wanted for the traceable functions that pass @filter, which may be NULL. */
bool ksled__filter_traces(const void *filter, const struct ksled_func *func);

#endif /* KSLED_LIB_DEVICE_H */
