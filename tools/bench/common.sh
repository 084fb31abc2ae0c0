# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The host's side of the benchmark and the demo, which use the selftests' fixtures.

BENCH=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")

# shellcheck source=tools/vm/lib/common.sh
. "$BENCH/../vm/lib/common.sh"

UTILS=$BUILD/bench/utils

build_utils()
(
	lock "$UTILS.lock"
	make -s -j "$(nproc)" -C "$BENCH" O="$BUILD" >&2
)

# in_guest "SCRIPT [ARG]..." [OPTION of tools/vm/run]...: run guest/SCRIPT in this directory.
in_guest()
{
	local words

	read -ra words <<<"$1"
	build_utils
	"$VM/run" "${@:2}" -- "$BENCH/guest/${words[0]}" "$UTILS" "${words[@]:1}"
}
