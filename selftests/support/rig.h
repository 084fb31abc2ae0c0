/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Drive /dev/ksled through uapi/ksled.h alone, and keep what its rings deliver.
 *
 * Functions that return an int return 0 or a negative errno. The others end the
 * test, as failed, if they cannot do their work.
 */
#ifndef _SUPPORT_RIG_H
#define _SUPPORT_RIG_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

#include "ksled.h"

#define RIG_MAX_CPUS	64

enum rig_context { RIG_TASK, RIG_SOFTIRQ, RIG_HARDIRQ, RIG_NMI, RIG_CONTEXTS };

struct rig_module {
	struct ksled_module info;
	struct ksled_function *functions;
	struct ksled_sled *sleds;
	char *strings;
};

struct rig_event {
	__u64 tsc;
	__u32 order;
	__u32 cpu, pid, kind, id;
	__u16 sp;
	enum rig_context context;
	union {
		__u8 bytes[4 * KSLED_DATA_BYTES];
		struct ksled_sync sync;
		struct ksled_task task;
		struct ksled_switch sched;
		struct ksled_args args;
		struct ksled_retval retval;
		struct ksled_fired fired;
	} payload;
};

struct rig {
	int fd;
	struct ksled_info info;
	__u64 ring_slots;
	const struct ksled_record *rings;
	struct ksled_cursor *cursors;
	struct rig_module **modules;
	__u32 nr_modules;

	/* Every record, unless @count_only, in the order in which it was drained. */
	bool count_only;
	struct rig_event *events;
	size_t nr_events, events_room;
	/* Function events by id, kind and context. See rig_count(). */
	__u64 (*counts)[KSLED_EV_HIDDEN + 1][RIG_CONTEXTS];
	__u64 delivered;
	__u64 gaps;

	__u32 pid[RIG_MAX_CPUS];
	__u64 last_tsc[RIG_MAX_CPUS];
	pthread_t drainer;
	bool draining;
};

int rig_ioctl(struct rig *rig, unsigned long cmd, void *arg);

/* Loads ksled and ksled_fix if need be. */
void rig_open(struct rig *rig);
int rig_configure(struct rig *rig, __u32 flags, __u32 ring_bytes);
/* Open, configure, attach @module and start. Nothing is patched yet. */
struct rig_module *rig_record(struct rig *rig, const char *module, __u32 flags, __u32 ring_bytes);
/* May be called twice. */
void rig_close(struct rig *rig);

/* NULL if the module is only awaited. */
struct rig_module *rig_attach(struct rig *rig, const char *name, __u32 flags);
/* Read a module and its tables again. NULL if there is no such id. */
struct rig_module *rig_module(struct rig *rig, __u32 id);
/* Wait until the module @id is held before its init. */
struct rig_module *rig_await(struct rig *rig, __u32 id);
int rig_resume(struct rig *rig, const struct rig_module *module);

const char *rig_name(const struct rig_module *module, __u32 function);
const struct ksled_function *rig_function(const struct rig_module *module, const char *name);
/* The @nth sled of @function, or NULL. */
const struct ksled_sled *rig_sled(const struct rig_module *module, const char *function, int nth);

/* @names is a list with spaces between, or NULL for all. These read the tables again. */
int rig_patch(struct rig *rig, struct rig_module *module, const char *names);
int rig_unpatch(struct rig *rig, struct rig_module *module, const char *names);

/* Take what the rings have. It checks their invariants as it goes. */
void rig_drain(struct rig *rig);
/* Keep draining in a thread until rig_stop(). */
void rig_drain_in_background(struct rig *rig);
/* Wait until that has left no ring more than half full. Emulated, it is slower than a writer. */
void rig_wait_for_room(struct rig *rig);
/* Stop the recording, and drain to the head. */
void rig_stop(struct rig *rig);
/* After a stop, move each tail to the oldest block of an overwriting ring. */
void rig_seek_oldest(struct rig *rig);
/* For qsort() of @events. */
int rig_by_time(const void *a, const void *b);
__u64 rig_lost(struct rig *rig);
__u64 rig_count(const struct rig *rig, __u32 id, enum ksled_kind kind);

/*
 * Drain, and spell the function events of task context since the last call, of
 * the thread @pid or, for 0, of any. "+f" is an entry, "?f" a hidden one, "-f"
 * an exit, ">f" a tail call and "f=>g" a jump out to g.
 */
const char *rig_sequence(struct rig *rig, __u32 pid);

#endif /* _SUPPORT_RIG_H */
