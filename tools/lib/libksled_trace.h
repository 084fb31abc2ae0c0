/* SPDX-License-Identifier: GPL-2.0 */
/* libksled: trace files, and their events. */
#ifndef LIBKSLED_TRACE_H
#define LIBKSLED_TRACE_H

#ifndef LIBKSLED_H
#error "include <libksled.h> instead"
#endif

struct ksled_reader;
struct ksled_trace;
struct ksled_val;

#define KSLED_OPT_RETVAL	(1U << 0)	/* exits carry rax */
#define KSLED_OPT_ARGS		(1U << 1)	/* entries carry six registers */
#define KSLED_OPT_IRQS		(1U << 2)	/* untraced interrupts are timed */
#define KSLED_OPT_OVERWRITE	(1U << 3)	/* a full ring drops its oldest events */
#define KSLED_OPT_PANIC_DUMP	(1U << 4)	/* a panic prints the last events */
#define KSLED_OPT_TASKS		(1U << 5)	/* only chosen tasks are recorded */
#define KSLED_OPT_RDTSC		(1U << 6)	/* a faster clock that is not ordered */
#define KSLED_OPT_NOT_SELF	(1U << 8)	/* the recording process's calls are left out */
#define KSLED_OPT_CENSUS	(1U << 9)	/* calls that began earlier are found */
#define KSLED_OPT_UNDER		(1U << 10)	/* only calls inside some functions are recorded */
#define KSLED_OPT_EXACT		(1U << 11)	/* a call that jumps out ends when its target does */
#define KSLED_OPT_WAKEUPS	(1U << 12)	/* who wakes whom, and where tasks sleep */
#define KSLED_OPT_LOG		(1U << 13)	/* what traced calls put in the kernel's log */
#define KSLED_OPT_ERRORS	(1U << 14)	/* exits carry rax if it may be an errno */
#define KSLED_OPT_CALLEES	(1U << 24)	/* calls of code that is not traced are leaves */
#define KSLED_OPT_WHEN		(1U << 25)	/* as UNDER, for the calls that meet a condition */
#define KSLED_OPT_MEMORY	(1U << 26)	/* the trace and its snapshots are in no file */

/**
 * struct ksled_trace_info - how a trace was made
 * @kernel: The kernel's release.
 * @command: The command line that made it.
 * @start_time: The time of its first record, in seconds since 1970. 0 if that is not
 *	known, as in a flight recording of the first release.
 * @file_bytes: The size of the file.
 * @inside_millicycles: What the recorder adds to a call's own time.
 * @call_millicycles: What it adds as the caller sees it. 0 if not measured.
 * @tsc_khz: The rate of the clock.
 * @nr_cpus: The number of rings.
 * @ring_bytes: The size of each.
 * @options: KSLED_OPT_* bits.
 * @tsc_unstable: The kernel distrusted the clock.
 * @truncated: The file was cut short. Each CPU's events end in a gap.
 * @suspends: How often the machine slept between its first record and its saving.
 * @pid_namespace: It was made in a pid namespace, and its threads have the ids of that.
 * @depth: How many levels of calls were recorded, or 0 for all.
 */
struct ksled_trace_info {
	const char *kernel;
	const char *command;
	uint64_t start_time;
	uint64_t file_bytes;
	uint64_t inside_millicycles;
	uint64_t call_millicycles;
	uint32_t tsc_khz;
	uint32_t nr_cpus;
	uint32_t ring_bytes;
	uint32_t options;
	bool tsc_unstable;
	bool truncated;
	uint32_t suspends;
	bool pid_namespace;
	uint32_t depth;
};

/* -EBADMSG means damage. Damage among the events shows when they are read. */
int ksled_trace_open(const char *path, struct ksled_trace **trace);
void ksled_trace_close(struct ksled_trace *trace);
const struct ksled_trace_info *ksled_trace_get_info(const struct ksled_trace *trace);
/* Modules in the order of their ids; NULL past the last. */
const struct ksled_mod *ksled_trace_mod(const struct ksled_trace *trace, size_t index);
/* NULL if no function has this id. */
const struct ksled_func *ksled_trace_func(const struct ksled_trace *trace, uint32_t id);
size_t ksled_trace_nr_groups(const struct ksled_trace *trace);
uint64_t ksled_trace_ns(const struct ksled_trace *trace, uint64_t cycles);

enum ksled_clock {
	KSLED_CLOCK_REALTIME,	/* the time of day, since 1970 */
	KSLED_CLOCK_MONOTONIC,
	KSLED_CLOCK_DMESG,	/* the stamps in the kernel's log */
};

/*
 * What @clock showed at the time @tsc, whether it drifted, was set or was suspended.
 * -ENODATA for a trace of the first release.
 */
int ksled_trace_time(const struct ksled_trace *trace, enum ksled_clock clock, uint64_t tsc,
		     uint64_t *ns);

enum ksled_context {
	KSLED_CTX_TASK,
	KSLED_CTX_SOFTIRQ,
	KSLED_CTX_HARDIRQ,
	KSLED_CTX_NMI,
};

