/* SPDX-License-Identifier: GPL-2.0 WITH Linux-syscall-note */
/*
 * The interface of /dev/ksled: ioctls, rings and records.
 * Documentation/uapi.rst tells how the pieces fit together.
 *
 * An ioctl number carries the size of its structure, and structures only grow
 * at the end: the module zero-extends a shorter one and accepts a longer one
 * whose extra bytes are zero. Unknown flags and nonzero padding get EINVAL.
 * Fields marked "out" are ignored on the way in.
 */
#ifndef _UAPI_KSLED_H
#define _UAPI_KSLED_H

#include <linux/ioctl.h>
#include <linux/types.h>

#define KSLED_DEVICE		"/dev/ksled"
#define KSLED_ABI_VERSION	1

#define KSLED_MODULE_NAME_LEN	64
#define KSLED_COMM_LEN		16

/* Module, function and sled ids count from 1, for each open file. */
#define KSLED_MAX_ID		0xffffff

/*
 * Records
 *
 * Their times are those of the TSC. If a suspend resets or halts that, they go on
 * as if it had counted throughout, until the recording ends.
 */

/**
 * enum ksled_kind - what a slot holds. Skip kinds that you do not know.
 * @KSLED_EV_NONE: Nothing.
 * @KSLED_EV_ENTRY: Function @id was entered. With %KSLED_RECORD_ARGS or
 *	%KSLED_FUNC_LOG_ARGS the payload is a &struct ksled_args.
 * @KSLED_EV_EXIT: Function @id returns. With %KSLED_RECORD_RETVAL the payload
 *	is a &struct ksled_retval. With %KSLED_RECORD_ERRORS it is so if eax is from
 *	-4095 to -1, unless rax could be an address in the kernel.
 * @KSLED_EV_TAIL: Function @id jumps to a patched function, whose entry follows.
 *	Both end when that one does.
 * @KSLED_EV_LEAVE: A function jumps to code that is not followed. @id is that
 *	of the sled, which names the function and the target.
 * @KSLED_EV_HIDDEN: Function @id was entered. It is not selected, and is patched
 *	only because a selected function ends in a jump to it.
 * @KSLED_EV_DATA: A &struct ksled_data: 14 more bytes of the payload of the
 *	record before it.
 * @KSLED_EV_SYNC: Starts each block. @id is the CPU, and the payload a
 *	&struct ksled_sync.
 * @KSLED_EV_TASK: The function events that follow in this ring ran while the
 *	thread @id (0 is this CPU's idle task) was current. The payload is a
 *	&struct ksled_task. One precedes the first function event of each block.
 * @KSLED_EV_SWITCH: The scheduler picked the thread @id. The payload is a
 *	&struct ksled_switch, or a &struct ksled_switch_detail. This record does not
 *	attribute events: the old task can still call traced code after it.
 * @KSLED_EV_IRQ_ENTER: A handler starts in the record's context, which is
 *	softirq or hardirq.
 * @KSLED_EV_IRQ_EXIT: That handler is done.
 * @KSLED_EV_UNPATCH: Function @id was unpatched. Its calls that are open, on
 *	any CPU, will show no exit.
 * @KSLED_EV_TRIGGER: The call of function @id that has just ended in this task
 *	and context fired a trigger. The payload is a &struct ksled_fired.
 * @KSLED_EV_MARK: A module called ksled_mark(). @id is 0, and the payload a
 *	&struct ksled_message. It and the next two belong to the last TASK.
 * @KSLED_EV_CUSTOM: Function @id reached an __xray_customevent(). The payload is
 *	a &struct ksled_message.
 * @KSLED_EV_TYPED: The same for an __xray_typedevent().
 * @KSLED_EV_DONE: The last TASK is through with the work that it did in the
 *	record's context, so calls that are still open there have ended unseen. Only
 *	the kernel's own functions can be what ran that work, and go on. @id is an
 *	&enum ksled_done_kind. Work that recorded nothing needs no such record.
 * @KSLED_EV_OPEN: A census has found a task inside function @id. The payload is a
 *	&struct ksled_open, and @sp is that of the call. A task's innermost call is first.
 * @KSLED_EV_CENSUS: @id is an &enum ksled_census_mark. It and OPEN need
 *	%KSLED_RECORD_CENSUS.
 * @KSLED_EV_RELEASE: %KSLED_IOC_RELEASE found this ring in a gap. The record is
 *	there only to end that.
 * @KSLED_EV_WAKE: What runs in the record's context wakes the thread @id, or starts it.
 *	The payload is a &struct ksled_wake. It needs %KSLED_RECORD_WAKEUPS.
 * @KSLED_EV_VALUE: What a &struct ksled_fetch has read for the open call of function @id
 *	at @sp. The payload is a &struct ksled_value. It and the next two belong to the
 *	last TASK.
 * @KSLED_EV_TRACEPOINT: The event @id, which ADD_EVENT has named, was hit. The payload
 *	is its record, as its format file in tracefs describes it.
 * @KSLED_EV_LOG: A message of @id bytes went to the kernel's log, perhaps from inside a
 *	call. The payload is up to %KSLED_LOG_BYTES of it, and a NUL. What looks like a
 *	kernel address has become x's. It needs %KSLED_RECORD_LOG.
 * @KSLED_EV_STUCK: A call of function @id at @sp has fired %KSLED_TRIGGER_STUCK. The
 *	payload is a &struct ksled_stuck.
 *
 * ENTRY, EXIT, TAIL, LEAVE and HIDDEN are the function events.
 */
enum ksled_kind {
	KSLED_EV_NONE		= 0,
	KSLED_EV_ENTRY		= 1,
	KSLED_EV_EXIT		= 2,
	KSLED_EV_TAIL		= 3,
	KSLED_EV_LEAVE		= 4,
	KSLED_EV_HIDDEN		= 5,
	KSLED_EV_DATA		= 16,
	KSLED_EV_SYNC		= 17,
	KSLED_EV_TASK		= 18,
	KSLED_EV_SWITCH		= 19,
	KSLED_EV_IRQ_ENTER	= 20,
	KSLED_EV_IRQ_EXIT	= 21,
	KSLED_EV_UNPATCH	= 22,
	KSLED_EV_TRIGGER	= 23,
	KSLED_EV_MARK		= 24,
	KSLED_EV_CUSTOM		= 25,
	KSLED_EV_TYPED		= 26,
	KSLED_EV_DONE		= 27,
	KSLED_EV_OPEN		= 29,
	KSLED_EV_CENSUS		= 30,
	KSLED_EV_RELEASE	= 31,
	KSLED_EV_WAKE		= 32,
	KSLED_EV_VALUE		= 33,
	KSLED_EV_TRACEPOINT	= 34,
	KSLED_EV_LOG		= 35,
	KSLED_EV_STUCK		= 36,
};

/**
 * struct ksled_record - one slot of a ring
 * @stamp: The low 56 bits of the TSC, above the 8-bit lap. The lap is stored
 *	last: the slot is valid once it equals KSLED_LAP().
 * @sp: Function events: the low 16 bits of the stack pointer, plus a constant.
 *	A call's entry and exit have the same value, and its children's lie below,
 *	modulo 65536. A %KSLED_FUNC_SHARED function's exit can lie below as well.
 *	%KSLED_SP_IRQ_STACK is set on the CPU's stack for interrupts. What runs there
 *	with no bit in @context is part of an interrupt, between its handlers.
 * @context: Test it against the KSLED_CONTEXT_* masks, NMI first. No match means
 *	task context. The other bits mean nothing.
 * @what: An &enum ksled_kind above a 24-bit id.
 */
