// SPDX-License-Identifier: GPL-2.0
/*
 * Have ftrace call the recorder from the entries of functions.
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
 * the newest ops first, and a consumer's slow one is older than its batches. So it can
 * see whether this very call is about to go to the recorder, and then does nothing.
 */
#include <linux/delay.h>
#include <linux/slab.h>

#include "arch/x86/recorder.h"
#include "arch/x86/shadow.h"
#include "base/kernel.h"
#include "base/stage.h"
#include "entry.h"
#include "ops.h"
#include "quiesce.h"

struct ksled_batch {
	struct ftrace_ops ops;
	struct list_head node;
	unsigned long recorder;
	u32 count;
	bool doomed;
};

/* The entries of all batches. ftrace has one table for them, so this is global too. */
static u32 nr_direct;

/* One change of an owner's entries. */
struct change {
	struct ksled_owner *owner;
	const unsigned long *funcs;
};

typedef bool (*pick_fn)(const struct change *change, u32 func);

/* XRay's entries are sleds, as are the calls of a callee, and no concern of ftrace's. */
static bool is_changed(const struct change *change, u32 func)
{
	return test_bit(func, change->funcs) && test_bit(func, change->owner->patched) &&
	       !(change->owner->text->funcs[func].flags & KSLED_FUNC_XRAY) &&
	       !change->owner->text->caller;
}

static bool is_changed_without_batch(const struct change *change, u32 func)
{
	return is_changed(change, func) && !change->owner->batches[func];
}

static bool is_changed_and_slow(const struct change *change, u32 func)
{
	return test_bit(func, change->funcs) && test_bit(func, change->owner->slow);
}

static bool is_survivor(const struct change *change, u32 func)
{
	const struct ksled_batch *batch = change->owner->batches[func];

	return !test_bit(func, change->funcs) && batch && batch->doomed;
}

static bool is_carried(const struct change *change, u32 func)
{
	return !test_bit(func, change->funcs) && test_bit(func, change->owner->slow);
}

static bool is_on_both_routes(const struct change *change, u32 func)
{
	return change->owner->batches[func] && test_bit(func, change->owner->slow);
}

#define for_each_picked(func, change, pick)					\
	for ((func) = next_picked(change, pick, 0); (func) != KSLED_NO_FUNC;	\
	     (func) = next_picked(change, pick, (func) + 1))

static u32 next_picked(const struct change *change, pick_fn pick, u32 func)
{
	for (; func < change->owner->text->nr_funcs; func++)
		if (pick(change, func))
			return func;
	return KSLED_NO_FUNC;
}

/* Put the entries of the picked functions in the owner's @ips, and return their number. */
static u32 gather_entries(const struct change *change, pick_fn pick)
{
	u32 func, count = 0;

	for_each_picked(func, change, pick)
		change->owner->ips[count++] = change->owner->text->funcs[func].entry;
	return count;
}

static void notrace slow_callback(unsigned long ip, unsigned long parent_ip,
				  struct ftrace_ops *ops, struct ftrace_regs *fregs)
{
	struct pt_regs *regs = ftrace_get_regs(fregs);

	if (regs && !ksled_ftrace_calls_recorder(regs))
		container_of(ops, struct ksled_slow_route, ops)->enter(ksled_shadow_get(ip), regs);
}

/* Never called. It is in the slow route's filter so that this is never empty. */
static noinline void slow_anchor(void)
{
	barrier();
}

static int slow_start(struct ftrace_ops *ops)
{
	int err;

	/*
	 * From scratch, as ftrace_free_filter() leaves dangling pointers. PERMANENT
	 * keeps the ftrace_enabled sysctl from silently taking entries away.
	 */
	memset(ops, 0, sizeof(*ops));
	ops->func = slow_callback;
	ops->flags = FTRACE_OPS_FL_SAVE_REGS | FTRACE_OPS_FL_PERMANENT;

	err = ftrace_set_filter_ip(ops, (unsigned long)slow_anchor, 0, 1);
	if (err)
		return err;
	err = ksled_ops_add(ops);
	if (err)
		ftrace_free_filter(ops);

	/* EBUSY is kernel.ftrace_enabled=0. Report it as ftrace does when it has shut down. */
	return err == -EBUSY ? -ENODEV : err;
}

