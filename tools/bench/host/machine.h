/* SPDX-License-Identifier: GPL-2.0 */
/* The module's recorder and rings, on a machine of two threads. Failures exit. */
#ifndef KSLED_BENCH_MACHINE_H
#define KSLED_BENCH_MACHINE_H

#define SUBJECT_ID		7

#ifndef __ASSEMBLER__

#include <stdbool.h>

#include "uapi/ksled.h"

#define MACHINE_CPUS		2
#define MACHINE_FIRST_PID	100
/* The module's default on a small machine. */
#define MACHINE_RING_BYTES	(8U << 20)
#define MACHINE_RING_SLOTS	(MACHINE_RING_BYTES / sizeof(struct ksled_record))

/* What a reader would map. */
extern struct ksled_record *ksled_slots;
extern struct ksled_cursor machine_cursors[MACHINE_CPUS];

/* Make the rings and start them. The caller becomes CPU 0. */
void machine_boot(void);
/* Make this thread @cpu: give it that CPU's data, and a real CPU of its own. */
void machine_become(int cpu);
/* With KSLED_RECORD_RDTSC or without, for the writer in C. */
void machine_set_flags(__u32 flags);
struct ksled_stats machine_stats(int cpu);
/* Record @calls calls whose entries name random functions, so that nothing repeats. */
void machine_call_at_random(long calls);
/* As KSLED_IOC_WAIT: sleep until the ring is worth draining. False once it has stopped. */
bool machine_wait(int cpu);
void machine_stop(void);

/* Empty functions, patched for each variant of the recorder. See subject.S. */
void subject_plain(void);
void subject_pinned(void);
void subject_rdtsc(void);
/* One that reads the clock twice and does nothing else. */
void subject_two_rdtscp(void);

#endif /* __ASSEMBLER__ */
#endif /* KSLED_BENCH_MACHINE_H */
