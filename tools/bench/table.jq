# SPDX-License-Identifier: GPL-2.0
#
# Lay out one kernel's figures. An item is an object of units: tsc, and where there
# is a PMU also cycles, instructions and branch_misses.

include "layout";

def line($title; $cells): $title + ($title | pad(44)) + ($cells | map(pad(13) + .) | add);
def fact($title; $value): line("  " + $title; [$value]);

def unit: if $clock == "emulated" then "instructions" else "TSC ticks" end;
def counters:
	if .cycles or .instructions or .branch_misses then
		[(.cycles, .instructions | known(fixed(1))), (.branch_misses | known(fixed(3))),
		 (if .cycles and .instructions >= 0.05 then .cycles / .instructions | fixed(2)
		  else "-" end)]
	else [] end;
def heading($title; $more):
	"", line($title; [unit] +
			 if counters == [] then [] else ["cycles", "instructions", "br. misses", "CPI"]
			 end + $more);
def row($title; $more): line("  " + $title; [.tsc | fixed(1)] + counters + $more);
def row($title): row($title; []);
def extra($title; $base): with_entries(.value -= $base[.key]) | row($title);
def millions($title; $base): (.tsc / $base.tsc | fixed(3)) as $ratio |
	map_values(. / 1e6) | row($title; [$ratio]);

def targets:
	def columns: [., [29, 10, 13, 10, 24]] | transpose |
		map(.[1] as $width | .[0] | . + if $width then pad($width) else "" end) | add;
	"", (["", "kind", "target", "ksled", "peer", "met"] | columns),
	(.[] | [.what, .kind, .target, .ksled, .peer, if .met then "yes" else "NO" end] | columns);

def reference($kind):
	(.never | heading("A turn of a loop of calls: \($kind) sleds"; [])),
	(.never | row("never instrumented")),
	(.unpatched | row("instrumented, unpatched")),
	(.restored | row("patched, then unpatched")),
	(.patched | row("patched, no handler")),
	(.rdtscp | row("rdtscp alone")),
	(.handler | row("patched, handler stores time and CPU"));

def peers($bare): .kernel as $kernel |
	(.function_graph | extra("ftrace function_graph"; $bare)),
	(.kprobes | extra("kprobe and kretprobe events"; $bare)),
	(.bpf_record | extra("BPF fentry and fexit, to a per-CPU array"; $kernel));

def tracers: .native.unpatched as $bare | .xray.unpatched as $xray | .call.kernel as $kernel |
	($bare | heading("Added to a call of an empty function"; [])),
	(.call.record | extra("ksled record"; $bare)),
	(.call.record_many | .functions as $count | del(.functions) |
	 extra("ksled record, \($count) functions patched"; $bare)),
	(.call.record_rdtsc | extra("ksled record --clock rdtsc"; $bare)),
	(.call.record_xray | extra("ksled record, XRay sleds"; $xray)),
	(.call.retval | extra("ksled record --retval"; $bare)),
	(.call.restored | extra("ksled, unpatched again"; $bare)),
	(.call.profile | extra("ksled stat"; $bare)),
	(.call.profile_faults | extra("ksled stat -e page-faults"; $bare)),
	(.call | peers($bare)),
	(.call.bpf | extra("BPF fentry and fexit, empty"; $kernel)),
	(.block.off | extra("a block sled, off"; $bare)),
	(.block.on | extra("a block sled, on"; $bare));

def thunks: [.srso, .depth, .its] as $modes |
	def added($title; item; base): line("  " + $title; $modes | map(item.tsc - base.tsc | fixed(1)));
	"", line("The same with return thunks"; ["Safe RET", "call depth", "ITS"]),
	added("ksled record"; .record; .unpatched),
	added("ftrace function_graph"; .function_graph; .unpatched),
	added("kprobe and kretprobe events"; .kprobes; .unpatched),
	added("BPF fentry and fexit, to a per-CPU array"; .bpf_record; .kernel);

