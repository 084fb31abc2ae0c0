#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The benchmark's tables and bounds, on made-up figures, since a PMU may be lacking.

BENCH=$(dirname "$(readlink -f "$0")")/../../tools/bench
count=0
status=0

# check NAME EXPECTED ACTUAL
check()
{
	count=$((count + 1))
	if [[ $2 == "$3" ]]; then
		echo "ok $count - $1"
	else
		echo "not ok $count - $1"
		echo "# expected '$2', got '$3'"
		status=1
	fi
}

# fat ITEM: the heading and one row of a table whose items are all ITEM.
fat()
{
	jq -n "$1 | { fat: { plain: ., off: ., on: . } }" |
		"$BENCH/table.py" hardware | sed -n 2,3p | xargs
}

# broken CHANGE: the number of promises that CHANGE makes good figures break.
broken()
{
	jq -n "{ native: { unpatched: 5, restored: 5 }, xray: { unpatched: 6, restored: 6 },
		 call: { restored: 5, profile: 300, bpf: 320, kernel: 6 },
		 block: { off: 6, on: 17 } } | $1 | map_values(map_values({ tsc: . }))" |
		jq -rf "$BENCH/bounds.jq" | wc -l
}

# missed CHANGE: the targets that CHANGE makes good figures miss, by their number.
missed()
{
	jq -n 'def run($tsc; $whole): { $tsc, whole: { tsc: $whole }, calls: 10, file_bytes: 80 };
		def read($seconds): { $seconds, peak_mib: 255 };
		{ native: { unpatched: { tsc: 5 } },
		  call: { record: { tsc: 64.9 }, record_many: { tsc: 65 }, kernel: { tsc: 5 },
			  bpf_record: { tsc: 400 } },
		  repeated: { untraced: { tsc: 100 }, trace_cmd: run(900; 999),
			      ksled: (run(180; 400) + { lost: 0, wraps: 20 }) },
		  attach: { xfs: { ksled: { tsc: 150, idle_ns: 50 }, function_graph: { tsc: 100 } },
			    amdgpu: { ksled: { tsc: 510, idle_ns: 10 } } },
		  stages: { xfs: { find: { sleds: 1 } }, amdgpu: { find: { sleds: 5 } } },
		  host: { call_ns: { rdtscp: 35, ksled: 40, xray_fdr: 100, ksled_rdtsc: 25,
				     ksled_two_threads: 43 },
			  report: { "10m": { ksled: read(1), xray: read(5) },
				    "100m": { ksled: read(9) } },
			  drain: { lost_events: 0, writer_mevents_s: 50 } } } |'"$1" |
		jq --arg clock emulated -f "$BENCH/targets.jq" |
		jq -r '.targets | map(.met) | indices(false) | map(. + 1) | join(",") | "[\(.)]"'
}

echo 1..4
check "each target is judged" \
      "[] [1,2] [2] [3] [4,5] [6] [7] [8] [7,8] [7,8] [9] [10] [11] [12] [14] [15]" \
      "$(for change in . .call.record.tsc=66 .call.record_many.tsc=64 .host.call_ns.rdtscp=34 \
		       .host.call_ns.xray_fdr=91 .host.call_ns.ksled_two_threads=45 \
		       .repeated.ksled.tsc=181 .repeated.ksled.whole.tsc=401 .repeated.ksled.lost=1 \
		       .repeated.ksled.wraps=19 .attach.xfs.function_graph.tsc=99 \
		       .attach.amdgpu.ksled.tsc=511 .repeated.ksled.file_bytes=81 \
		       '.host.report["10m"].xray.seconds=4.9' \
		       '.host.report["100m"].ksled.peak_mib=256' .host.drain.lost_events=1; do
		missed "$change"
	 done | xargs)"
check "counters get their columns" \
      "The fat workload, in millions TSC ticks cycles instructions br. misses CPI ratio built plain 2.0 3.0 4.0 0.050 0.75 1.000" \
      "$(fat '{ tsc: 2e6, cycles: 3e6, instructions: 4e6, branch_misses: 5e4 }')"
check "without a PMU they are left out" \
      "The fat workload, in millions TSC ticks ratio built plain 2.0 1.000" \
      "$(fat '{ tsc: 2e6, page_faults: 1 }')"
check "each bound is held" "0 1 1 1 1 1" \
      "$(for change in . .native.restored=6 .xray.restored=5 .block.off=7 .block.on=18 \
		       .call.profile=319; do broken $change; done | xargs)"
exit $status
