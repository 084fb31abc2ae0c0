// SPDX-License-Identifier: GPL-2.0
/* Read instructions, as far as it takes to follow a function and find its ways out. */
#include <linux/cache.h>
#include <asm/insn.h>
#include <asm/text-patching.h>

#include "base/kernel.h"
#include "decode.h"
#include "quick.h"
#include "recorder.h"

static enum ksled_op insn_op(const struct ksled_parts *parts, u8 first_byte)
{
	const u8 *opcode = parts->opcode;

	switch (opcode[0]) {
	case 0x0f:
		if ((opcode[1] & 0xf0) == 0x80)
			return KSLED_OP_BRANCH;
		if (opcode[1] == 0x0b)
			return KSLED_OP_TRAP;
		/* The long nop, and endbr64. */
		return opcode[1] == 0x1f || opcode[1] == 0x1e ? KSLED_OP_PADDING : KSLED_OP_PLAIN;
	case 0x90:
		/* With REX it is an xchg, and with REP a pause. */
		return parts->has_rex || first_byte == 0xf3 ? KSLED_OP_PLAIN : KSLED_OP_PADDING;
	case INT3_INSN_OPCODE:
		return KSLED_OP_PADDING;
	case CALL_INSN_OPCODE:
		return KSLED_OP_CALL;
	case JMP8_INSN_OPCODE:
	case JMP32_INSN_OPCODE:
		return KSLED_OP_JUMP;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		return KSLED_OP_BRANCH;
	case 0xff:
		return (X86_MODRM_REG(parts->modrm) & 6) == 4 ? KSLED_OP_INDIRECT : KSLED_OP_PLAIN;
	case RET_INSN_OPCODE:
		return KSLED_OP_RETURN;
	case 0xc2:
	case 0xca:
	case 0xcb:
	case 0xcf:
		return KSLED_OP_OTHER_RETURN;
	default:
		return KSLED_OP_PLAIN;
	}
}

static noinline bool kernel_decode(struct ksled_parts *parts, const struct ksled_insn *insn)
{
	struct insn raw;

	if (ksled_kernel_decode(&raw, insn->bytes, min_t(u32, insn->left, MAX_INSN_SIZE)))
		return false;
	*parts = (struct ksled_parts) {
		.len = raw.length,
		.modrm = raw.modrm.value,
		.has_rex = raw.rex_prefix.nbytes,
		.imm = raw.immediate.value,
	};
	/* No vector instruction changes the flow, and its opcode means something else. */
	if (!raw.vex_prefix.nbytes)
		memcpy(parts->opcode, raw.opcode.bytes, sizeof(parts->opcode));
	return true;
}

/* The caller sets @addr, @bytes and @left, and holds the lock of the kprobes. */
int ksled_decode(struct ksled_insn *insn)
{
	struct ksled_parts parts;

	if (insn->bytes[0] == INT3_INSN_OPCODE || insn->bytes[0] == JMP32_INSN_OPCODE)
		ksled_kprobe_hide(insn->bytes, insn->addr, insn->left);
	if (!(ksled_quick_decode(&parts, insn->bytes) || kernel_decode(&parts, insn)) ||
	    parts.len > insn->left)
		return -EILSEQ;
	insn->len = parts.len;
	insn->op = insn_op(&parts, insn->bytes[0]);
	insn->dest = insn->addr + parts.len + parts.imm;
	return 0;
}

static bool is_padded_return(const u8 *code)
{
	return code[0] == RET_INSN_OPCODE && !memchr_inv(code + 1, INT3_INSN_OPCODE, DISP32_SIZE);
}

/*
 * Three ways out have room for a jump to a stub: a long jump, a long conditional
 * jump, and a return that is padded with traps. Returns that room, or else 0.
 */
u8 ksled_patchable_len(const struct ksled_insn *insn)
{
	if (insn->bytes[0] == JMP32_INSN_OPCODE ||
	    (insn->bytes[0] == 0x0f && insn->op == KSLED_OP_BRANCH))
		return insn->len;
	return insn->left >= KSLED_SLED_BYTES && is_padded_return(insn->bytes) ? KSLED_SLED_BYTES : 0;
}

