#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# A recording on many CPUs, each of which fills its ring several times over.

# shellcheck source=selftests/support/check.sh
. support/check.sh

CALLS=20000
BURSTS=4

# A burst fits in a ring, and the pause lets a busy host run the drainers.
test_every_cpu_is_drained()
{
	local cpus

	cpus=$(nproc)
	cat >load <<-EOF
	for cpu in \$(seq 0 $((cpus - 1))); do
		taskset -c \$cpu sh -c 'for _ in \$(seq $BURSTS); do
			fixcall fix_leaf 0 $CALLS; sleep 1; done' >/dev/null &
	done
	wait
	grep -lx ksled-drain /proc/\$PPID/task/*/comm >threads
	EOF
	ksled record -m ksled_fix -f fix_leaf --ring-size 1M -- sh load
	holds "$cpus >= 16 && $(wc -l <threads) > 1"
	same "fix_leaf $((cpus * BURSTS * CALLS)), 0 0" "$(calls), $(fact lost unmatched)"
}

modprobe -a ksled ksled_fix
run_tests
