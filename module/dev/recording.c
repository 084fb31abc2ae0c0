// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a recording. It begins with KSLED_IOC_CONFIGURE, can be started and
 * stopped any number of times, and ends when its file is closed.
 *
 * Sleds and probes use it without a lock. So it is freed only after its sleds have been
 * restored, its probes unregistered, and every task seen to have left them both.
 */
#include <linux/pid.h>
#include <linux/slab.h>

#include "consumer/profile.h"
#include "consumer/trace.h"
#include "patch/quiesce.h"
#include "patch/reclaim.h"
#include "patch/select.h"
#include "recording.h"
#include "runtime/census.h"
#include "runtime/done.h"
#include "runtime/probes.h"
#include "runtime/task.h"
#include "runtime/wakeup.h"

/* The one that exists, so that a second can be refused, and be told by whom. */
static struct ksled_recording *existing;

static int recording_init(struct ksled_recording *rec, const struct ksled_config *config)
{
	int err;

	rec->flags = config->flags;
	INIT_LIST_HEAD(&rec->owners);
	rec->stacks.owners = &rec->owners;
	get_task_comm(rec->holder_comm, current->group_leader);
	ksled_clocks_init(&rec->clocks);
	rec->tasks = ksled_tasks_create();
	if (!rec->tasks)
		return -ENOMEM;
	err = ksled_scope_init(&rec->scope, rec->flags) ?: ksled_done_init(rec) ?:
	      ksled_census_init(rec) ?: ksled_wakeups_init(rec);
	if (!err && rec->ops->init)
		err = rec->ops->init(rec, config);
	return err ?: ksled_probes_register(rec);
}

struct ksled_recording *ksled_recording_create(struct ksled_config *config)
{
	const struct ksled_recording_ops *ops =
		config->flags & KSLED_RECORD_PROFILE ? &ksled_profile_ops : &ksled_trace_ops;
	struct ksled_recording *rec;
	int err;

	lockdep_assert_held(&ksled_lock);

	if (config->flags & ~ops->flags || config->padding || !ops->settle(config))
		return ERR_PTR(-EINVAL);
	if (existing)
		return ERR_PTR(-EBUSY);
	rec = kvzalloc(ops->size, GFP_KERNEL);
	if (!rec)
		return ERR_PTR(-ENOMEM);

	rec->ops = ops;
	err = recording_init(rec, config);
	if (err) {
		ksled_recording_destroy(rec);
		return ERR_PTR(err);
	}
	existing = rec;
	return rec;
}

static void recording_halt(struct ksled_recording *rec)
{
	WRITE_ONCE(rec->running, false);
	rec->ops->halt(rec);
	ksled_shortcuts_end();
}

void ksled_recording_destroy(struct ksled_recording *rec)
{
	struct ksled_owner *owner, *next;

	lockdep_assert_held(&ksled_lock);

	list_for_each_entry(owner, &rec->owners, sibling)
		ksled_select_drop(owner, false);
	recording_halt(rec);
	/* A task that exits before the search comes to it is noted by a probe. */
	ksled_stubs_search();
	ksled_probes_unregister(rec);
	/* This waits for the tasks that are still in a stub, the recorder or a probe. */
	ksled_stubs_reclaim();

	rec->ops->uninit(rec);
	list_for_each_entry_safe(owner, next, &rec->owners, sibling)
		ksled_owner_destroy(owner);
	ksled_clocks_uninit(&rec->clocks);
	ksled_shortcuts_reset();
	ksled_stacks_uninit(&rec->stacks);
	ksled_wakeups_uninit(rec);
	ksled_census_uninit(rec);
	ksled_done_uninit(rec);
	ksled_scope_uninit(&rec->scope);
	ksled_tasks_destroy(rec->tasks);
	kvfree(rec);
	existing = NULL;
}

/* Returns an owner that lasts as long as @rec does, or NULL. */
struct ksled_owner *ksled_recording_add_text(struct ksled_recording *rec, struct ksled_text *text,
					     u32 first_function, u32 first_sled)
{
	struct ksled_owner *owner = ksled_owner_create(&rec->ops->consumer, text, first_function,
						       first_sled);

	if (owner) {
		owner->recording = rec;
		owner->exact = rec->flags & KSLED_RECORD_EXACT;
		/* A panic reads the list without the lock. */
		list_add_tail_rcu(&owner->sibling, &rec->owners);
	}
	return owner;
}

void ksled_recording_start(struct ksled_recording *rec)
{
	if (rec->running)
		return;
	ksled_census_prepare(rec);
	ksled_stacks_forget(&rec->stacks);
	/* Pairs with ksled_done_work(). */
	smp_store_release(&rec->running, true);
	rec->ops->start(rec);
	rec->has_run = true;
}

void ksled_recording_stop(struct ksled_recording *rec)
{
	if (!rec->running)
		return;
	rec->ops->finish(rec);
	recording_halt(rec);
	ksled_quiesce();
}

void ksled_recording_describe(struct ksled_info *info)
{
	info->features = ksled_trace_ops.flags | ksled_profile_ops.flags;
	info->min_ring_bytes = KSLED_MIN_RING_BYTES;
	info->max_ring_bytes = KSLED_MAX_RING_BYTES;
	if (existing) {
		info->recorder_pid = pid_vnr(existing->scope.own_process);
		strscpy_pad(info->recorder_comm, existing->holder_comm, sizeof(info->recorder_comm));
	}
}
