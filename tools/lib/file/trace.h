/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_TRACE_H
#define KSLED_LIB_TRACE_H

#include "file/clocks.h"
#include "file/expression.h"
#include "file/module.h"

struct trace_cpu {
	u64 *chunks;		/* the offsets of its events */
	size_t nr_chunks;
	struct file_cpu end;
};

/* Nothing in it changes once it is open, so readers can share it. */
struct ksled_trace {
	struct ksled_trace_info info;
	int fd;
	char *path;
	struct trace_cpu *cpus;
	struct mod **mods;
	size_t nr_mods;
	struct func **funcs;	/* by id; some are NULL */
	struct sled **sleds;	/* the same */
	u32 func_limit;		/* the length of @funcs */
	u32 sled_limit;
	size_t nr_funcs;
	size_t nr_groups;
	struct clocks clocks;
	struct expression **expressions;	/* by tag */
	size_t nr_expressions;
	struct ksled_attachment **attachments;	/* each is one allocation */
	size_t nr_attachments;
	u32 before_cycles;	/* these two are as in struct ksled_cost */
	u32 after_cycles;
};

/* ksled_trace_open(), but messages call the file @name. */
int ksled__trace_open_as(const char *path, const char *name, struct ksled_trace **trace);

#endif /* KSLED_LIB_TRACE_H */
