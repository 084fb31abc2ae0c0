// SPDX-License-Identifier: GPL-2.0
/* Write the few bytes of the recorder that are not known when it is built. */
#include <asm/ibt.h>

#include "base/kernel.h"
#include "encode.h"
#include "recorder.h"

/* Give it the one address that the module loader cannot. Nothing has run it yet. */
void __init ksled_recorder_link(void)
{
	s32 operand = (__force long)ksled_irq_stack_flag;
	const u32 *site;

	ksled_code_lock();
	for (site = ksled_flag_sites_start; site < ksled_flag_sites_end; site++)
		ksled_code_write_dead(ksled_recorder_text[0] + *site, &operand, sizeof(operand));
	ksled_code_unlock();
}

/* Make ksled_empty_patched() what a function is with these variants. Its events have no kind. */
void ksled_recorder_patch_empty(const struct ksled_variant *entry, const struct ksled_variant *ret)
{
	unsigned long start = (unsigned long)ksled_empty_patched, jump, stub;
	u8 code[2 * KSLED_SLED_BYTES + KSLED_STUB_BYTES];

	/* objtool takes a reference into the function for a function pointer. */
	OPTIMIZER_HIDE_VAR(start);
	start += ENDBR_INSN_SIZE;
	jump = start + KSLED_SLED_BYTES;
	stub = jump + KSLED_SLED_BYTES;
	ksled_encode_call(code, start, ksled_routine(entry, KSLED_FORM_ENTRY));
	ksled_encode_branch(code + (jump - start), jump, stub, ksled_nop, KSLED_SLED_BYTES);
	ksled_encode_return_stub(code + (stub - start), stub, 0, ksled_routine(ret, KSLED_FORM_RETURN));

	ksled_code_lock();
	ksled_code_write_dead(start, code, sizeof(code));
	ksled_code_unlock();
}
