#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A machine that ksled cannot serve is refused, with the cause. This runs once on
# a CPU without rdtscp. Elsewhere ksled_unfit feigns what the kernel lacks.

# shellcheck source=/dev/null
. ../kselftest/ktap_helpers.sh

# refuses CAUSE COMMAND...: COMMAND fails, and it or the kernel's log says CAUSE.
refuses()
{
	local output

	dmesg --clear
	if ! output=$("${@:2}" 2>&1) && [[ $output$(dmesg) == *"$1"* ]]; then
		ktap_test_pass "$1"
	else
		ktap_print_msg "$output"
		ktap_test_fail "$1"
	fi
}

ktap_print_header
if grep -qw rdtscp /proc/cpuinfo; then
	ktap_set_plan 3
	refuses "without return thunks" modprobe ksled_unfit no_thunks=1
	refuses "built with kCFI" modprobe ksled_unfit kcfi=1
	refuses "has no symbol unfit_absent_function" modprobe ksled_unfit
else
	ktap_set_plan 1
	refuses "cannot load ksled.ko: the CPU has no rdtscp" ksled record -m ksled_fix -- true
fi
ktap_finished
