#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The module's recorder on the real CPU, in the programs of tools/bench/host. They
# check every record and count every call. No time is looked at.

# shellcheck source=selftests/host/tap.sh
. "$(dirname "$0")/tap.sh"

build=${KSLED%/bin/ksled}
programs=$build/bench/host

check "they build" make -s -C "$top/tools/bench/host" O="$build" "$programs"/{calls,drain}
check "each variant writes the right records, past the end of a ring" "$programs/calls" 2
check "each call is drained or counted as lost" "$programs/drain" drained 1000000
finish
