// SPDX-License-Identifier: GPL-2.0
/* Arguments and results of each kind of type. */
#include <linux/err.h>
#include <linux/errno.h>
#include <linux/types.h>

#include "err.h"

enum colour { COLOUR_NONE = -1, COLOUR_RED, COLOUR_GREEN };

struct small { u32 a; };
struct pair { long a, b; };
struct big { long a[3]; };
struct crooked { char a; int b; } __packed;

/* The junk is what a register holds above a narrower value. */
#define JUNK	0x5a5a5a5a00000000

static intact void val_void(void)
{
	asm volatile("movq $-28, %%rax" : : : "rax");
}

static intact int val_int(int number) { return number; }
static intact long val_long(long number) { return number; }
static intact u32 val_unsigned(u32 number) { return number; }
static intact s64 val_s64(s64 number) { return number; }
static intact int val_order(const void *a, const void *b) { return a - b; }
static intact void *val_pointer(void *pointer) { return pointer; }
static intact bool val_bool(bool flag) { return flag; }
static intact enum colour val_enum(enum colour colour) { return colour; }
static intact struct small val_small(struct small small, int after) { return small; }
static intact struct pair val_pair(struct pair pair, int after) { return pair; }
static intact struct big val_big(int before, struct big big, int after) { return big; }
static intact void val_crooked(int before, struct crooked crooked, int after) { }
static intact void val_spill(int a, int b, int c, int d, int e, struct pair pair, int f, int g) { }
static intact void val_varargs(int count, ...) { }

/* err_paths.c has one of this name that returns an int. */
static intact u32 twin(bool flag) { return -ENOSPC; }

/* Every caller passes one @constant, so the clone gets @number in the first register. */
static noinline int val_constprop(int constant, int number)
{
	barrier();
	return number * constant;
}

/* No caller wants its result, so the clone leaves -ENOSPC in rax and not 0. */
static noinline int val_isra(int number)
{
	asm volatile("movq $-28, %%rax" : : "D" (number) : "rax");
	return 0;
}

notrace void err_run_values(void)
{
	long junk = opaque(JUNK | 7);

	val_void();
	val_int(-ENOSPC);
	val_int(-EPROBE_DEFER);
	val_int(-5000);
	((int (*)(long))opaque((void *)val_int))(junk);
	val_long(-EIO);
	val_long((u32)-EIO);
	val_unsigned(-ENOSPC);
	val_s64(-EIO);
	val_order((void *)1, (void *)6);
	val_pointer(ERR_PTR(-ENOMEM));
	val_pointer(NULL);
	val_pointer((void *)0x1000);
	val_bool(true);
	val_bool(false);
	val_enum(COLOUR_GREEN);
	val_enum(COLOUR_NONE);
	val_enum(9);
	val_small((struct small){ -ENOSPC }, 1);
	val_pair((struct pair){ -ENOSPC, 2 }, 3);
	val_big(4, (struct big){}, 5);
	val_crooked(6, (struct crooked){}, 7);
	val_spill(1, 2, 3, 4, 5, (struct pair){}, 6, 7);
	val_varargs(1, 2);
	twin(true);
	opaque(val_constprop(-2, opaque(7)));
	val_isra(opaque(8));
	barrier();
}
