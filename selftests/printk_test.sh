#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A recording listens to the kernel's log, in whatever context that is written.

# shellcheck source=selftests/support/check.sh
. support/check.sh

# The runner fails a run in which the kernel warns.
test_an_nmi_may_print()
{
	ksled record -m ksled_fix -- taskset -c 0 sh -c 'echo l >/proc/sysrq-trigger'
	dmesg | grep 'NMI backtrace for cpu 1'
}

modprobe -a ksled ksled_fix
run_tests
