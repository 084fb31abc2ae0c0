// SPDX-License-Identifier: GPL-2.0
/* The module's quick decoder, against Zydis. */
#include <Zydis/Zydis.h>

#include "synth.h"
#include "../../module/arch/x86/quick.c"

static ZydisDecoder decoder;
static size_t skipped;

/* It passes whole instructions, and none that changes the flow or pads. */
static void check_skip(const u8 *code, const ZydisDecodedInstruction *expected)
{
	unsigned int count, bytes = ksled_quick_skip(code, expected->length, &count);

	assert_int_equal(bytes, count * expected->length);
	assert_int_equal(ksled_quick_skip(code, expected->length - 1, &(unsigned int){ 0 }), 0);
	if (count)
		assert_false(expected->meta.branch_type || expected->mnemonic == ZYDIS_MNEMONIC_NOP ||
			     expected->mnemonic == ZYDIS_MNEMONIC_INT3);
	skipped += count;
}

/* Returns whether both decoders know the instruction. */
static bool compare(const u8 *code)
{
	ZydisDecodedInstruction expected;
	struct ksled_parts parts;

	if (!ksled_quick_decode(&parts, code) ||
	    !ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, code, KSLED_QUICK_BYTES,
							&expected)))
		return false;
	assert_int_equal(parts.len, expected.length);
	check_skip(code, &expected);
	assert_int_equal(parts.opcode[parts.opcode[0] == 0x0f], expected.opcode);
	if (expected.raw.imm[0].is_relative && parts.opcode[0] != 0xc7)
		assert_int_equal(parts.imm, expected.raw.imm[0].value.s);
	return true;
}

/* Each prefix, opcode and ModRM byte, with both kinds of SIB byte. */
static void every_form_has_the_same_length(void **state)
{
	static const u8 prefixes[] = { 0, 0x66, 0x65, 0xf0, 0xf3, 0x2e }, rexes[] = { 0, 0x41, 0x48 };
	size_t known = 0;
	u64 seed = 1;

	ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (u32 lead = 0; lead < ARRAY_SIZE(prefixes) * ARRAY_SIZE(rexes); lead++) {
		for (u32 rest = 0; rest < 1 << 18; rest++) {
			u8 code[2 * KSLED_QUICK_BYTES] = {}, *at = code;

			*at = prefixes[lead / ARRAY_SIZE(rexes)];
			at += !!*at;
			*at = rexes[lead % ARRAY_SIZE(rexes)];
			at += !!*at;
			if (rest >> 17)
				*at++ = 0x0f;
			*at++ = rest >> 8;
			*at++ = rest;
			*at++ = rest >> 16 & 1 ? 0x25 : 0xe4;
			for (int i = 0; i < 4; i++)
				*at++ = synth_random(&seed, 256);
			known += compare(code);
		}
	}
	assert_true(known > 500000 && skipped > 100000);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(every_form_has_the_same_length) };

	return cmocka_run_group_tests_name("quick", tests, NULL, NULL);
}
