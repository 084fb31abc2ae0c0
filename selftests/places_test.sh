#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The place of an error, in the fixture ksled_about as both compilers build it.

# shellcheck source=selftests/support/check.sh
. support/check.sh
# shellcheck source=selftests/support/about.sh
. support/about.sh

source_file()
{
	ksled errors -e "$1" --format json | jq -r '.[0].file | split(";")[0]'
}

# The fixture marks the two lines of each test with its name and number.
lines_of()
{
	grep -n "/\* $1 \*/" "$(source_file EINVAL)" | cut -d : -f 1 | paste -sd '|'
}

# Each failure has a row, and they come in the order of the calls.
six_returns()
{
	local n offset line

	record "$(echo 30{0..7})" --retval
	ksled errors -e EINVAL --format json | jq -r 'sort_by(.tsc)[] | "\(.offset) \(.line)"' >found
	same 6 "$(wc -l <found)"
	for n in {1..6}; do
		read -r offset line
		echo "# $MODULE: return $n, of lines $(lines_of "six $n"), is at $line ($offset)"
		[[ $line =~ ^(\?;)?($(lines_of "six $n"))$ && $offset == 0x* ]]
	done <found
	same "about_leaf" "$(ksled errors -e ENOSPC --format csv | columns function)"

	record "$(echo 40{1..6})" --retval
	ksled errors --format json | jq -r '.[] | "\(.count) \(.line)"' >found
	echo "# $MODULE: with no call between them, $(<found)"
	for n in {1..6}; do
		grep -E "^6 (.*;)?($(lines_of "bare $n"))(;|$)" found
	done
	holds "$(tr ';' '\n' <found | cut -d ' ' -f 2 | sort -u | wc -l) <= 7"
	ksled errors | grep 'which the trace cannot tell apart'
}

test_six_returns()
{
	six_returns
}

test_six_returns_from_clang()
{
	MODULE=ksled_about_clang
	modprobe $MODULE
	six_returns
	rmmod $MODULE
}

test_put_user_is_among_the_places()
{
	record 802 --retval
	ksled errors --format json | jq -r '.[] | select(.errno == "EFAULT").line' |
		grep -Ew "$(grep -n '/\* answer 2' "$(source_file EFAULT)" | cut -d : -f 1)"
}

test_from_an_error_to_its_call()
{
	local pid comm ns

	record "301 300 307" --retval
	read -r pid comm ns < <(ksled errors -e ENOSPC --format csv | columns pid comm time_ns)
	same sh "$comm"
	same "0:about_leaf" "$(shape --pid "$pid" --since "${ns}ns" --until "$((ns + 1000))ns")"
	same "0:about_six 1:about_leaf" "$(shape --errno EINVAL)"
	same "ENOSPC about_leaf < about_six" "$(ksled errors -f about_leaf --format csv | columns errno path)"
	same "EINVAL" "$(ksled errors --until "${ns}ns" --format csv | columns errno)"
}

test_a_trigger_on_one_errno()
{
	record "301 307 302" --trigger 'about_s*:ENOSPC' --snapshots 1
	same "about_six -ENOSPC" \
	     "$(ksled tree -i ksled.data.1 --format json |
		jq -j 'map(select(.trigger == 1) | "\(.function) \(.retval)") | join(" ")')"
}

modprobe -a ksled $MODULE
run_tests
