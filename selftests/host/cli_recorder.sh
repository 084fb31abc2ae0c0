#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The module's recorder on the real CPU, in the programs of tools/bench/host. They
# check every record and count every call. No time is looked at.

build=$(dirname "$(dirname "$KSLED")")
programs=$build/bench/host
count=0
status=0

# check NAME LINES COMMAND...: it must succeed, and print LINES figures.
check()
{
	local output

	count=$((count + 1))
	if output=$("${@:3}") && [[ $(grep -cE '^[a-z_.]+ [0-9.]+$' <<<"$output") == "$2" ]]; then
		echo "ok $count - $1"
	else
		echo "not ok $count - $1"
		status=1
	fi
}

make -s -C "$(dirname "$0")/../../tools/bench/host" O="$build" "$programs"/{calls,drain} || exit

echo 1..2
check "each variant writes the right records, past the end of a ring" 6 "$programs/calls" 2
check "each call is drained or counted as lost" 3 "$programs/drain" "$programs/drained" 1000000
exit $status
