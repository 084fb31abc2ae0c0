/* SPDX-License-Identifier: GPL-2.0 */
/* libksled: the device, and recording to a trace file. */
#ifndef LIBKSLED_RECORDING_H
#define LIBKSLED_RECORDING_H

#ifndef LIBKSLED_H
#error "include <libksled.h> instead"
#endif

struct ksled_device;
struct ksled_recording;

/* Needs CAP_SYS_ADMIN. -ENODEV means that ksled.ko is not loaded. */
int ksled_device_open(struct ksled_device **device);
/* This restores all patched text. */
void ksled_device_close(struct ksled_device *device);
/* For ioctls that the library does not wrap. */
int ksled_device_fd(const struct ksled_device *device);
/*
 * Find the functions of the module @name. With @await it need not be loaded,
 * and each later load is attached too, and held until a recording has seen it.
 * %KSLED_VMLINUX is the kernel's own text. Attach it before making a recording or a
 * profile, but after the modules, whose low ids then take less room in a trace.
 */
int ksled_device_attach(struct ksled_device *device, const char *name, bool await);
/* The kernel's own text, in order to name parts of it. That alone attaches none of its functions. */
int ksled_device_kernel(struct ksled_device *device, const struct ksled_mod **kernel);
/*
 * Attach the kernel's functions with these @ids as the built-in module @name, also
 * before that. Those that another built-in module has already are passed over.
 */
int ksled_device_attach_builtin(struct ksled_device *device, const char *name,
				enum ksled_builtin_source source, const uint32_t *ids, size_t count);
/* Let large modules that are attached from now on have %KSLED_FN_UNREAD functions, as the kernel has. */
void ksled_device_set_lazy(struct ksled_device *device, bool lazy);
/* Decode the %KSLED_FN_UNREAD functions that pass @filter. Patching does so by itself. */
int ksled_device_decode(struct ksled_device *device, const struct ksled_filter *filter);
/* Each load attached so far, as it was then; NULL past the last. */
const struct ksled_mod *ksled_device_mod(const struct ksled_device *device, size_t index);

/**
 * struct ksled_stranded_site - an exit that stays patched, and inert, under a kprobe
 * @module: The name of its module.
 * @function: The name of its function.
 * @offset_bytes: Where it is, from that symbol.
 */
struct ksled_stranded_site {
	const char *module;
	const char *function;
	int32_t offset_bytes;
};

/* Each pins ksled.ko. Returns 1 with one, valid until the next call, and 0 past the last. */
int ksled_device_stranded(struct ksled_device *device, size_t index,
			  const struct ksled_stranded_site **site);

/**
 * struct ksled_lingering - the tasks that are still in a call that a recording made for them
 * @count: Their number.
 * @pid: One of them, or 0 if it cannot be seen from this pid namespace.
 * @comm: Its name.
 */
struct ksled_lingering {
	uint32_t count;
	uint32_t pid;
	const char *comm;
};

/* They pin ksled.ko until they return. Returns 1 if there are any, and otherwise 0. */
int ksled_device_lingering(struct ksled_device *device, const struct ksled_lingering **tasks);

/**
 * struct ksled_recording_config - what to record. Unused members are zero.
 * @size: sizeof() this structure.
 * @path: The trace file, or with %KSLED_OPT_MEMORY only its name in messages.
 *	An older one is replaced once there are events to keep, but
 *	not before ksled_recording_poll() or ksled_recording_stop(). From then on
 *	it can be read, however the recording ends.
 * @command: Stored in the trace.
 * @filter: Which functions of each attached load to patch. NULL means all.
 *	It must outlive the recording.
 * @options: KSLED_OPT_* bits.
 * @ring_bytes: For each CPU, a power of two. 0 asks for the default.
 * @before_patch: Called once for each load, and for each &ksled_mod.is_callees. A negative
 *	return is an error.
 * @after_patch: The same, once its tables are in the file.
 * @when_live: The same, once its init has succeeded, if it is still loaded.
 * @ctx: Passed to those three, and to @when_failed.
 * @fd: If it is above 0, the trace is written there, in order and uncompressed, and
 *	@path is only its name in messages. Not with KSLED_OPT_OVERWRITE.
 * @under: If not NULL: select the functions that pass it too, and record only their
 *	calls and the calls inside those. It must outlive the recording.
 * @depth: If not 0, record only this many levels of calls, up to %KSLED_DEPTH_MAX.
 * @when_failed: With %KSLED_OPT_ERRORS, if the rings do not overwrite: called as the recording
 *	stops, for each load that is still there and whose @count functions @ids have had a
 *	result recorded. It is unpatched by then, and the trace still takes types and attachments.
 */