struct ksled_record {
	__u64 stamp;
	__u16 sp;
	__u16 context;
	__u32 what;
};

#define KSLED_RECORD_LAP(r)	((__u8)(r)->stamp)
#define KSLED_RECORD_TSC(r)	((r)->stamp >> 8)
#define KSLED_RECORD_KIND(r)	((r)->what >> 24)
#define KSLED_RECORD_ID(r)	((r)->what & KSLED_MAX_ID)

#define KSLED_SP_IRQ_STACK	0x0001

#define KSLED_CONTEXT_NMI	0xf000
#define KSLED_CONTEXT_HARDIRQ	0x0f00
#define KSLED_CONTEXT_SOFTIRQ	0x0001

/* The lap of the slot at position @pos of a ring of @slots slots. */
#define KSLED_LAP(pos, slots)	((__u8)((pos) / (slots) + 1))

/* A ring is made of blocks. No record crosses from one to the next. */
#define KSLED_BLOCK_SLOTS	1024

#define KSLED_DATA_BYTES	14

/**
 * struct ksled_data - a slot of kind %KSLED_EV_DATA
 * @lap: As in any slot.
 * @bytes: Payload, padded with zeros. Payloads may grow at their end.
 * @kind: %KSLED_EV_DATA.
 *
 * A record becomes valid after all of its data slots.
 */
struct ksled_data {
	__u8 lap;
	__u8 bytes[KSLED_DATA_BYTES];
	__u8 kind;
};

/* Between the previous block's last record and this one, records are missing. */
#define KSLED_SYNC_GAP		(1U << 0)

/**
 * struct ksled_sync - payload of %KSLED_EV_SYNC
 * @tsc: All 64 bits of the record's TSC.
 * @lost: Function events that this CPU has dropped since the ring was made.
 * @flags: KSLED_SYNC_* bits.
 * @padding: Zero.
 */
struct ksled_sync {
	__u64 tsc;
	__u64 lost;
	__u32 flags;
	__u32 padding;
};

/* A task outside the recorder's pid namespace goes by this plus its id in the initial one. */
#define KSLED_PID_OUTSIDE	10000000

/**
 * struct ksled_task - payload of %KSLED_EV_TASK
 * @tgid: The thread's process. Records use the initial pid namespace.
 * @comm: Its name, which may be any bytes. Ends in a NUL.
 * @serial: Tells it from other threads that have had its id. It is never 0.
 * @local_pid: Its id in the recorder's pid namespace, or 0 if that is the initial
 *	one. A thread that has been reaped counts as outside.
 * @local_tgid: The same for its process.
 */
struct ksled_task {
	__u32 tgid;
	char comm[KSLED_COMM_LEN];
	__u32 serial;
	__u32 local_pid;
	__u32 local_tgid;
};

/**
 * enum ksled_switch_reason - why a task left its CPU
 * @KSLED_SWITCH_SLEEP: It waits for something.
 * @KSLED_SWITCH_PREEMPT: It could have run on.
 * @KSLED_SWITCH_DEAD: It has exited, and its pid can be used again.
 */
enum ksled_switch_reason {
	KSLED_SWITCH_SLEEP	= 0,
	KSLED_SWITCH_PREEMPT	= 1,
	KSLED_SWITCH_DEAD	= 2,
};

/**
 * struct ksled_switch - payload of %KSLED_EV_SWITCH
 * @prev: The thread that leaves the CPU.
 * @reason: An &enum ksled_switch_reason.
 * @local_prev: As &ksled_task.local_pid. In the initial namespace it is left out.
 * @local_next: The same for the thread that was picked.
 */
struct ksled_switch {
	__u32 prev;
	__u32 reason;
	__u32 local_prev;
	__u32 local_next;
};

/* A name in a payload is cut to fit, and ends in a NUL. The payload ends with it. */
#define KSLED_NAME_LEN		48

/**
 * struct ksled_switch_detail - payload of %KSLED_EV_SWITCH with %KSLED_RECORD_WAKEUPS
 * @sched: As without.
 * @next: The thread that was picked. It may be left out for an idle task.
 * @place: The function in which the old thread goes to sleep, if it may have an open call.
 */
struct ksled_switch_detail {
	struct ksled_switch sched;
	struct ksled_task next;
	char place[KSLED_NAME_LEN];
};

/**
 * enum ksled_wake_source - what makes a wakeup
 * @KSLED_WAKE_TASK: The current task itself.
 * @KSLED_WAKE_TIMER: A timer, which is named by its function.
 * @KSLED_WAKE_DEVICE: A device's interrupt, which is named as in /proc/interrupts.
 * @KSLED_WAKE_SOFTIRQ: A softirq, which is named as in /proc/softirqs.
 * @KSLED_WAKE_OTHER: Some other interrupt, such as one from another CPU. It has no name.
 */
enum ksled_wake_source {
	KSLED_WAKE_TASK		= 0,
	KSLED_WAKE_TIMER	= 1,
	KSLED_WAKE_DEVICE	= 2,
	KSLED_WAKE_SOFTIRQ	= 3,
	KSLED_WAKE_OTHER	= 4,
};

/**
 * struct ksled_wake - payload of %KSLED_EV_WAKE
 * @pid: The current thread, whether or not it is recorded.
 * @source: An &enum ksled_wake_source.
 * @cpu: Where the woken thread last ran.
 * @waker: The rest about the current thread.
 * @woken: The same for the thread @id.
 * @name: That of the source.
 */
struct ksled_wake {
	__u32 pid;
	__u16 source;
	__u16 cpu;
	struct ksled_task waker;
	struct ksled_task woken;
	char name[KSLED_NAME_LEN];
};

/**
 * enum ksled_done_kind - what a %KSLED_EV_DONE has ended
 * @KSLED_DONE_SYSCALL: A system call. With %KSLED_RECORD_RETVAL the payload is a
 *	&struct ksled_syscall. With %KSLED_RECORD_ERRORS it is so if the call fails.
 * @KSLED_DONE_WORK: A work item.
 * @KSLED_DONE_USER: Something else, such as a page fault, at a time that is not
 *	known: the task has been in user space since.
 * @KSLED_DONE_IRQ: An interrupt's handler. For a hardirq the payload is a
 *	&struct ksled_handled. With %KSLED_RECORD_IRQS, IRQ_EXIT stands in for all
 *	but an NMI's.
 */
enum ksled_done_kind {
	KSLED_DONE_SYSCALL	= 1,
	KSLED_DONE_WORK		= 2,
	KSLED_DONE_USER		= 3,
	KSLED_DONE_IRQ		= 4,
};

/**
 * struct ksled_syscall - payload of %KSLED_DONE_SYSCALL
 * @result: What it returns.
 * @nr: Its number.
 */
struct ksled_syscall {
	__s64 result;
	__s64 nr;
};

