/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libksled: record the calls in kernel modules, and read them back.
 * Documentation/library.rst has examples.
 *
 * Functions that can fail return a negative errno, and ksled_error() then says
 * what happened. Those that free or close accept NULL.
 *
 * The library allocates the structures that it hands out. They are read-only, unless
 * a member says otherwise, and grow at the end, so never index or allocate them.
 * Every string in them is printable ASCII. Flags and enums can gain values.
 *
 * A structure that the caller fills in starts with its size. The library takes the
 * members that it lacks for zero. If it is longer than the library's, the rest must
 * be zero, or the result is -E2BIG.
 *
 * A time with no unit in its name is in TSC cycles: see ksled_trace_ns().
 */
#ifndef LIBKSLED_H
#define LIBKSLED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ksled_device;
struct ksled_filter;
struct ksled_reader;
struct ksled_recording;
struct ksled_trace;

/* One line, without a newline, on this thread's latest failure. */
const char *ksled_error(void);

/*
 * Modules and functions
 */

#define KSLED_FN_INIT		(1U << 0)	/* in init text */
#define KSLED_FN_INFERRED	(1U << 1)	/* it, or a tail target, has an unseen exit */
#define KSLED_FN_LOOP		(1U << 2)	/* its control flow has a cycle */
#define KSLED_FN_SELECTED	(1U << 3)	/* asked for */
#define KSLED_FN_PATCHED	(1U << 4)	/* selected, or the tail target of one that is */
#define KSLED_FN_SHARED		(1U << 5)	/* entered by the slower route, beside BPF */
#define KSLED_FN_XRAY		(1U << 6)	/* its sleds are XRay's */
#define KSLED_FN_ALWAYS		(1U << 7)	/* its source exempts it from the threshold */
#define KSLED_FN_LOG_ARGS	(1U << 8)	/* its entries always carry arguments */
#define KSLED_FN_TAKEN		(1U << 9)	/* patched by a handler or another process */

/**
 * struct ksled_func - a function in one load of a module
 * @name: Its symbol.
 * @mod: That load.
 * @id: Unique in its device or trace.
 * @group: In a trace: below ksled_trace_nr_groups(), and shared by the same
 *	function in every load of its module. Index statistics by it.
 * @ordinal: 0 if no other function of @mod has this name; else 1, 2, ...
 * @flags: KSLED_FN_* bits.
 * @size_bytes: The size of its symbol.
 * @instructions: How many it has.
 * @traceable: Whether it can be patched. See ksled_func_reason().
 */
struct ksled_func {
	const char *name;
	const struct ksled_mod *mod;
	uint32_t id;
	uint32_t group;
	uint32_t ordinal;
	uint32_t flags;
	uint32_t size_bytes;
	uint32_t instructions;
	bool traceable;
};

/**
 * struct ksled_mod - one load of a module
 * @name: As in /proc/modules.
 * @id: Unique in its device or trace.
 * @nr_funcs: The bound for ksled_mod_func().
 * @build_id: In a trace: in hex, or "" if the module never became live.
 * @types: In a trace: what ksled_recording_add_types() stored, or NULL. The library
 *	does not look into it.
 * @types_bytes: Its size.
 */
struct ksled_mod {
	const char *name;
	uint32_t id;
	uint32_t nr_funcs;
	const char *build_id;
	const void *types;
	size_t types_bytes;
};

const struct ksled_func *ksled_mod_func(const struct ksled_mod *mod, size_t index);

/* Why @func cannot be traced, or why an exit of it is inferred. Otherwise "". */
const char *ksled_func_reason(const struct ksled_func *func);

/*
 * A pattern is [MODULE:]GLOB[#ORDINAL], or a function's id. GLOB also matches
 * the compiler's clones of what it names, such as foo.isra.0.
 */
bool ksled_func_match(const struct ksled_func *func, const char *pattern);

/* A new filter passes every function but tracepoint stubs. It copies patterns. */
int ksled_filter_new(struct ksled_filter **filter);
void ksled_filter_free(struct ksled_filter *filter);
/* Leave out functions of fewer instructions, unless KSLED_FN_LOOP or KSLED_FN_ALWAYS. */
void ksled_filter_set_threshold(struct ksled_filter *filter, uint32_t instructions);
void ksled_filter_set_tracepoints(struct ksled_filter *filter, bool wanted);
bool ksled_filter_match(const struct ksled_filter *filter, const struct ksled_func *func);

