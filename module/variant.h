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
	void (*empty_accounted)(void);
};

extern const struct ksled_variant ksled_variant_plain, ksled_variant_pinned;
extern const struct ksled_variant ksled_variant_rdtsc, ksled_variant_rdtsc_pinned;
extern const struct ksled_variant ksled_variant_full, ksled_variant_watched;
extern const struct ksled_variant ksled_variant_profile, ksled_variant_hooked;

/* What a variant's empty function is before it is patched. */
void ksled_empty_unpatched(void);

/* What the sleds in a function's body call. */
void ksled_event_sled(void);
void ksled_event_sled_accounted(void);
void ksled_block_sled(void);
void ksled_block_sled_accounted(void);

/* The variant for each kind of sled, under one recording's settings or for a hook. */
struct ksled_recorder {
	const struct ksled_variant *entry;
	const struct ksled_variant *ret;
	const struct ksled_variant *tail;
	bool profiles;
	bool hooks;
};

extern const struct ksled_recorder ksled_hook_recorder;

static inline bool ksled_recorder_has_rings(const struct ksled_recorder *recorder)
{
	return !recorder->profiles && !recorder->hooks;
}

struct ksled_func;
struct ksled_site;
struct ksled_view;

void ksled_recorder_choose(struct ksled_recorder *recorder, u32 flags);
unsigned long ksled_recorder_for_entry(const struct ksled_recorder *recorder,
				       const struct ksled_func *func);
unsigned long ksled_recorder_for_site(const struct ksled_recorder *recorder,
				      const struct ksled_site *site);
unsigned long ksled_callee_for_site(const struct ksled_site *site);
u32 ksled_what_for_entry(const struct ksled_view *view, const struct ksled_func *func);
u32 ksled_what_for_site(const struct ksled_view *view, const struct ksled_site *site);
bool ksled_recorder_owns(unsigned long entry);

#endif /* _KSLED_VARIANT_H */