/**
 * struct ksled_handled - payload of %KSLED_DONE_IRQ
 * @since_tsc: When the handler began. Calls from before then have run it, and go on.
 */
struct ksled_handled {
	__u64 since_tsc;
};

enum ksled_open_state {
	KSLED_OPEN_SLEEPING	= 0,
	KSLED_OPEN_PREEMPTED	= 1,
	KSLED_OPEN_RUNNING	= 2,
};

/**
 * struct ksled_open - payload of %KSLED_EV_OPEN
 * @pid: The thread that is in the call.
 * @cpu: Where it runs, or last ran.
 * @state: An &enum ksled_open_state.
 * @task: The rest about it.
 */
struct ksled_open {
	__u32 pid;
	__u16 cpu;
	__u16 state;
	struct ksled_task task;
};

/**
 * struct ksled_open_detail - payload of a sleeper's first OPEN with %KSLED_RECORD_WAKEUPS
 * @open: As without.
 * @place: The function in which it sleeps.
 */
struct ksled_open_detail {
	struct ksled_open open;
	char place[KSLED_NAME_LEN];
};

/**
 * struct ksled_stuck - payload of %KSLED_EV_STUCK
 * @cycles: How long the call has been running, within the recording.
 * @pid: The thread that is in it.
 * @task: The rest about that.
 */
struct ksled_stuck {
	__u64 cycles;
	__u32 pid;
	struct ksled_task task;
};

#define KSLED_LOG_BYTES		383
#define KSLED_STRING_BYTES	256

#define KSLED_VALUE_FAULT	(1U << 0)	/* memory could not be read, and there are no bytes */
#define KSLED_VALUE_CUT		(1U << 1)	/* the string may go on */

/**
 * struct ksled_value - payload of %KSLED_EV_VALUE
 * @tag: That of the &struct ksled_fetch.
 * @flags: KSLED_VALUE_* bits.
 * @count: The number of @bytes. The payload ends after those.
 * @bytes: A number as a __u64, or a string without its NUL.
 */
struct ksled_value {
	__u16 tag;
	__u16 flags;
	__u16 count;
	__u8 bytes[KSLED_STRING_BYTES];
};

/**
 * enum ksled_census_mark - what a %KSLED_EV_CENSUS says
 * @KSLED_CENSUS_START: Every ring has started.
 * @KSLED_CENSUS_END: A census is over, or the rings are about to stop. None has yet.
 * @KSLED_CENSUS_WIDER: Functions or tasks have been added, whose calls so far have
 *	recorded no entry.
 */
enum ksled_census_mark {
	KSLED_CENSUS_START	= 0,
	KSLED_CENSUS_END	= 1,
	KSLED_CENSUS_WIDER	= 2,
};

/**
 * struct ksled_args - payload of %KSLED_EV_ENTRY
 * @regs: rdi, rsi, rdx, rcx, r8 and r9.
 */
struct ksled_args {
	__u64 regs[6];
};

/**
 * struct ksled_retval - payload of %KSLED_EV_EXIT
 * @value: rax, whatever the function's type.
 */
struct ksled_retval {
	__u64 value;
};

/**
 * struct ksled_fired - payload of %KSLED_EV_TRIGGER
 * @entry_tsc: When the call began. Its entry may have been overwritten.
 * @value: rax at its return, if its EXIT has that. Otherwise the error that fired, or 0.
 * @cause: The KSLED_TRIGGER_* bit that fired.
 * @padding: Zero.
 */
struct ksled_fired {
	__u64 entry_tsc;
	__u64 value;
	__u32 cause;
	__u32 padding;
};

#define KSLED_MESSAGE_BYTES	96

/**
 * struct ksled_message - payload of %KSLED_EV_MARK, _CUSTOM and _TYPED
 * @value: A marker's value, or a typed event's type. Otherwise 0.
 * @size_bytes: How long the label or the event's data was, up to 2^32 - 1.
 * @kept_bytes: How much of that follows. It is less if there was more than
 *	%KSLED_MESSAGE_BYTES, and 0 if the memory could not be read.
 * @bytes: Any bytes, with no NUL added. The payload ends after those kept.
 */
struct ksled_message {
	__u64 value;
	__u32 size_bytes;
	__u32 kept_bytes;
	__u8 bytes[KSLED_MESSAGE_BYTES];
};

/*
 * Mappings. Both must be MAP_SHARED, and have one element for each of
 * &ksled_info.nr_cpus.
 */

/* An array of &struct ksled_cursor, rounded up to whole pages. Read and write. */
#define KSLED_MMAP_CURSORS	0
/* The rings, one after another. Read only. */
#define KSLED_MMAP_RINGS	0x10000000

/**
 * struct ksled_cursor - how far a ring has been read
 * @tail: Slots consumed since the ring was made. The reader stores it, with
 *	release ordering, to give them back.
 * @padding: Keeps each cursor in its own cache line.
 */
struct ksled_cursor {
	__u64 tail;
	__u64 padding[7];
};

/*
 * Ioctls
 */

/* What &ksled_config.flags may hold. */
#define KSLED_RECORD_RETVAL	(1U << 0)	/* exits carry rax */
#define KSLED_RECORD_ARGS	(1U << 1)	/* entries carry six registers */
#define KSLED_RECORD_IRQS	(1U << 2)	/* IRQ_ENTER and IRQ_EXIT records */
#define KSLED_RECORD_OVERWRITE	(1U << 3)	/* a full ring drops its oldest block */
#define KSLED_RECORD_PANIC_DUMP	(1U << 4)	/* a panic prints the last events */
#define KSLED_RECORD_FILTER	(1U << 5)	/* only tasks given to ADD_TASK */
#define KSLED_RECORD_RDTSC	(1U << 6)	/* rdtsc: faster, but not ordered */
#define KSLED_RECORD_PROFILE	(1U << 7)	/* no rings: sum calls. See uapi.rst for the rest. */
#define KSLED_RECORD_NOT_SELF	(1U << 8)	/* leave out the calls of this process */
#define KSLED_RECORD_CENSUS	(1U << 9)	/* START finds the calls that are under way */
#define KSLED_RECORD_UNDER	(1U << 10)	/* only roots, and the calls inside them */
#define KSLED_RECORD_EXACT	(1U << 11)	/* a jump out is followed by an EXIT, not a LEAVE */
#define KSLED_RECORD_WAKEUPS	(1U << 12)	/* WAKE records, and more about each switch */
#define KSLED_RECORD_LOG	(1U << 13)	/* LOG records, from Linux 6.3 on */
#define KSLED_RECORD_ERRORS	(1U << 14)	/* exits carry rax if it may be an errno */

#define KSLED_INFO_TSC_UNSTABLE	(1U << 0)	/* the kernel distrusts the TSC */
#define KSLED_INFO_PID_NS	(1U << 1)	/* the caller's pid namespace is not the initial one */

