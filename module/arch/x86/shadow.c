// SPDX-License-Identifier: GPL-2.0
/*
 * Tell, in four instructions, which function the recorder was called from.
 *
 * ftrace calls one address from every entry, so all that the recorder has is
 * its return address. Each 64 KiB of the kernel's 2 GiB of text has a shadow,
 * which holds what to record at the offset of that address. Entries are five
 * bytes long, so their words cannot overlap. The calls of XRay and block sleds
 * are told apart in the same way. The finder sees to it that no such call ends where an
 * entry begins, so the two bytes before an entry's word are zeros.
 *
 * Text with nothing patched shares a shadow of zeros, which is KSLED_EV_NONE.
 * That is what a livepatched function gets: the address is its replacement's.
 */
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include "base/ksled.h"
#include "shadow.h"

#define CHUNKS		(SZ_2G / SZ_64K)
/* A word can reach past the end, and the recorder reads as much before a word. */
#define MARGIN		sizeof(u32)
#define CHUNK_BYTES	(SZ_64K + 2 * MARGIN)

/* The recorder has no register to spare for finding this, so its address is fixed. */
unsigned long ksled_shadow[CHUNKS];

static u8 blank[CHUNK_BYTES];

static unsigned long chunk_text(u32 chunk)
{
	return __START_KERNEL_map + (unsigned long)chunk * SZ_64K;
}

static void *chunk_shadow(u32 chunk)
{
	return (void *)(chunk_text(chunk) + ksled_shadow[chunk] - MARGIN);
}

static void chunk_use(u32 chunk, void *shadow)
{
	/* The recorder must not see the shadow before it is zeroed. */
	smp_store_release(&ksled_shadow[chunk], (unsigned long)shadow + MARGIN - chunk_text(chunk));
}

static __always_inline u32 entry_chunk(unsigned long entry)
{
	return (entry + MCOUNT_INSN_SIZE) / SZ_64K % CHUNKS;
}

static __always_inline u32 *entry_shadow(unsigned long entry)
{
	return (u32 *)(entry + MCOUNT_INSN_SIZE + READ_ONCE(ksled_shadow[entry_chunk(entry)]));
}

/* The shadow is kept until ksled is unloaded: a reload often has the same address. */
int ksled_shadow_prepare(unsigned long entry)
{
	void *shadow;

	lockdep_assert_held(&ksled_lock);

	if (chunk_shadow(entry_chunk(entry)) != blank)
		return 0;
	shadow = vzalloc(CHUNK_BYTES);
	if (!shadow)
		return -ENOMEM;
	chunk_use(entry_chunk(entry), shadow);
	return 0;
}

/*
 * The word can straddle cache lines. While the entry is patched only its kind
 * changes, and that is a single byte.
 */
void ksled_shadow_set(unsigned long entry, u32 what)
{
	WRITE_ONCE(*entry_shadow(entry), what);
}

/* Make the word's kind %KSLED_EV_NONE, while it may be being read. */
void ksled_shadow_disarm(unsigned long entry)
{
	WRITE_ONCE(((u8 *)entry_shadow(entry))[sizeof(u32) - 1], KSLED_EV_NONE);
}

notrace u32 ksled_shadow_get(unsigned long entry)
{
	return READ_ONCE(*entry_shadow(entry));
}

void __init ksled_shadow_init(void)
{
	u32 chunk;

	for (chunk = 0; chunk < CHUNKS; chunk++)
		chunk_use(chunk, blank);
}

void ksled_shadow_uninit(void)
{
	u32 chunk;

	for (chunk = 0; chunk < CHUNKS; chunk++)
		if (chunk_shadow(chunk) != blank)
			vfree(chunk_shadow(chunk));
}
