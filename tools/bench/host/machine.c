// SPDX-License-Identifier: GPL-2.0
/* Per-CPU data, rings and patched functions for the module's recorder, in a process. */
#include <err.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <asm/prctl.h>

#include "machine.h"
#include "arch/x86/recorder.h"
#include "arch/x86/shadow.h"
#include "runtime/ring.h"
#include "runtime/scope.h"
#include "runtime/snapshot.h"
#include "runtime/task.h"
#include "runtime/wake.h"

/* Set while there is no need to reschedule. */
#define PREEMPT_NEED_RESCHED	0x80000000

struct ksled_cursor machine_cursors[MACHINE_CPUS] ____cacheline_aligned;
unsigned long per_cpu_offset[MACHINE_CPUS];
DEFINE_PER_CPU(u32, preempt_count) = PREEMPT_NEED_RESCHED;
DEFINE_PER_CPU(bool, on_irq_stack);
DEFINE_PER_CPU(u32, ksled_mute_reasons);
/* As in a recording of the command, errors are looked for. */
u32 ksled_below_errors = -KSLED_MAX_ERRNO - 1;
__thread int this_cpu;
__thread struct task_struct *current;

static struct task_struct tasks[MACHINE_CPUS];
static struct ksled_scope scope = { .own_tgid = -1 };
static struct ksled_rings rings = { .scope = &scope };
static cpu_set_t allowed;
/* The reader sleeps on @bell. It is rung only while @armed. */
static sem_t bell;
static bool armed ____cacheline_aligned;

static void *map_small_pages(size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(EXIT_FAILURE, "cannot map %zu bytes", bytes);
	/* As vmalloc()'s are. This fails only where there are no others. */
	madvise(memory, bytes, MADV_NOHUGEPAGE);
	return memset(memory, 0, bytes);
}

static void add_cpu(int cpu)
{
	size_t bytes = __stop_percpu - __start_percpu;
	void *copy = memcpy(map_small_pages(bytes), __start_percpu, bytes);

	per_cpu_offset[cpu] = (unsigned long)copy - (unsigned long)__start_percpu;
	tasks[cpu] = (struct task_struct){ MACHINE_FIRST_PID + cpu, MACHINE_FIRST_PID, "bench" };
}

static void shadow_entry(void (*subject)(void))
{
	if (ksled_shadow_prepare((unsigned long)subject))
		errx(EXIT_FAILURE, "out of memory");
	ksled_shadow_set((unsigned long)subject, ksled_what(KSLED_EV_ENTRY, SUBJECT_ID));
}

void machine_boot(void)
{
	int cpu;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) || CPU_COUNT(&allowed) < MACHINE_CPUS)
		errx(EXIT_FAILURE, "this needs %d CPUs", MACHINE_CPUS);
	for_each_possible_cpu(cpu)
		add_cpu(cpu);
	machine_become(0);

	ksled_shadow_init();
	shadow_entry(subject_plain);
	shadow_entry(subject_pinned);
	shadow_entry(subject_rdtsc);

	sem_init(&bell, 0, 0);
	ksled_rings_init(&rings, 0, map_small_pages((size_t)MACHINE_CPUS * MACHINE_RING_BYTES),
			 MACHINE_RING_SLOTS, machine_cursors);
	ksled_rings_start(false);
}

void machine_become(int cpu)
{
	cpu_set_t one;
	int real = 0;

	for (int skip = cpu; !CPU_ISSET(real, &allowed) || skip--;)
		real++;
	CPU_ZERO(&one);
	CPU_SET(real, &one);
	if (sched_setaffinity(0, sizeof(one), &one) ||
	    syscall(SYS_arch_prctl, ARCH_SET_GS, per_cpu_offset[cpu]))
		err(EXIT_FAILURE, "cannot take CPU %d", real);
	this_cpu = cpu;
	current = &tasks[cpu];
}

void machine_set_flags(u32 flags)
{
	int cpu;

	for_each_possible_cpu(cpu)
		per_cpu(ksled_ring, cpu).flags = flags;
}

struct ksled_stats machine_stats(int cpu)
{
	struct ksled_stats stats = { .cpu = cpu };

	ksled_ring_stats(&stats);
	return stats;
}

void machine_call_at_random(long calls)
{
	for (u32 seed = 1; calls--; seed = seed * 1664525 + 1013904223) {
		ksled_shadow_set((unsigned long)subject_plain,
				 ksled_what(KSLED_EV_ENTRY, 1 + (seed >> 20)));
		subject_plain();
	}
}

bool machine_wait(int cpu)
{
	while (!ksled_ring_stopped(cpu)) {
		WRITE_ONCE(armed, true);
		if (ksled_ring_readable(cpu))
			return true;
		sem_wait(&bell);
	}
	return false;
}

void machine_stop(void)
{
	ksled_rings_stop();
}

void ksled_wake_drainer(void)
{
	if (READ_ONCE(armed)) {
		WRITE_ONCE(armed, false);
		sem_post(&bell);
	}
}

void ksled_wake_stopped(void)
{
	sem_post(&bell);
}

void ksled_task_describe(struct ksled_tasks *unused, struct task_struct *task, struct ksled_task *out)
{
	*out = (struct ksled_task){ .tgid = task->tgid, .serial = 1 };
	memcpy(out->comm, task->comm, sizeof(out->comm));
}

/* No task is left out. */
bool ksled_scope_is_own_thread(const struct ksled_scope *unused, struct task_struct *task)
{
	return false;
}

/* There are no triggers here. */
bool ksled_snapshot_is_due(const struct ksled_snapshots *snaps)
{
	return false;
}

/* Where the recorder goes at the end of a segment. The module's has more to decide. */
void ksled_trace_entry(u32 what, const struct ksled_regs *regs, u32 sp)
{
	ksled_ring_write(what, sp, NULL, 0);
}

void ksled_trace_exit(u32 what, const struct ksled_regs *regs, u32 sp)
{
	ksled_trace_entry(what, regs, sp);
}
