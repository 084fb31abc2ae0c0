// SPDX-License-Identifier: GPL-2.0
/*
 * Patch and restore sleds, through text_poke.
 *
 * A sled is one instruction, and becomes one of the same length, so no task can
 * be stopped in the middle of either. It is written only if it holds exactly the
 * bytes that are expected.
 *
 * A sled at a function's edge becomes a jump to a stub, which calls the recorder and
 * then does what the sled did. The unwinder takes any stub to have no frame, and that
 * is true only at an edge. So a sled in a function's body becomes a plain call. The
 * code that it calls finds the sled's word in the shadow of its return address.
 *
 * A static call is the kernel's, which may overwrite the patch at any time. Its bytes are
 * read anew when it is patched, and it is restored only if it still has ours.
 *
 * Kprobes know nothing of these sleds. A kprobe keeps a copy of the bytes that
 * it covers, five if it is optimized, and writes them back when it goes. So a
 * sled that a kprobe may cover is not written at all:
 *
 * - If the kprobe came first and the sled is an exit, the sled is "held". The function
 *   is traced without it, and a call that leaves there has its end inferred.
 * - If the kprobe came first and the sled is any other, patching is refused, because
 *   nothing could make up for the missing records.
 * - If the kprobe came later, the sled cannot be restored yet. See stranded.c.
 */
#include "arch/x86/encode.h"
#include "arch/x86/shadow.h"
#include "base/kernel.h"
#include "base/stage.h"
#include "quiesce.h"
#include "reclaim.h"
#include "sled.h"
#include "stranded.h"
#include "stub.h"
#include "wrap.h"

/* The sleds that become calls. */
#define BODY_KINDS	(KSLED_SLEDS_EVENTS | KSLED_SLEDS_BLOCKS)

static bool sled_is(const struct ksled_text_sled *sled, u32 kinds)
{
	return BIT(sled->kind) & kinds;
}

/* The next sled after @sled, or the first, that the caller is to work on; or NULL. */
static struct ksled_text_sled *next_due(const struct ksled_owner *owner, const unsigned long *funcs,
					u32 kinds, struct ksled_text_sled *sled)
{
	const struct ksled_text *text = owner->text;

	for (sled = sled ? sled + 1 : text->sleds; sled < text->sleds + text->nr_sleds; sled++)
		if (sled_is(sled, kinds) && sled->len && test_bit(sled->func, funcs) &&
		    test_bit(sled->func, owner->patched) &&
		    (sled->kind != KSLED_SLED_FOREIGN || owner->exact))
			return sled;
	return NULL;
}

#define for_each_due(sled, owner, funcs, kinds) \
	for ((sled) = NULL; ((sled) = next_due(owner, funcs, kinds, sled));)

/* Are the @expected bytes there, with no kprobe that could write others back? */
static bool sled_holds(const struct ksled_text_sled *sled, const u8 *expected)
{
	return !ksled_kprobe_covers(sled->addr, sled->len) &&
	       !memcmp((void *)sled->addr, expected, sled->len);
}

static bool sled_is_free(const struct ksled_text_sled *sled)
{
	return !sled->stranded && sled_holds(sled, sled->bytes);
}

static struct ksled_route sled_route(const struct ksled_owner *owner,
				     const struct ksled_text_sled *sled)
{
	return sled_is(sled, KSLED_SLEDS_ENTRIES) ? owner->consumer->route_entry(owner, sled->func) :
						    owner->consumer->route_sled(owner, sled);
}

/*
 * Put the sled's word in the shadow of the call that it leads to. For an entry that
 * call is in a stub. An exit's word is in the stub itself, but it can have a second.
 */
static void sled_set_shadow(const struct ksled_owner *owner, const struct ksled_text_sled *sled,
			    u32 what)
{
	u32 stub = sled->stubs[KSLED_STUB_ENTRY] ?: sled->stubs[KSLED_STUB_PLAIN];

	if (sled_is(sled, KSLED_SLEDS_ENTRIES))
		ksled_shadow_set(ksled_stub_addr(stub), what);
	else if (sled_is(sled, BODY_KINDS))
		ksled_shadow_set(sled->addr, what);
	else if (stub && what >> KSLED_WHAT_VIA_SHIFT)
		ksled_shadow_set(ksled_stub_addr(stub),
				 ksled_what(KSLED_EV_TAIL, owner->first_function + sled->func));
}

