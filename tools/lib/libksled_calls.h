/* SPDX-License-Identifier: GPL-2.0 */
/* libksled: pairing events into calls. */
#ifndef LIBKSLED_CALLS_H
#define LIBKSLED_CALLS_H

#ifndef LIBKSLED_H
#error "include <libksled.h> instead"
#endif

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
#define KSLED_CALL_STUCK	(1U << 12)	/* it fired a trigger while it was still running */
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
 * @self_sleep: The part of @time.sleep that is in @self.
 * @runnable: The part of @time.sleep from each wakeup until it had a CPU again. It needs
 *	%KSLED_OPT_WAKEUPS.
 * @values: The first of those that have been recorded for it, or NULL. It has none yet when
 *	it begins, and those of its arguments by the time that its first child does.
 * @sp: The low bits of the stack pointer at its entry. This is set from the start.
 * @tracer_wait: The part of @time.sleep and @time.preempt that the tracer has caused. See
 *	&ksled_pause.tracer. With %KSLED_PAIR_LESS_WAITS it has been taken out of all the times.
 * @detours: The cycles that the recorder's detours have added to @time. See
 *	&ksled_pair_ops.detour. They have not been taken out.
 * @self_detours: The part of @detours that is in @self.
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
	uint64_t self_sleep;
	uint64_t runnable;
	const struct ksled_val *values;
	uint16_t sp;
	uint64_t tracer_wait;
	uint64_t detours;
	uint64_t self_detours;
};

/**
 * struct ksled_wakeup - what ended a sleep
 * @tsc: When. It is within the pause: the thread was blocked before, and runnable after.
 * @thread: The thread that did it, or that the interrupt landed on.
 * @name: What that was called then.
 * @func: The innermost traced function that the waker was in, or NULL.
 * @interrupt: The name of the interrupt, or "". It lives as long as the reader.
 * @kind: An &enum ksled_waker_kind.
 * @context: The waker's &enum ksled_context.
 * @cpu: Where the waker ran.
 */
struct ksled_wakeup {
	uint64_t tsc;
	const struct ksled_thread *thread;
	const struct ksled_name *name;
	const struct ksled_func *func;
	const char *interrupt;
	uint32_t kind;
	uint32_t context;
	uint32_t cpu;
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
 * @place: The function in which it went to sleep, traced or not; or "". It lives as
 *	long as the reader.
 * @wakeup: switch_in only: what ended a sleep, or NULL if the trace does not tell.
 * @tracer: switch_in only: the part in which it waited for the tracer, which was draining the
 *	rings or recording the work that came first on its CPU. It is a lower bound.
 * @tracer_runnable: The part of @tracer in which it was able to run.
 */
struct ksled_pause {
	const struct ksled_thread *thread;
	struct ksled_call *call;
	uint64_t start;
	uint64_t end;
	uint32_t reason;
	uint32_t cpu;
	uint32_t end_cpu;
	const char *place;
	const struct ksled_wakeup *wakeup;
	uint64_t tracer;
	uint64_t tracer_runnable;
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
/* Give notes to the callback for messages, and not to that for other events. */
#define KSLED_PAIR_NOTES	(1U << 2)
/* Take &ksled_call.tracer_wait out of each call's times. Its @start and @end stay as they are. */
#define KSLED_PAIR_LESS_WAITS	(1U << 3)

#define KSLED_PLAIN_IDS	65536

/**
 * struct ksled_plain_call - a call to which nothing happened but its children's calls
 * @id: Of the function that was called.
 * @total: As &ksled_span.total. It was all on one CPU, in task context, with no interrupt.
 * @self: As in &struct ksled_call.
 * @children: The same. All of them are plain too.
 * @descendants: As in &struct ksled_span.
 *
 * Its @id is below %KSLED_PLAIN_IDS. It has no values, and no ancestor is the same function.
 * This structure will never grow.
 */
struct ksled_plain_call {
	uint32_t id;
	uint32_t total;
	uint32_t self;
	uint32_t children;
	uint32_t descendants;
};

/**
 * struct ksled_pair_ops - callbacks, in time order. Any may be NULL.
 * @size: sizeof() this structure.
 * @begin: A call begins.
 * @end: A call ends, after all of its children. Every call that begins ends.
 * @switch_out: A thread leaves its CPU.
 * @switch_in: It is back. Not called if a gap may hide part of the pause.
 * @gap: A GAP event, after the calls that it cuts have ended.
 * @other: Any event that is not a gap, a message, a value, or a function's entry or way out.
 * @message: A message, with the innermost open call of its task and context, or NULL.
 * @flags: KSLED_PAIR_* bits. Others get -EINVAL.
 * @still_out: With %KSLED_PAIR_BOUNDS: the trace ends during this pause in a call.
 * @plain: With %KSLED_PAIR_UNORDERED: gets most plain calls, many at a time, in place of
 *	@begin and @end. That is several times as fast.
 * @detour: A function's @event is about to be paired, whose recording took longer than most: so
 *	many cycles before its timestamp, and so many after. The first event after a switch
 *	does, and about one in a thousand others.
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
	int (*still_out)(void *ctx, const struct ksled_pause *pause);
	int (*plain)(void *ctx, const struct ksled_plain_call *calls, size_t count);
	int (*detour)(void *ctx, const struct ksled_event *event, uint32_t before, uint32_t after);
};

/* Read all of a new reader's events, and pair them into calls. */
int ksled_reader_pair(struct ksled_reader *reader, const struct ksled_pair_ops *ops, void *ctx);

#endif /* LIBKSLED_CALLS_H */
