// SPDX-License-Identifier: GPL-2.0
/*
 * Register and unregister ftrace ops without waiting for Tasks RCU, which a
 * thread that never sleeps holds up for good. See quiesce.c.
 *
 * ftrace waits for it, under its own lock, when it unregisters an ops that it
 * has marked DYNAMIC: one that may be freed. Its own ops are not so marked, and
 * ours lose the mark just before they go. The caller must then do what ftrace
 * would have done, and keep the ops until after ksled_quiesce(). None of ours has
 * a trampoline of its own, which only ftrace could free.
 *
 * Registering a direct call replaces ftrace's table of those, and the old one is
 * freed after Tasks RCU. Before Linux 6.10 the caller waits for that, with the
 * work done and no lock held, so there a worker makes the call and is left behind.
 */
#include <linux/semaphore.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include "base/kernel.h"
#include "base/ksled.h"
#include "ops.h"
#include "quiesce.h"

/* How many old tables, and workers, may be waiting for a grace period. */
#define MAX_PENDING	64

/**
 * struct registration - of a direct call, until ftrace has freed the table that it replaced
 * @ops: What to register. The worker does not touch it once ftrace has.
 * @addr: What ftrace is to call.
 * @work: Makes the call.
 * @worker: The task that runs @work.
 * @nudge: Keeps @worker from being taken for a hung task, which can be set to panic.
 * @done: The call has returned @err.
 * @err: Its result.
 * @rcu: Gives its place among the pending ones back.
 * @ref: One for the caller, and one for the worker.
 */
struct registration {
	struct ftrace_ops *ops;
	unsigned long addr;
	struct work_struct work;
	struct task_struct *worker;
	struct delayed_work nudge;
	struct completion done;
	int err;
	struct rcu_head rcu;
	struct kref ref;
};

/* Registrations outlast whoever made them, so these belong to the module. */
static struct semaphore places = __SEMAPHORE_INITIALIZER(places, MAX_PENDING);
static struct workqueue_struct *workers;

/* Grace periods that are merely slow are waited for, but not twice in vain. */
static bool place_take(void)
{
	static bool stalled;

	lockdep_assert_held(&ksled_lock);

	if (stalled ? !down_trylock(&places) : !down_timeout(&places, HZ)) {
		stalled = false;
		return true;
	}
	if (!stalled)
		pr_notice("some task never sleeps, so entries are traced by a slower route until it does\n");
	stalled = true;
	return false;
}

static void registration_free(struct rcu_head *rcu)
{
	kfree(container_of(rcu, struct registration, rcu));
	up(&places);
}

static void registration_release(struct kref *ref)
{
	call_rcu_tasks(&container_of(ref, struct registration, ref)->rcu, registration_free);
}

static void nudge_fn(struct work_struct *work)
{
	struct registration *reg = container_of(work, struct registration, nudge.work);

	wake_up_process(reg->worker);
	schedule_delayed_work(&reg->nudge, HZ);
}

static void register_fn(struct work_struct *work)
{
	struct registration *reg = container_of(work, struct registration, work);

	reg->worker = current;
	schedule_delayed_work(&reg->nudge, HZ);
	reg->err = ksled_direct_register(reg->ops, reg->addr);
	complete(&reg->done);
	cancel_delayed_work_sync(&reg->nudge);
	kref_put(&reg->ref, registration_release);
}

/* Returns as soon as the outcome is known. ftrace sets DIRECT, under its mutex, for its attempt. */
static int register_by_worker(struct registration *reg)
{
	unsigned long flags;

	init_completion(&reg->done);
	INIT_DELAYED_WORK(&reg->nudge, nudge_fn);
	INIT_WORK(&reg->work, register_fn);
	kref_get(&reg->ref);
	queue_work(workers, &reg->work);

	while (!wait_for_completion_timeout(&reg->done, 1)) {
		flags = ksled_direct_flags(reg->ops);
		if (flags & FTRACE_OPS_FL_DIRECT)
			return flags & FTRACE_OPS_FL_ENABLED ? 0 : -EBUSY;
	}
	return reg->err;
}

/* Have the entries in the filter of @ops call @addr. After a failure, @ops can be freed. */
int ksled_ops_add_direct(struct ftrace_ops *ops, unsigned long addr)
{
	struct registration *reg = kzalloc(sizeof(*reg), GFP_KERNEL);
	int err;

	if (!reg)
		return -ENOMEM;
	if (!place_take()) {
		kfree(reg);
		return -EAGAIN;
	}
	reg->ops = ops;
	reg->addr = addr;
	kref_init(&reg->ref);
	err = KSLED_DIRECT_REGISTER_WAITS ? register_by_worker(reg) : ksled_direct_register(ops, addr);
	kref_put(&reg->ref, registration_release);

	/* It may have been on ftrace's list for a moment. */
	if (err)
		ksled_quiesce_atomic();
	return err;
}

/*
 * Make walks of ftrace's list pass over @ops. Unregistering a direct call clears
 * its callback, and a walk that met that would shut ftrace down. So this, and
 * then ksled_quiesce_atomic(), must come before ksled_ops_remove_direct().
 */
void ksled_ops_mute(struct ftrace_ops *ops)
{
	WRITE_ONCE(ops->flags, ops->flags | FTRACE_OPS_FL_STUB);
}

static void ops_make_static(struct ftrace_ops *ops)
{
	WRITE_ONCE(ops->flags, ops->flags & ~FTRACE_OPS_FL_DYNAMIC);
}

int ksled_ops_remove_direct(struct ftrace_ops *ops, unsigned long addr)
{
	ops_make_static(ops);
	return ksled_direct_unregister(ops, addr);
}

/* Register an ordinary callback that is passed the registers. */
int ksled_ops_add(struct ftrace_ops *ops)
{
	/* As for a direct call, this keeps ftrace from allocating one. */
	ops->trampoline = ksled_ftrace_regs_caller();
	return register_ftrace_function(ops);
}

void ksled_ops_remove(struct ftrace_ops *ops)
{
	ops_make_static(ops);
	unregister_ftrace_function(ops);
}

int __init ksled_ops_init(void)
{
	workers = alloc_workqueue(KBUILD_MODNAME, WQ_UNBOUND, 0);
	return workers ? 0 : -ENOMEM;
}

/* The one wait for Tasks RCU: the workers and the callbacks are ksled's code. */
void ksled_ops_uninit(void)
{
	destroy_workqueue(workers);
	ksled_rcu_barrier_tasks();
}
