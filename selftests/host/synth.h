/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Synthetic traces: write the records that the kernel would, and save them with
 * the library's own writer. The clock runs at 1 GHz, so a cycle is a nanosecond.
 *
 *	struct synth *s = synth_new(2);
 *	u32 f = synth_func(s, "f");
 *
 *	synth_on(s, 0, 42);
 *	synth_entry(s, 100, f, 0);
 *	synth_exit(s, 150, f, 0);
 *	ksled_trace_open(synth_save(s), &trace);
 */
#ifndef KSLED_TEST_SYNTH_H
#define KSLED_TEST_SYNTH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>

#include "file/writer.h"

/* cmocka has a macro of this name too. */
#undef fail
#include <cmocka.h>

#define CONTEXT_TASK	0
#define CONTEXT_SOFTIRQ	KSLED_CONTEXT_SOFTIRQ
#define CONTEXT_HARDIRQ	0x0100
#define CONTEXT_NMI	0x1100

struct synth_cpu {
	struct ksled_record *slots;
	size_t count;
	bool synced;
	u32 pid;		/* the current task */
	u32 announced;		/* the last TASK record's */
	struct file_cpu end;	/* tests may set it, for a gap at either end */
};

struct synth_module {
	struct ksled_module head;
	struct ksled_function *functions;
	struct ksled_sled *sleds;
	char *strings;
	const void *types;
	size_t types_bytes;
};

/* Tests may set the members down to @pack. */
struct synth {
	struct file_info info;
	u32 cpu;		/* where the next records go */
	u16 context;		/* and their CONTEXT_* */
	const char *comm;	/* of the tasks that are announced next */
	u32 serial;		/* and theirs */
	u32 tgid;		/* and their process, if it is not 0 */
	bool pack;
	struct synth_cpu *cpus;
	struct synth_module *modules;
	size_t nr_modules;
	u32 nr_functions;
	u32 nr_sleds;
	struct writer *writer;	/* from the first synth_flush() to synth_save() */
	char path[64];
};

struct synth *synth_new(u32 nr_cpus);
/* Also removes the file. */
void synth_free(struct synth *s);
/* Write the trace to a temporary file, and return its path. */
const char *synth_save(struct synth *s);
/* For a trace too large to hold: write the tables, and this CPU's records so far. */
void synth_flush(struct synth *s);
/* After that: write the latest module's tables again. */
void synth_save_decoded(struct synth *s);

/* Functions go to the latest module. Without one, they go to "mod". */
void synth_module(struct synth *s, const char *name);
void synth_types(struct synth *s, const void *types, size_t bytes);
/* A selected function. Returns its id. */
u32 synth_func(struct synth *s, const char *name);
struct ksled_function *synth_function(struct synth *s, u32 id);
/* Returns the sled's id. */
u32 synth_sled(struct synth *s, u32 func, u32 kind, u32 target, const char *target_name);

/* Go to @cpu, in task context, and make @pid current there without a switch. */
void synth_on(struct synth *s, u32 cpu, u32 pid);
/* Any record. SYNC and TASK records go before it where they are needed. */
void synth_record(struct synth *s, u64 tsc, u32 kind, u32 id, u16 sp, const void *payload,
		  size_t bytes);
/* A MARK, CUSTOM or TYPED record. With no @bytes, they could not be read. */
void synth_message(struct synth *s, u64 tsc, u32 kind, u32 func, u64 value, const void *bytes,
		   size_t size);
void synth_switch(struct synth *s, u64 tsc, u32 next, enum ksled_switch_reason reason);
/* The same as KSLED_RECORD_WAKEUPS has it. The next thread gets the name @comm. */
void synth_switch_detail(struct synth *s, u64 tsc, u32 next, const char *comm,
			 enum ksled_switch_reason reason, const char *place);
/* What runs now, whose thread is called @s->comm, wakes the thread @pid of the name @comm. */
void synth_wake(struct synth *s, u64 tsc, u32 pid, const char *comm, enum ksled_wake_source source,
		const char *name);
/* End a gap that began at this CPU's last record. */
void synth_gap(struct synth *s, u64 tsc, u64 lost);

/* The stack pointer of a call with @depth ancestors. It wraps at a depth of 3. */
static inline u16 synth_sp(u32 depth)
{
	return 0x88 - 0x40 * depth;
}

static inline void synth_event(struct synth *s, u64 tsc, u32 kind, u32 id, u32 depth)
{
	synth_record(s, tsc, kind, id, synth_sp(depth), NULL, 0);
}

static inline void synth_entry(struct synth *s, u64 tsc, u32 func, u32 depth)
{
	synth_event(s, tsc, KSLED_EV_ENTRY, func, depth);
}

static inline void synth_exit(struct synth *s, u64 tsc, u32 func, u32 depth)
{
	synth_event(s, tsc, KSLED_EV_EXIT, func, depth);
}

static inline void synth_return(struct synth *s, u64 tsc, u32 func, u32 depth, u64 value)
{
	synth_record(s, tsc, KSLED_EV_EXIT, func, synth_sp(depth), &value, sizeof(value));
}

static inline void synth_call(struct synth *s, u64 start, u64 end, u32 func, u32 depth)
{
	synth_entry(s, start, func, depth);
	synth_exit(s, end, func, depth);
}

/* A number below @limit, from the generator whose state is at @seed. */
u64 synth_random(u64 *seed, u64 limit);

#endif /* KSLED_TEST_SYNTH_H */
