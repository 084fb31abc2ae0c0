// SPDX-License-Identifier: GPL-2.0
/* Built with a threshold of 20 and attributes.txt. The names say what is to get sleds. */
#include "twin.h"

#define LONG_BODY(x)	({ int i_; _Pragma("unroll") for (i_ = 0; i_ < 30; i_++) x = kept(x + 1); x; })

static __used whole long chosen_small_out(long arg)
{
	return arg + 1;
}

static __used whole long chosen_large_in(long arg)
{
	return LONG_BODY(arg);
}

static __used whole __attribute__((xray_always_instrument)) long chosen_always_in(long arg)
{
	return arg + 2;
}

static __used whole __attribute__((xray_never_instrument)) long chosen_never_out(long arg)
{
	return LONG_BODY(arg) + 1;
}

static __used whole notrace long chosen_notrace_out(long arg)
{
	return LONG_BODY(arg) + 2;
}

static __used whole long chosen_listed_in(long arg)
{
	return arg + 3;
}

static __used whole long chosen_listed_out(long arg)
{
	return LONG_BODY(arg) + 3;
}
