/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_EVENTS_H
#define _KSLED_EVENTS_H

#include <linux/workqueue.h>

#include "base/ksled.h"

typedef void ksled_event_put_t(u32 id, const void *record, u32 bytes);

/**
 * struct ksled_events - the kernel's trace events that one trace records
 * @put: Takes each hit, in any context.
 * @lock: Covers @list. It nests inside ksled_lock.
 * @list: One element for each event.
 * @count: Their number.
 * @node: Has the trace told of CPUs that come online, from the first event on.
 * @state: The hotplug state that @node is an instance of, or 0.
 * @stale: The CPUs that have come online since their events were made.
 * @renew: Makes those again.
 */
struct ksled_events {
	ksled_event_put_t *put;
	struct mutex lock;
	struct list_head list;
	u32 count;
	struct hlist_node node;
	int state;
	struct cpumask stale;
	struct work_struct renew;
};

void ksled_events_init(struct ksled_events *events, ksled_event_put_t *put);
int ksled_events_add(struct ksled_events *events, const struct ksled_tracepoint *request);
void ksled_events_uninit(struct ksled_events *events);

#endif /* _KSLED_EVENTS_H */
