/* SPDX-License-Identifier: GPL-2.0 */
/* The formats of ksled export, and the words that they share. Failures exit. */
#ifndef KSLED_EXPORT_H
#define KSLED_EXPORT_H

#include "print/outfile.h"
#include "view/view.h"

#define NAME_SLEEPING	"[sleeping]"
#define NAME_PREEMPTED	"[preempted]"
#define NAME_RUNNABLE	"[waiting for a CPU]"
#define NAME_WAKEUP	"[wakeup]"

/* The text of flamegraph.js. */
extern const char flamegraph_script[];

/* Each returns the number of calls that passed the filters. */
uint64_t export_chrome(struct view *view, struct outfile *out);
uint64_t export_flamegraph(struct view *view, struct outfile *out);
uint64_t export_folded(struct view *view, struct outfile *out);
uint64_t export_perfetto(struct view *view, struct outfile *out);
uint64_t export_pprof(struct view *view, struct outfile *out);
uint64_t export_xray(struct view *view, struct outfile *out);

/* What to call the place that a call left to. */
static inline const char *target_name(const char *target)
{
	return *target ? target : "unnamed code";
}

#endif /* KSLED_EXPORT_H */
