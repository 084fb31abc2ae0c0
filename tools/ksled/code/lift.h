/* SPDX-License-Identifier: GPL-2.0 */
/* From a function's instructions to the ops that a trace stores. */
#ifndef KSLED_CODE_LIFT_H
#define KSLED_CODE_LIFT_H

#include "cli.h"
#include "format.h"
#include "uapi/ksled.h"

/* Make an op of each of @count instructions, which are one function's. Returns &body.frame_bytes. */
uint32_t code_lift(struct op *ops, const struct ksled_instruction *list, size_t count);
/* Fill in what is live, and drop the ops that do not matter. Returns how many are left. */
size_t code_slice(struct op *ops, size_t count);

#endif /* KSLED_CODE_LIFT_H */
