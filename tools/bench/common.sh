# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# The host's side of the benchmark and the demo, which use the selftests' fixtures.

BENCH=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")

# shellcheck source=tools/vm/lib/common.sh
. "$BENCH/../vm/lib/common.sh"

# in_guest SCRIPT [OPTION of tools/vm/run]...: run guest/SCRIPT in the current directory.
in_guest()
{
	build_tests
	"$VM/run" "${@:2}" -- "$BENCH/guest/$1" "$BUILD/selftests"
}
