// SPDX-License-Identifier: GPL-2.0
/* Choose, at patch time, the cheapest recorder that does what was asked, and what to tell it. */
#include "client.h"
#include "counts.h"
#include "hit.h"
#include "variant.h"

const struct ksled_recorder ksled_hook_recorder = {
	.entry = &ksled_variant_hooked,
	.ret = &ksled_variant_hooked,
	.tail = &ksled_variant_hooked,
	.hooks = true,
};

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

static bool is_watched(const struct ksled_recorder *recorder, const struct ksled_func *func)
{
	return func->watched && ksled_recorder_has_rings(recorder);
}

static bool logs_args(const struct ksled_recorder *recorder, const struct ksled_func *func)
{
	return func->flags & KSLED_FUNC_LOG_ARGS && ksled_recorder_has_rings(recorder);
}

unsigned long ksled_recorder_for_entry(const struct ksled_recorder *recorder,
				       const struct ksled_func *func)
{
	const struct ksled_variant *variant = recorder->entry;

	if (is_watched(recorder, func))
		variant = &ksled_variant_watched;
	else if (logs_args(recorder, func))
		variant = &ksled_variant_full;
	return (unsigned long)(ksled_call_depth_tracked() ? variant->entry_accounted :
							    variant->entry);
}

/* What the stub of a site at a function's edge calls. */
unsigned long ksled_recorder_for_site(const struct ksled_recorder *recorder,
				      const struct ksled_site *site)
{
	const struct ksled_variant *variant = recorder->tail;

	if (site->kind == KSLED_SLED_ENTRY)
		return ksled_recorder_for_entry(recorder, site->func);
	if (is_watched(recorder, site->func))
		variant = &ksled_variant_watched;
	else if (site->kind == KSLED_SLED_RETURN)
		variant = recorder->ret;
	return (unsigned long)(ksled_call_depth_tracked() ? variant->exit_accounted :
							    variant->exit);
}

/* What a site in a function's body calls. */
unsigned long ksled_callee_for_site(const struct ksled_site *site)
{
	if (site->kind != KSLED_SLED_BLOCK)
		return (unsigned long)(ksled_call_depth_tracked() ? ksled_event_sled_accounted :
								    ksled_event_sled);
	return (unsigned long)(ksled_call_depth_tracked() ? ksled_block_sled_accounted :
							    ksled_block_sled);
}

u32 ksled_what_for_entry(const struct ksled_view *view, const struct ksled_func *func)
{
	const struct ksled_recorder *recorder = view->client->recorder;
	u32 what = ksled_what(func->selected ? KSLED_EV_ENTRY : KSLED_EV_HIDDEN,
			      ksled_view_func_id(view, func));

	if (recorder->hooks)
		what |= KSLED_WHAT_HOOKED;
	if (logs_args(recorder, func))
		what |= KSLED_WHAT_LOG_ARGS;
	if (is_watched(recorder, func) || recorder->profiles)
		what |= KSLED_WHAT_WATCHED | (func->unseen ? KSLED_WHAT_UNSEEN : 0);
	return what;
}

u32 ksled_what_for_site(const struct ksled_view *view, const struct ksled_site *site)
{
	u32 id = ksled_view_func_id(view, site->func);

	switch (site->kind) {
	case KSLED_SLED_ENTRY:
		return ksled_what_for_entry(view, site->func);
	case KSLED_SLED_RETURN:
		return ksled_what(KSLED_EV_EXIT, id);
	case KSLED_SLED_CUSTOM:
		return ksled_what(site->func->selected ? KSLED_EV_CUSTOM : KSLED_EV_NONE, id);
	case KSLED_SLED_TYPED:
		return ksled_what(site->func->selected ? KSLED_EV_TYPED : KSLED_EV_NONE, id);
	case KSLED_SLED_BLOCK:
		return ksled_counts_what(view, site);
	default:
		/* A handler is told of the function alone, wherever it jumps to. */
		if (site->kind == KSLED_SLED_TAIL || view->client->recorder->hooks)
			return ksled_what(KSLED_EV_TAIL, id);
		return ksled_what(KSLED_EV_LEAVE, ksled_view_sled_id(view, site));
	}
}

/* Is @entry one of the recorder's entry points? */
notrace bool ksled_recorder_owns(unsigned long entry)
{
	return within_module_core(entry, THIS_MODULE);
}