const char *ksled_context_name(enum ksled_context context);

/* Others can appear: pass over those. */
enum ksled_event_type {
	KSLED_EVENT_ENTRY	= 1,
	KSLED_EVENT_EXIT	= 2,
	KSLED_EVENT_TAIL	= 3,	/* a jump to a function whose entry follows */
	KSLED_EVENT_LEAVE	= 4,	/* a jump to code that is not followed */
	KSLED_EVENT_HIDDEN	= 5,	/* the entry of an unselected tail target */
	KSLED_EVENT_SWITCH	= 19,
	KSLED_EVENT_IRQ_ENTER	= 20,
	KSLED_EVENT_IRQ_EXIT	= 21,
	KSLED_EVENT_UNPATCH	= 22,
	KSLED_EVENT_TRIGGER	= 23,
	KSLED_EVENT_MARK	= 24,	/* this and the next two are messages */
	KSLED_EVENT_CUSTOM	= 25,
	KSLED_EVENT_TYPED	= 26,
	KSLED_EVENT_DONE	= 27,	/* a piece of work is over, and so are its calls */
	KSLED_EVENT_OPEN	= 29,	/* a census has found the thread in a call */
	KSLED_EVENT_CENSUS	= 30,	/* marks the start or the end of one */
	KSLED_EVENT_WAKE	= 32,	/* a thread is woken, or started */
	KSLED_EVENT_VALUE	= 33,	/* of an open call */
	KSLED_EVENT_TRACEPOINT	= 34,	/* this and the next two are notes */
	KSLED_EVENT_LOG		= 35,
	KSLED_EVENT_STUCK	= 36,	/* a call that is still running fires a trigger */
	KSLED_EVENT_CULPRIT	= 128,	/* a call that fires a trigger begins */
	KSLED_EVENT_GAP		= 256,	/* this CPU's records are missing from here */
	KSLED_EVENT_GAP_END	= 257,	/* to here; a last gap has no end */
};

/* The id of a %KSLED_EVENT_DONE. */
enum ksled_work_kind {
	KSLED_WORK_SYSCALL	= 1,
	KSLED_WORK_ITEM		= 2,	/* of a work queue or a kthread worker */
	KSLED_WORK_OTHER	= 3,	/* such as a page fault. It ended at some earlier time. */
	KSLED_WORK_IRQ		= 4,
};

enum ksled_pause_reason {
	KSLED_PAUSE_SLEEP,
	KSLED_PAUSE_PREEMPT,
	KSLED_PAUSE_DEAD,
};

/* What made a wakeup. All but the first are kinds of interrupt. */
enum ksled_waker_kind {
	KSLED_WAKER_TASK,
	KSLED_WAKER_TIMER,	/* its name is that of the timer's function */
	KSLED_WAKER_DEVICE,	/* its name is as in /proc/interrupts */
	KSLED_WAKER_SOFTIRQ,	/* its name is as in /proc/softirqs */
	KSLED_WAKER_OTHER,
};

/**
 * struct ksled_name - a name that a thread has had. It lives as long as its reader.
 * @index: From 0, in order of appearance. No two threads share one.
 * @comm: With bytes other than printable ASCII as \xNN.
 */
struct ksled_name {
	uint32_t index;
	const char *comm;
};

/**
 * struct ksled_thread - a task that the trace names. It lives as long as its reader.
 * @index: From 0, in order of appearance. Two threads can have had one @pid.
 * @pid: The thread's id, as the recording's user saw it. One outside that user's pid
 *	namespace has 10000000 plus its id in the initial one. Each CPU has a thread of
 *	its own with pid 0.
 * @tgid: Its process, likewise.
 * @comm: Its latest name, with bytes other than printable ASCII as \xNN.
 * @name: The same, in a form that stays as it is when the thread is renamed.
 * @traced: It has run traced code so far. Only %KSLED_OPT_WAKEUPS names other threads.
 * @is_tracer: By its name, it is one of those that read ksled's rings.
 */
struct ksled_thread {
	uint32_t index;
	uint32_t pid;
	uint32_t tgid;
	char comm[64];
	const struct ksled_name *name;
	bool traced;
	bool is_tracer;
};

#define KSLED_PID_UNKNOWN	UINT32_MAX
#define KSLED_NR_ARGS		6

static inline bool ksled_is_message(uint32_t type)
{
	return type >= KSLED_EVENT_MARK && type <= KSLED_EVENT_TYPED;
}

/*
 * A note has a &struct ksled_msg too, which can be longer. That of a TRACEPOINT has the
 * event's record and no text. That of STUCK has only a value: how long the call has run.
 */
static inline bool ksled_is_note(uint32_t type)
{
	return type >= KSLED_EVENT_TRACEPOINT && type <= KSLED_EVENT_STUCK;
}

