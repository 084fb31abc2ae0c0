/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_AREA_H
#define _KSLED_AREA_H

#include <linux/mm_types.h>

/* Zeroed pages that both the kernel and a process can map. */
struct ksled_area {
	void *base;
	struct page **pages;
	unsigned long nr_pages;
};

int ksled_area_alloc(struct ksled_area *area, unsigned long bytes_per_cpu);
void ksled_area_free(struct ksled_area *area);
int ksled_area_map(const struct ksled_area *area, struct vm_area_struct *vma, bool writable);

#endif /* _KSLED_AREA_H */
