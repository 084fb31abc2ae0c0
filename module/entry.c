// SPDX-License-Identifier: GPL-2.0
/*
 * Have ftrace call the recorder from the entries of the marked functions.
 * ftrace owns those bytes, and shuts down if anyone else writes them.
 *
 * The fast route is a direct call. Functions are registered in batches, and the
 * filter of a registered batch must never change: ftrace does not keep its table
 * of direct calls in step, and an empty filter means every function there is.
 *
 * The slow route is an ordinary callback, whose filter can change. It serves
 * entries that have another direct caller, such as BPF. It also carries the
 * rest of a batch while that is registered again without some function:
 *
 *	add the survivors to the slow route
 *	unregister the batch
 *	register the survivors as a new batch
 *	wait for each CPU that is walking ftrace's list of ops
 *	take them off the slow route
 *
 * While both routes serve an entry, the call must be recorded once. ftrace runs
 * the newest ops first, and the slow one is older than any batch. So it can see
 * whether this very call is about to go to the recorder, and then does nothing.
 */
#include <linux/delay.h>
#include <linux/slab.h>

#include "client.h"
#include "entry.h"
#include "hit.h"
#include "kernel.h"
#include "ops.h"
#include "shadow.h"
#include "stage.h"
#include "variant.h"

struct ksled_batch {
	struct ftrace_ops ops;
	struct list_head node;
	unsigned long recorder;
	bool doomed;
};

static void notrace slow_callback(unsigned long ip, unsigned long parent_ip,
				  struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct pt_regs *regs = ftrace_get_regs(fregs);

	if (regs && !ksled_recorder_owns(regs->orig_ax))
		ksled_hit_slow_entry(ksled_shadow_get(ip), regs);
}

static struct ftrace_ops slow_ops;

/* The functions that are on either route. slow_ops is registered while there are any. */
static unsigned long nr_patched;

/* Never called. It is in the slow route's filter so that this is never empty. */
static noinline void slow_anchor(void)
{
	barrier();
}

static int slow_start(void)
{
	int err;

	/*
	 * From scratch, as ftrace_free_filter() leaves dangling pointers. PERMANENT
	 * keeps the ftrace_enabled sysctl from silently taking entries away.
	 */
	memset(&slow_ops, 0, sizeof(slow_ops));
	slow_ops.func = slow_callback;
	slow_ops.flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_PERMANENT;

	err = ftrace_set_filter_ip(&slow_ops, (unsigned long)slow_anchor, 0, 1);
	if (err)
		return err;
	err = ksled_ops_add(&slow_ops);
	if (err)
		ftrace_free_filter(&slow_ops);

	/* EBUSY is kernel.ftrace_enabled=0. Report it as ftrace does when it has shut down. */
	return err == -EBUSY ? -ENODEV : err;
}

typedef bool (*pick_fn)(const struct ksled_func *func);

static u32 gather_entries(struct ksled_target *target, pick_fn pick)
{
	struct ksled_func *func;
	u32 count = 0;

	ksled_for_each_func(func, target)
		if (pick(func))
			target->ips[count++] = func->entry;
	return count;
}

static int slow_change(struct ksled_target *target, pick_fn pick, bool slow)
{
	u32 i, count = gather_entries(target, pick);
	int err;

	if (!count)
		return 0;
	err = ftrace_set_filter_ips(&slow_ops, target->ips, count, !slow, 0);
	if (err)
		return err;
	for (i = 0; i < count; i++)
		ksled_target_func_at(target, target->ips[i])->slow = slow;
	return 0;
}

/* ftrace allocates even to remove, and text may be freed as soon as we return. */
static void slow_remove(struct ksled_target *target, pick_fn pick)
{
	while (slow_change(target, pick, false) == -ENOMEM)
		msleep(20);
}

/* The recorder returns to the address on the stack, so a livepatch may change that. */
static int batch_allow_ipmodify(KSLED_OPS_FUNC_ARGS)
{
	return 0;
}

static void batch_free(struct ksled_batch *batch)
{
	ftrace_free_filter(&batch->ops);
	kfree(batch);
}

static int batch_register(struct ksled_target *target, u32 count, unsigned long recorder)
{
	struct ksled_batch *batch;
	int err;

	batch = kzalloc(sizeof(*batch), GFP_KERNEL);
	if (!batch)
		return -ENOMEM;
	batch->ops.ops_func = batch_allow_ipmodify;
	batch->recorder = recorder;

	err = ftrace_set_filter_ips(&batch->ops, target->ips, count, 0, 1);
	if (!err)
		err = ksled_ops_add_direct(&batch->ops, recorder);
	if (err) {
		batch_free(batch);
		return err;
	}
	while (count--)
		ksled_target_func_at(target, target->ips[count])->batch = batch;
	return 0;
}

/* The batch must be muted. It is added to @gone, to be freed once no task is left in ftrace. */
static void batch_unregister(struct ksled_target *target, struct ksled_batch *batch,
			     struct list_head *gone)
{
	struct ksled_func *func;

	ksled_for_each_func(func, target)
		if (func->batch == batch)
			func->batch = NULL;

	/* This fails only if ftrace has shut itself down. It then still has the ops. */
	if (ksled_ops_remove_direct(&batch->ops, batch->recorder)) {
		pr_err("%s: ftrace cannot restore entries, so ksled must stay loaded\n",
		       target->name);
		__module_get(THIS_MODULE);
		return;
	}
	list_add(&batch->node, gone);
}

