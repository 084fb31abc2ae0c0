// SPDX-License-Identifier: GPL-2.0
/* Sum each function's calls as they end. */
#include "profile.h"

int ksled_profile_prepare(struct ksled_view *view)
{
	return -EOPNOTSUPP;
}

void ksled_profile_read(const struct ksled_view *view, struct ksled_profile *out)
{
}

asmlinkage void ksled_profile_entry(u32 what, const struct ksled_regs *regs)
{
}

asmlinkage void ksled_profile_exit(u32 what, const struct ksled_regs *regs)
{
}

void ksled_profile_slow_entry(u32 what, u16 sp)
{
}
