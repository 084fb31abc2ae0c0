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
		def took($ns): { p50: $ns, mean: $ns };
		{ native: { unpatched: { tsc: 5 }, ignored: { tsc: 65 } },
		  call: { record: 56.9, record_many: 57, retval: 70, values: 105, other_pid: 30,
			  outside: 30, trigger: 135, profile: 125, kernel: 5, bpf_record: 400 }
			| map_values({ tsc: . }),
		  repeated: { untraced: { tsc: 100 }, trace_cmd: run(900; 999),
			      ksled: (run(155; 200) + { lost: 0, wraps: 20 }) },
		  once: { untraced: { tsc: 100 }, ksled: (run(155; 400) + { lost: 0 }) },
		  times: [{ alone: took(10000), all: took(10290) }, { alone: took(50), all: took(60) }],
		  attach: { xfs: { ksled: { tsc: 250e6, idle_ns: 50e6 }, function_graph: { tsc: 1e8 } },
			    amdgpu_one: { ksled: { tsc: 12e7 }, function_graph: { tsc: 12e7 } },
			    amdgpu: { ksled: { tsc: 1010e6, idle_ns: 10e6 } } },
		  stages: { xfs: { find: { sleds: 1 } }, amdgpu: { find: { sleds: 5 } } },
		  host: { call_ns: { rdtscp: 38, ksled: 40, xray_fdr: 100, ksled_rdtsc: 25,
				     ksled_two_threads: 43 },
			  report: { "10m": { ksled: read(1), xray: read(10) },
				    "100m": { ksled: read(9) } },
			  drain: { lost_events: 0, losing_runs: 0, runs: 20 } } } |'"$1" |
		jq --arg clock emulated -f "$BENCH/targets.jq" |
		jq -r '.targets | map(.met) | indices(false) | map(. + 1) | join(",") | "[\(.)]"'
}

echo 1..4
# Each line has a change, and then the targets that it misses.
CHANGES='.	[]
.call.record.tsc=57.1	[1]
.call.record_many.tsc=56	[2]
.call.retval.tsc+=1	[3]
.call.values.tsc+=1	[4]
.call.other_pid.tsc+=1	[5]
.call.outside.tsc+=1	[6]
.call.trigger.tsc+=1	[7]
.call.profile.tsc+=1	[8]
.native.ignored.tsc+=1	[9]
.host.call_ns.rdtscp=37	[10]
.host.call_ns.xray_fdr=91	[11,12]
.host.call_ns.ksled_two_threads=45	[13]
.repeated.ksled.tsc=156	[14]
.repeated.ksled.lost=1	[14]
.repeated.ksled.wraps=19	[14]
.once.ksled.whole.tsc=401	[15]
.once.ksled.lost=1	[15]
.times[0].all.p50=9690	[16]
.times[0].all.mean=10310	[17]
.attach.xfs.ksled.tsc+=1	[18]
.attach.amdgpu_one.ksled.tsc+=1	[19]
.attach.amdgpu.ksled.tsc+=1	[20]
.repeated.ksled.file_bytes=81	[21]
.host.report["10m"].xray.seconds=9.9	[22]
.host.report["100m"].ksled.peak_mib=256	[24]
.host.drain.lost_events=1	[25]'
check "each target is judged" "$(cut -f2 <<<"$CHANGES" | xargs)" \
      "$(cut -f1 <<<"$CHANGES" | while read -r change; do missed "$change"; done | xargs)"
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
