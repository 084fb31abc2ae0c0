/* SPDX-License-Identifier: GPL-2.0 */
/* libksled: profiles that the kernel sums. */
#ifndef LIBKSLED_PROFILE_H
#define LIBKSLED_PROFILE_H

#ifndef LIBKSLED_H
#error "include <libksled.h> instead"
#endif

struct ksled_profiler;

#define KSLED_NR_COUNTERS	4
#define KSLED_NR_BUCKETS	48

/**
 * struct ksled_sums - a function's calls, over every load of its module
 * @func: The function, in the first load that had it.
 * @calls: Calls begun. Each is in @histogram, @inferred or @untracked, or still open.
 * @left: Calls that ended in a jump out, so that their time is a lower bound.
 * @inferred: Calls whose exit was not seen. Their time, an upper bound, is in
 *	@total and @self, and not in @max or @histogram.
 * @inferred_children: Such calls that it made. They make @self a lower bound.
 * @untracked: Calls that have no time. It is part of their caller's @self.
 * @total: The time of the calls that have ended. Recursion counts once.
 * @self: The same, less the time of the selected functions that they called.
 * @max: The longest call.
 * @uncounted: Calls that have a time, and are missing from the next two.
 * @counter_total: As @total, for each counter in the order of adding, and only
 *	while the task was on a CPU.
 * @counter_self: As @self, likewise.
 * @histogram: Element i has the calls of 2^i to 2^(i+1) - 1 cycles. The first
 *	also has those of none, and the last all that are longer.
 * @earlier: With %KSLED_OPT_CENSUS: calls that were under way at the start. They are in
 *	no other count. @total and @self then have the time so far of all that are open.
 */
struct ksled_sums {
	const struct ksled_func *func;
	uint64_t calls;
	uint64_t left;
	uint64_t inferred;
	uint64_t inferred_children;
	uint64_t untracked;
	uint64_t total;
	uint64_t self;
	uint64_t max;
	uint64_t uncounted;
	uint64_t counter_total[KSLED_NR_COUNTERS];
	uint64_t counter_self[KSLED_NR_COUNTERS];
	uint64_t histogram[KSLED_NR_BUCKETS];
	uint64_t earlier;
};

/**
 * struct ksled_profiler_config - what to profile. Unused members are zero.
 * @size: sizeof() this structure.
 * @filter: Which functions of each attached load to patch. NULL means all.
 *	It must outlive the profiler.
 * @options: Any of KSLED_OPT_TASKS, _NOT_SELF, _CENSUS and _EXACT.
 * @reserved: Must be 0.
 */
struct ksled_profiler_config {
	size_t size;
	const struct ksled_filter *filter;
	uint32_t options;
	uint32_t reserved;
};

/**
 * struct ksled_profiler_info - the state of a profiler
 * @functions: The bound for ksled_profiler_sums(). It grows as modules load.
 * @late_loads: Loads that gave up waiting, so that their init ran unprofiled.
 * @missed_loads: Awaited loads that could not be attached, as of the last read.
 * @tsc_khz: The rate of the clock.
 * @nr_counters: How many have been added.
 * @tsc_unstable: The kernel distrusts the clock.
 */
struct ksled_profiler_info {
	uint64_t functions;
	uint64_t late_loads;
	uint64_t missed_loads;
	uint32_t tsc_khz;
	uint32_t nr_counters;
	bool tsc_unstable;
};

/* Take the machine's one recording, until @device closes. Else -EBUSY. */
int ksled_profiler_new(struct ksled_device *device, const struct ksled_profiler_config *config,
		       struct ksled_profiler **profiler);
void ksled_profiler_free(struct ksled_profiler *profiler);
const struct ksled_profiler_info *ksled_profiler_get_info(const struct ksled_profiler *profiler);
/*
 * Before the start: charge the event that @type and @config name, as in a
 * &struct perf_event_attr, to functions. -EOPNOTSUPP means that this machine lacks it.
 */
int ksled_profiler_add_counter(struct ksled_profiler *profiler, uint32_t type, uint64_t config);
/* With KSLED_OPT_TASKS: profile @pid's process, and with @children those it starts from now on. */
int ksled_profiler_add_task(struct ksled_profiler *profiler, pid_t pid, bool children);
/* Patch what is attached, and start. After a stop, the sums go on from where they were. */
int ksled_profiler_start(struct ksled_profiler *profiler);
/*
 * Wait for a load, for @fd if it is not -1, or for the timeout, and patch new
 * loads. While any module is awaited, call it in a loop. Returns KSLED_WOKE_FD or 0.
 */
int ksled_profiler_poll(struct ksled_profiler *profiler, int fd, int timeout_ms);
/* Calls that are open get no time. */
int ksled_profiler_stop(struct ksled_profiler *profiler);
/* Bring the sums up to date. Unless stopped, a call may be in some and not yet in others. */
int ksled_profiler_read(struct ksled_profiler *profiler);
/*
 * Those of each selected function, as last read; NULL past the last. Indexes and
 * pointers stay valid, but &ksled_sums.func only until the device closes.
 */
const struct ksled_sums *ksled_profiler_sums(const struct ksled_profiler *profiler, size_t index);
uint64_t ksled_profiler_ns(const struct ksled_profiler *profiler, uint64_t cycles);

#endif /* LIBKSLED_PROFILE_H */
