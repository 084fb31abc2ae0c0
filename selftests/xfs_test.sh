#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# On stock xfs, from before mount to after unmount, ksled counts what ftrace does.

# shellcheck source=selftests/support/check.sh
. support/check.sh
# shellcheck source=selftests/support/xfs.sh
. support/xfs.sh
# shellcheck source=selftests/support/ftrace.sh
. support/ftrace.sh

# With the barrier, no callback of xfs runs after one tracer stops and before the other does.
workload()
{
	xfs_mount && file_workload "$XFS_DIR" 40 1 && umount "$XFS_DIR" && fixcall fix_rcu_barrier 0
}

test_counts_agree_with_ftrace()
{
	trap 'ftrace_reset; xfs_destroy' EXIT
	modprobe ksled_fix
	xfs_create
	ksled list -m xfs --tracepoints --format csv | columns function inferred >listed

	ftrace_start <<<:mod:xfs
	ksled record -m xfs --tracepoints -- bash -c "$(declare -p XFS_DIR XFS_DISK
							 declare -f xfs_mount workload); workload"
	ftrace_counts '\[xfs\]$' >expected

	ksled report --format csv | columns function calls inferred >rows
	ksled_counts >counted
	holds "$(wc -l <counted) > 500"
	diff expected counted

	same "0 0 0 0 0" "$(fact lost gaps cut open unmatched)"
	same "" "$(comm -23 <(awk '$3 { print $1 }' rows | sort -u) \
			    <(awk '$2 { print $1 }' listed | sort -u))"
	echo "# $(fact calls) calls of $(wc -l <counted) functions, $(fact inferred) inferred"
}

run_tests
