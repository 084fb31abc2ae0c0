#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The benchmark's tables and bounds, on made-up figures, since a PMU may be lacking.

BENCH=$(dirname "$(readlink -f "$0")")/../../tools/bench
count=0
status=0

# check NAME EXPECTED ACTUAL
check()
{
	count=$((count + 1))
	if [[ $2 == "$3" ]]; then
		echo "ok $count - $1"
	else
		echo "not ok $count - $1"
		echo "# expected '$2', got '$3'"
		status=1
	fi
}

# fat ITEM: the heading and one row of a table whose items are all ITEM.
fat()
{
	jq -n "$1 | { fat: { plain: ., off: ., on: . } }" |
		jq -r --arg kernel 0 --arg clock hardware -f "$BENCH/table.jq" | sed -n 3,4p | xargs
}

# broken CHANGE: the number of promises that CHANGE makes good figures break.
broken()
{
	jq -n "{ native: { unpatched: 5, restored: 5 }, xray: { unpatched: 6, restored: 6 },
		 call: { restored: 5, profile: 300, bpf: 320, kernel: 6 },
		 block: { off: 6, on: 17 } } | $1 | map_values(map_values({ tsc: . }))" |
		jq -rf "$BENCH/bounds.jq" | wc -l
}

echo 1..3
check "counters get their columns" \
      "The fat workload, in millions TSC ticks cycles instructions br. misses CPI ratio built plain 2.0 3.0 4.0 0.050 0.75 1.000" \
      "$(fat '{ tsc: 2e6, cycles: 3e6, instructions: 4e6, branch_misses: 5e4 }')"
check "without a PMU they are left out" \
      "The fat workload, in millions TSC ticks ratio built plain 2.0 1.000" \
      "$(fat '{ tsc: 2e6, page_faults: 1 }')"
check "each bound is held" "0 1 1 1 1 1" \
      "$(for change in . .native.restored=6 .xray.restored=5 .block.off=7 .block.on=18 \
		       .call.profile=319; do broken $change; done | xargs)"
exit $status
