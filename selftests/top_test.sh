#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "ksled top" on a terminal and off one, and the rest of "ksled stat".

# shellcheck source=selftests/support/check.sh
. support/check.sh

# refused STATUS WORDS ARG...: ksled says one line that has WORDS in it.
refused()
{
	local status=0

	ksled "${@:3}" >out 2>err || status=$?
	same "$1 1" "$status $(wc -l <err)"
	grep -qF -- "$2" err || fail "no '$2' in: $(<err)"
}

terminal()
{
	LC_ALL=C.UTF-8 tmux -S "$PWD/socket" -f /dev/null "$@"
}

# shows PATTERN: wait until the screen, as one line with ';' for newlines, matches.
shows()
{
	local end=$((SECONDS + 60))

	until terminal capture-pane -p | tr '\n' ';' >screen; grep -qE -- "$1" screen; do
		((SECONDS < end)) || fail "no '$1' on the screen: $(tr ';' '\n' <screen)"
		sleep 0.05
	done
}

test_screen()
{
	trap 'terminal kill-server' EXIT
	# shellcheck disable=SC2016
	terminal new-session -d -x 100 -y 20 \
		'stty -g >before; ksled top -m ksled_fix --interval 100ms --cumulative
		 status=$?; stty -g >after; echo "status $status"; exec sleep 60'
	shows '^0 calls.*by SELF'
	fixcall fix_leaf 0 1234
	fixcall fix_spin 100000 3
	shows '1,237 calls of 2 functions.*; +3 [^;]*fix_spin; +1,234 [^;]*fix_leaf;'

	terminal send-keys Left '<'
	shows 'by CALLS.*fix_leaf;.*fix_spin;'
	terminal send-keys / s '*' n x BSpace Enter
	shows "filter 's\*n'.*FUNCTION *;[^;]*fix_spin;;"
	terminal send-keys Enter
	shows 'fix_spin: 3 timed calls; *[0-9.]+ ms to +[0-9.]+ ms +[123]  #+;'

	terminal send-keys q / Escape
	terminal resize-window -x 60 -y 10
	shows 'by CALLS;; *CALLS +TOTAL +SELF +FUNCTION *;[^;]*fix_leaf;'
	terminal send-keys c
	shows '^0 calls of 0 functions in the last'
	terminal send-keys q
	shows 'status 0'
	same "$(<before)" "$(<after)"
}

# Nobody knows how long fix_leave() takes, as it jumps to code that is not traced.
test_screen_has_no_upper_bound_for_a_call_that_left()
{
	trap 'terminal kill-server' EXIT
	terminal new-session -d -x 100 -y 20 'ksled top -m ksled_fix --interval 100ms --cumulative'
	shows '^0 calls'
	fixcall fix_leave 0 5
	shows '; +5( +>[0-9.]+ .?s){5} +fix_leave'
	terminal send-keys Enter
	shows 'fix_leave: 5 timed calls \(5 left\); *[0-9.]+ .?s or more'
	terminal send-keys q q
	while terminal has-session; do sleep 0.05; done
	trap - EXIT
}

test_plain_text()
{
	local pid

	ksled top -m ksled_fix --interval 100ms --format csv >updates &
	pid=$!
	until [[ -s updates ]]; do sleep 0.05; done
	refused 1 "ksled (pid $pid) is already recording" stat -m ksled_fix -- true
	fixcall fix_leaf 0 1000
	until grep -q fix_leaf updates; do sleep 0.05; done
	fixcall fix_leaf 0 234
	kill -TERM $pid
	wait $pid

	# Each call is in exactly one interval.
	same 1234 "$(columns calls <updates | awk '{ sum += $1 } END { print sum }')"
	holds "$(columns since_ns <updates | sort -u | wc -l) >= 2"

	ksled top -m ksled_fix -f fix_leaf --interval 10ms --count 3 >out
	same "3 0" "$(grep -c '^# 0 calls' out) $(grep -c $'\e' out)"
}

test_loads_add_up_and_the_status_is_the_commands()
{
	local status=0

	ksled stat -m ksled_life --sort calls --format csv -- \
		sh -c '! modprobe ksled_life fail=1 && modprobe ksled_life && rmmod ksled_life; exit 7' \
		>out || status=$?
	same 7 $status
	same "helper 3" "$(columns function calls <out | head -n 1)"
	same "helper 3 life_init 2 life_setup 2 life_teardown 1" \
	     "$(columns function calls <out | sort | xargs)"
}

# Beside another direct caller, entries take the slow route.
test_only_the_command_on_a_shared_entry()
{
	modprobe ksled_direct function="0x$(awk '$3 == "fix_leaf" && $4 == "[ksled_fix]" { print $1 }' \
						/proc/kallsyms)"
	trap 'rmmod ksled_direct' EXIT
	mkfifo go finished
	(read -r <go; fixcall fix_pair 0 100; echo >finished) &
	ksled stat -m ksled_fix --only-command -- \
		sh -c 'echo >go; read -r _ <finished; fixcall fix_pair 0 5 >/dev/null' >out
	wait
	grep -qE '^ *10 .* fix_leaf *$' out
	grep -qE '^ *5 .* fix_pair *$' out
}

test_xray_sleds_give_what_native_ones_do()
{
	local run='echo 0 >/sys/module/ksled_twin/parameters/run' native

	modprobe -a ksled_twin ksled_twin_xray
	trap 'rmmod ksled_twin ksled_twin_xray' EXIT
	ksled stat -m ksled_twin,ksled_twin_xray --format csv -- sh -c "$run; ${run/twin/twin_xray}" |
		columns module function calls left inferred untracked open | sort >out
	native=$(sed -n 's/^ksled_twin //p' out)
	same "twin_recurse 3 0 0 0 0" "$(grep recurse <<<"$native")"
	same "$native" "$(sed -n 's/^ksled_twin_xray //p' out)"
}

test_bad_input()
{
	refused 2 'did you mean cycles' stat -m ksled_fix -e cycels -- true
	refused 2 'at most 4' stat -m ksled_fix -e cycles,cs,faults,r1a8,migrations -- true
	refused 2 "not 'cycles'" top -m ksled_fix --sort cycles
	refused 1 'fix_leaf' stat -m ksled_fix --histogram fix_laef -- true
	refused 127 'cannot run' stat -m ksled_fix -f fix_leaf -- ./absent
}

modprobe -a ksled ksled_fix
run_tests
