# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# The guest's side of the benchmark. Each script takes the directory of the
# utilities, and prints one "NAME VALUE" for each figure.

set -e -o pipefail
shopt -s inherit_errexit
PATH=$1:$PATH
GUEST=$(dirname "$0")
SUPPORT=$GUEST/../../../selftests/support
FILES=300
# Those that are patched whole. tools/bench/native may leave out amdgpu.
read -ra MODULES <<<"${BENCH_MODULES:-xfs amdgpu}"

cd /run

# load MODULE...: tools/bench/native has loaded ours already, and modprobe cannot find them.
load()
{
	local module

	for module; do
		[[ -e /sys/module/$module/initstate ]] || modprobe "$module"
	done
}

# Set "calls" and "lost" from the last words of "ksled record". Emulated, "ksled info" is slow.
read_totals()
{
	[[ $(tr -d , <said) =~ ([0-9]+)\ calls\ ([0-9]+)\ events?\ lost ]]
	calls=${BASH_REMATCH[1]}
	lost=${BASH_REMATCH[2]}
}

# item NAME COMMAND...: COMMAND prints a line for each unit, and can follow a tracer
# and "--". What the tracer itself prints goes to the files "traced" and "said".
item()
{
	local name=$1 tracer=()

	shift
	while [[ " $* " == *" -- "* ]]; do
		tracer+=("$1")
		shift
	done
	# trace-cmd takes no "--".
	[[ " ${tracer[*]} " != *" trace-cmd "* ]] || unset 'tracer[-1]'
	"${tracer[@]}" sh -c '"$@" >units' sh "$@" >traced 2>said || { cat said >&2; exit 1; }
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
