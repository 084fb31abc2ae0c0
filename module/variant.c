// SPDX-License-Identifier: GPL-2.0
/* Choose, at patch time, the cheapest recorder that does what was asked. */
#include "target.h"
#include "variant.h"

#define FOR_EACH_VARIANT(X) \
	X(plain) X(pinned) X(rdtsc) X(rdtsc_pinned) X(full) X(watched)

#define DECLARE_VARIANT(name)				\
	void ksled_entry_##name(void);			\
	void ksled_entry_##name##_accounted(void);	\
	void ksled_exit_##name(void);			\
	void ksled_exit_##name##_accounted(void);	\
	void ksled_empty_##name(void);
#define NUMBER_VARIANT(name)	VARIANT_##name,
#define LIST_VARIANT(name) {						\
		ksled_entry_##name, ksled_entry_##name##_accounted,	\
		ksled_exit_##name, ksled_exit_##name##_accounted,	\
		ksled_empty_##name,					\
	},

FOR_EACH_VARIANT(DECLARE_VARIANT)

enum { FOR_EACH_VARIANT(NUMBER_VARIANT) };

static const struct ksled_variant variants[] = { FOR_EACH_VARIANT(LIST_VARIANT) };

void ksled_recorder_choose(struct ksled_recorder *recorder, u32 flags)
{
	bool pin = preempt_model_preemptible();
	int fast;

	if (flags & KSLED_RECORD_RDTSC)
		fast = pin ? VARIANT_rdtsc_pinned : VARIANT_rdtsc;
	else
		fast = pin ? VARIANT_pinned : VARIANT_plain;

	recorder->entry = &variants[flags & KSLED_RECORD_ARGS ? VARIANT_full : fast];
	recorder->ret = &variants[flags & KSLED_RECORD_RETVAL ? VARIANT_full : fast];
	recorder->tail = &variants[fast];
}

static unsigned long variant_entry(const struct ksled_variant *variant)
{
	return (unsigned long)(ksled_call_depth_tracked() ? variant->entry_accounted :
							    variant->entry);
}

unsigned long ksled_recorder_for_entry(const struct ksled_recorder *recorder,
				       const struct ksled_func *func)
{
	return variant_entry(func->watched ? &variants[VARIANT_watched] : recorder->entry);
}

unsigned long ksled_recorder_for_site(const struct ksled_recorder *recorder,
				      const struct ksled_site *site)
{
	const struct ksled_variant *variant = recorder->tail;

	if (site->func->watched)
		variant = &variants[VARIANT_watched];
	else if (site->kind == KSLED_SLED_RETURN)
		variant = recorder->ret;
	return (unsigned long)(ksled_call_depth_tracked() ? variant->exit_accounted :
							    variant->exit);
}

/* Is @entry one of the recorder's entry points? */
notrace bool ksled_recorder_owns(unsigned long entry)
{
	return within_module_core(entry, THIS_MODULE);
}