static int slow_change(const struct change *change, pick_fn pick, bool slow)
{
	struct ksled_owner *owner = change->owner;
	u32 func, count = gather_entries(change, pick);
	int err;

	if (!count)
		return 0;
	err = ftrace_set_filter_ips(&owner->consumer->slow->ops, owner->ips, count, !slow, 0);
	if (err)
		return err;
	for_each_picked(func, change, pick)
		__assign_bit(func, owner->slow, slow);
	return 0;
}

/* ftrace allocates even to remove, and text may be freed as soon as we return. */
static void slow_remove(const struct change *change, pick_fn pick)
{
	while (slow_change(change, pick, false) == -ENOMEM)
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

/* Have the first @count of the owner's @ips call @recorder, if that can be done. */
static void batch_register(struct ksled_owner *owner, u32 count, unsigned long recorder)
{
	const struct ksled_text *text = owner->text;
	struct ksled_batch *batch;

	count = min(count, KSLED_MAX_DIRECT - nr_direct);
	batch = count ? kzalloc(sizeof(*batch), GFP_KERNEL) : NULL;
	if (!batch)
		return;
	batch->ops.ops_func = batch_allow_ipmodify;
	batch->recorder = recorder;

	if (ftrace_set_filter_ips(&batch->ops, owner->ips, count, 0, 1) ||
	    ksled_ops_add_direct(&batch->ops, recorder)) {
		batch_free(batch);
		return;
	}
	batch->count = count;
	nr_direct += count;
	while (count--)
		owner->batches[ksled_text_func_at(text, owner->ips[count]) - text->funcs] = batch;
}

/* The batch must be muted. It is added to @gone, to be freed once no task is left in ftrace. */
static void batch_unregister(struct ksled_owner *owner, struct ksled_batch *batch,
			     struct list_head *gone)
{
	u32 func;

	for (func = 0; func < owner->text->nr_funcs; func++)
		if (owner->batches[func] == batch)
			owner->batches[func] = NULL;

	/* This fails only if ftrace has shut itself down. It then still has the ops. */
	if (ksled_ops_remove_direct(&batch->ops, batch->recorder)) {
		pr_err("%s: ftrace cannot restore entries, so ksled must stay loaded\n",
		       owner->text->source.name);
		__module_get(THIS_MODULE);
		return;
	}
	nr_direct -= batch->count;
	list_add(&batch->node, gone);
}

/* Unregister each batch that has one of @funcs. */
static void batches_unregister(struct ksled_owner *owner, const unsigned long *funcs,
			       struct list_head *gone)
{
	u32 func;

	ksled_for_each_in_set(func, funcs, owner)
		if (owner->batches[func])
			ksled_ops_mute(&owner->batches[func]->ops);
	ksled_quiesce_atomic();
	ksled_for_each_in_set(func, funcs, owner)
		if (owner->batches[func])
			batch_unregister(owner, owner->batches[func], gone);
}

/*
 * Put on the fast route what @pick chooses, unless it has a direct caller. Failure is
 * no error: what has no batch afterwards takes the slow route.
 *
 * A batch has one recorder. Init text gets batches of its own, so that they can go
 * whole when it does. So functions are grouped by a key, made of the recorder's address and
 * a bit for init text. Each pass registers one key, and finds the next higher one.
 */
static void batches_register(const struct change *change, pick_fn pick)
{
	unsigned long key, its_key, next, routine, recorder = 0;
	struct ksled_owner *owner = change->owner;
	const struct ksled_text *text = owner->text;
	u32 func, count;

	for (key = 0; key != ULONG_MAX; key = next) {
		next = ULONG_MAX;
		count = 0;
		for_each_picked(func, change, pick) {
			routine = ksled_routine(owner->consumer->route_entry(owner, func).variant,
						KSLED_FORM_ENTRY);
			its_key = routine << 1 | test_bit(func, text->init_funcs);
			if (its_key > key) {
				next = min(next, its_key);
			} else if (its_key == key && !ksled_direct_caller(text->funcs[func].entry)) {
				owner->ips[count++] = text->funcs[func].entry;
				recorder = routine;
			}
		}
		if (count)
			batch_register(owner, count, recorder);
	}
}

/* Give the entries the words that their consumer wants now. */
void ksled_entries_relabel(struct ksled_owner *owner, const unsigned long *funcs)
{
	struct change change = { owner, funcs };
	u32 func;

	for_each_picked(func, &change, is_changed)
		ksled_shadow_set(owner->text->funcs[func].entry,
				 owner->consumer->route_entry(owner, func).what);
}

int ksled_entries_patch(struct ksled_owner *owner, const unsigned long *funcs)
{
	struct ksled_stage stage = { .began = rdtsc_ordered() };
	struct ksled_slow_route *slow = owner->consumer->slow;
	struct change change = { owner, funcs };
	u32 i, count = gather_entries(&change, is_changed);
	int err = 0;

	if (!count)
		return 0;
	for (i = 0; i < count && !err; i++)
		err = ksled_shadow_prepare(owner->ips[i]);
	if (!err && !slow->nr_patched)
		err = slow_start(&slow->ops);
	if (err)
		return err;
	slow->nr_patched += count;

	ksled_entries_relabel(owner, funcs);
	batches_register(&change, is_changed);
	err = slow_change(&change, is_changed_without_batch, true);
	if (err) {
		ksled_entries_restore(owner, funcs);
		return err;
	}
	stage.sleds = count;
	stage.bytes = count * MCOUNT_INSN_SIZE;
	stage.instructions = count;
	ksled_stage_end(&stage, owner->text->source.name, "commit");
	return 0;
}

static void batches_doom(struct ksled_owner *owner, const unsigned long *funcs, bool doomed)
{
	u32 func;

	ksled_for_each_in_set(func, funcs, owner)
		if (owner->batches[func])
			owner->batches[func]->doomed = doomed;
}

/* Can fail, with nothing changed, only if a batch has functions that are not in @funcs. */
int ksled_entries_restore(struct ksled_owner *owner, const unsigned long *funcs)
{
	struct ksled_slow_route *slow = owner->consumer->slow;
	struct change change = { owner, funcs };
	u32 func, count = gather_entries(&change, is_changed);
	struct ksled_batch *batch, *next;
	LIST_HEAD(gone);
	bool rebuild;
	int err;

	if (!count)
		return 0;
	batches_doom(owner, funcs, true);
	rebuild = gather_entries(&change, is_survivor);
	err = slow_change(&change, is_survivor, true);
	if (err) {
		batches_doom(owner, funcs, false);
		return err;
	}

	slow_remove(&change, is_changed_and_slow);
	batches_unregister(owner, funcs, &gone);
	slow->nr_patched -= count;
	if (!slow->nr_patched)
		ksled_ops_remove(&slow->ops);
	if (rebuild)
		batches_register(&change, is_carried);

	/*
	 * For the tasks that are on their way from these entries, and for walks of
	 * ftrace's list. One that began before a new batch was listed has only the slow route.
	 */
	ksled_quiesce();
	slow_remove(&change, is_on_both_routes);
	if (!slow->nr_patched)
		ftrace_free_filter(&slow->ops);
	list_for_each_entry_safe(batch, next, &gone, node)
		batch_free(batch);

	for_each_picked(func, &change, is_changed)
		ksled_shadow_set(owner->text->funcs[func].entry, 0);
	return 0;
}
