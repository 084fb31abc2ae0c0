// SPDX-License-Identifier: GPL-2.0
/*
 * Find every address of code that a task may yet return to. Where the unwinder could
 * miss one, the stack is searched word by word, which can also find a stale one.
 */
#include <linux/module.h>
#include <linux/sched/task_stack.h>
#include <asm/unwind.h>

#include "base/kernel.h"
#include "look.h"
#include "stub.h"

struct look {
	struct task_struct *task;
	ksled_look_fn note;
	void *data;
};

/*
 * Is a task with @addr on its stack in a stub or the recorder, for a few more instructions?
 * ksled's C code needs no test, as it is called from one of these, which is then on the stack.
 */
bool ksled_is_tracer_text(unsigned long addr)
{
	if (addr - ksled_stub_start(0) < KSLED_MAX_STUBS * KSLED_STUB_BYTES)
		return !ksled_stub_returned_to(addr);
	return (addr >= ksled_recorder_text[0] && addr < ksled_recorder_text[1]) ||
	       ksled_is_ftrace_caller(addr) || ksled_is_return_hook(addr);
}

static bool look_at_words(const struct look *look, unsigned long from, unsigned long end,
			  enum ksled_sighting how)
{
	unsigned long addr;

	for (; from + sizeof(addr) <= end; from += sizeof(addr)) {
		addr = READ_ONCE_NOCHECK(*(unsigned long *)from);
		if (look->note(look->data, addr, ksled_is_hooked_return(addr) ? KSLED_SEEN_HOOKED : how))
			return true;
	}
	return false;
}

/*
 * Frame pointers miss the caller of code that is interrupted while it has no
 * frame, such as a return thunk. That return address lies below the next frame.
 * An interrupt's own stack is covered by RCU.
 */
static bool look_at_frameless(const struct look *look, const struct pt_regs *regs)
{
	unsigned long stack = (unsigned long)task_stack_page(look->task), end = stack + THREAD_SIZE;
	bool elsewhere = regs->ip >= MODULES_VADDR && !within_module(regs->ip, THIS_MODULE);

	if (regs->sp - stack >= THREAD_SIZE)
		return false;
	if (regs->bp >= regs->sp && regs->bp < end)
		end = regs->bp;
	return look_at_words(look, regs->sp, end, elsewhere ? KSLED_SEEN_ELSEWHERE : KSLED_SEEN);
}

/*
 * The unwinder has given up just past the step @last, as at BPF's trampolines, which
 * have no ORC data. A thread can stay beneath one for ever, so search the rest by hand.
 */
static bool look_at_rest(const struct look *look, const struct unwind_state *last)
{
	unsigned long stack = (unsigned long)task_stack_page(look->task);
#ifdef CONFIG_UNWINDER_FRAME_POINTER
	unsigned long from = (unsigned long)last->bp;
#else
	unsigned long from = (unsigned long)last->sp;
#endif

	/* It is on an interrupt's stack, so anything may be on the task's own. */
	if (from - stack >= THREAD_SIZE)
		return look->note(look->data, ksled_recorder_text[0], KSLED_SEEN);
	return look_at_words(look, from, stack + THREAD_SIZE, KSLED_SEEN);
}

/*
 * Call @note for each address, and stop if it returns true. Returns whether it did.
 * @task is current, or cannot run meanwhile.
 */
bool ksled_look_at_stack(struct task_struct *task, ksled_look_fn note, void *data)
{
	const struct look look = { task, note, data };
	struct unwind_state state, last = { };
	struct pt_regs *regs;

	for (unwind_start(&state, task, NULL, NULL); !unwind_done(&state) && !unwind_error(&state);
	     unwind_next_frame(&state)) {
		last = state;
		if (note(data, unwind_get_return_address(&state), KSLED_SEEN))
			return true;
		regs = unwind_get_entry_regs(&state, NULL);
		if (IS_ENABLED(CONFIG_UNWINDER_FRAME_POINTER) && regs && !user_mode(regs) &&
		    look_at_frameless(&look, regs))
			return true;
	}
	return unwind_error(&state) && look_at_rest(&look, &last);
}
