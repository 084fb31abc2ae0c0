# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The guest's side of the benchmark. Each script takes the directory of the
# utilities, and prints one "NAME VALUE" for each figure.

set -e -o pipefail
shopt -s inherit_errexit
PATH=$1:$PATH
# shellcheck disable=SC2034
SUPPORT=$(dirname "$0")/../../../selftests/support
FILES=300

cd /run

# item NAME COMMAND...: COMMAND prints a line for each unit, and can follow a tracer
# and "--". What the tracer itself prints goes to the file "traced".
item()
{
	local name=$1 tracer=()

	shift
	while [[ " $* " == *" -- "* ]]; do
		tracer+=("$1")
		shift
	done
	# trace-cmd takes no "--".
	[[ ${tracer[0]} != trace-cmd ]] || unset 'tracer[-1]'
	"${tracer[@]}" sh -c '"$@" >units' sh "$@" >traced
	sed "s/^/$name./" units
}

# files NAME DIRECTORY ROUNDS [TRACER... --]: the workload, once the file system is warm.
files()
{
	file_workload "$2" $FILES 1 >/dev/null
	item "$1" "${@:4}" file_workload "$2" $FILES "$3" --meter
}

# require WHAT COMMAND...: a figure means nothing unless its tracer was at work.
require()
{
	"${@:2}" >/dev/null || {
		echo "$0: not true: $1" >&2
		exit 1
	}
}