struct ksled_recording_config {
	size_t size;
	const char *path;
	const char *command;
	const struct ksled_filter *filter;
	uint32_t options;
	uint32_t ring_bytes;
	int (*before_patch)(void *ctx, const struct ksled_mod *mod);
	int (*after_patch)(void *ctx, const struct ksled_mod *mod);
	int (*when_live)(void *ctx, const struct ksled_mod *mod);
	void *ctx;
	int64_t fd;
	const struct ksled_filter *under;
	uint64_t depth;
	int (*when_failed)(void *ctx, const struct ksled_mod *mod, const uint32_t *ids, size_t count);
};

#define KSLED_DEPTH_MAX	32

/**
 * struct ksled_recording_info - what a recording has done so far
 * @functions: Selected and patched, over all loads.
 * @late_loads: Loads that gave up waiting, so that their init ran untraced.
 * @lost: Function events that the kernel dropped since any snapshot. Known once stopped.
 * @calls: Known once saved.
 * @file_bytes: Known once saved.
 * @tsc_khz: The rate of the clock.
 * @ring_bytes: The size of each CPU's ring.
 * @missed_loads: Awaited loads that could not be attached. Known once stopped.
 * @untracked: Calls that triggers, @under or @depth could not follow, and callees that could
 *	not be recorded. Known once stopped.
 * @fired: Calls that have met a trigger, as of the last snapshot or the stop.
 * @fired_at_end: Those of them that came too late for a snapshot, and are marked in
 *	the trace itself. Known once stopped.
 * @pack_errno: Once saved: why the file, which is whole, is not compressed. Or 0.
 */
struct ksled_recording_info {
	uint64_t functions;
	uint64_t late_loads;
	uint64_t lost;
	uint64_t calls;
	uint64_t file_bytes;
	uint32_t tsc_khz;
	uint32_t ring_bytes;
	uint64_t missed_loads;
	uint64_t untracked;
	uint64_t fired;
	uint64_t fired_at_end;
	uint64_t pack_errno;
};

#define KSLED_CAUSE_SLOW	(1U << 0)	/* the call took too long */
#define KSLED_CAUSE_ERROR32	(1U << 1)	/* eax is -4095 to -1 */
#define KSLED_CAUSE_ERROR64	(1U << 2)	/* rax is -4095 to -1 */
#define KSLED_CAUSE_STUCK	(1U << 3)	/* it has taken too long, and is still running */

/**
 * struct ksled_snapshot - a saved snapshot, valid until the next
 * @calls: The calls that begin in it.
 * @file_bytes: The size of its file.
 * @func: The device's function that fired a trigger, or NULL. Of several calls that
 *	did, this and the next three describe the slowest.
 * @cause: With @func: a KSLED_CAUSE_* bit.
 * @cycles: With @func: how long the call took.
 * @retval: With an error as @cause: rax.
 * @fired: The calls that fired.
 * @marked: Those of them that are %KSLED_CALL_TRIGGER in it: the first 4,095, and
 *	the slowest of the rest.
 * @lost: Function events that it lacks because the kernel dropped them.
 * @realtime_ns: The time of day when the call of @func ended, or else of the snapshot.
 * @dmesg_ns: The same moment in the kernel's log.
 */
struct ksled_snapshot {
	uint64_t calls;
	uint64_t file_bytes;
	const struct ksled_func *func;
	uint32_t cause;
	uint64_t cycles;
	uint64_t retval;
	uint64_t fired;
	uint64_t marked;
	uint64_t lost;
	uint64_t realtime_ns;
	uint64_t dmesg_ns;
};

