# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# For host tests in shell. It moves to a new directory, $dir. End with "finish".

top=$(readlink -f "$(dirname "$0")/../..")
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
cd "$dir" || exit

count=0 failed=0

# check NAME COMMAND...: what COMMAND prints is shown if it fails.
check()
{
	local output

	if output=$("${@:2}" 2>&1); then
		echo "ok $((++count)) - $1"
	else
		echo "not ok $((++count)) - $1"
		echo "# ${output//$'\n'/$'\n'# }"
		failed=1
	fi
}

finish()
{
	echo "1..$count"
	exit "$failed"
}
