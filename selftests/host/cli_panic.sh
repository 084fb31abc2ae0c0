#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# record --panic-dump: crash a VM of our own, and read its console.

top=$(readlink -f "$(dirname "$0")/../..")
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
cd "$dir" || exit

count=0 failed=0

# check NAME COMMAND...
check()
{
	if "${@:2}"; then
		echo "ok $((++count)) - $1"
	else
		echo "not ok $((++count)) - $1"
		failed=1
	fi
}

"$top/tools/vm/run" --timeout 240 --module "$top/selftests/modules" -- sh -c '
	modprobe ksled_err &&
	ksled record -m ksled_err --flight --panic-dump -- taskset 2 sh -c "
		echo pid \$\$
		echo >/sys/module/ksled_err/parameters/run
		sleep 1
		echo c >/proc/sysrq-trigger"' >out 2>log
status=$?

pid=$(sed -n 's/^pid //p' out)
events=$(sed -En "s/.*ksled: cpu 1 -[0-9]+ us pid $pid task (.*) \[ksled_err\]$/\1/p" log)

echo 1..3
check "the kernel panics" test "$status $(grep -c '^\[.*Kernel panic.*sysrq' log)" = "125 1"
check "32 events are printed" test "$(wc -l <<<"$events")" = 32
check "they are the last, in order" test "$(tail -n 4 <<<"$events" | xargs)" = \
	"entry err_above_clone entry err_isra.isra.0 exit err_isra.isra.0 exit err_above_clone"
((!failed)) || tail -n 80 log | sed 's/^/# /'
exit $failed
