// SPDX-License-Identifier: GPL-2.0
/*
 * Tasks that are still in the target of a wrapper after its sled has been restored.
 *
 * Such a task can sleep there for ever, so nothing waits for it. It keeps the stubs that
 * it will return to, and ksled.ko with them. No task can enter such a wrapper any more,
 * so one search of all stacks finds them all. After that only those are looked at, at
 * growing intervals, until they have returned or died.
 *
 * Interrupts are left to the grace period that comes before any stub is freed.
 */
#include <linux/cpu.h>
#include <linux/delay.h>
#include <linux/module.h>
#include <linux/sched/task.h>
#include <linux/slab.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

#include "base/kernel.h"
#include "base/util.h"
#include "linger.h"
#include "look.h"
#include "reclaim.h"
#include "stub.h"

#define FIRST_JIFFIES	(HZ / 50)
#define MOST_JIFFIES	(HZ / 2)

struct lingerer {
	struct list_head node;
	struct task_struct *task;
};

/**
 * struct sighting - one look at one task
 * @task: Which.
 * @done: The look has succeeded.
 * @holds: It will return to a retired stub.
 * @on_its_way: It may be about to call a target.
 */
struct sighting {
	struct task_struct *task;
	bool done;
	bool holds;
	bool on_its_way;
};

static void linger_work_fn(struct work_struct *work);
static DECLARE_DELAYED_WORK(linger_work, linger_work_fn);
/* They outlast the recordings that made their wrappers. ksled_lock covers these three. */
static LIST_HEAD(lingerers);
static unsigned long interval;
static bool pinned;

static bool note_address(void *data, unsigned long addr, enum ksled_sighting how)
{
	u32 caller = ksled_stub_returned_to(addr);
	struct sighting *sighting = data;

	if (caller || how == KSLED_SEEN_HOOKED)
		sighting->holds |= ksled_stub_hold(caller);
	else if (how == KSLED_SEEN)
		sighting->on_its_way |= ksled_is_tracer_text(addr);
	return false;
}

/* Nothing in a stub or the recorder sleeps, so in a task that does, that was a stale word. */
static void look(struct sighting *sighting)
{
	sighting->on_its_way = false;
	if (READ_ONCE(sighting->task->__state) != TASK_DEAD)
		ksled_look_at_stack(sighting->task, note_address, sighting);
	sighting->done = !sighting->on_its_way || !sighting->task->on_rq;
}

/* Returns 1 if @task is running, and must be interrupted instead. */
static int look_at_pinned(struct task_struct *task, void *sighting)
{
	if (ksled_task_is_on_cpu(task))
		return 1;
	look(sighting);
	return 0;
}

static void look_at_interrupted(void *data)
{
	struct sighting *sighting = data;

	if (current == sighting->task)
		look(sighting);
}

/* Hold the stubs that @task will return to, and return whether there are any. */
static bool task_lingers(struct task_struct *task)
{
	struct sighting sighting = { task };
	u32 pause_us = 0;

	for (;;) {
		if (task == current) {
			ksled_look_at_stack(task, note_address, &sighting);
			return sighting.holds;
		}
		if (ksled_task_call(task, look_at_pinned, &sighting))
			smp_call_function_single(task_cpu(task), look_at_interrupted, &sighting, true);
		if (sighting.done)
			return sighting.holds;
		/* The pause varies, so as not to keep step with a loop of traced calls. */
		pause_us = (pause_us + 37) % USEC_PER_MSEC;
		usleep_range(pause_us + 20, pause_us + 50);
	}
}

/* The idle task of a CPU that has gone offline never returns to anything. */
static bool task_is_stopped_idle(struct task_struct *task)
{
	return !task->pid && !cpu_online(task_cpu(task));
}

void ksled_linger_recheck(void)
{
	struct lingerer *lingerer, *next;

	cpus_read_lock();
	list_for_each_entry_safe(lingerer, next, &lingerers, node) {
		if (!task_is_stopped_idle(lingerer->task) && task_lingers(lingerer->task))
			continue;
		list_del(&lingerer->node);
		put_task_struct(lingerer->task);
		kfree(lingerer);
	}
	cpus_read_unlock();
}

static void consider(struct task_struct *task)
{
	struct lingerer *lingerer;

	if (!task_lingers(task))
		return;
	list_for_each_entry(lingerer, &lingerers, node)
		if (lingerer->task == task)
			return;
	lingerer = kmalloc(sizeof(*lingerer), GFP_KERNEL | __GFP_NOFAIL);
	lingerer->task = get_task_struct(task);
	list_add_tail(&lingerer->node, &lingerers);
}

/* Hold the retired stubs that any task will return to. Returns whether there are any. */
bool ksled_linger_search(void)
{
	struct task_struct *task;
	int cpu, next, pass;

	lockdep_assert_held(&ksled_lock);

	ksled_linger_recheck();
	/* A thread that calls exec takes its leader's pid, and so can slip past one pass. */
	for (pass = 0; pass < 2; pass++) {
		for (next = 1; (task = ksled_task_get_next(&next)); cond_resched()) {
			consider(task);
			put_task_struct(task);
		}
	}
	cpus_read_lock();
	for_each_online_cpu(cpu)
		consider(ksled_idle_task_of(cpu));
	cpus_read_unlock();
	if (list_empty(&lingerers))
		return false;

	if (!pinned)
		__module_get(THIS_MODULE);
	pinned = true;
	interval = FIRST_JIFFIES;
	cancel_delayed_work(&linger_work);
	schedule_delayed_work(&linger_work, interval);
	return true;
}

static void linger_work_fn(struct work_struct *work)
{
	mutex_lock(&ksled_lock);
	if (ksled_stubs_recheck())
		ksled_stubs_reclaim();
	if (!list_empty(&lingerers)) {
		interval = min_t(unsigned long, 2 * interval, MOST_JIFFIES);
		schedule_delayed_work(&linger_work, interval);
	} else if (pinned) {
		pinned = false;
		/* If this lets rmmod in, it waits for the work. */
		module_put(THIS_MODULE);
	}
	mutex_unlock(&ksled_lock);
}

void ksled_linger_describe(struct ksled_info *info)
{
	struct lingerer *lingerer;

	list_for_each_entry(lingerer, &lingerers, node) {
		if (info->nr_lingering++)
			continue;
		info->lingering_pid = task_pid_vnr(lingerer->task);
		get_task_comm(info->lingering_comm, lingerer->task);
	}
}

void ksled_linger_uninit(void)
{
	cancel_delayed_work_sync(&linger_work);
}