/**
 * struct ksled_msg - what ksled_mark(), or an XRay custom or typed event, had to say
 * @value: A marker's value, or a typed event's type. Otherwise 0.
 * @size_bytes: How long the label or the data was.
 * @kept_bytes: How much of it was recorded: at most 96, and 0 if it was unreadable.
 * @bytes: That part, which may be anything, and has no NUL added.
 * @text: The same, with a backslash and bytes other than printable ASCII as \xNN.
 */
struct ksled_msg {
	uint64_t value;
	uint32_t size_bytes;
	uint32_t kept_bytes;
	const void *bytes;
	const char *text;
};

/**
 * struct ksled_event - one event, valid until the next is read
 * @tsc: When. It never decreases from one event to the next.
 * @type: An &enum ksled_event_type.
 * @context: An &enum ksled_context.
 * @cpu: Where.
 * @pid: The current thread, which for SWITCH is the one that leaves; or
 *	%KSLED_PID_UNKNOWN.
 * @thread: That thread. Never NULL if @type is HIDDEN or below, WAKE, a message or a note.
 * @func: HIDDEN and below, UNPATCH, TRIGGER, CULPRIT, OPEN, CUSTOM, TYPED, VALUE and
 *	STUCK: the function. Otherwise NULL.
 * @target: LEAVE: the symbol that it jumps to. SWITCH: the function in which @thread goes
 *	to sleep, and OPEN: in which it sleeps. WAKE: the name of the interrupt. Or "". It
 *	lives as long as the reader.
 * @id: The record's id. For SWITCH, the pid that runs next, and for WAKE the one woken.
 * @sp: The low bits of the stack pointer.
 * @nr_values: The length of @values.
 * @values: The record's payload. ENTRY: the arguments. EXIT: rax. TRIGGER: when
 *	the call began, its result and the cause. GAP: the function events lost, and the
 *	time of the GAP_END, or UINT64_MAX. CULPRIT: the time of its TRIGGER.
 *	DONE of a system call: its result and its number, with %KSLED_OPT_RETVAL or,
 *	if it has failed, with %KSLED_OPT_ERRORS.
 * @next: SWITCH: the thread that runs next, or NULL if the trace has not named it.
 *	WAKE: the one that is woken.
 * @reason: SWITCH: an &enum ksled_pause_reason. WAKE: an &enum ksled_waker_kind.
 * @msg: A message's, or a note's.
 * @next_cpu: WAKE: where @next last ran.
 * @val: VALUE: the value.
 */
struct ksled_event {
	uint64_t tsc;
	uint32_t type;
	uint32_t context;
	uint32_t cpu;
	uint32_t pid;
	const struct ksled_thread *thread;
	const struct ksled_func *func;
	const char *target;
	uint32_t id;
	uint16_t sp;
	uint16_t nr_values;
	const uint64_t *values;
	const struct ksled_thread *next;
	uint32_t reason;
	const struct ksled_msg *msg;
	uint32_t next_cpu;
	const struct ksled_val *val;
};

/**
 * struct ksled_summary - what a reader has met so far
 * @first_tsc: The time of the first record. Known from the start.
 * @last_tsc: The time of the latest event.
 * @events: Function events delivered, hidden ones too.
 * @lost: Function events that the kernel dropped.
 * @gaps: Stretches in which a CPU's records are missing.
 * @anomalies: Times that a clock ran backwards, or that two CPUs' clocks put one
 *	task on both at once.
 * @threads: The number of threads that have run traced code.
 * @calls: Calls begun. This and the rest are counted by ksled_reader_pair().
 * @inferred: Calls that ended with %KSLED_CALL_INFERRED.
 * @left: The same for %KSLED_CALL_LEFT.
 * @cut: The same for %KSLED_CALL_CUT.
 * @open: The same for %KSLED_CALL_OPEN.
 * @unmatched: Ways out of calls whose entry is not in the trace.
 * @partial: Calls that are %KSLED_CALL_PARTIAL.
 * @messages: Markers, and custom and typed events. Any pass counts them.
 * @earlier: Calls that are %KSLED_CALL_EARLIER. They are not among @calls or its parts.
 */
struct ksled_summary {
	uint64_t first_tsc;
	uint64_t last_tsc;
	uint64_t events;
	uint64_t lost;
	uint64_t gaps;
	uint64_t anomalies;
	uint64_t threads;
	uint64_t calls;
	uint64_t inferred;
	uint64_t left;
	uint64_t cut;
	uint64_t open;
	uint64_t unmatched;
	uint64_t partial;
	uint64_t messages;
	uint64_t earlier;
};

/* A reader makes one pass over a trace, with all CPUs merged in time order. */
int ksled_reader_new(const struct ksled_trace *trace, struct ksled_reader **reader);
void ksled_reader_free(struct ksled_reader *reader);
/* Returns 1 with an event, and 0 at the end. */
int ksled_reader_next(struct ksled_reader *reader, const struct ksled_event **event);
const struct ksled_summary *ksled_reader_summary(const struct ksled_reader *reader);

#endif /* LIBKSLED_TRACE_H */
