#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# On stock xfs, from before mount to after unmount, ksled counts what ftrace does.

# shellcheck source=selftests/support/check.sh
. support/check.sh
# shellcheck source=selftests/support/xfs.sh
. support/xfs.sh

TRACING=/sys/kernel/tracing

# With the barrier, no callback of xfs runs after one tracer stops and before the other does.
workload()
{
	xfs_mount && file_workload "$XFS_DIR" 40 1 && umount "$XFS_DIR" && fixcall fix_rcu_barrier 0
}

# Raw output has addresses, and spares the kernel a symbol lookup for each line.
ftrace_start()
{
	echo 16384 >$TRACING/buffer_size_kb
	echo ':mod:xfs' >$TRACING/set_ftrace_filter
	echo 1 >$TRACING/options/raw
	echo function >$TRACING/current_tracer
	echo 1 >$TRACING/tracing_on
}

ftrace_reset()
{
	echo nop >$TRACING/current_tracer
	echo >$TRACING/set_ftrace_filter
	echo 0 >$TRACING/options/raw
	echo 1408 >$TRACING/buffer_size_kb
	echo 1 >$TRACING/tracing_on
}

# Print "FUNCTION COUNT". An entry's address is its symbol's, or lies just after it.
ftrace_counts()
{
	{
		grep -E ' [tT] .*\[xfs\]$' /proc/kallsyms | awk '{ print $1, "a", $3 }'
		awk '!/^#/ { n[$(NF - 1)]++ } END { for (ip in n) print ip, "b", n[ip] }' \
			$TRACING/trace_pipe
	} | sort -s -k 1,2 | awk '
		$2 == "a" && $1 != last { name = $3; last = $1 }
		$2 == "b" { calls[name] += $3 }
		END { for (name in calls) print name, calls[name] }' | sort
}

test_counts_agree_with_ftrace()
{
	trap 'ftrace_reset; xfs_destroy' EXIT
	modprobe ksled_fix
	xfs_create
	ksled list -m xfs --tracepoints --format csv | columns function inferred >listed

	ftrace_start
	ksled record -m xfs --tracepoints -- bash -c "$(declare -p XFS_DIR XFS_DISK
							 declare -f xfs_mount workload); workload"
	echo 0 >$TRACING/tracing_on
	same 0 "$(cat $TRACING/per_cpu/*/stats | awk '/overrun|dropped/ { n += $NF } END { print n }')"
	ftrace_counts >expected

	ksled report --format csv | columns function calls inferred >rows
	awk '{ calls[$1] += $2 } END { for (name in calls) print name, calls[name] }' rows |
		sort >counted
	holds "$(wc -l <counted) > 500"
	diff expected counted

	same "0 0 0 0 0" "$(fact lost gaps cut open unmatched)"
	same "" "$(comm -23 <(awk '$3 { print $1 }' rows | sort -u) \
			    <(awk '$2 { print $1 }' listed | sort -u))"
	echo "# $(fact calls) calls of $(wc -l <counted) functions, $(fact inferred) inferred"
}

run_tests