static const struct {
	char name[4];
	u8 number;
} registers[] = {
	[KSLED_VIA_RDI] = { "rdi", 7 }, [KSLED_VIA_RSI] = { "rsi", 6 }, [KSLED_VIA_RDX] = { "rdx", 2 },
	[KSLED_VIA_RCX] = { "rcx", 1 }, [KSLED_VIA_R8] = { "r8", 8 }, [KSLED_VIA_R9] = { "r9", 9 },
	[KSLED_VIA_RAX] = { "rax", 0 }, [KSLED_VIA_R10] = { "r10", 10 }, [KSLED_VIA_R11] = { "r11", 11 },
};

/* The number that encodes the register. */
u8 ksled_via_register(enum ksled_via via)
{
	return registers[via].number;
}

/*
 * The register of an indirect jump that has room for a sled, and that a stub can make in
 * its place. The kernel has put such a jump, and padding, where a jump to a thunk was.
 */
enum ksled_via ksled_via_of_jump(const struct ksled_insn *insn)
{
	bool high = insn->bytes[0] == KSLED_REX_B;
	enum ksled_via via;
	u32 i;

	if (insn->left < KSLED_SLED_BYTES || insn->len != 2 + high ||
	    insn->bytes[insn->len] != INT3_INSN_OPCODE || ksled_indirect_jumps_are_placed())
		return KSLED_VIA_NONE;
	/* Those are the bytes of a trap, and of the nops of one and two bytes. */
	for (i = insn->len; i < KSLED_SLED_BYTES; i++)
		if (!memchr("\xcc\x90\x66", insn->bytes[i], 3))
			return KSLED_VIA_NONE;

	for (via = KSLED_VIA_RDI; via < ARRAY_SIZE(registers); via++)
		if (registers[via].number == insn->bytes[high + 1] - KSLED_MODRM_JUMP + 8 * high &&
		    insn->bytes[high + 1] >= KSLED_MODRM_JUMP)
			return via;
	return KSLED_VIA_NONE;
}

/* The register that the thunk of this name jumps through. An array's name is its first's too. */
enum ksled_via ksled_via_of_thunk(const char *name)
{
	const char *suffix = strrchr(name, '_');
	enum ksled_via via;

	if (suffix && !strcmp(suffix, "_array"))
		return KSLED_VIA_RAX;
	for (via = KSLED_VIA_RDI; suffix && via < ARRAY_SIZE(registers); via++)
		if (!strcmp(suffix + 1, registers[via].name))
			return via;
	return KSLED_VIA_NONE;
}

/* Where @code would go if it were at @addr; 0 if it is no 5-byte jump. */
static unsigned long jump_dest(const u8 *code, unsigned long addr)
{
	s32 disp;

	if (code[0] != JMP32_INSN_OPCODE)
		return 0;
	memcpy(&disp, code + 1, sizeof(disp));
	return addr + JMP32_INSN_SIZE + disp;
}

/* Where a way out of @len bytes goes, as ksled_patchable_len() has it; 0 for a return. */
unsigned long ksled_sled_dest(const u8 *code, unsigned long addr, u8 len)
{
	s32 disp;

	if (ksled_is_return(code, addr))
		return 0;
	memcpy(&disp, code + len - sizeof(disp), sizeof(disp));
	return addr + len + disp;
}

/* The kernel signs the jump or return that it rewrites with the trap that follows it. */
bool ksled_is_static_trampoline(const struct ksled_insn *insn)
{
	return insn->left >= KSLED_SLED_BYTES + 3 &&
	       !memcmp(insn->bytes + KSLED_SLED_BYTES, "\x0f\xb9\xcc", 3);
}

/* The return thunk that this CPU needs, or 0. */
unsigned long ksled_return_thunk(void)
{
	const u8 *code = ksled_sample_return;

	/* objtool takes a reference into the instruction for a function pointer. */
	OPTIMIZER_HIDE_VAR(code);
	return jump_dest(code, (unsigned long)code);
}

/* Is @code, at @addr, a return in the form that the kernel gives it on this CPU? */
bool ksled_is_return(const u8 *code, unsigned long addr)
{
	return is_padded_return(code) ||
	       (jump_dest(code, addr) && jump_dest(code, addr) == ksled_return_thunk());
}
