#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The CSV columns of the commands that need ksled.ko are released: a new one goes
# at the end. host/cli_abi.sh guards those of the views.

# shellcheck source=selftests/support/check.sh
. support/check.sh

# begins COLUMNS COMMAND [ARG]...
begins()
{
	local header

	ksled "$2" --format csv "${@:3}" >out
	read -r header <out
	[[ $header, == "$1",* ]] || fail "expected '$1', got '$header'"
}

SUMS=module,function,calls,total_ns,self_ns,p50_below_ns,p99_below_ns,max_ns
SUMS+=,inferred,left,untracked,uncounted,open,id,inferred_children
BLOCKS=module,function,offset,count,saturated,cold,file,line

test_list()
{
	local columns=module,function,id,instructions,loops,traceable,reason

	begins $columns,inferred,xray,always,log_args,taken list -m ksled_err
}

test_stat()
{
	begins $SUMS stat -m ksled_err -d 1ms
	begins module,function,from_ns,below_ns,calls stat -m ksled_err --histogram err_source -- \
		sh -c 'echo >/sys/module/ksled_err/parameters/run'
}

test_top()
{
	begins since_ns,until_ns,$SUMS top -m ksled_err --count 1 --interval 10ms
}

test_blocks()
{
	begins $BLOCKS blocks -m ksled_blk_gcc -d 1ms
	begins $BLOCKS,text blocks -m ksled_blk_gcc -d 1ms --source
}

test_doctor()
{
	begins check,status,finding,advice doctor
}

modprobe -a ksled_err ksled_blk_gcc
trap 'rmmod ksled_err ksled_blk_gcc ksled' EXIT
run_tests