#define KSLED_WOKE_FD		(1U << 0)	/* the caller's descriptor is readable */
#define KSLED_WOKE_TRIGGER	(1U << 1)	/* a trigger has fired */

/* Take the machine's one recording, until @device closes. Else -EBUSY. */
int ksled_recording_new(struct ksled_device *device, const struct ksled_recording_config *config,
			struct ksled_recording **recording);
/* A trace that has its name stays, even if it was not saved. Any other is thrown away. */
void ksled_recording_free(struct ksled_recording *recording);
const struct ksled_recording_info *ksled_recording_get_info(const struct ksled_recording *rec);
/* Patch what is attached, and start, with threads of the library's that drain the rings. */
int ksled_recording_start(struct ksled_recording *recording);
/*
 * Wait for work, for @fd if it is not -1, or for the timeout. Then patch new
 * loads. Call it in a loop. Returns KSLED_WOKE_* bits, or the error of a drain.
 */
int ksled_recording_poll(struct ksled_recording *recording, int fd, int timeout_ms);
/*
 * Patch or unpatch one more function of the device's, while recording. In the trace
 * a function has the flags that it had at any time. Not with KSLED_OPT_CALLEES.
 */
int ksled_recording_patch(struct ksled_recording *recording, const struct ksled_func *func);
int ksled_recording_unpatch(struct ksled_recording *recording, const struct ksled_func *func);
/* Once for each load, from @after_patch on. The bytes come back in &ksled_mod.types. */
int ksled_recording_add_types(struct ksled_recording *recording, const struct ksled_mod *mod,
			      const void *types, size_t bytes);
/* With KSLED_OPT_TASKS: record @pid's process, and with @children those it starts from now on. */
int ksled_recording_add_task(struct ksled_recording *recording, pid_t pid, bool children);
/*
 * With KSLED_OPT_OVERWRITE, from @before_patch: select @func, and ask for a snapshot
 * when a call of it meets one of @causes. @min_cycles is for _SLOW and _STUCK, else 0.
 */
int ksled_recording_add_trigger(struct ksled_recording *recording, const struct ksled_func *func,
				uint32_t causes, uint64_t min_cycles);
/* The same for the one positive errno @error. @causes says how wide it is. */
int ksled_recording_add_errno_trigger(struct ksled_recording *recording, const struct ksled_func *func,
				      uint32_t causes, int error);
/* From @before_patch: is @func about to be selected, by the filters or by what was added? */
bool ksled_recording_selects(const struct ksled_recording *recording, const struct ksled_func *func);
/*
 * With KSLED_OPT_OVERWRITE: save what the rings have gained since the last snapshot
 * as the trace @path. It reaches further back if a call that has fired began earlier.
 * Recording goes on meanwhile. KSLED_WOKE_TRIGGER repeats until this is called.
 */
int ksled_recording_snapshot(struct ksled_recording *recording, const char *path,
			     const struct ksled_snapshot **snapshot);
/*
 * For when there are snapshots enough. The same, but only if a call has fired that is
 * slower than any that this has saved; pass one @path each time to keep just the
 * slowest. Returns 1 if it saved, else 0. From then on, calls that are no slower are
 * only counted, in &ksled_recording_info.fired.
 */
int ksled_recording_snapshot_slowest(struct ksled_recording *recording, const char *path,
				     const struct ksled_snapshot **snapshot);
/* With KSLED_OPT_MEMORY: take a snapshot, and open it. Its calls are not counted. */
int ksled_recording_snapshot_open(struct ksled_recording *recording,
				  const struct ksled_snapshot **snapshot, struct ksled_trace **trace);
/* Stop and drain. The functions below do not need the device. */
int ksled_recording_stop(struct ksled_recording *recording);
/* Put the trace in its place even if it has no events, and compress it if there is room. */
int ksled_recording_save(struct ksled_recording *recording);
/* Give the trace, the last snapshot and all later ones to a user. */
int ksled_recording_chown(struct ksled_recording *recording, uid_t uid, gid_t gid);

#endif /* LIBKSLED_RECORDING_H */