/* Allocate, so that nothing can fail once the first sled is written. */
static int sleds_prepare(struct ksled_owner *owner, const unsigned long *funcs, u32 kinds)
{
	struct ksled_prover *prover = NULL;
	struct ksled_text_sled *sled;
	int ret = 0, stubs = 0;

	for_each_due(sled, owner, funcs, kinds) {
		if (sled_is(sled, BODY_KINDS))
			ret = ksled_shadow_prepare(sled->addr);
		else
			ret = ksled_is_wrapped(owner, sled) ? ksled_wrap_prepare(sled, &prover) : 1;
		if (ret < 0)
			break;
		stubs += ret;
	}
	ksled_prover_free(prover);
	if (ret < 0)
		return ret;
	ksled_stubs_make_room(stubs);
	return ksled_stubs_reserve(stubs);
}

static void sled_read_again(struct ksled_text_sled *sled)
{
	memcpy(sled->bytes, (void *)sled->addr, sled->len);
	sled->dest = ksled_sled_dest(sled->bytes, sled->addr, sled->len);
}

/* Refuse if any sled but an exit is not free. Otherwise mark such exits as held. */
static int sleds_check(struct ksled_owner *owner, const unsigned long *funcs, u32 kinds)
{
	const struct ksled_text *text = owner->text;
	struct ksled_text_sled *sled;

	for_each_due(sled, owner, funcs, kinds & ~KSLED_SLEDS_EXITS) {
		if (!sled_is_free(sled)) {
			pr_notice("%s: a kprobe holds the sled at %s%+ld\n", text->source.name,
				  ksled_func_name(text, sled->func),
				  (long)ksled_sled_offset(text, sled));
			return -EBUSY;
		}
	}
	for_each_due(sled, owner, funcs, kinds & KSLED_SLEDS_EXITS) {
		if (sled->kind == KSLED_SLED_FOREIGN && !sled->stranded)
			sled_read_again(sled);
		if (!sled_is_free(sled))
			sled->flags |= KSLED_SLED_HELD;
	}
	return 0;
}

/* Make the stubs of a sled at an edge, and return where it is to go. */
static unsigned long sled_create_stubs(const struct ksled_owner *owner, struct ksled_text_sled *sled,
				       struct ksled_route route)
{
	enum ksled_form form = sled_is(sled, KSLED_SLEDS_ENTRIES) ? KSLED_FORM_ENTRY :
			       sled->dest || sled->via ? KSLED_FORM_EXIT_KEEPING : KSLED_FORM_RETURN;

	if (ksled_is_wrapped(owner, sled) && form != KSLED_FORM_RETURN)
		return ksled_wrap_create(owner, sled);
	return ksled_stub_add_to(sled, KSLED_STUB_PLAIN, route, form, sled->dest);
}

static void sled_encode(const struct ksled_owner *owner, struct ksled_text_sled *sled,
			struct ksled_stage *stage)
{
	struct ksled_route route = sled_route(owner, sled);
	u32 role;

	if (sled_is(sled, BODY_KINDS)) {
		ksled_encode_call(sled->patch, sled->addr,
				  ksled_routine(route.variant, KSLED_FORM_ENTRY_KEEPING));
	} else {
		ksled_encode_branch(sled->patch, sled->addr, sled_create_stubs(owner, sled, route),
				    sled->bytes, sled->len);
	}
	for (role = 0; role < KSLED_STUB_ROLES; role++) {
		stage->bytes += sled->stubs[role] ? KSLED_STUB_BYTES : 0;
		stage->instructions += sled->stubs[role] ? KSLED_STUB_INSNS : 0;
	}
	sled_set_shadow(owner, sled, route.what);
	stage->sleds++;
	stage->bytes += sled->len;
	stage->instructions++;
}

static void sleds_write(struct ksled_owner *owner, const unsigned long *funcs, u32 kinds)
{
	struct ksled_stage stage = { .began = rdtsc_ordered() };
	struct ksled_text_sled *sled;

	for_each_due(sled, owner, funcs, kinds)
		if (!(sled->flags & KSLED_SLED_HELD))
			sled_encode(owner, sled, &stage);
	ksled_stage_end(&stage, owner->text->source.name, "encode");

	stage.began = rdtsc_ordered();
	ksled_stubs_commit();
	for_each_due(sled, owner, funcs, kinds) {
		if (sled->flags & KSLED_SLED_HELD)
			continue;
		ksled_code_queue(sled->addr, sled->patch, sled->len, sled->patch);
		sled->flags |= KSLED_SLED_PATCHED;
	}
	ksled_code_flush();
	ksled_stage_end(&stage, owner->text->source.name, "commit");
}

