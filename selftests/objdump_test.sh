#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# ksled counts the same instructions in a stock module as objdump does.

# shellcheck source=selftests/support/check.sh
. support/check.sh

SUPPORT=$PWD/support

# An alternative can be any instructions, so its function is only held to be near.
test_xfs_agrees_with_objdump()
{
	local file

	file=$(modinfo -n xfs)
	{
		objdump -r -j __mcount_loc -j __jump_table -j .altinstructions \
			-j .parainstructions "$file"
		objdump -d --no-show-raw-insn "$file"
	} | awk -f "$SUPPORT/count_instructions.awk" |
		sed 's/^cleanup_module /exit_xfs_fs /' >expected &
	modprobe xfs
	ksled list -m xfs --tracepoints --format csv | columns function instructions >counted
	rmmod xfs
	wait $!

	awk 'NR == FNR { expected[$1] = $2; sites[$1] = $3; next }
	     { counted[$1] += $2 }
	     END {
		for (name in counted) {
			off = counted[name] - expected[name]
			exact += !off
			near += !!off
			if (off > 3 * sites[name] || -off > 3 * sites[name]) {
				print name, "has", counted[name], "and objdump says", expected[name]
				failed = 1
			}
		}
		print "#", exact, "agree, and", near, "differ by what the kernel rewrote"
		exit failed || exact < 2500
	     }' expected counted
}

run_tests
