/* SPDX-License-Identifier: GPL-2.0 */
/* Applying to a stack the events that ksled__reader_defer() has left out of the merge. */
#ifndef KSLED_LIB_DEFERRED_H
#define KSLED_LIB_DEFERRED_H

#include "calls/reader.h"
#include "calls/stack.h"

/* All of @cpu's. Their STREAM_DEFERRED event has come. */
void ksled__deferred_apply(struct ksled_reader *reader, u32 cpu, struct matcher *matcher,
			   struct stack *stack);
/* Those that come before @event. The rest rejoin the tournament, which must be restarted. */
void ksled__deferred_apply_until(struct ksled_reader *reader, u32 cpu, struct matcher *matcher,
				 struct stack *stack, const struct ksled_event *event);

#endif /* KSLED_LIB_DEFERRED_H */