def xfs($title): .untraced.tsc as $base | [.ksled, .trace_cmd // empty] as $tracers |
	def both($title; f): line("  " + $title; $tracers | map(f | tostring));
	def times($title; f): both($title; f / $base | fixed(2));
	"", line($title; ["ksled", "trace-cmd"][:$tracers | length]),
	both("untraced, millions of \(unit)"; $base / 1e6 | fixed(1)),
	times("while it runs, times that"; .tsc),
	times("from attach to the closed file"; .whole.tsc),
	(select($clock == "emulated") | times("the same, less idle time"; .whole | busy)),
	both("calls recorded"; .calls),
	both("events lost"; .lost),
	both("bytes a call in the file"; .file_bytes / .calls | fixed(2)),
	fact("wraps of the \(.ksled.ring_bytes / 1048576) MiB ring"; "\(.ksled.wraps)");

def xfs_counters($title): .untraced as $base | select($base | counters != []) |
	($base | heading("\($title), in millions"; ["ratio"])),
	(.untraced | millions("untraced"; $base)),
	(.ksled | del(.whole) | millions("ksled record"; $base)),
	(.trace_cmd // empty | del(.whole) | millions("trace-cmd record"; $base));

def attach($stages):
	def cost($title; $sleds):
		line("  " + $title; [(.tsc / 1e6 | fixed(1)),
				     (if $clock == "emulated" then busy / 1e6 | fixed(0) else "-" end),
				     ($sleds | known(tostring))]);
	"", line("Attach plus detach, millions of \(unit)"; ["in all", "less idle", "sleds"]),
	(to_entries[] | .key as $name | .value |
	 (.ksled | cost("\($name), ksled record"; $stages[$name].find.sleds)),
	 (.function_graph // empty | cost("\($name), function_graph"; null)));

def stages: .tsc_khz as $khz | del(.tsc_khz) |
	def stage($title): (.tsc / $khz / 1e3) as $seconds |
		def code(f): if .emits == 0 then "N/A" else f end;
		"  " + $title + ($title | pad(16)) +
		([(.sleds | tostring), code(.bytes | tostring), ($seconds * 1e3 | fixed(2)),
		  code(.bytes / 1048576 / $seconds | fixed(2)),
		  code(.instructions / 1e6 / $seconds | fixed(2))] | map(pad(13) + .) | add);
	"", "Patching by stage, best of \(.xfs.find.runs)" +
	    if $clock == "emulated" then "; emulated: a millisecond is a million instructions"
	    else "" end,
	("" | pad(18)) + (["sleds", "code bytes", "ms", "MiB/s", "M insns/s"] | map(pad(13) + .) | add),
	(to_entries[] | .key as $name | .value | ("find", "encode", "commit") as $stage |
	 .[$stage] | stage("\($name) \($stage)"));

def host:
	(.call_ns // empty |
	 "", line("On the host's CPU, in real time"; ["ns a call"]),
	 fact("two bare rdtscp"; .rdtscp | fixed(1)),
	 fact("ksled's recorder"; .ksled | fixed(1)),
	 fact("the same, on two threads"; .ksled_two_threads | fixed(1)),
	 fact("the same, for a kernel that preempts"; .ksled_pinned | fixed(1)),
	 fact("the same, with rdtsc"; .ksled_rdtsc | fixed(1)),
	 fact("XRay's flight recorder mode"; .xray_fdr | fixed(1))),
	(.drain // empty |
	 "", line("Draining on the host, in real time"; ["M events/s"]),
	 fact("a thread that only records"; .writer_mevents_s | fixed(1)),
	 fact("the drain, in its own CPU time"; .drain_mevents_s | fixed(1))),
	(.report // empty |
	 def run($title): line("  " + $title; [(.seconds | fixed(2)), (.peak_mib | fixed(1))]);
	 "", line("Reading on the host, in real time"; ["seconds", "peak MiB"]),
	 (.["10m"].ksled | run("ksled report, 10 million events")),
	 (.["10m"].xray | run("llvm-xray account, the same events")),
	 (.["100m"].ksled | run("ksled report, 100 million events"))),
	(.merge // empty |
	 "", line("Merging on the host, in real time"; ["ns an event", "peak MiB"]),
	 (to_entries[] | line("  \(.key | ltrimstr("cpus_")) CPUs";
			      [.value | .ns_per_event, .peak_mib | fixed(1)])));

def fat: .plain as $base |
	($base | heading("The fat workload, in millions"; ["ratio"])),
	(.plain | millions("built plain"; $base)),
	(.off | millions("built with blocks, off"; $base)),
	(.on | millions("built with blocks, on"; $base)),
	fact("blocks"; "\(.blocks)"),
	fact("their runs"; "\(.runs)");

(.about // empty | .[]),
(.targets // empty | select(. != []) | targets),
(select(.call) | tracers),
(.thunks // empty | thunks),
(.native // empty | reference("native")),
(.xray // empty | reference("XRay")),
(.once // empty | xfs("The xfs workload, once"), xfs_counters("The same")),
(.repeated // empty | xfs("The xfs workload, ten times"), xfs_counters("The same")),
(.stages as $stages | .attach // empty | attach($stages)),
(.stages // empty | stages),
(.fat // empty | fat),
(.host // empty | host)
