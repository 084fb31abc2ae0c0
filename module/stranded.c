// SPDX-License-Identifier: GPL-2.0
/*
 * Sites that cannot be restored yet.
 *
 * A kprobe that was put on a patched site has saved our jump, runs it, and will
 * write it back. The site is left alone, but made to record nothing, and
 * ksled.ko stays loaded because the site leads into it. Nothing tells us when
 * a kprobe goes, so we look again and again.
 */
#include <linux/workqueue.h>

#include "kernel.h"
#include "site.h"
#include "stranded.h"

#define RETRY_JIFFIES	(HZ / 20)

static void stranded_work_fn(struct work_struct *work);
static DECLARE_DELAYED_WORK(stranded_work, stranded_work_fn);
static LIST_HEAD(stranded_targets);

void ksled_stranded_add(struct ksled_target *target, struct ksled_site *site)
{
	lockdep_assert_held(&ksled_lock);

	site->stranded = true;
	if (target->nr_stranded++)
		return;
	pr_notice("%s: %s stays patched, and inert, until a kprobe in it is removed\n",
		  target->name, ksled_func_name(target, site->func));
	kref_get(&target->ref);
	__module_get(THIS_MODULE);
	list_add_tail(&target->stranded_node, &stranded_targets);
	schedule_delayed_work(&stranded_work, RETRY_JIFFIES);
}

void ksled_stranded_retry(void)
{
	struct ksled_target *target, *next;
	struct ksled_site *site;
	u32 before;

	lockdep_assert_held(&ksled_lock);

	list_for_each_entry_safe(target, next, &stranded_targets, stranded_node) {
		before = target->nr_stranded;
		ksled_text_lock();
		ksled_for_each_site(site, target) {
			if (site->stranded && ksled_site_try_restore(target, site)) {
				site->stranded = false;
				target->nr_stranded--;
			}
		}
		ksled_text_unlock();

		/* A restored call has no stub to be retired, so let its callers pass now. */
		if (target->nr_stranded != before)
			ksled_quiesce();
		if (target->nr_stranded)
			continue;
		list_del(&target->stranded_node);
		ksled_target_put(target);
		/* If this lets rmmod in, it waits for the work. */
		module_put(THIS_MODULE);
	}
}

static void stranded_work_fn(struct work_struct *work)
{
	mutex_lock(&ksled_lock);
	ksled_stranded_retry();
	if (!list_empty(&stranded_targets))
		schedule_delayed_work(&stranded_work, RETRY_JIFFIES);
	mutex_unlock(&ksled_lock);
}

u32 ksled_stranded_count(void)
{
	struct ksled_target *target;
	u32 count = 0;

	list_for_each_entry(target, &stranded_targets, stranded_node)
		count += target->nr_stranded;
	return count;
}

int ksled_stranded_describe(struct ksled_stranded *stranded)
{
	struct ksled_target *target;
	struct ksled_site *site;
	u32 index = 0;

	list_for_each_entry(target, &stranded_targets, stranded_node) {
		ksled_for_each_site(site, target) {
			if (!site->stranded || index++ != stranded->index)
				continue;
			stranded->offset_bytes = site->addr - site->func->addr;
			strscpy_pad(stranded->module, target->name, sizeof(stranded->module));
			strscpy_pad(stranded->function, ksled_func_name(target, site->func),
				    sizeof(stranded->function));
			return 0;
		}
	}
	return -ENOENT;
}

void ksled_stranded_uninit(void)
{
	cancel_delayed_work_sync(&stranded_work);
}
