// SPDX-License-Identifier: GPL-2.0
/* Choose, at patch time, the cheapest recorder that does what was asked. */
#include "target.h"
#include "variant.h"

void ksled_recorder_choose(struct ksled_recorder *recorder, u32 flags)
{
	bool pin = preempt_model_preemptible();
	const struct ksled_variant *fast;

	recorder->profiles = flags & KSLED_RECORD_PROFILE;
	if (recorder->profiles)
		fast = &ksled_variant_profile;
	else if (flags & KSLED_RECORD_RDTSC)
		fast = pin ? &ksled_variant_rdtsc_pinned : &ksled_variant_rdtsc;
	else
		fast = pin ? &ksled_variant_pinned : &ksled_variant_plain;

	recorder->entry = flags & KSLED_RECORD_ARGS ? &ksled_variant_full : fast;
	recorder->ret = flags & KSLED_RECORD_RETVAL ? &ksled_variant_full : fast;
	recorder->tail = fast;
}

static unsigned long variant_entry(const struct ksled_variant *variant)
{
	return (unsigned long)(ksled_call_depth_tracked() ? variant->entry_accounted :
							    variant->entry);
}

unsigned long ksled_recorder_for_entry(const struct ksled_recorder *recorder,
				       const struct ksled_func *func)
{
	return variant_entry(func->watched ? &ksled_variant_watched : recorder->entry);
}

unsigned long ksled_recorder_for_site(const struct ksled_recorder *recorder,
				      const struct ksled_site *site)
{
	const struct ksled_variant *variant = recorder->tail;

	if (site->func->watched)
		variant = &ksled_variant_watched;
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
