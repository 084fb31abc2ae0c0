# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# For the tests that use the fixture ksled_about, whose source has the numbers.

MODULE=ksled_about

# runs NUMBER...: print the command that has the fixture do these.
runs()
{
	echo "for n in $*; do echo \$n >/sys/module/$MODULE/parameters/run; done"
}

# record 'NUMBER...' OPTION...
record()
{
	ksled record -m $MODULE "${@:2}" -- sh -c "$(runs "$1")"
}

# refused TEXT OPTION...: the command must not have run, nor a trace been left.
refused()
{
	ksled record -m $MODULE -o refused.data "${@:2}" -- touch ran 2>said && return 1
	grep -F -- "$1" said || { cat said; return 1; }
	[[ ! -e ran && ! -e refused.data ]]
}
