#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The machine's delays are true, so that a test can take one for a known time.

# shellcheck source=selftests/support/check.sh
. support/check.sh

test_udelay_on_every_cpu()
{
	local delays ns

	modprobe ksled_delay
	mapfile -t delays </sys/module/ksled_delay/parameters/delays
	rmmod ksled_delay

	echo "# udelay(200) took ${delays[*]} ns"
	same "$(nproc)" ${#delays[@]}
	for ns in "${delays[@]}"; do
		# The kernel rounds HZ / 4 down, which at 250 Hz makes a delay 0.8% short.
		holds "$ns >= 198000 && $ns < 210000"
	done
}

run_tests