/**
 * struct ksled_info - what this ksled.ko is and can do. All fields are out.
 * @version: %KSLED_ABI_VERSION.
 * @features: The KSLED_RECORD_* bits that it knows.
 * @flags: KSLED_INFO_* bits.
 * @nr_cpus: The number of rings in a recording.
 * @tsc_khz: The rate of the TSC.
 * @max_sleds: How many exits and tails can be patched at one time.
 * @min_ring_bytes: The smallest ring.
 * @max_ring_bytes: The largest ring.
 * @recorder_pid: The process that holds the recording, in the caller's pid
 *	namespace. 0 if there is none, or it cannot be seen from there.
 * @nr_stranded: Sleds that wait under a kprobe to be restored.
 * @recorder_comm: The name of the process that holds the recording, or "".
 * @missed_loads: Loads that this file awaited, and that could not be attached.
 * @padding: Zero.
 * @nr_lingering: Tasks that are still in a function that ksled has called for them, in
 *	a recording that is over. They pin ksled.ko until they return.
 * @lingering_pid: One of them, as @recorder_pid.
 * @lingering_comm: Its name.
 */
struct ksled_info {
	__u32 version;
	__u32 features;
	__u32 flags;
	__u32 nr_cpus;
	__u32 tsc_khz;
	__u32 max_sleds;
	__u32 min_ring_bytes;
	__u32 max_ring_bytes;
	__u32 recorder_pid;
	__u32 nr_stranded;
	char recorder_comm[KSLED_COMM_LEN];
	__u32 missed_loads;
	__u32 padding;
	__u32 nr_lingering;
	__u32 lingering_pid;
	char lingering_comm[KSLED_COMM_LEN];
};

/*
 * Also attach each later load of the module, and hold that load before its
 * init until KSLED_IOC_RESUME, for at most KSLED_AWAIT_TIMEOUT_MS.
 */
#define KSLED_ATTACH_AWAIT	(1U << 0)
#define KSLED_AWAIT_TIMEOUT_MS	30000
/* The functions of a module that is loaded may be left %KSLED_FUNC_UNREAD. */
#define KSLED_ATTACH_LAZY	(1U << 1)

/* The kernel's own text is attached as a module of this name. */
#define KSLED_KERNEL_NAME	"vmlinux"

/**
 * struct ksled_attach - find a module's functions and sleds
 * @name: As in /proc/modules, or %KSLED_KERNEL_NAME. Ends in a NUL.
 * @flags: KSLED_ATTACH_* bits.
 * @module: Out: the id of the loaded instance; 0 if it is only awaited.
 */
struct ksled_attach {
	char name[KSLED_MODULE_NAME_LEN];
	__u32 flags;
	__u32 module;
};

#define KSLED_MODULE_WAITING	(1U << 0)	/* its load waits for RESUME */
#define KSLED_MODULE_LIVE	(1U << 1)	/* its init has succeeded */
#define KSLED_MODULE_GONE	(1U << 2)	/* unloaded, or its init failed */
#define KSLED_MODULE_LATE	(1U << 3)	/* its load went on without RESUME */
#define KSLED_MODULE_KERNEL	(1U << 4)	/* it is the kernel's own text */
#define KSLED_MODULE_CALLEES	(1U << 5)	/* made by FIND_CALLEES */

/**
 * struct ksled_module - one load of a module. All but @id and @padding is out.
 * @id: From 1 up, in the order of attaching. One too high gets ENOENT.
 * @flags: KSLED_MODULE_* bits.
 * @first_function: The id of the first of its functions.
 * @nr_functions: Their number. Ids are consecutive.
 * @first_sled: The id of the first of its sleds.
 * @nr_sleds: Their number. Ids are consecutive. It grows as functions are decoded.
 * @strings_bytes: The size of its string table, which grows likewise.
 * @padding: Zero.
 * @name: As in /proc/modules.
 */
struct ksled_module {
	__u32 id;
	__u32 flags;
	__u32 first_function;
	__u32 nr_functions;
	__u32 first_sled;
	__u32 nr_sleds;
	__u32 strings_bytes;
	__u32 padding;
	char name[KSLED_MODULE_NAME_LEN];
};

/**
 * enum ksled_reason - why a function cannot be traced
 * @KSLED_REASON_NONE: It can.
 * @KSLED_REASON_NO_ENTRY: It has no entry sled: notrace, inline or assembly.
 * @KSLED_REASON_UNDECODABLE: Its bytes do not decode to its exact size.
 * @KSLED_REASON_GONE: Its text has been freed.
 * @KSLED_REASON_NEVER: Its source says KSLED_NEVER().
 * @KSLED_REASON_CONTEXT: It can return in another context than it was called in.
 */
enum ksled_reason {
	KSLED_REASON_NONE		= 0,
	KSLED_REASON_NO_ENTRY		= 1,
	KSLED_REASON_UNDECODABLE	= 2,
	KSLED_REASON_GONE		= 3,
	KSLED_REASON_NEVER		= 4,
	KSLED_REASON_CONTEXT		= 5,
};

#define KSLED_FUNC_INIT		(1U << 0)	/* in init text */
#define KSLED_FUNC_INFERRED	(1U << 1)	/* it, or a tail target, has an unseen exit */
#define KSLED_FUNC_LOOP		(1U << 2)	/* its control flow has a cycle */
#define KSLED_FUNC_SELECTED	(1U << 3)	/* this file asked for it */
#define KSLED_FUNC_PATCHED	(1U << 4)	/* selected, or the tail target of one that is */
#define KSLED_FUNC_SHARED	(1U << 5)	/* entered by the slower route, beside BPF */
#define KSLED_FUNC_XRAY		(1U << 6)	/* its sleds are XRay's */
#define KSLED_FUNC_ALWAYS	(1U << 7)	/* its source exempts it from the threshold */
#define KSLED_FUNC_LOG_ARGS	(1U << 8)	/* its entries always carry arguments */
#define KSLED_FUNC_TAKEN	(1U << 9)	/* patched by a handler or another file */
#define KSLED_FUNC_COUNTED	(1U << 10)	/* this file is counting its blocks */
#define KSLED_FUNC_COUNTS_TAKEN	(1U << 11)	/* another file is */
/*
 * The kernel's own functions, and with %KSLED_ATTACH_LAZY a large module's, are decoded by the
 * first DECODE or PATCH that names them. Until then they have no sleds, instructions or flags,
 * and may yet prove undecodable.
 */
#define KSLED_FUNC_UNREAD	(1U << 12)
/* Even with %KSLED_RECORD_EXACT, it or a tail target has a way out that gives only a bound. */
#define KSLED_FUNC_BOUND	(1U << 13)

/**
 * struct ksled_function - an element of %KSLED_TABLE_FUNCTIONS
 * @id: What records and ioctls call it.
 * @name: Offset in the string table of its symbol.
 * @flags: KSLED_FUNC_* bits.
 * @reason: An &enum ksled_reason.
 * @size_bytes: The size of its symbol. In the kernel's own text, with the padding after it.
 * @instructions: With its .cold part; without padding, endbr64 and sleds. A return is one.
 * @offset_bytes: In the kernel's own text: how far it is from _text. Otherwise 0.
 */
struct ksled_function {
	__u32 id;
	__u32 name;
	__u32 flags;
	__u32 reason;
	__u32 size_bytes;
	__u32 instructions;
	__u32 offset_bytes;
};

