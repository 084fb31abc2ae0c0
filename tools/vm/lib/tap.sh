# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash

# tap_run flat|nested COMMAND...: show COMMAND's TAP as it comes, then the totals.
tap_run()
{
	local nested=0 status=0 log

	[[ $1 == flat ]] || nested=1
	log=$(mktemp)
	"${@:2}" </dev/null | tee "$log" || status=$?
	awk -f "$VM/lib/tap.awk" -v nested=$nested -v status=$status "$log" || status=1
	rm "$log"
	((status == 0))
}

# tap_sum DIR SUITE...: add up the totals that end each DIR/SUITE.log.
tap_sum()
{
	local logs=$1 suite totals passed=0 failed=0

	shift
	echo
	for suite; do
		totals=$(tail -n 1 "$logs/$suite.log")
		sed -n "s/^FAILED: /&$suite: /p" "$logs/$suite.log"
		if [[ $totals =~ ^([0-9]+)\ passed,\ ([0-9]+)\ failed$ ]]; then
			passed=$((passed + BASH_REMATCH[1]))
			failed=$((failed + BASH_REMATCH[2]))
		else
			echo "FAILED: $suite: no verdict"
			failed=$((failed + 1))
		fi
	done
	echo "$passed passed, $failed failed"
	((failed == 0))
}
