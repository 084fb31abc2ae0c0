/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_VARIANT_H
#define _KSLED_VARIANT_H

#include <linux/types.h>

/* One build of the recorder in recorder.S. */
struct ksled_variant {
	void (*entry)(void);
	void (*entry_accounted)(void);
	void (*exit)(void);
	void (*exit_accounted)(void);
	void (*empty)(void);
};

extern const struct ksled_variant ksled_variant_plain, ksled_variant_pinned;
extern const struct ksled_variant ksled_variant_rdtsc, ksled_variant_rdtsc_pinned;
extern const struct ksled_variant ksled_variant_full, ksled_variant_watched;
extern const struct ksled_variant ksled_variant_profile;

/* The variant for each kind of sled, under one recording's settings. */
struct ksled_recorder {
	const struct ksled_variant *entry;
	const struct ksled_variant *ret;
	const struct ksled_variant *tail;
	bool profiles;
};

struct ksled_func;
struct ksled_site;

void ksled_recorder_choose(struct ksled_recorder *recorder, u32 flags);
unsigned long ksled_recorder_for_entry(const struct ksled_recorder *recorder,
				       const struct ksled_func *func);
unsigned long ksled_recorder_for_site(const struct ksled_recorder *recorder,
				      const struct ksled_site *site);
bool ksled_recorder_owns(unsigned long entry);

#endif /* _KSLED_VARIANT_H */