/**
 * enum ksled_sled_kind - a way out of a function, or a sled that a compiler added
 * @KSLED_SLED_RETURN: A return. Records %KSLED_EV_EXIT.
 * @KSLED_SLED_TAIL: A jump to a traceable function of the same module. Records
 *	%KSLED_EV_TAIL.
 * @KSLED_SLED_LEAVE: A jump to any other function. Records %KSLED_EV_LEAVE or, if
 *	the recording has patched that function, %KSLED_EV_TAIL. See %KSLED_SLED_EXACT.
 * @KSLED_SLED_SHORT_TAIL: As TAIL, but too short to patch. The target's entry,
 *	at the same stack pointer, shows it.
 * @KSLED_SLED_INDIRECT: An indirect jump that is not seen. One that is seen is a LEAVE.
 * @KSLED_SLED_FOREIGN: An instruction that the kernel rewrites, such as a static call.
 *	Not seen, unless it is %KSLED_SLED_EXACT, and then until the kernel does.
 * @KSLED_SLED_OPAQUE: Too short to patch, or a jump to no function. Not seen.
 * @KSLED_SLED_ENTRY: The entry of a %KSLED_FUNC_XRAY function.
 * @KSLED_SLED_CUSTOM: Records %KSLED_EV_CUSTOM while its function is selected.
 * @KSLED_SLED_TYPED: The same for %KSLED_EV_TYPED.
 * @KSLED_SLED_BLOCK: Counts the runs of a basic block.
 * @KSLED_SLED_CALL: In a %KSLED_MODULE_CALLEES: a call of the function, from elsewhere.
 *	Records its %KSLED_EV_ENTRY and its %KSLED_EV_EXIT.
 */
enum ksled_sled_kind {
	KSLED_SLED_RETURN	= 1,
	KSLED_SLED_TAIL		= 2,
	KSLED_SLED_LEAVE	= 3,
	KSLED_SLED_SHORT_TAIL	= 4,
	KSLED_SLED_INDIRECT	= 5,
	KSLED_SLED_FOREIGN	= 6,
	KSLED_SLED_OPAQUE	= 7,
	KSLED_SLED_ENTRY	= 8,
	KSLED_SLED_CUSTOM	= 9,
	KSLED_SLED_TYPED	= 10,
	KSLED_SLED_BLOCK	= 11,
	KSLED_SLED_CALL		= 12,
};

#define KSLED_SLED_PATCHED	(1U << 0)	/* it is switched on */
#define KSLED_SLED_HELD		(1U << 1)	/* not seen: a kprobe is in the way */
#define KSLED_SLED_COLD		(1U << 2)	/* in the function's .cold part */
/* With %KSLED_RECORD_EXACT, its target is called, and %KSLED_EV_EXIT recorded after that. */
#define KSLED_SLED_EXACT	(1U << 3)

/**
 * struct ksled_sled - an element of %KSLED_TABLE_SLEDS
 * @id: What %KSLED_EV_LEAVE calls it.
 * @function: The function that it is in.
 * @kind: An &enum ksled_sled_kind.
 * @flags: KSLED_SLED_PATCHED, _HELD, _COLD and _EXACT.
 * @offset_bytes: From the function's symbol; it can lie outside, if COLD. 0 for a CALL.
 * @target: TAIL and SHORT_TAIL: the function that it jumps to. BLOCK: its
 *	index in the module's section __ksled_blocks. Otherwise 0.
 * @target_name: Offset in the string table of the symbol that it jumps to.
 *	0, which is the empty string, if there is none.
 * @padding: Zero.
 */
struct ksled_sled {
	__u32 id;
	__u32 function;
	__u32 kind;
	__u32 flags;
	__s32 offset_bytes;
	__u32 target;
	__u32 target_name;
	__u32 padding;
};

#define KSLED_MAX_COUNTERS	4
#define KSLED_PROFILE_BUCKETS	48

/**
 * struct ksled_profile - an element of %KSLED_TABLE_PROFILE: a function's sums
 * @calls: Calls begun.
 * @left: Calls that ended in a jump out, so that their time is a lower bound.
 * @inferred: Calls whose exit was not seen. Their time, an upper bound, is in
 *	@total_cycles and @self_cycles, and not in @max_cycles or @histogram.
 * @inferred_children: Such calls that it made. They make @self_cycles a lower bound.
 * @untracked: Calls that have no time: a table was full, their CPUs' clocks
 *	disagreed, or UNPATCH, STOP or their task's end cut them off. Their time
 *	is part of their caller's own.
 * @total_cycles: The time of the calls that have ended. Recursion counts once.
 * @self_cycles: The same, less the time of the selected functions that they called.
 * @max_cycles: The longest call.
 * @uncounted: Calls that @counter_total and @counter_self lack, because a
 *	counter could not be read.
 * @counter_total: As @total_cycles, for each counter in the order of adding, and
 *	only while the task was on a CPU.
 * @counter_self: As @self_cycles, likewise.
 * @histogram: Element i has the calls of 2^i to 2^(i+1) - 1 cycles. The first
 *	also has those of none, and the last all that are longer.
 * @earlier: Calls that were under way at START, with %KSLED_RECORD_CENSUS. They are
 *	in no other count. @total_cycles and @self_cycles have their time since then,
 *	and that of every open call up to the last census.
 */
struct ksled_profile {
	__u64 calls;
	__u64 left;
	__u64 inferred;
	__u64 inferred_children;
	__u64 untracked;
	__u64 total_cycles;
	__u64 self_cycles;
	__u64 max_cycles;
	__u64 uncounted;
	__u64 counter_total[KSLED_MAX_COUNTERS];
	__u64 counter_self[KSLED_MAX_COUNTERS];
	__u64 histogram[KSLED_PROFILE_BUCKETS];
	__u64 earlier;
};

/**
 * enum ksled_table_kind - the tables of a module
 * @KSLED_TABLE_FUNCTIONS: &struct ksled_function, in the order of their ids.
 * @KSLED_TABLE_SLEDS: &struct ksled_sled, in the order of their ids.
 * @KSLED_TABLE_STRINGS: Bytes: names that end in a NUL.
 * @KSLED_TABLE_PROFILE: &struct ksled_profile, one for each function. Only the
 *	file that holds a %KSLED_RECORD_PROFILE recording has it; others get ENXIO.
 * @KSLED_TABLE_COUNTS: A __u32 for each sled: for a BLOCK its count, which stops
 *	at %KSLED_COUNT_MAX, and otherwise 0. Each file has counts of its own.
 */
enum ksled_table_kind {
	KSLED_TABLE_FUNCTIONS	= 1,
	KSLED_TABLE_SLEDS	= 2,
	KSLED_TABLE_STRINGS	= 3,
	KSLED_TABLE_PROFILE	= 4,
	KSLED_TABLE_COUNTS	= 5,
};

#define KSLED_COUNT_MAX		0xffffffffU

/**
 * struct ksled_table - read one of a module's tables
 * @module: The module's id.
 * @kind: An &enum ksled_table_kind.
 * @element_bytes: The size of an element as the caller knows it; 1 for strings.
 * @count: Room at @elements. Too little for the whole table gets ENOSPC.
 * @elements: Where to put it.
 */
struct ksled_table {
	__u32 module;
	__u32 kind;
	__u32 element_bytes;
	__u32 count;
	__aligned_u64 elements;
};

