/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_LANDMARKS_H
#define _KSLED_LANDMARKS_H

#include "arch/x86/decode.h"
#include "source.h"

struct bug_entry;
struct exception_table_entry;
struct jump_entry;
struct static_call_site;

enum ksled_landmark_kind {
	KSLED_LANDMARK_END,		/* after the last one, at the highest address */
	KSLED_LANDMARK_JUMP_LABEL,	/* a nop, or a jump to @dest */
	KSLED_LANDMARK_STATIC_CALL,	/* a call, or a nop */
	KSLED_LANDMARK_STATIC_TAIL,	/* a jump, or a return */
	KSLED_LANDMARK_FIXUP,		/* goes to @dest if it faults */
	KSLED_LANDMARK_WARN,		/* a trap that comes back */
	/* The rest are nops that ksled.mk has put there. */
	KSLED_LANDMARK_ENTRY_SLED,
	KSLED_LANDMARK_TAIL_SLED,	/* before a tail call */
	KSLED_LANDMARK_CUSTOM_SLED,
	KSLED_LANDMARK_TYPED_SLED,
	KSLED_LANDMARK_BLOCK_SLED,	/* @dest is its index */
};

/* An instruction that does more than its bytes tell. */
struct ksled_landmark {
	unsigned long addr;
	unsigned long dest;
	enum ksled_landmark_kind kind;
};

struct ksled_landmarks {
	struct ksled_landmark *sorted;
	u32 count;
	u32 room;
	int err;
};

void ksled_landmarks_add(struct ksled_landmarks *marks, enum ksled_landmark_kind kind,
			 unsigned long addr, unsigned long dest);
void ksled_landmarks_add_jumps(struct ksled_landmarks *marks, const struct jump_entry *entry,
			       u32 count);
void ksled_landmarks_add_static_calls(struct ksled_landmarks *marks,
				      const struct static_call_site *site, u32 count);
void ksled_landmarks_add_bugs(struct ksled_landmarks *marks, const struct bug_entry *bug, u32 count);
void ksled_landmarks_add_fixups(struct ksled_landmarks *marks,
				const struct exception_table_entry *entry, u32 count);
int ksled_landmarks_read(struct ksled_landmarks *marks, const struct ksled_source *source);
const struct ksled_landmark *ksled_landmarks_from(const struct ksled_landmarks *marks,
						  unsigned long addr);
typedef int (*ksled_visit_fn)(void *data, const struct ksled_insn *insn, const struct ksled_landmark *mark);
int ksled_landmarks_visit(const struct ksled_landmarks *marks, unsigned long start, unsigned long end,
			  ksled_visit_fn visit, void *data);
void ksled_landmarks_free(struct ksled_landmarks *marks);

#endif /* _KSLED_LANDMARKS_H */
