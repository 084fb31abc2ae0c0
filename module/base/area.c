// SPDX-License-Identifier: GPL-2.0
/* The memory of the rings and their cursors, and its mapping to userspace. */
#include <linux/anon_inodes.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "area.h"
#include "ksled.h"

/* Fail, rather than have the OOM killer make room for a trace. */
#define AREA_GFP (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

void ksled_area_free(struct ksled_area *area)
{
	vunmap(area->base);
	while (area->nr_pages)
		put_page(area->pages[--area->nr_pages]);
	kvfree(area->pages);
	*area = (struct ksled_area) { };
}

/* One share for each possible CPU, on that CPU's node. */
int ksled_area_alloc(struct ksled_area *area, unsigned long bytes_per_cpu)
{
	unsigned long count = DIV_ROUND_UP(nr_cpu_ids * bytes_per_cpu, PAGE_SIZE);
	struct page *page;
	int cpu, node;

	area->pages = kvmalloc_array(count, sizeof(*area->pages), GFP_KERNEL_ACCOUNT);
	if (!area->pages)
		return -ENOMEM;

	while (area->nr_pages < count && !fatal_signal_pending(current)) {
		cpu = area->nr_pages * PAGE_SIZE / bytes_per_cpu;
		node = cpu_possible(cpu) ? cpu_to_node(cpu) : NUMA_NO_NODE;
		if (node != NUMA_NO_NODE && !node_online(node))
			node = NUMA_NO_NODE;
		page = alloc_pages_node(node, AREA_GFP, 0);
		if (!page)
			break;
		area->pages[area->nr_pages++] = page;
		cond_resched();
	}
	if (area->nr_pages == count)
		area->base = vmap(area->pages, count, VM_MAP, PAGE_KERNEL);
	if (area->base)
		return 0;
	ksled_area_free(area);
	return -ENOMEM;
}

static const struct file_operations mapping_fops = {
	.owner = THIS_MODULE,
};

/*
 * A mapping would keep the device's file open, and with it the patches. So it
 * is given a file of its own. It holds its own references to the pages.
 */
int ksled_area_map(const struct ksled_area *area, struct vm_area_struct *vma, bool writable)
{
	unsigned long count = vma_pages(vma);
	struct file *file;
	int err;

	if (count > area->nr_pages || !(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (vma->vm_flags & (writable ? VM_EXEC : VM_EXEC | VM_WRITE))
		return -EPERM;

	file = anon_inode_getfile("[ksled]", &mapping_fops, NULL, O_RDWR);
	if (IS_ERR(file))
		return PTR_ERR(file);

	ksled_vma_change_flags(vma, VM_DONTCOPY | VM_DONTEXPAND | VM_DONTDUMP,
			       writable ? VM_MAYEXEC : VM_MAYEXEC | VM_MAYWRITE);
	vma->vm_page_prot = vm_get_page_prot(vma->vm_flags);
	err = vm_insert_pages(vma, vma->vm_start, area->pages, &count);
	if (!err)
		vma_set_file(vma, file);
	fput(file);
	/* That is how vm_insert_pages() says that it got no page table. */
	return err == -EFAULT ? -ENOMEM : err;
}
