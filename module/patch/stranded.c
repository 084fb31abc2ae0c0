// SPDX-License-Identifier: GPL-2.0
/*
 * Sleds that cannot be restored yet.
 *
 * A kprobe that was put on a patched sled has saved our jump, runs it, and will
 * write it back. The sled is left alone, but made to record nothing, and
 * ksled.ko stays loaded because the sled leads into it. Nothing tells us when
 * a kprobe goes, so we look again and again.
 */
#include <linux/workqueue.h>

#include "base/kernel.h"
#include "reclaim.h"
#include "sled.h"
#include "stranded.h"

#define RETRY_JIFFIES	(HZ / 20)

static void stranded_work_fn(struct work_struct *work);
static DECLARE_DELAYED_WORK(stranded_work, stranded_work_fn);
/* They outlast the owners that patched them. */
static LIST_HEAD(stranded_texts);

void ksled_stranded_add(struct ksled_text *text, struct ksled_text_sled *sled)
{
	lockdep_assert_held(&ksled_lock);

	sled->stranded = true;
	if (text->nr_stranded++)
		return;
	pr_notice("%s: %s stays patched, and inert, until a kprobe in it is removed\n",
		  text->source.name, ksled_func_name(text, sled->func));
	kref_get(&text->ref);
	__module_get(THIS_MODULE);
	list_add_tail(&text->stranded_node, &stranded_texts);
	schedule_delayed_work(&stranded_work, RETRY_JIFFIES);
}

void ksled_stranded_retry(void)
{
	struct ksled_text *text, *next;
	struct ksled_text_sled *sled;
	u32 before;

	lockdep_assert_held(&ksled_lock);

	list_for_each_entry_safe(text, next, &stranded_texts, stranded_node) {
		before = text->nr_stranded;
		ksled_code_lock();
		ksled_for_each_sled(sled, text) {
			if (sled->stranded && ksled_sled_try_restore(text, sled)) {
				sled->stranded = false;
				text->nr_stranded--;
			}
		}
		ksled_code_unlock();

		/* Let the callers pass now, while a task that stays in a wrapper can pin ksled.ko. */
		if (text->nr_stranded != before)
			ksled_stubs_reclaim();
		if (text->nr_stranded)
			continue;
		list_del(&text->stranded_node);
		ksled_text_put(text);
		/* If this lets rmmod in, it waits for the work. */
		module_put(THIS_MODULE);
	}
}

static void stranded_work_fn(struct work_struct *work)
{
	mutex_lock(&ksled_lock);
	ksled_stranded_retry();
	if (!list_empty(&stranded_texts))
		schedule_delayed_work(&stranded_work, RETRY_JIFFIES);
	mutex_unlock(&ksled_lock);
}

u32 ksled_stranded_count(void)
{
	struct ksled_text *text;
	u32 count = 0;

	list_for_each_entry(text, &stranded_texts, stranded_node)
		count += text->nr_stranded;
	return count;
}

int ksled_stranded_describe(struct ksled_stranded *stranded)
{
	struct ksled_text *text;
	struct ksled_text_sled *sled;
	u32 index = 0;

	list_for_each_entry(text, &stranded_texts, stranded_node) {
		ksled_for_each_sled(sled, text) {
			if (!sled->stranded || index++ != stranded->index)
				continue;
			stranded->offset_bytes = ksled_sled_offset(text, sled);
			strscpy_pad(stranded->module, text->source.name, sizeof(stranded->module));
			strscpy_pad(stranded->function, ksled_func_name(text, sled->func),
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
