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
