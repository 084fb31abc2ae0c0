#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Run each libFuzzer target that is named, for $FUZZ_SECONDS, and print TAP.
# An input that fails is kept beside its target.

corpus=$(mktemp -d /tmp/ksled-fuzz.XXXXXX)
trap 'rm -rf "$corpus"' EXIT

echo "1..$#"
status=0
number=0
for target; do
	name=${target##*/}
	number=$((number + 1))
	mkdir "$corpus/$name"
	if KSLED_FUZZ_CORPUS=$corpus/$name "$target" -seed="${SEED:-1}" \
		-max_total_time="${FUZZ_SECONDS:-10}" -timeout=20 -rss_limit_mb=2048 \
		-malloc_limit_mb=300 -artifact_prefix="$target-" "$corpus/$name" &>"$target.log"
	then
		echo "ok $number - $name"
		tail -n 1 "$target.log" | sed 's/^/# /'
	else
		echo "not ok $number - $name"
		tail -n 40 "$target.log" | sed 's/^/# /'
		status=1
	fi
done
exit $status
