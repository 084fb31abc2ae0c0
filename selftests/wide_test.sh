#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Selecting more functions than an older ftrace's table of direct calls is made for.

# shellcheck source=selftests/support/check.sh
. support/check.sh

slab_kib()
{
	awk '$1 == "SUnreclaim:" { print $2 }' /proc/meminfo
}

# Each function past that size would leak 32 KiB.
test_no_memory_is_leaked_and_the_last_is_traced()
{
	local before

	before=$(slab_kib)
	ksled record -m vmlinux -m ksled_fix -f '[a-h]*' -- fixcall fix_leaf 0 5 >/dev/null
	holds "$(ksled info --format json | jq '.modules | map(.selected) | add') > 10000"
	same 5 "$(reported fix_leaf calls)"
	holds "$(slab_kib) - $before < 16384"
}

modprobe -a ksled ksled_fix
run_tests
