#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A machine that ksled cannot serve is refused, with the cause. This runs once on
# a CPU without rdtscp. Elsewhere ksled_unfit feigns what the kernel lacks.

# shellcheck source=selftests/support/check.sh
. support/check.sh

# refuses CAUSE [PARAMETER]
refuses()
{
	dmesg --clear
	! modprobe ksled_unfit "${@:2}" || fail "it was loaded"
	dmesg | grep "$1"
}

if grep -qw rdtscp /proc/cpuinfo; then
	test_no_return_thunks()
	{
		refuses "without return thunks" no_thunks=1
	}

	test_kcfi()
	{
		refuses "built with kCFI" kcfi=1
	}

	test_missing_symbol()
	{
		refuses "has no symbol unfit_absent_function"
	}
else
	test_no_rdtscp()
	{
		! ksled record -m ksled_fix -- true 2>log || fail "it recorded"
		grep "cannot load ksled.ko: the CPU has no rdtscp" log
	}
fi

run_tests
