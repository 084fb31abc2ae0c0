/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_RECORDING_H
#define _KSLED_RECORDING_H

#include <linux/err.h>

#include "clock.h"
#include "patch/owner.h"
#include "scope.h"
#include "stack.h"

struct ksled_recording;

/* The KSLED_RECORD_* bits that every kind of recording takes. */
#define KSLED_COMMON_FLAGS	(KSLED_RECORD_FILTER | KSLED_RECORD_NOT_SELF | KSLED_RECORD_CENSUS | \
				 KSLED_RECORD_EXACT)

/* A call that a census has found, as in &struct ksled_frame; and whether its function is a root. */
struct ksled_found {
	u32 id;
	u16 sp;
	bool unseen;
	bool root;
};

/**
 * struct ksled_recording_ops - one kind of recording: a trace or a profile
 * @consumer: What its sleds do.
 * @size: Of its own struct, which begins with the &struct ksled_recording.
 * @flags: The KSLED_RECORD_* bits that it takes.
 * @settle: Check a configuration, and fill in its defaults.
 * @init: Optional. Set up its own struct, before any probe is registered.
 * @start: Begin to take events, after a pause if the recording has run before, and
 *	take the first census.
 * @finish: It is about to be stopped at the user's wish.
 * @halt: Take no more events. Some may still be on their way afterwards.
 * @uninit: Nothing is left in a recorder or a probe. This comes even if @init has failed.
 * @switched: The current CPU goes from one task to another, for this &enum ksled_switch_reason.
 *	It gets the frame pointer of the scheduler's probe, to unwind from.
 * @found: A census has found these open calls of a task, the innermost first. The task
 *	stands still, and false asks for another try.
 * @revisit: Optional. After the first census, takes the place of the search and of @found.
 * @logged: With %KSLED_RECORD_LOG. What runs now has put this text in the kernel's log.
 */
struct ksled_recording_ops {
	struct ksled_consumer consumer;
	size_t size;
	u32 flags;
	bool (*settle)(struct ksled_config *config);
	int (*init)(struct ksled_recording *rec, const struct ksled_config *config);
	void (*start)(struct ksled_recording *rec);
	void (*finish)(struct ksled_recording *rec);
	void (*halt)(struct ksled_recording *rec);
	void (*uninit)(struct ksled_recording *rec);
	void (*switched)(struct ksled_recording *rec, struct task_struct *prev,
			 struct task_struct *next, u32 reason, const unsigned long *frame);
	bool (*found)(struct ksled_recording *rec, struct task_struct *task,
		      const struct ksled_found *calls, u32 count);
	bool (*revisit)(struct ksled_recording *rec, struct task_struct *task);
	void (*logged)(struct ksled_recording *rec, const char *text, size_t len);
};

/**
 * struct ksled_recording - what a trace and a profile have in common
 * @ops: Which of the two it is.
 * @flags: Its KSLED_RECORD_* bits.
 * @running: It has been started, and not stopped since.
 * @has_run: It has been started at some time.
 * @has_kernel: It is a trace, and may have patched the kernel's own functions.
 * @scope: Whose calls it takes.
 * @tasks: What it says of tasks.
 * @marks: Where each CPU's work began. See done.c.
 * @wakers: What each CPU knows of who wakes, with %KSLED_RECORD_WAKEUPS. See wakeup.c.
 * @census: Finds the calls that are under way.
 * @probes: A bit for each that is registered. See probes.c.
 * @owners: One for each text in which it has patched, or may. It only ever grows.
 * @holder_comm: The name of the process that took it.
 * @stacks: Its open calls, if it pairs them in the kernel.
 * @clocks: How its times compare with the time of day.
 *
 * A client creates it with KSLED_IOC_CONFIGURE, and destroys it by closing its file.
 * There is one at most, since it has the CPUs' rings to itself. ksled_lock covers its
 * settings. dev/recording.c tells who else may be using it, and how they are waited for.
 */
struct ksled_recording {
	const struct ksled_recording_ops *ops;
	u32 flags;
	bool running;
	bool has_run;
	bool has_kernel;
	struct ksled_scope scope;
	struct ksled_tasks *tasks;
	struct ksled_marks __percpu *marks;
	struct ksled_wakers __percpu *wakers;
	struct ksled_census *census;
	unsigned long probes;
	struct list_head owners;
	char holder_comm[TASK_COMM_LEN];
	struct ksled_stacks stacks;
	struct ksled_clocks clocks;
};

/* An error may be of any type, so eax decides. But it must be sure to be no address in the kernel. */
static __always_inline bool ksled_result_is_wanted(const struct ksled_recording *rec, u64 rax)
{
	return rec->flags & KSLED_RECORD_RETVAL ||
	       (rec->flags & KSLED_RECORD_ERRORS && IS_ERR_VALUE((long)(s32)rax) &&
		(IS_ERR_VALUE(rax) || rax >> 56 != 0xff));
}

#endif /* _KSLED_RECORDING_H */
