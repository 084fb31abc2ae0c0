#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A recorder that is stopped holds up a load that it awaits for 30 s at most,
# and says afterwards that it missed it.

# shellcheck source=/dev/null
. ../kselftest/ktap_helpers.sh

ktap_print_header
ktap_set_plan 2

mkfifo stalled.ready
ksled record -m ksled_life -o stalled.data -- sh -c 'echo >stalled.ready; read -r _ <stalled.ready' \
	2>stalled.log &
recorder=$!
read -r _ <stalled.ready
kill -STOP $recorder

SECONDS=0
if modprobe ksled_life && ((SECONDS >= 29)); then
	ktap_test_pass "the load waits, and then goes on"
else
	ktap_test_fail "the load waits, and then goes on"
fi

kill -CONT $recorder
echo >stalled.ready
if wait $recorder && grep -q "1 load went on without waiting" stalled.log; then
	ktap_test_pass "the recorder tells of it"
else
	sed 's/^/# /' stalled.log
	ktap_test_fail "the recorder tells of it"
fi

rmmod ksled_life
rm -f stalled.{ready,data,log}
ktap_finished
