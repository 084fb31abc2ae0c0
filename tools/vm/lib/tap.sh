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
	# The end of a long log is often all that is kept, so say again why each case failed.
	for suite; do
		grep -B 8 -E '^(# )?not ok' "$logs/$suite.log" | sed "s/^/$suite: /" || true
	done
	echo
	for suite; do
		totals=$(tail -n 1 "$logs/$suite.log")
		sed -En "s/^run: (the kernel reported)/FAILED: \1/; s/^FAILED: /&$suite: /p" \
		    "$logs/$suite.log"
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

# tap_logged DIR SUITE COMMAND: run "COMMAND SUITE", and show its log in one piece.
tap_logged()
(
	SECONDS=0
	note "$2: started"
	"$3" "$2" </dev/null &>"$1/$2.log" || true
	lock "$1/lock"
	sed "s/^/$2: /" "$1/$2.log"
	note "$2: took $SECONDS s"
)

# tap_suites DIR COMMAND SUITE...: run "COMMAND SUITE" for each, and add up their
# totals. A guest often waits for a grace period, so one more runs than there are CPUs.
tap_suites()
{
	local logs=$1 command=$2 most=${KSLED_SUITES:-$(($(nproc) + 1))} running=() suite job

	shift 2
	mkdir -p "$logs"
	# Give each job a process group, so that an interrupt can end all of it.
	set -m
	trap 'for job in $(jobs -pr); do kill -- "-$job" 2>/dev/null || true; done' EXIT

	for suite; do
		while ((${#running[@]} >= most)); do
			sleep 0.5
			for job in "${!running[@]}"; do
				kill -0 "$job" 2>/dev/null || unset "running[job]"
			done
		done
		tap_logged "$logs" "$suite" "$command" &
		running[$!]=$suite
	done
	wait
	tap_sum "$logs" "$@"
}
