/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_PROOF_H
#define _KSLED_PROOF_H

#include "text/text.h"

struct ksled_prover;

int ksled_source_at(unsigned long addr, struct ksled_source *source);
int ksled_prove(struct ksled_prover **prover, unsigned long dest);
void ksled_prover_free(struct ksled_prover *prover);

#endif /* _KSLED_PROOF_H */
