/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_WAKE_H
#define _KSLED_WAKE_H

#include <linux/poll.h>

void ksled_wake_init(void);

/* These three are safe in any context, with preemption off. */
bool ksled_can_wake(void);
void ksled_wake_drainer(void);
void ksled_wake_fired(void);

void ksled_wake_suspend(bool begins);
void ksled_wake_news(void);
void ksled_wake_stopped(void);
void ksled_wake_sync(void);

void ksled_wait_poll(struct file *file, poll_table *table);
bool ksled_wait_poll_rings(void);
int ksled_wait_rings(const struct cpumask *cpus, u32 timeout_ms);

#endif /* _KSLED_WAKE_H */