/**
 * enum ksled_rule_kind - what a pattern does in a filter. The first that matches decides.
 * @KSLED_RULE_EXCLUDE: Leaves functions out.
 * @KSLED_RULE_ALWAYS: Takes them, whatever the threshold.
 * @KSLED_RULE_NEVER: Leaves them out.
 * @KSLED_RULE_INCLUDE: Takes those that pass the threshold.
 *
 * A function that none matches is left out if the filter has an INCLUDE, or an
 * ALWAYS and no threshold.
 */
enum ksled_rule_kind {
	KSLED_RULE_EXCLUDE,
	KSLED_RULE_ALWAYS,
	KSLED_RULE_NEVER,
	KSLED_RULE_INCLUDE,
};

int ksled_filter_add(struct ksled_filter *filter, enum ksled_rule_kind kind, const char *pattern);

/**
 * struct ksled_rule - a line of a file of functions
 * @pattern: Valid during the callback.
 * @path: As it was given.
 * @line: From 1.
 * @kind: An &enum ksled_rule_kind.
 * @args: It ends in "=arg1", which asks for arguments.
 */
struct ksled_rule {
	const char *pattern;
	const char *path;
	uint32_t line;
	uint32_t kind;
	bool args;
};

/*
 * Read patterns, one a line, or an XRay attribute list. Calls @add for each, and
 * stops at its first negative result. A bad line, or no rule at all, is -EINVAL.
 */
int ksled_rules_read(const char *path, int (*add)(void *ctx, const struct ksled_rule *rule),
		     void *ctx);

/*
 * Trace files
 */

#define KSLED_OPT_RETVAL	(1U << 0)	/* exits carry rax */
#define KSLED_OPT_ARGS		(1U << 1)	/* entries carry six registers */
#define KSLED_OPT_IRQS		(1U << 2)	/* untraced interrupts are timed */
#define KSLED_OPT_OVERWRITE	(1U << 3)	/* a full ring drops its oldest events */
#define KSLED_OPT_PANIC_DUMP	(1U << 4)	/* a panic prints the last events */
#define KSLED_OPT_TASKS		(1U << 5)	/* only chosen tasks are recorded */
#define KSLED_OPT_RDTSC		(1U << 6)	/* a faster clock that is not ordered */
#define KSLED_OPT_NOT_SELF	(1U << 8)	/* the recording process's calls are left out */
#define KSLED_OPT_CENSUS	(1U << 9)	/* calls that began earlier are found */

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

/*
 * Events
 */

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
 * struct ksled_thread - a task that ran traced code. It lives as long as its reader.
 * @index: From 0, in order of appearance. Two threads can have had one @pid.
 * @pid: The thread's id, as the recording's user saw it. One outside that user's pid
 *	namespace has 10000000 plus its id in the initial one. Each CPU has a thread of
 *	its own with pid 0.
 * @tgid: Its process, likewise.
 * @comm: Its latest name, with bytes other than printable ASCII as \xNN.
 * @name: The same, in a form that stays as it is when the thread is renamed.
 */
struct ksled_thread {
	uint32_t index;
	uint32_t pid;
	uint32_t tgid;
	char comm[64];
	const struct ksled_name *name;
};

#define KSLED_PID_UNKNOWN	UINT32_MAX
#define KSLED_NR_ARGS		6

