// SPDX-License-Identifier: GPL-2.0
/*
 * Decide, as it is reached, whether a wrapper can go ahead whose target may have arguments
 * on the stack. See patch/wrap.c.
 *
 * Those arguments lie just above the return address, in the frame of whoever is to be
 * returned to. So a copy of that whole frame has them all, whatever their number. The
 * unwinder knows its size.
 */
#include <linux/hash.h>
#include <linux/sched/task_stack.h>
#include <asm/unwind.h>

#include "arch/x86/shadow.h"
#include "ask.h"
#include "base/kernel.h"
#include "follow.h"
#include "head.h"
#include "mute.h"
#include "patch/stub.h"
#include "patch/wrap.h"
#include "ring.h"
#include "scope.h"
#include "text/module/module.h"

#define TOO_MANY	0xff
/* The most that is copied in the first quarter of a stack, and in the second. */
#define HIGH_WORDS	96
#define MIDDLE_WORDS	32
#define KNOWN_BITS	10

/*
 * Each has the low half of a return address, the modules' generation, and a number of words.
 * They are in pairs, the newer first, so that two addresses do not keep driving each other out.
 */
static u64 known[1 << KNOWN_BITS][2];
/* The latest answer of stack_by_unwinding(). */
static DEFINE_PER_CPU(unsigned long, other_stack);

static u32 words_between(const unsigned long *args, unsigned long end)
{
	unsigned long bytes = end - (unsigned long)args;

	return bytes % sizeof(*args) ? TOO_MANY : min(bytes / sizeof(*args), (unsigned long)TOO_MANY);
}

#ifdef CONFIG_UNWINDER_ORC
static noinline u32 words_by_unwinding(const unsigned long *args, unsigned long bp)
{
	struct pt_regs regs = {
		.ip = READ_ONCE_NOCHECK(args[-1]) - 1,
		.sp = (unsigned long)args,
		.bp = bp,
		.cs = __KERNEL_CS,
	};
	unsigned long irqs = ksled_mute_begin();
	struct unwind_state state;

	/* This takes the first step by itself. */
	unwind_start(&state, current, &regs, NULL);
	ksled_mute_end(irqs);
	if (unwind_done(&state) || unwind_error(&state) || unwind_get_entry_regs(&state, NULL))
		return TOO_MANY;
	return words_between(args, state.sp - sizeof(*args));
}
#else
static u32 words_by_unwinding(const unsigned long *args, unsigned long bp)
{
	return TOO_MANY;
}
#endif

/*
 * The arguments of one call have one size, so an earlier answer is still a bound. But the
 * frame may be smaller now, and the page after this one may be past the end of the stack.
 */
static u32 words_at_most(const unsigned long *args, unsigned long bp)
{
	unsigned long returns_to = READ_ONCE_NOCHECK(args[-1]);
	u64 *pair = known[hash_32(returns_to, KNOWN_BITS)], key, found;
	u32 words;

	if (IS_ENABLED(CONFIG_FRAME_POINTER) ||
	    returns_to - (unsigned long)ksled_copy_and_call < ksled_copy_and_call_bytes)
		return words_between(args, bp);
	if (ksled_is_hooked_return(returns_to))
		return TOO_MANY;

	key = (u64)returns_to << 32 | READ_ONCE(ksled_modules_generation) << 8;
	found = READ_ONCE(pair[0]) ^ key;
	if (found > TOO_MANY)
		found = READ_ONCE(pair[1]) ^ key;
	if (found == TOO_MANY ||
	    (found < TOO_MANY && offset_in_page(args - 1) + (found + 1) * sizeof(*args) <= PAGE_SIZE))
		return found;
	words = words_by_unwinding(args, bp);
	if ((READ_ONCE(pair[0]) ^ key) > TOO_MANY)
		WRITE_ONCE(pair[1], READ_ONCE(pair[0]));
	WRITE_ONCE(pair[0], key | words);
	return words;
}

/* The lowest address of the stack that this runs on, plus its number of pages; or 0. */
static noinline unsigned long stack_by_unwinding(void)
{
	unsigned long irqs = ksled_mute_begin(), begin, end;
	struct unwind_state state;

	unwind_start(&state, current, NULL, NULL);
	ksled_mute_end(irqs);
	begin = (unsigned long)state.stack_info.begin;
	end = (unsigned long)state.stack_info.end;
	return PAGE_ALIGNED(begin) ? begin + PFN_UP(end - begin) : 0;
}

static unsigned long stack_bytes(unsigned long stack)
{
	return PFN_PHYS(offset_in_page(stack));
}

/* Returns -1 if not even a frame may be added. That is so in the second half of any stack. */
static int words_allowed(const unsigned long *args)
{
	unsigned long free = (unsigned long)args - (unsigned long)task_stack_page(current);
	unsigned long size = THREAD_SIZE, stack;

	if (free >= size) {
		stack = raw_cpu_read(other_stack);
		if ((unsigned long)args - (stack & PAGE_MASK) >= stack_bytes(stack)) {
			stack = stack_by_unwinding();
			raw_cpu_write(other_stack, stack);
		}
		free = (unsigned long)args - (stack & PAGE_MASK);
		size = stack_bytes(stack);
	}
	if (free >= size || free < size / 2)
		return -1;
	return free < size / 4 * 3 ? MIDDLE_WORDS : HIGH_WORDS;
}

/* A stub that asks goes on to the plain one, which has the sled's own jump. */
static unsigned long target_of(const struct ksled_regs *regs, enum ksled_via via)
{
	if (via == KSLED_VIA_DIRECT)
		return ksled_dest_at(ksled_dest_at(regs->return_address) + KSLED_SLED_BYTES);
	return ksled_stub_dest(regs, via);
}

static bool is_recorded(void)
{
	const struct ksled_rings *rings = raw_cpu_read(ksled_ring.all);

	return rings && ksled_scope_has(rings->scope, current);
}

static void decide(u32 word, struct ksled_regs *regs, unsigned long bp)
{
	const unsigned long *args = &regs->return_address + 2;
	u32 words, landing, next = KSLED_ASK_STUB(word);
	unsigned long target = 0;
	int allowed;

	/* A jump to a function that is traced is a tail call, and needs no frame. */
	if (KSLED_ASK_VIA(word)) {
		target = target_of(regs, KSLED_ASK_VIA(word));
		if (ksled_follow_is_patched(target, word & KSLED_ASK_NEEDED))
			return;
	}
	allowed = words_allowed(args);
	words = allowed < 0 ? 0 : words_at_most(args, bp);
	if ((int)words > allowed) {
		if (word & KSLED_ASK_IS_CALL && is_recorded())
			this_cpu_inc(ksled_ring.untracked);
		return;
	}

	/* The target has the usual convention, so these two registers are free. */
	landing = ksled_shadow_get(regs->return_address - KSLED_SLED_BYTES);
	regs->r11 = landing ? ksled_stub_start(landing) : target;
	regs->r10 = words;
	regs->return_address = word & KSLED_ASK_IS_CALL ? ksled_stub_addr(next) : ksled_stub_start(next);
}

/* If the answer is yes, the stub that has asked returns to the rest of its wrapper. */
asmlinkage void ksled_ask_to_wrap(u32 word, struct ksled_regs *regs, unsigned long bp)
{
	preempt_disable_notrace();
	if (!ksled_is_muted())
		decide(word, regs, bp);
	preempt_enable_notrace();
}
