// SPDX-License-Identifier: GPL-2.0
/*
 * A patcher that ksled knows nothing of. Writing the offset of the return site of
 * foreign_leaf() to the parameter "swap" exchanges that site with a plain return
 * of an unusual form, or back. The function is never called.
 */
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/vmalloc.h>

#include "fix.h"

#define MAX_OFFSET	64

static u8 other[] = { 0xc3, 0xcc, 0xcc, 0xcc, 0x90 };

static traced long foreign_leaf(long arg)
{
	return arg + 1;
}

static notrace int swap_set(const char *text, const struct kernel_param *param)
{
	struct page *pages[2];
	unsigned int offset, i;
	u8 *site, *alias;

	if (kstrtouint(text, 0, &offset) || offset > MAX_OFFSET)
		return -EINVAL;
	site = (u8 *)foreign_leaf + offset;
	pages[0] = vmalloc_to_page(site);
	pages[1] = vmalloc_to_page(site + sizeof(other) - 1);
	alias = vmap(pages, ARRAY_SIZE(pages), VM_MAP, PAGE_KERNEL);
	if (!alias)
		return -ENOMEM;
	for (i = 0; i < sizeof(other); i++)
		swap(alias[offset_in_page(site) + i], other[i]);
	vunmap(alias);
	return 0;
}

static const struct kernel_param_ops swap_ops = { .set = swap_set };
module_param_cb(swap, &swap_ops, NULL, 0200);
MODULE_PARM_DESC(swap, "The offset of the return site");

MODULE_DESCRIPTION("Text that another patcher changes, for ksled's tests");
MODULE_LICENSE("GPL");
