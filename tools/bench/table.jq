# SPDX-License-Identifier: GPL-2.0
#
# Lay out one kernel's figures. An item is an object of units: tsc, and where there
# is a PMU also cycles, instructions and branch_misses.

def fixed($digits): pow(10; $digits) as $scale | (. * $scale | round) as $n |
	"\(if $n < 0 then "-" else "" end)\($n | fabs / $scale | floor)." +
	("\($n | fabs % $scale + $scale)" | .[1:]);
def pad($width): " " * ([$width - length, 1] | max);
def line($title; $cells): $title + ($title | pad(44)) + ($cells | map(pad(13) + .) | add);
def fact($title; $value): line("  " + $title; [$value]);
def known(f): if . == null then "-" else f end;

def counters:
	if .cycles or .instructions or .branch_misses then
		[(.cycles, .instructions | known(fixed(1))), (.branch_misses | known(fixed(3))),
		 (if .cycles and .instructions >= 0.05 then .cycles / .instructions | fixed(2)
		  else "-" end)]
	else [] end;
def heading($title; $more):
	"", line($title; [if $clock == "emulated" then "instructions" else "TSC ticks" end] +
			 if counters == [] then [] else ["cycles", "instructions", "br. misses", "CPI"]
			 end + $more);
def row($title; $more): line("  " + $title; [.tsc | fixed(1)] + counters + $more);
def row($title): row($title; []);
def extra($title; $base): with_entries(.value -= $base[.key]) | row($title);
def millions($title; $base): (.tsc / $base.tsc | fixed(3)) as $ratio |
	map_values(. / 1e6) | row($title; [$ratio]);

def reference($kind):
	(.never | heading("A turn of a loop of calls: \($kind) sleds"; [])),
	(.never | row("never instrumented")),
	(.unpatched | row("instrumented, unpatched")),
	(.restored | row("patched, then unpatched")),
	(.patched | row("patched, no handler")),
	(.rdtscp | row("rdtscp alone")),
	(.handler | row("patched, handler stores time and CPU"));

def tracers: .native.unpatched as $bare | .xray.unpatched as $xray | .call.kernel as $kernel |
	($bare | heading("Added to a call of an empty function"; [])),
	(.call.record | extra("ksled record"; $bare)),
	(.call.record_xray | extra("ksled record, XRay sleds"; $xray)),
	(.call.retval | extra("ksled record --retval"; $bare)),
	(.call.restored | extra("ksled, unpatched again"; $bare)),
	(.call.function_graph | extra("ftrace function_graph"; $bare)),
	(.call.profile | extra("ksled stat"; $bare)),
	(.call.bpf | extra("empty BPF fentry and fexit"; $kernel)),
	(.block.off | extra("a block sled, off"; $bare)),
	(.block.on | extra("a block sled, on"; $bare));

def xfs($title): .untraced as $base |
	($base | heading("\($title), in millions"; ["ratio"])),
	(.untraced | millions("untraced"; $base)),
	(.ksled | millions("ksled record"; $base)),
	(.trace_cmd // empty | millions("trace-cmd record"; $base)),
	fact("calls recorded"; "\(.calls)"),
	fact("events lost"; "\(.lost)"),
	fact("wraps of the \(.ring_bytes / 1048576) MiB ring"; "\(.wraps)"),
	fact("bytes a call in the file"; .bytes_per_call | fixed(1));

def fat: .plain as $base |
	($base | heading("The fat workload, in millions"; ["ratio"])),
	(.plain | millions("built plain"; $base)),
	(.off | millions("built with blocks, off"; $base)),
	(.on | millions("built with blocks, on"; $base)),
	fact("blocks"; "\(.blocks)"),
	fact("their runs"; "\(.runs)");

"Linux \($kernel), " + if $clock == "emulated" then "in emulated instructions, not time"
		       else "under KVM" end,
(.native // empty | reference("native")),
(.xray // empty | reference("XRay")),
(select(.call) | tracers),
(.once // empty | xfs("The xfs workload")),
(.repeated // empty | xfs("The same, ten times")),
(.fat // empty | fat),
""
