// SPDX-License-Identifier: GPL-2.0
/*
 * Let readers sleep until there is work, and wake them.
 *
 * poll() is for all rings at once. KSLED_IOC_WAIT is for some, so that each of
 * several drainers is woken only by its own. A reader arms a ring's bell before
 * it looks at the ring. A writer that misses that rings at its next segment or drop.
 *
 * All of this is static, and not part of a recording, because the kernel can still
 * touch an irq_work for a moment after it has been waited for.
 */
#include <linux/irq_work.h>
#include <linux/sched/signal.h>

#include "mute.h"
#include "ring.h"
#include "wake.h"

struct bell {
	struct irq_work work;
	bool armed;
};

struct drainer {
	struct wait_queue_entry entry;
	const struct cpumask *cpus;
};

static DECLARE_WAIT_QUEUE_HEAD(pollers);
/* Woken with a bell as the key, or with none to wake all. */
static DECLARE_WAIT_QUEUE_HEAD(drainers);

static void bell_ring(struct irq_work *work)
{
	wake_up_poll(&pollers, EPOLLIN | EPOLLRDNORM);
	__wake_up(&drainers, TASK_NORMAL, 0, container_of(work, struct bell, work));
}

static DEFINE_PER_CPU_ALIGNED(struct bell, bells);

/* A module's per-CPU data is not relocated, so it cannot start with a pointer. */
void __init ksled_wake_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		init_irq_work(per_cpu_ptr(&bells.work, cpu), bell_ring);
}

static void fired_ring(struct irq_work *work)
{
	ksled_wake_news();
}

static DEFINE_IRQ_WORK(fired_work, fired_ring);

/* The machine is being suspended, and the interrupt controller may be off. */
static bool suspended;

/*
 * Work that is queued on a CPU that is going offline may not run until it is back. If its
 * interrupt is lost in a suspend, that CPU runs no such work, or anyone else's, ever again.
 */
bool ksled_can_wake(void)
{
	return cpu_active(raw_smp_processor_id()) && !READ_ONCE(suspended);
}

static void queue_muted(struct irq_work *work)
{
	unsigned long irqs = ksled_mute_begin();

	irq_work_queue(work);
	ksled_mute_end(irqs);
}

/* This CPU's ring is worth draining. */
void ksled_wake_drainer(void)
{
	struct bell *bell = raw_cpu_ptr(&bells);

	if (READ_ONCE(bell->armed) && ksled_can_wake()) {
		WRITE_ONCE(bell->armed, false);
		queue_muted(&bell->work);
	}
}

/* A trigger has fired. This CPU must be able to wake. */
void ksled_wake_fired(void)
{
	queue_muted(&fired_work);
}

/* A suspend begins or ends, on the one CPU that runs. A trigger may have fired during it. */
void ksled_wake_suspend(bool begins)
{
	if (xchg(&suspended, begins) && !begins)
		ksled_wake_fired();
}

void ksled_wake_news(void)
{
	wake_up_poll(&pollers, EPOLLPRI);
}

void ksled_wake_stopped(void)
{
	wake_up_all(&drainers);
}

/* The rings must be stopped, and their writers gone. On PREEMPT_RT a sync takes a grace period. */
void ksled_wake_sync(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		if (irq_work_is_busy(per_cpu_ptr(&bells.work, cpu)))
			irq_work_sync(per_cpu_ptr(&bells.work, cpu));
	irq_work_sync(&fired_work);
}

/* All are armed, whatever is found: an edge-triggered epoll does not look again. */
static bool arm_and_look(const struct cpumask *cpus)
{
	int cpu;

	for_each_cpu(cpu, cpus)
		WRITE_ONCE(per_cpu(bells.armed, cpu), true);
	for_each_cpu(cpu, cpus)
		if (ksled_ring_readable(cpu))
			return true;
	return false;
}

void ksled_wait_poll(struct file *file, poll_table *table)
{
	poll_wait(file, &pollers, table);
}

/* After ksled_wait_poll(): is some ring worth draining? */
bool ksled_wait_poll_rings(void)
{
	return arm_and_look(cpu_possible_mask);
}

static int drainer_wake(struct wait_queue_entry *entry, unsigned int mode, int sync, void *bell)
{
	int cpu;

	for_each_cpu(cpu, container_of(entry, struct drainer, entry)->cpus)
		if (!bell || bell == per_cpu_ptr(&bells, cpu))
			return woken_wake_function(entry, mode, sync, NULL);
	return 0;
}

/* @cpus must be possible ones, and at least one. */
int ksled_wait_rings(const struct cpumask *cpus, u32 timeout_ms)
{
	struct drainer drainer = { .entry.private = current, .cpus = cpus };
	long left = msecs_to_jiffies(timeout_ms);
	int err = 0;

	drainer.entry.func = drainer_wake;
	add_wait_queue(&drainers, &drainer.entry);
	while (!err) {
		if (ksled_ring_stopped(cpumask_first(cpus)))
			err = -ESHUTDOWN;
		else if (arm_and_look(cpus))
			break;
		else if (!left)
			err = -ETIMEDOUT;
		else if (signal_pending(current))
			err = -EINTR;
		else
			left = wait_woken(&drainer.entry, TASK_INTERRUPTIBLE, left);
	}
	remove_wait_queue(&drainers, &drainer.entry);
	return err;
}
