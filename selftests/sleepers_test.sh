#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A profile of more tasks than it has stacks for.

# shellcheck source=selftests/support/check.sh
. support/check.sh

# There are stacks for 2,064 tasks. They are given back, so the second command finds one.
test_more_sleepers_than_stacks()
{
	local calls untracked open

	ksled stat -m ksled_fix -f fix_gate -f fix_leaf --format csv -- sh -c '
		for _ in 1 2 3; do fixcall fix_gate 0 1 700 & done
		fixcall fix_open_gate 2100 >/dev/null; wait; fixcall fix_leaf 0 >/dev/null' >out 2>err
	read -r calls untracked open < <(columns calls untracked open <out)
	echo "# $untracked of $calls sleepers untracked"
	holds "$calls == 2100 && $untracked >= 2100 - 2064 && $untracked < 300 && $open == 0"
	same "fix_leaf 1 0" "$(columns function calls untracked <out | tail -n 1)"
	grep -q "warning: $untracked calls untracked" err
}

modprobe -a ksled ksled_fix
run_tests