/* Unregister each batch that has a marked function. */
static void batches_unregister(struct ksled_target *target, struct list_head *gone)
{
	struct ksled_func *func;

	ksled_for_each_func(func, target)
		if (func->marked && func->batch)
			ksled_ops_mute(&func->batch->ops);
	ksled_quiesce_atomic();
	ksled_for_each_func(func, target)
		if (func->marked && func->batch)
			batch_unregister(target, func->batch, gone);
}

/*
 * Put on the fast route what @pick chooses, unless it is another owner's or has a
 * direct caller. Init text gets batches of its own, so that they can go whole when
 * it does. Failure is no error: what has no batch afterwards takes the slow route.
 */
static void batches_register(struct ksled_view *view, pick_fn pick)
{
	struct ksled_target *target = view->target;
	struct ksled_func *func, *last;
	u32 group, count;

	for (group = 0; group < 4; group++) {
		bool init = group & 1, watched = group & 2;

		count = 0;
		ksled_for_each_func(func, target) {
			if (!pick(func) || (func->owner && func->owner != view) ||
			    !!(func->flags & KSLED_FUNC_INIT) != init ||
			    func->watched != watched || ksled_direct_caller(func->entry))
				continue;
			target->ips[count++] = func->entry;
			last = func;
		}
		if (count)
			batch_register(target, count,
				       ksled_recorder_for_entry(view->client->recorder, last));
	}
}

/* XRay's entries are sites. */
static bool is_marked(const struct ksled_func *func)
{
	return func->marked && !(func->flags & KSLED_FUNC_XRAY);
}

static bool is_marked_without_batch(const struct ksled_func *func)
{
	return is_marked(func) && !func->batch;
}

static bool is_marked_and_slow(const struct ksled_func *func)
{
	return func->marked && func->slow;
}

static bool is_survivor(const struct ksled_func *func)
{
	return !func->marked && func->batch && func->batch->doomed;
}

static bool is_carried(const struct ksled_func *func)
{
	return !func->marked && func->slow;
}

static bool is_on_both_routes(const struct ksled_func *func)
{
	return func->batch && func->slow;
}

/* Make the records of @view's marked functions show whether those are selected. */
void ksled_entries_relabel(const struct ksled_view *view)
{
	struct ksled_func *func;

	ksled_for_each_func(func, view->target)
		if (is_marked(func) && func->owner == view)
			ksled_shadow_set(func->entry, ksled_what_for_entry(view, func));
}

int ksled_entries_patch(struct ksled_view *view)
{
	struct ksled_stage stage = { .began = rdtsc_ordered() };
	struct ksled_target *target = view->target;
	struct ksled_func *func;
	u32 count = 0;
	int err;

	ksled_for_each_func(func, target) {
		if (!is_marked(func))
			continue;
		err = ksled_shadow_prepare(func->entry);
		if (err)
			return err;
		count++;
	}
	if (!count)
		return 0;
	if (!nr_patched) {
		err = slow_start();
		if (err)
			return err;
	}
	nr_patched += count;

	ksled_for_each_func(func, target)
		if (is_marked(func))
			ksled_shadow_set(func->entry, ksled_what_for_entry(view, func));
	batches_register(view, is_marked);
	err = slow_change(target, is_marked_without_batch, true);
	if (err) {
		ksled_entries_restore(view);
		return err;
	}
	stage.sleds = count;
	stage.bytes = count * MCOUNT_INSN_SIZE;
	stage.instructions = count;
	ksled_stage_end(&stage, target->name, "commit");
	return 0;
}

static void batches_doom(struct ksled_target *target, bool doomed)
{
	struct ksled_func *func;

	ksled_for_each_func(func, target)
		if (func->marked && func->batch)
			func->batch->doomed = doomed;
}

/* Can fail, with nothing changed, only if a batch has functions that are not marked. */
int ksled_entries_restore(struct ksled_view *view)
{
	struct ksled_target *target = view->target;
	u32 count = gather_entries(target, is_marked);
	struct ksled_batch *batch, *next;
	struct ksled_func *func;
	LIST_HEAD(gone);
	bool rebuild;
	int err;

	if (!count)
		return 0;
	batches_doom(target, true);
	rebuild = gather_entries(target, is_survivor);
	err = slow_change(target, is_survivor, true);
	if (err) {
		batches_doom(target, false);
		return err;
	}

	slow_remove(target, is_marked_and_slow);
	batches_unregister(target, &gone);
	nr_patched -= count;
	if (!nr_patched)
		ksled_ops_remove(&slow_ops);
	if (rebuild)
		batches_register(view, is_carried);

	/*
	 * For the tasks that are on their way from these entries, and for walks of
	 * ftrace's list. One that began before a new batch was listed has only the slow route.
	 */
	ksled_quiesce();
	slow_remove(target, is_on_both_routes);
	if (!nr_patched)
		ftrace_free_filter(&slow_ops);
	list_for_each_entry_safe(batch, next, &gone, node)
		batch_free(batch);

	ksled_for_each_func(func, target)
		if (is_marked(func))
			ksled_shadow_set(func->entry, 0);
	return 0;
}