/**
 * struct ksled_config - take the recording and make its rings
 * @flags: KSLED_RECORD_* bits.
 * @ring_bytes: For each CPU, a power of two. 0 asks for the default. Out: the
 *	size that was made. With %KSLED_RECORD_PROFILE it is 0.
 * @depth: If not 0, record only this many levels of calls, up to %KSLED_MAX_DEPTH. A
 *	call that no recorded call is around is the first level. Not for a profile.
 * @padding: Zero.
 */
struct ksled_config {
	__u32 flags;
	__u32 ring_bytes;
	__u32 depth;
	__u32 padding;
};

#define KSLED_MAX_DEPTH		32

#define KSLED_SELECT_ALL	(1U << 0)	/* every function of the module */

/**
 * struct ksled_selection - the functions that an ioctl such as PATCH is to work on
 * @module: Their module's id.
 * @flags: KSLED_SELECT_* bits.
 * @count: The number of ids at @functions. With %KSLED_SELECT_ALL both are zero,
 *	and without it neither is.
 * @threshold: PATCH and COUNT: pass over functions of fewer instructions, unless
 *	they are %KSLED_FUNC_LOOP or %KSLED_FUNC_ALWAYS. Otherwise zero.
 * @functions: An array of __u32 function ids. Those that cannot be traced, or
 *	have no blocks to count, are passed over.
 */
struct ksled_selection {
	__u32 module;
	__u32 flags;
	__u32 count;
	__u32 threshold;
	__aligned_u64 functions;
};

/**
 * struct ksled_counts - set or reset a module's block counts
 * @module: Its id.
 * @flags: Zero.
 * @count: The module's number of sleds. 0, with no @values, zeroes every count.
 * @padding: Zero.
 * @values: As %KSLED_TABLE_COUNTS.
 */
struct ksled_counts {
	__u32 module;
	__u32 flags;
	__u32 count;
	__u32 padding;
	__aligned_u64 values;
};

/**
 * struct ksled_counter - charge a perf counter to the functions of a profile
 * @type: PERF_TYPE_HARDWARE, PERF_TYPE_SOFTWARE, PERF_TYPE_HW_CACHE or PERF_TYPE_RAW.
 * @flags: Zero.
 * @config: As in &struct perf_event_attr.
 *
 * It must come before the first PATCH and START, or gets EBUSY. An event that
 * this machine lacks gets EOPNOTSUPP, and one too many ENOSPC.
 */
struct ksled_counter {
	__u32 type;
	__u32 flags;
	__u64 config;
};

/**
 * struct ksled_resume - let an awaited module run its init
 * @module: Its id.
 * @flags: Zero.
 */
struct ksled_resume {
	__u32 module;
	__u32 flags;
};

#define KSLED_STATS_RUNNING	(1U << 0)	/* between START and STOP */
#define KSLED_STATS_GAP		(1U << 1)	/* records were dropped after @head */
#define KSLED_STATS_FIRED	(1U << 2)	/* a trigger has fired since START or CUT */

/**
 * struct ksled_stats - the state of one ring. All but @cpu is out.
 * @cpu: Which ring.
 * @flags: KSLED_STATS_* bits.
 * @head: Slots claimed since the ring was made. After STOP they are all written.
 * @lost: Function events dropped because the ring was full.
 * @lost_other: Other records dropped for that reason.
 * @untracked: Calls that triggers missed: their table was full, or an exit unseen. Also
 *	those that %KSLED_RECORD_UNDER or a depth could not follow, and left out; and
 *	those of callees whose arguments on the stack could not be passed on.
 */
struct ksled_stats {
	__u32 cpu;
	__u32 flags;
	__u64 head;
	__u64 lost;
	__u64 lost_other;
	__u64 untracked;
};

/**
 * struct ksled_stranded - a sled that pins ksled.ko until a kprobe goes
 * @index: Below &ksled_info.nr_stranded. One too high gets ENOENT.
 * @offset_bytes: Out: where the sled is, from the function's symbol.
 * @module: Out: the module's name.
 * @function: Out: the function's name, cut to fit.
 */
struct ksled_stranded {
	__u32 index;
	__s32 offset_bytes;
	char module[KSLED_MODULE_NAME_LEN];
	char function[128];
};

/* Also the processes that it starts from now on, and theirs. */
#define KSLED_TASK_CHILDREN	(1U << 0)

/**
 * struct ksled_task_filter - let a process through %KSLED_RECORD_FILTER
 * @pid: In the caller's pid namespace. All threads of its process are recorded.
 * @flags: KSLED_TASK_* bits.
 */
struct ksled_task_filter {
	__u32 pid;
	__u32 flags;
};

#define KSLED_TRIGGER_SLOW	(1U << 0)	/* it ran for @min_cycles or more */
#define KSLED_TRIGGER_ERROR32	(1U << 1)	/* eax is -4095 to -1 */
#define KSLED_TRIGGER_ERROR64	(1U << 2)	/* rax is -4095 to -1 */
#define KSLED_TRIGGER_STUCK	(1U << 3)	/* a task has been in it for @min_cycles, and still is */

/* How many triggers one function can have, and how many of &struct ksled_fetch. */
#define KSLED_MAX_TRIGGERS	64
#define KSLED_MAX_FETCHES	16

/**
 * struct ksled_trigger - ask for a snapshot when a call goes wrong
 * @function: Its id. This file may have patched nothing in its module yet.
 * @flags: KSLED_TRIGGER_* bits, at least one. Any of them fires it.
 * @min_cycles: For %KSLED_TRIGGER_SLOW or _STUCK; otherwise zero.
 * @error: If not 0, the one positive errno that %KSLED_TRIGGER_ERROR32 or _ERROR64 is for.
 * @padding: Zero.
 */
struct ksled_trigger {
	__u32 function;
	__u32 flags;
	__u64 min_cycles;
	__u32 error;
	__u32 padding;
};

#define KSLED_MAX_LOADS		8

/* What a fetch starts from. 0 to 5 are the registers of &struct ksled_args. */
#define KSLED_SOURCE_STACK	6	/* the address of the first argument on the stack */
#define KSLED_SOURCE_RETVAL	7	/* rax, when the call returns */

#define KSLED_FETCH_STRING	(1U << 0)
#define KSLED_FETCH_SIGNED	(1U << 1)

/* A condition holds if the value compares with its constant in one of these ways. */
#define KSLED_TEST_LESS		(1U << 0)
#define KSLED_TEST_EQUAL	(1U << 1)
#define KSLED_TEST_GREATER	(1U << 2)
/* Or, for a number, if the two have a bit in common. */
#define KSLED_TEST_AND		(1U << 3)

