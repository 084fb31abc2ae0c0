#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Choosing functions by their number of instructions, and from a file.

# shellcheck source=selftests/support/check.sh
. support/check.sh

short_names()
{
	sed 's/^size_//' | LC_ALL=C sort | xargs
}

# listed [OPTION]...: the traceable functions of the selection.
listed()
{
	ksled list -m ksled_sizes --format csv "$@" | columns function traceable |
		sed -n 's/ 1$//p' | short_names
}

# kept N FUNCTIONS: by the command and by the ioctl.
kept()
{
	same "$2" "$(listed --threshold "$1")"
	same "$2" "$(patch_threshold ksled_sizes "$1" | short_names)"
}

test_counts_and_loops()
{
	same "19,19,0 20,20,0 21,21,0 back,5,0 branchy,19,0 loop,3,1 split,20,0 wide,19,0" \
	     "$(ksled list -m ksled_sizes -x size_always -x size_never --format csv |
		columns function instructions loops | tr ' ' , | short_names)"
}

test_at_the_threshold()
{
	kept 19 "19 20 21 always branchy loop split wide"
	kept 20 "20 21 always loop split"
	kept 21 "21 always loop"
	same "20 loop" "$(patch_threshold ksled_sizes 20 size_{19,20,loop,back,never} | short_names)"
}

test_annotations_override_it()
{
	kept 4294967295 "always loop"
	same "size_always 1 1  size_never 0 0 its source says KSLED_NEVER()" \
	     "$(ksled list -m ksled_sizes -f size_always -f size_never --format csv |
		columns function always traceable reason | sort | paste -sd ' ')"
}

test_record_honours_it()
{
	ksled record -m ksled_fix --threshold 6 -- sh -c \
		'fixcall fix_returns 0; fixcall fix_padded 0; fixcall fix_loop 1; fixcall fix_back 0'
	same "fix_loop 1 fix_returns 1" "$(calls)"
}

test_file_of_functions()
{
	printf '\357\273\277size_1? # the least\r\n\r\n  size_loop \r\nsize_lop\r\n' >globs
	same "19 loop" "$(listed --functions globs 2>log)"
	grep -q "globs: line 4: no function matches 'size_lop'; did you mean size_loop" log

	printf '%s\n' '[always]' 'fun:size_back' '[never]' 'fun:size_2*' >attributes
	same "always back loop split" "$(listed --functions attributes --threshold 20)"

	echo nothing >globs
	! ksled list -m ksled_sizes --functions globs || fail "it selected nothing"
}

modprobe -a ksled ksled_fix ksled_sizes
run_tests