static inline bool ksled_is_message(uint32_t type)
{
	return type >= KSLED_EVENT_MARK && type <= KSLED_EVENT_TYPED;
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
 * @thread: That thread. Never NULL if @type is HIDDEN or below, or a message.
 * @func: HIDDEN and below, UNPATCH, TRIGGER, CULPRIT, OPEN, CUSTOM and TYPED: the
 *	function. Otherwise NULL.
 * @target: LEAVE: the symbol that it jumps to, or "".
 * @id: The record's id. For SWITCH, the pid that runs next.
 * @sp: The low bits of the stack pointer.
 * @nr_values: The length of @values.
 * @values: The record's payload. ENTRY: the arguments. EXIT: rax. TRIGGER: when
 *	the call began, its result and the cause. GAP: the function events lost, and the
 *	time of the GAP_END, or UINT64_MAX. CULPRIT: the time of its TRIGGER.
 *	DONE of a system call, with %KSLED_OPT_RETVAL: its result and its number.
 * @next: SWITCH: the thread that runs next, or NULL if it has run no traced code.
 * @reason: SWITCH: an &enum ksled_pause_reason.
 * @msg: MARK, CUSTOM and TYPED: the message.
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
 * @threads: The number of threads.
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

/*
 * Calls
 */

/* Known when a call begins. */
#define KSLED_CALL_OUTERMOST	(1U << 0)	/* no ancestor is the same function */
#define KSLED_CALL_TAIL		(1U << 1)	/* reached by a jump */
/* Known when it ends. A call has at most one of the first four. */
#define KSLED_CALL_LEFT		(1U << 2)	/* jumped to @target: a lower bound */
#define KSLED_CALL_INFERRED	(1U << 3)	/* its exit was not seen: a bound */
#define KSLED_CALL_CUT		(1U << 4)	/* it ended, and nobody knows when */
#define KSLED_CALL_OPEN		(1U << 5)	/* still running when the trace ends */
#define KSLED_CALL_RETVAL	(1U << 6)	/* @retval is known */
#define KSLED_CALL_SELF_BOUND	(1U << 7)	/* a child is inferred, so @self is a bound */
#define KSLED_CALL_TRIGGER	(1U << 8)	/* it fired a trigger, so no gap cuts it */
#define KSLED_CALL_PARTIAL	(1U << 9)	/* it spans a gap: only its total is exact */
/* Only with KSLED_PAIR_BOUNDS. The call has the time that is in the trace: a lower bound. */
#define KSLED_CALL_EARLIER	(1U << 10)	/* it began before @start */
#define KSLED_CALL_UNFINISHED	(1U << 11)	/* in place of OPEN: it went on after @end */
/* Set by a callback, to have the call's @unique stay in that of the call around it. */
#define KSLED_CALL_IGNORED	(1U << 23)
/* These are free for the callbacks' use. */
#define KSLED_CALL_USER_BITS	0xff000000U

/* Such a call has no duration: its @time, @unique and self times are zero. */
#define KSLED_CALL_UNTIMED	(KSLED_CALL_CUT | KSLED_CALL_OPEN)

/**
 * struct ksled_span - what passed during a call, its descendants included
 * @total: Time from entry to exit. The next three are disjoint parts of it.
 * @sleep: Time from going to sleep until running again.
 * @preempt: Time off the CPU while able to run.
 * @irq: Time in interrupts.
 * @descendants: Recorded calls, hidden ones too: each cost the recorder's time.
 *
 * It is a member of &struct ksled_call, so it will never grow.
 */
struct ksled_span {
	uint64_t total;
	uint64_t sleep;
	uint64_t preempt;
	uint64_t irq;
	uint64_t descendants;
};

/**
 * struct ksled_call - a call, valid from its begin callback to its end callback
 * @func: What was called.
 * @parent: The open call above it, or NULL. Interrupts have trees of their own.
 * @thread: The thread that made it, or that its interrupt landed on.
 * @args: %KSLED_NR_ARGS registers, or NULL if they were not recorded.
 * @data: Free for the callbacks' use. Starts as NULL.
 * @start: When it began.
 * @flags: KSLED_CALL_* bits.
 * @depth: The number of its ancestors.
 * @context: An &enum ksled_context.
 * @cpu: Where it began. The members that follow are set when it ends.
 * @end_cpu: Where it ended.
 * @migrations: How often it moved to another CPU.
 * @end: When it ended, or when the pairing gave up on it.
 * @time: What passed in between.
 * @unique: @time, less that of the timed calls of @func inside it. The sum over
 *	a function's calls counts recursion once, even under an untimed call.
 * @self: @time.total, less that of its children.
 * @children: The timed calls that were taken out of @self.
 * @hidden: Recorded calls whose time stayed in @self.
 * @retval: rax, with %KSLED_CALL_RETVAL.
 * @target: With %KSLED_CALL_LEFT: where it jumped to, or "". Otherwise NULL.
 * @self_cpu: @self, less the sleep, preemption and interrupts in it.
 * @name: What @thread was called when it began. This is set from the start.
 */
struct ksled_call {
	const struct ksled_func *func;
	struct ksled_call *parent;
	const struct ksled_thread *thread;
	const uint64_t *args;
	void *data;
	uint64_t start;
	uint32_t flags;
	uint32_t depth;
	uint32_t context;
	uint32_t cpu;
	uint32_t end_cpu;
	uint32_t migrations;
	uint64_t end;
	struct ksled_span time;
	struct ksled_span unique;
	uint64_t self;
	uint64_t children;
	uint64_t hidden;
	uint64_t retval;
	const char *target;
	uint64_t self_cpu;
	const struct ksled_name *name;
};

/**
 * struct ksled_pause - a thread's time off the CPU
 * @thread: Which.
 * @call: Its innermost open call, or NULL.
 * @start: When it left, or last ran traced code on its way out.
 * @end: switch_in only: when it came back.
 * @reason: An &enum ksled_pause_reason.
 * @cpu: The CPU that it left.
 * @end_cpu: switch_in only: the one that it came back on.
 */
struct ksled_pause {
	const struct ksled_thread *thread;
	struct ksled_call *call;
	uint64_t start;
	uint64_t end;
	uint32_t reason;
	uint32_t cpu;
	uint32_t end_cpu;
};

/*
 * Callbacks for different threads may come out of time order. The calls are the
 * same, and each thread's come in order. It is faster, and suits adding them up.
 */
#define KSLED_PAIR_UNORDERED	(1U << 0)
/*
 * In a trace with KSLED_OPT_CENSUS, give a task's calls that began before the trace,
 * or are open at its end, the time that is in it. Overwritten rings are read twice.
 */
#define KSLED_PAIR_BOUNDS	(1U << 1)

/**
 * struct ksled_pair_ops - callbacks, in time order. Any may be NULL.
 * @size: sizeof() this structure.
 * @begin: A call begins.
 * @end: A call ends, after all of its children. Every call that begins ends.
 * @switch_out: A thread leaves its CPU.
 * @switch_in: It is back. Not called if a gap may hide part of the pause.
 * @gap: A GAP event, after the calls that it cuts have ended.
 * @other: Any event that is not a gap, a message, or a function's entry or way out.
 * @message: A message, with the innermost open call of its task and context, or NULL.
 * @flags: KSLED_PAIR_* bits. Others get -EINVAL.
 *
 * A callback that returns nonzero is the last: ksled_reader_pair() returns that.
 */
struct ksled_pair_ops {
	size_t size;
	int (*begin)(void *ctx, struct ksled_call *call);
	int (*end)(void *ctx, struct ksled_call *call);
	int (*switch_out)(void *ctx, const struct ksled_pause *pause);
	int (*switch_in)(void *ctx, const struct ksled_pause *pause);
	int (*gap)(void *ctx, const struct ksled_event *event);
	int (*other)(void *ctx, const struct ksled_event *event);
	int (*message)(void *ctx, const struct ksled_event *event, struct ksled_call *call);
	uint64_t flags;
};

/* Read all of a new reader's events, and pair them into calls. */
int ksled_reader_pair(struct ksled_reader *reader, const struct ksled_pair_ops *ops, void *ctx);

/*
 * The device
 */

/* Needs CAP_SYS_ADMIN. -ENODEV means that ksled.ko is not loaded. */
int ksled_device_open(struct ksled_device **device);
/* This restores all patched text. */
void ksled_device_close(struct ksled_device *device);
/* For ioctls that the library does not wrap. */
int ksled_device_fd(const struct ksled_device *device);
/*
 * Find the functions of the module @name. With @await it need not be loaded,
 * and each later load is attached too, and held until a recording has seen it.
 */
int ksled_device_attach(struct ksled_device *device, const char *name, bool await);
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

/*
 * Recording
 */

/**
 * struct ksled_recording_config - what to record. Unused members are zero.
 * @size: sizeof() this structure.
 * @path: The trace file. An older one is replaced once there are events to keep, but
 *	not before ksled_recording_poll() or ksled_recording_stop(). From then on
 *	it can be read, however the recording ends.
 * @command: Stored in the trace.
 * @filter: Which functions of each attached load to patch. NULL means all.
 *	It must outlive the recording.
 * @options: KSLED_OPT_* bits.
 * @ring_bytes: For each CPU, a power of two. 0 asks for the default.
 * @before_patch: Called once for each load. A negative return is an error.
 * @after_patch: The same, once its tables are in the file.
 * @when_live: The same, once its init has succeeded, if it is still loaded.
 * @ctx: Passed to those three.
 * @fd: If it is above 0, the trace is written there, in order and uncompressed, and
 *	@path is only its name in messages. Not with KSLED_OPT_OVERWRITE.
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
};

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
 * @untracked: Calls that the triggers could not follow. Known once stopped.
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
 * a function has the flags that it had at any time.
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
 * when a call of it meets one of @causes. @min_cycles is for KSLED_CAUSE_SLOW, else 0.
 */
int ksled_recording_add_trigger(struct ksled_recording *recording, const struct ksled_func *func,
				uint32_t causes, uint64_t min_cycles);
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
/* Stop and drain. The functions below do not need the device. */
int ksled_recording_stop(struct ksled_recording *recording);
/* Put the trace in its place even if it has no events, and compress it if there is room. */
int ksled_recording_save(struct ksled_recording *recording);
/* Give the trace, the last snapshot and all later ones to a user. */
int ksled_recording_chown(struct ksled_recording *recording, uid_t uid, gid_t gid);

#include "libksled_blocks.h"
#include "libksled_profile.h"

#ifdef __cplusplus
}
#endif

#endif /* LIBKSLED_H */