/**
 * struct ksled_fetch - read a value at each call of a function
 * @function: Its id. This file may have patched nothing in its module yet.
 * @tag: What the records are to call the value.
 * @source: A register's index, or a KSLED_SOURCE_* value. Not the stack's address itself.
 * @flags: KSLED_FETCH_* bits.
 * @test: If not 0, KSLED_TEST_* bits. Nothing is recorded then: with %KSLED_RECORD_UNDER,
 *	a call for which the test holds is a root. A fault fails it. Not for a result.
 * @nr_loads: How often the value is replaced by what it points to, after the next of
 *	@offsets has been added to it.
 * @first_bit: A number is @nr_bits from this one up, of the register or of the last load.
 *	That reads only the bytes that have those. For a string both are zero.
 * @nr_bits: From 1 to 64, less @first_bit.
 * @max_bytes: A string is at the value plus one more of @offsets, and ends at a NUL or
 *	after this many bytes, from 1 to %KSLED_STRING_BYTES. For a number, zero.
 * @padding: Zero.
 * @constant: For a @test of a number; otherwise zero.
 * @offsets: Those that are not used are zero.
 * @text: For a @test of a string, up to a NUL. The rest is zero.
 * @padding2: Zero.
 */
struct ksled_fetch {
	__u32 function;
	__u16 tag;
	__u8 source;
	__u8 flags;
	__u8 test;
	__u8 nr_loads;
	__u8 first_bit;
	__u8 nr_bits;
	__u16 max_bytes;
	__u16 padding;
	__u64 constant;
	__s32 offsets[KSLED_MAX_LOADS + 1];
	char text[KSLED_STRING_BYTES];
	__u32 padding2;
};

#define KSLED_MAX_TRACEPOINTS	4096

/**
 * struct ksled_tracepoint - record each hit of one of the kernel's trace events
 * @id: As in its file "id" in tracefs. Its module is pinned until the recording ends.
 * @flags: Zero.
 */
struct ksled_tracepoint {
	__u32 id;
	__u32 flags;
};

/**
 * enum ksled_flow_kind - where a &struct ksled_instruction leads
 * @KSLED_FLOW_NEXT: To the next.
 * @KSLED_FLOW_JUMP: To the position @target.
 * @KSLED_FLOW_FAULT: To the next or, if it faults, to the position @target.
 * @KSLED_FLOW_CALL: It calls the function @target, which is 0 for code elsewhere.
 * @KSLED_FLOW_TAIL: The same, by a jump.
 * @KSLED_FLOW_RETURN: It returns.
 * @KSLED_FLOW_END: Nowhere: it is a trap, or a call that never returns.
 * @KSLED_FLOW_UNKNOWN: It cannot be told.
 */
enum ksled_flow_kind {
	KSLED_FLOW_NEXT		= 0,
	KSLED_FLOW_JUMP		= 1,
	KSLED_FLOW_FAULT	= 2,
	KSLED_FLOW_CALL		= 3,
	KSLED_FLOW_TAIL		= 4,
	KSLED_FLOW_RETURN	= 5,
	KSLED_FLOW_END		= 6,
	KSLED_FLOW_UNKNOWN	= 7,
};

/* It can go on to the next instead: by the condition in its bytes, or as the kernel patches it. */
#define KSLED_INSN_OR_NEXT	(1U << 0)
/* A CALL or TAIL that may reach any function: through a pointer or a thunk, or by a static call. */
#define KSLED_INSN_INDIRECT	(1U << 1)
/* A CALL of the assembly behind put_user(), which answers in rcx and changes only that and rbx. */
#define KSLED_INSN_PUT_USER	(1U << 2)

/* A position is an offset in a function or, from 1 up above this, in one of its cold parts. */
#define KSLED_POSITION_PART_SHIFT	24

/**
 * struct ksled_instruction - an element of &ksled_listing.instructions
 * @function: The id of the function that it is part of.
 * @position: Where it is in that.
 * @target: See @kind.
 * @kind: An &enum ksled_flow_kind.
 * @flags: KSLED_INSN_* bits.
 * @len: The length of @bytes.
 * @bytes: All of it for NEXT and FAULT, and the opcode of a conditional jump. Otherwise none.
 *	They can hold addresses.
 * @padding: Zero.
 */
struct ksled_instruction {
	__u32 function;
	__u32 position;
	__u32 target;
	__u8 kind;
	__u8 flags;
	__u8 len;
	__u8 bytes[15];
	__u16 padding;
};

#define KSLED_MAX_LISTING	(1U << 20)

/**
 * struct ksled_listing - read the code of some functions, in order, without its padding
 * @selection: Which. Those that cannot be traced are passed over. A sled that is
 *	patched shows as %KSLED_FLOW_UNKNOWN.
 * @element_bytes: The size of &struct ksled_instruction as the caller knows it.
 * @count: Room at @instructions, up to %KSLED_MAX_LISTING. Too little gets ENOSPC.
 *	Out: how many were put there.
 * @instructions: Where to put them.
 */
struct ksled_listing {
	struct ksled_selection selection;
	__u32 element_bytes;
	__u32 count;
	__aligned_u64 instructions;
};

/* The most that a cut lists. If more have fired, the last is the slowest of the rest. */
#define KSLED_MAX_FIRINGS	4096

/**
 * struct ksled_firing - a call that fired a trigger. Its records may be missing.
 * @entry_tsc: The time of its entry.
 * @exit_tsc: The time of the record that ended it. For %KSLED_TRIGGER_STUCK, this and
 *	the next are when it fired, and @entry_tsc is not before the recording's start.
 * @trigger_tsc: The time of its %KSLED_EV_TRIGGER.
 * @value: As in &struct ksled_fired.
 * @function: Its id.
 * @cause: As in &struct ksled_fired.
 * @cpu: Where it ended.
 * @exit_what: The &ksled_record.what of the record that ended it.
 * @sp: As in &struct ksled_record.
 * @context: Likewise.
 * @pid: The thread that was current.
 * @task: What a %KSLED_EV_TASK says of that.
 */
struct ksled_firing {
	__u64 entry_tsc;
	__u64 exit_tsc;
	__u64 trigger_tsc;
	__u64 value;
	__u32 function;
	__u32 cause;
	__u32 cpu;
	__u32 exit_what;
	__u16 sp;
	__u16 context;
	__u32 pid;
	struct ksled_task task;
};

/* Overwrite nothing until RELEASE, so that the rings can be read without a copy. */
#define KSLED_CUT_FREEZE	(1U << 0)

/**
 * struct ksled_cut - take the firings so far, and hold the rings for their snapshot
 * @flags: KSLED_CUT_* bits.
 * @element_bytes: The size of &struct ksled_firing as the caller knows it.
 * @count: Room at @firings: less than %KSLED_MAX_FIRINGS gets ENOSPC. Out: how
 *	many were put there.
 * @padding: Zero.
 * @tsc: Out: the time of the cut. Calls that fire later are left for the next.
 * @begun_tsc: Out: when the earliest of the calls began, or @tsc if none fired.
 * @fired: Out: how many fired, which can be more than @count.
 * @passed_over: Out: how many more met a trigger since the last cut, but were not
 *	above &ksled_release.floor_cycles.
 * @firings: Where to put the &struct ksled_firing of each, in the order of firing.
 */
struct ksled_cut {
	__u32 flags;
	__u32 element_bytes;
	__u32 count;
	__u32 padding;
	__u64 tsc;
	__u64 begun_tsc;
	__u64 fired;
	__u64 passed_over;
	__aligned_u64 firings;
};

/**
 * struct ksled_release - let the rings overwrite what the last cut held
 * @flags: Zero.
 * @padding: Zero.
 * @saved_tsc: The reader has what it wants from before this time. Later firings
 *	hold that only if their calls began there.
 * @floor_cycles: If not 0, a call must take longer than this to fire from now on.
 *	Others that meet a trigger are counted, and get their %KSLED_EV_TRIGGER.
 */
