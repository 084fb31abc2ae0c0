/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_WRAP_H
#define _KSLED_WRAP_H

#include "owner.h"
#include "proof.h"

/*
 * The word of a stub that asks has the stub to go on with, the &enum ksled_via of the
 * plain one, and the bit that the route needs of a patched target.
 */
#define KSLED_ASK_STUB(word)	((word) % KSLED_MAX_STUBS)
#define KSLED_ASK_IS_CALL	BIT(23)
#define KSLED_ASK_VIA_SHIFT	24
#define KSLED_ASK_VIA(word)	((word) >> KSLED_ASK_VIA_SHIFT & 0xf)
#define KSLED_ASK_NEEDED	BIT(31)

static inline bool ksled_is_wrapped(const struct ksled_owner *owner,
				    const struct ksled_text_sled *sled)
{
	return sled->kind == KSLED_SLED_CALL || (owner->exact && sled->flags & KSLED_SLED_EXACT);
}

int ksled_wrap_prepare(struct ksled_text_sled *sled, struct ksled_prover **prover);
unsigned long ksled_wrap_create(const struct ksled_owner *owner, struct ksled_text_sled *sled);
unsigned long ksled_wrap_branch(const struct ksled_text_sled *sled);

#endif /* _KSLED_WRAP_H */