/* Patches all but the exits that are held. If it fails, it has patched none. */
int ksled_sleds_patch(struct ksled_owner *owner, const unsigned long *funcs, u32 kinds)
{
	int err;

	if (!next_due(owner, funcs, kinds, NULL))
		return 0;
	ksled_stranded_retry();
	err = sleds_prepare(owner, funcs, kinds);
	if (err)
		return err;

	ksled_code_lock();
	err = sleds_check(owner, funcs, kinds);
	if (err)
		ksled_stubs_commit();	/* No stub was made, so this only ends the reservation. */
	else
		sleds_write(owner, funcs, kinds);
	ksled_code_unlock();
	return err;
}

/* Give the entries and events the words that their consumer wants now. */
void ksled_sleds_relabel(struct ksled_owner *owner, const unsigned long *funcs)
{
	struct ksled_text_sled *sled;

	for_each_due(sled, owner, funcs, KSLED_SLEDS_ENTRIES | KSLED_SLEDS_EVENTS)
		if (sled->flags & KSLED_SLED_PATCHED)
			sled_set_shadow(owner, sled, sled_route(owner, sled).what);
}

/* Returns false if the sled cannot be written now. The caller holds ksled_code_lock(). */
bool ksled_sled_try_restore(struct ksled_text *text, struct ksled_text_sled *sled)
{
	bool taken_back = sled->kind == KSLED_SLED_FOREIGN && !ksled_func_is_gone(text, sled->func) &&
			  !ksled_kprobe_covers(sled->addr, sled->len) && !sled_holds(sled, sled->patch);
	u32 role;

	if (!taken_back && !ksled_func_is_gone(text, sled->func)) {
		if (!sled_holds(sled, sled->patch))
			return false;
		/* The kernel cannot emulate an indirect jump, but the stub still makes it. */
		ksled_code_queue(sled->addr, sled->bytes, sled->len,
				 sled->via ? sled->patch : sled->bytes);
	}
	for (role = 0; role < KSLED_STUB_ROLES; role++) {
		if (sled->stubs[role])
			ksled_stub_retire(sled->stubs[role]);
		sled->stubs[role] = 0;
	}
	return true;
}

/* Its stubs stay, but call neither a recorder nor anything else of a recording. */
static void sled_disarm(const struct ksled_text_sled *sled)
{
	u32 role;

	for (role = 0; role < KSLED_STUB_ROLES; role++)
		if (sled->stubs[role] && role != KSLED_STUB_CALLER && role != KSLED_STUB_LANDING)
			ksled_stub_disarm(sled->stubs[role]);
}

/*
 * A task may have passed a sled just before it was restored, and still be on its way.
 * A stub is safe from that, as it is not used again until such tasks have left. But a
 * word in the shadow could be, so this function waits for them before it clears those.
 */
void ksled_sleds_restore(struct ksled_owner *owner, const unsigned long *funcs, u32 kinds)
{
	struct ksled_text_sled *sled;
	bool calls = false;

	if (!next_due(owner, funcs, kinds, NULL))
		return;

	ksled_code_lock();
	for_each_due(sled, owner, funcs, kinds) {
		if (sled->flags & KSLED_SLED_PATCHED && sled_is(sled, BODY_KINDS)) {
			ksled_shadow_disarm(sled->addr);
			calls = true;
		}
		if (sled->flags & KSLED_SLED_PATCHED && !ksled_sled_try_restore(owner->text, sled)) {
			sled_disarm(sled);
			ksled_stranded_add(owner->text, sled);
		}
		sled->flags &= ~(KSLED_SLED_PATCHED | KSLED_SLED_HELD);
	}
	ksled_code_unlock();

	if (!calls)
		return;
	ksled_quiesce();
	for_each_due(sled, owner, funcs, kinds & BODY_KINDS)
		ksled_shadow_set(sled->addr, 0);
}