struct ksled_release {
	__u32 flags;
	__u32 padding;
	__u64 saved_tsc;
	__u64 floor_cycles;
};

/**
 * struct ksled_cost - what this recording's recorder adds to a call
 * @inside_millicycles: Out: the part between the call's own two timestamps.
 * @call_millicycles: Out: all of it, as its caller sees it.
 * @before_cycles: Out: what an event costs more, before its timestamp, if it takes the
 *	detour of writing a TASK record first.
 * @after_cycles: Out: the same after its timestamp.
 */
struct ksled_cost {
	__u64 inside_millicycles;
	__u64 call_millicycles;
	__u32 before_cycles;
	__u32 after_cycles;
};

/**
 * struct ksled_wait - sleep until one of some rings is a quarter full
 * @flags: Zero.
 * @count: The number of CPUs at @cpus, at least one.
 * @timeout_ms: When to give up, with ETIMEDOUT: below 2^31, or %KSLED_WAIT_FOREVER.
 *	0 only looks.
 * @padding: Zero.
 * @cpus: An array of __u32: whose rings, each below &ksled_info.nr_cpus.
 *
 * It gets ESHUTDOWN unless the recording is running, and so ends at a STOP.
 */
struct ksled_wait {
	__u32 flags;
	__u32 count;
	__u32 timeout_ms;
	__u32 padding;
	__aligned_u64 cpus;
};

#define KSLED_WAIT_FOREVER	0xffffffffU

#define KSLED_SAMPLE_NOW		(1U << 0)	/* taken for this request, and not kept */
#define KSLED_SAMPLE_BEFORE_JUMP	(1U << 1)	/* the time is being set, or suspended */
#define KSLED_SAMPLE_AFTER_JUMP		(1U << 2)	/* the first sample after that */
#define KSLED_SAMPLE_RESUMED		(1U << 3)	/* and that was a suspend */

/**
 * struct ksled_clock_sample - what four clocks showed at one moment
 * @tsc: The clock of the records.
 * @realtime_ns: CLOCK_REALTIME.
 * @monotonic_ns: CLOCK_MONOTONIC, in the initial time namespace.
 * @log_ns: The clock that stamps the kernel's log.
 * @flags: KSLED_SAMPLE_* bits.
 * @padding: Zero.
 */
struct ksled_clock_sample {
	__u64 tsc;
	__u64 realtime_ns;
	__u64 monotonic_ns;
	__u64 log_ns;
	__u32 flags;
	__u32 padding;
};

/**
 * struct ksled_clock_request - read the samples of a recording, one at a time
 * @after_tsc: The time of the last sample that the caller has, or 0.
 * @sample: Out: the next one, or if there is none, %KSLED_SAMPLE_NOW.
 *
 * There is one for each second since CONFIGURE, and one on each side of a jump.
 * Up to 1,024 are kept, so the older ones are thinned out.
 */
struct ksled_clock_request {
	__u64 after_tsc;
	struct ksled_clock_sample sample;
};

#define KSLED_IOC_TYPE		0xbc

#define KSLED_IOC_GET_INFO	_IOR(KSLED_IOC_TYPE, 0x40, struct ksled_info)
#define KSLED_IOC_ATTACH	_IOWR(KSLED_IOC_TYPE, 0x41, struct ksled_attach)
#define KSLED_IOC_GET_MODULE	_IOWR(KSLED_IOC_TYPE, 0x42, struct ksled_module)
#define KSLED_IOC_GET_TABLE	_IOW(KSLED_IOC_TYPE, 0x43, struct ksled_table)
#define KSLED_IOC_CONFIGURE	_IOWR(KSLED_IOC_TYPE, 0x44, struct ksled_config)
#define KSLED_IOC_PATCH		_IOW(KSLED_IOC_TYPE, 0x45, struct ksled_selection)
#define KSLED_IOC_UNPATCH	_IOW(KSLED_IOC_TYPE, 0x46, struct ksled_selection)
#define KSLED_IOC_RESUME	_IOW(KSLED_IOC_TYPE, 0x47, struct ksled_resume)
#define KSLED_IOC_START		_IO(KSLED_IOC_TYPE, 0x48)
#define KSLED_IOC_STOP		_IO(KSLED_IOC_TYPE, 0x49)
#define KSLED_IOC_GET_STATS	_IOWR(KSLED_IOC_TYPE, 0x4a, struct ksled_stats)
#define KSLED_IOC_GET_STRANDED	_IOWR(KSLED_IOC_TYPE, 0x4b, struct ksled_stranded)
#define KSLED_IOC_ADD_TASK	_IOW(KSLED_IOC_TYPE, 0x4c, struct ksled_task_filter)
#define KSLED_IOC_ADD_TRIGGER	_IOW(KSLED_IOC_TYPE, 0x4d, struct ksled_trigger)
#define KSLED_IOC_CALIBRATE	_IOR(KSLED_IOC_TYPE, 0x4e, struct ksled_cost)
#define KSLED_IOC_COUNT		_IOW(KSLED_IOC_TYPE, 0x4f, struct ksled_selection)
#define KSLED_IOC_UNCOUNT	_IOW(KSLED_IOC_TYPE, 0x50, struct ksled_selection)
#define KSLED_IOC_SET_COUNTS	_IOW(KSLED_IOC_TYPE, 0x51, struct ksled_counts)
#define KSLED_IOC_ADD_COUNTER	_IOW(KSLED_IOC_TYPE, 0x52, struct ksled_counter)
#define KSLED_IOC_WAIT		_IOW(KSLED_IOC_TYPE, 0x53, struct ksled_wait)
#define KSLED_IOC_LEAVE_OUT	_IO(KSLED_IOC_TYPE, 0x54)
#define KSLED_IOC_CENSUS	_IO(KSLED_IOC_TYPE, 0x55)
#define KSLED_IOC_CUT		_IOWR(KSLED_IOC_TYPE, 0x56, struct ksled_cut)
#define KSLED_IOC_RELEASE	_IOW(KSLED_IOC_TYPE, 0x57, struct ksled_release)
#define KSLED_IOC_GET_CLOCK	_IOWR(KSLED_IOC_TYPE, 0x59, struct ksled_clock_request)
#define KSLED_IOC_DECODE	_IOW(KSLED_IOC_TYPE, 0x5a, struct ksled_selection)
#define KSLED_IOC_ADD_ROOTS	_IOW(KSLED_IOC_TYPE, 0x5b, struct ksled_selection)
#define KSLED_IOC_FIND_CALLEES	_IOW(KSLED_IOC_TYPE, 0x5c, struct ksled_selection)
#define KSLED_IOC_ADD_FETCH	_IOW(KSLED_IOC_TYPE, 0x5d, struct ksled_fetch)
#define KSLED_IOC_ADD_EVENT	_IOW(KSLED_IOC_TYPE, 0x5e, struct ksled_tracepoint)
#define KSLED_IOC_GET_CODE	_IOWR(KSLED_IOC_TYPE, 0x5f, struct ksled_listing)

#endif /* _UAPI_KSLED_H */
