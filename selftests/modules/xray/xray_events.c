// SPDX-License-Identifier: GPL-2.0
/* What only XRay's sleds can do. The argument of "run" chooses the function. */
#include "run.h"
#include "twin.h"

static __used whole __attribute__((xray_always_instrument, xray_log_args(1)))
long xray_logged(long arg)
{
	return kept(arg + 1);
}

/* The kernel's "inline" implies notrace, which must not cost its caller the event. */
static inline void log_text(const char *text, size_t size)
{
	__xray_customevent(text, size);
}

static __used whole long xray_custom(const char *text, size_t size)
{
	log_text(text, size);
	return kept(size);
}

/* Each argument comes in the register that another must go to. */
static __used whole long xray_typed(size_t size, size_t type, const char *text)
{
	__xray_typedevent(type, text, size);
	return kept(size + type + text[0]);
}

static __used whole long xray_leaf(long arg)
{
	return kept(arg + 1);
}

static __used whole long xray_indirect(long (*func)(long), long arg)
{
	return func(arg);
}

/* Three instructions, whatever sleds it has. */
static __used whole long xray_counted(long arg)
{
	asm volatile("xchg %rdi, %rdi");
	return arg;
}

static int laps;

/* With no prologue and no argument, its first block is the loop. */
static __used whole void xray_loop(void)
{
	do
		WRITE_ONCE(laps, READ_ONCE(laps) + 1);
	while (READ_ONCE(laps) % 8);
}

/* The build must leave the alignment of data alone. */
static u8 odd_byte __used __section(".data.xray") = 1;
static u16 even_word __used __section(".data.xray") = 1;

static notrace long run_calls(long arg)
{
	switch (arg) {
	case 1:
		return xray_logged(kept(0x1234));
	case 2:
		return xray_custom((char *)kept((long)"hello"), kept(5));
	case 3:
		return xray_typed(kept(4), kept(77), (char *)kept((long)"Abcdef"));
	case 4:
		return xray_custom((char *)kept(8), kept(5));
	case 5:
		return xray_indirect((void *)kept((long)xray_leaf), kept(41));
	case 6:
		xray_loop();
		return laps;
	case 7:
		return kept((long)&even_word) - kept((long)&odd_byte);
	default:
		return xray_counted(arg);
	}
}

/* So that the build makes a symbol version. */
long ksled_xray_export;
EXPORT_SYMBOL_GPL(ksled_xray_export);

MODULE_DESCRIPTION("XRay's attributes and events, for ksled's tests");
MODULE_LICENSE("GPL");
