#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# "ksled blocks" as a command: its listing, source lines, lcov and refusals.

# shellcheck source=selftests/support/check.sh
. support/check.sh

GCC=ksled_blk_gcc
CALL=/sys/kernel/debug/$GCC
LIMIT=4294967295

# steps FILE STEP...: from an lcov FILE, the count of the line of each STEP of the fixture.
steps()
{
	awk -F '[:,]' -v steps="${*:2}" '
		$1 == "SF" { ours = $2 ~ /\/blk\.c$/; if (ours) source = $2 }
		$1 == "DA" && ours { count[$2] = $3 }
		END {
			while ((getline text <source) > 0)
				if (++line && match(text, /(STEP|BULK|TEST)\([a-z_]+/))
					at[substr(text, RSTART + 5, RLENGTH - 5)] = line
			n = split(steps, step, " ")
			for (i = 1; i <= n; i++)
				printf "%s%s", at[step[i]] in count ? count[at[step[i]]] : "none",
				       i < n ? " " : "\n"
		}' "$1"
}

# has PATTERN FILE
has()
{
	grep -Eq -- "$1" "$2" || fail "no '$1' in: $(<"$2")"
}

# refused PATTERN ARG...: it fails with one line, and keeps the previous lcov file.
refused()
{
	local message

	echo previous >out.info
	if message=$(ksled blocks --lcov out.info "${@:2}" 2>&1); then
		fail "succeeded: ${*:2}"
	fi
	[[ $message =~ $1 && $message != *$'\n'* ]] || fail "${*:2}: $message"
	same "previous out.info" "$(<out.info) $(echo *)"
}

# Two loads are summed, from before the first init to after the last exit.
lines_of()
{
	local call=/sys/kernel/debug/$1

	[[ ! -e $call ]] || rmmod "$1"
	ksled blocks -m "$1" --source --lcov out.info -- sh -ec "
		! modprobe $1 fail=1 2>/dev/null
		modprobe $1
		echo blk_diamond 1 1200 >$call
		echo blk_diamond 0 30 >$call
		echo blk_rotated 7 2 >$call
		echo blk_guard 0 5 >$call
		echo fix_irq 0 6 >$call
		rmmod $1" >listed

	same "1230 1200 30 1230" "$(steps out.info diamond_{entry,if,else,join})"
	same "3 29 26 3" "$(steps out.info loop_{entry,header,body,exit})"
	same "2 14 2" "$(steps out.info rotated_{entry,body,exit})"
	same "5 5 0 5 11" "$(steps out.info guard_{entry,check} complain guard_exit shared)"
	same "2 1 1" "$(steps out.info init_{entry,fail} exit_entry)"
	has '^FNDA:1230,blk_diamond$' out.info
	has '^FNDA:0,blk_complain$' out.info
	has '^ *1,200  +[0-9]+ +STEP\(diamond_if\);$' listed
	has '^ *5\* +[0-9]+ .*TEST\(guard_check' listed
}

test_lines_from_gcc()
{
	lines_of $GCC
}

test_lines_from_clang()
{
	lines_of ksled_blk_clang
}

test_listing_and_status()
{
	local status=0

	modprobe $GCC
	ksled blocks -m $GCC -f blk_diamond --format csv -- \
		sh -c "echo blk_diamond 1 2 >$CALL; echo blk_diamond 0 1 >$CALL; exit 7" \
		>out.csv 2>messages || status=$?
	same "7 ksled: 4 of 4 blocks ran" "$status $(<messages)"
	has '^module,function,offset,count,' out.csv
	has "^$GCC,blk_diamond,[0-9]+,3,0,0,/.*/blk\.c,[0-9]+$" out.csv
	same "1 2 3 3" "$(columns count <out.csv | sort | xargs)"

	ksled blocks -m $GCC -f fix_irq --source --format json --duration 1ms >out.json
	same "$GCC fix_irq 0 STEP(irq);" \
	     "$(jq -r '.[] | "\(.module) \(.function) \(.count) \(.text)"' out.json)"
}

test_saturated_counts_are_marked()
{
	local fill="fill_counts \$PPID $((LIMIT - 1)) && echo blk_diamond 1 2 >$CALL"

	modprobe $GCC
	ksled blocks -m $GCC -f blk_diamond -- sh -c "$fill" >table 2>messages
	has '3 saturated' messages
	same 3 "$(grep -Ec '^>=4,294,967,295 +blk_diamond\+0x.* blk\.c:[0-9]+ +saturated$' table)"
	has '^ +4,294,967,294 +blk_diamond\+0x[0-9a-f]+ +blk\.c:[0-9]+ *$' table

	# Two functions have the shared line, and its sum saturates too.
	ksled blocks -m $GCC --source --lcov out.info -- sh -c "$fill" >listed
	same "$LIMIT $((LIMIT - 1)) $LIMIT" "$(steps out.info diamond_{if,else} shared)"
	has '^>=4,294,967,295 .*STEP\(diamond_if\)' listed
}

# Another module's file, with DWARF and the same functions, must not be used.
test_no_debug_information()
{
	local file

	trap 'rmmod ksled_blk_raw' EXIT
	file=$(modinfo -n $GCC)
	LC_ALL=C sed "s/$GCC/ksled_blk_raw/g; s/\.debug_/.debog_/g" "$file" >raw.ko
	ksled blocks -m ksled_blk_raw --wait -f blk_loop --source -- insmod raw.ko >table 2>messages
	has 'no debug information for ksled_blk_raw' messages
	has '^ +4 +blk_loop\+0x[0-9a-f]+ *$' table

	echo previous >out.info
	if ksled blocks -m ksled_blk_raw -f fix_irq --lcov out.info --format csv -d 1ms \
			--debuginfo "$(modinfo -n ksled_blk_clang)" >out.csv 2>messages; then
		fail "wrote lcov"
	fi
	has 'cannot write out.info' messages
	has '^ksled_blk_raw,fix_irq,[0-9]+,0,0,0,,$' out.csv
	same previous "$(<out.info)"

	ksled blocks -m ksled_blk_raw -f fix_irq --lcov - --debuginfo "$file" -- echo noise >out.info
	same 0 "$(grep -c noise out.info)"
	same 0 "$(steps out.info irq)"
}

test_interrupt_and_second_count()
{
	local message

	modprobe $GCC
	# A background job ignores SIGINT unless there is job control.
	set -m
	mkfifo messages
	ksled blocks -m $GCC -f fix_irq --format csv >out.csv 2>messages &
	exec 3<messages
	read -r -u 3 message
	[[ $message == *Ctrl-C* ]] || fail "$message"

	echo fix_irq 0 5 >$CALL
	mkdir other
	(cd other && refused "another process.*fix_irq" -m $GCC -- true)
	kill -INT $!
	wait $!
	same 5 "$(columns count <out.csv)"
}

test_refusals()
{
	modprobe -a $GCC ksled_fix
	refused "ksled_fix has no block sleds" -m ksled_fix -- true
	refused "blk_lopo.*blk_loop" -m $GCC -f blk_lopo -- true
	refused "no block to count" -m $GCC -x '*' -- true
	refused "cannot run no_such_command" -m $GCC -f fix_irq -- no_such_command
	refused "ksled_life was never loaded" -m ksled_life -- true
	refused "cannot write no/such" -m $GCC --lcov no/such -- touch ran
}

run_tests
