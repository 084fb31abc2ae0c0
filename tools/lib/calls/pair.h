/* SPDX-License-Identifier: GPL-2.0 */
/* The state of a pairing, which pair.c keeps and earlier.c adds to. */
#ifndef KSLED_LIB_PAIR_H
#define KSLED_LIB_PAIR_H

#include "calls/deferred.h"
#include "calls/share.h"

#define NEVER_DUE	UINT64_MAX

/**
 * struct level - the stack of one kind of interrupt
 * @stack: Its calls.
 * @active: It has an open call or a running handler.
 * @nesting: The number of running handlers.
 * @floor: The height of @stack when the first of them started.
 * @since: When it became active, less the time that @stack had been off the CPU.
 * @last: The same for its latest event.
 */
struct level {
	struct stack stack;
	bool active;
	u32 nesting;
	u32 floor;
	u64 since;
	u64 last;
};

enum task_state {
	TASK_UNKNOWN,
	TASK_RUNNING,	/* on @cpu, whose @running it is */
	TASK_PAUSED,	/* it left @cpu */
	TASK_PRESUMED,	/* since @paused_at it has been as it will next be seen */
};

/**
 * struct window_of_task - the time in which none of a task's events are missing
 * @since: When it opened. While it is closed, when it closed.
 * @cpu: Where the task was first seen in it.
 * @outermost_sp: With @has_calls: the stack pointer of the last of those.
 * @is_open: It has not been cut since.
 * @has_calls: Calls that began before it have been found.
 * @returned: The task has finished a piece of work in it, so there are no more
 *	but of the kernel's own functions.
 */
struct window_of_task {
	u64 since;
	u32 cpu;
	u16 outermost_sp;
	bool is_open;
	bool has_calls;
	bool returned;
};

struct task {
	struct stack stack;
	struct level softirq;
	const struct ksled_thread *thread;
	enum task_state state;
	u32 cpu;
	u32 reason;
	const char *place;	/* where it went to sleep, or NULL */
	u64 paused_at;
	u64 paused_share;	/* &share.clock on its CPU then */
	u64 gaps_ended;		/* the pairing's count when it paused */
	struct window_of_task window;
	struct task *next;	/* among all tasks */
	struct task *next_busy;
	bool busy;
};

struct cpu {
	struct task *running;
	const struct ksled_thread *undisturbed;	/* @running's, if it is in no interrupt */
	u32 leaving_pid;	/* it can still run traced code after the switch */
	struct level hardirq;
	struct level nmi;
	struct share share;
};

/**
 * struct earlier - what a pairing knows of calls that are only partly in the trace
 * @due: The time of the next of @list, or %NEVER_DUE.
 * @list: The calls that began earlier.
 * @count: Their number.
 * @next: The first that has not been begun.
 * @whole_since: Since then nothing is missing, but in a gap that is open.
 * @whole_until: Every ring was still running then.
 * @wanted: Such calls are to have a time.
 * @overwrites: The rings did.
 */
struct earlier {
	u64 due;
	struct opening *list;
	size_t count;
	size_t next;
	u64 whole_since;
	u64 whole_until;
	bool wanted;
	bool overwrites;
};

/* @busy lists every task that may have an open call, so that a gap need not visit the rest. */
struct pairing {
	struct matcher matcher;
	struct earlier earlier;
	struct cpu *cpus;
	u32 nr_cpus;
	const struct ksled_reader *reader;
	struct task *tasks;
	struct task *busy;
	u64 gaps_begun;
	u64 gaps_ended;
};

static inline struct task *task_of(const struct ksled_thread *thread)
{
	return thread ? to_thread(thread)->task : NULL;
}

/* In pair.c. After a failed init too, the caller must uninit. */
int ksled__pairing_init(struct pairing *p, struct ksled_reader *reader,
			const struct ksled_pair_ops *ops, void *ctx);
int ksled__pairing_run(struct pairing *p, struct ksled_reader *reader);
void ksled__pairing_uninit(struct pairing *p);
struct task *ksled__task_get(struct pairing *p, const struct ksled_thread *thread);
void ksled__task_set_busy(struct pairing *p, struct task *task);
struct ksled_pause ksled__task_pause(const struct task *task);
void ksled__task_run(struct pairing *p, struct task *task, const struct ksled_event *event);

/* In earlier.c. */
int ksled__earlier_find(struct pairing *p, const struct ksled_trace *trace);
void ksled__earlier_meet(struct pairing *p, struct task *task, const struct ksled_event *event);
void ksled__earlier_on_open(struct pairing *p, const struct ksled_event *event);
void ksled__earlier_on_mark(struct pairing *p, const struct ksled_event *event);
void ksled__earlier_begin(struct pairing *p, struct ksled_reader *reader,
			  const struct ksled_event *event);
void ksled__earlier_finish(struct pairing *p, struct ksled_reader *reader, struct task *task);

#endif /* KSLED_LIB_PAIR_H */
