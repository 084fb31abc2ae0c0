# SPDX-License-Identifier: GPL-2.0
#
# Add to one kernel's figures the list of the targets that they bear on.

def fixed($digits): pow(10; $digits) as $scale | (. * $scale | round) as $n |
	"\(if $n < 0 then "-" else "" end)\($n | fabs / $scale | floor)" +
	if $digits > 0 then "." + ("\($n | fabs % $scale + $scale)" | .[1:]) else "" end;
# Under --icount, the TSC also advances by one for each nanosecond that the guest idles.
def busy: .tsc - .idle_ns;
def target($what; $kind; $target; $ksled; $peer; $met):
	{ $what, $kind, $target, $ksled, $peer, $met };
def guest: if $clock == "emulated" then "emulated" else "real" end;
def times: fixed(2) + "x";

def calls: .native.unpatched as $bare | .native.ignored as $handled |
	(if $clock == "emulated" then "tsc" else "instructions" end) as $unit |
	def added($base): if .[$unit] then .[$unit] - $base[$unit] else null end;
	.call | (.record | added($bare)) as $one | (.record_many | added($bare)) as $many |
	(.kernel as $kernel | .bpf_record | added($kernel)) as $bpf | select($one) |
	def mode($what; $most): added($bare) | target($what; guest; "<= \($most)"; fixed(1); "-"; . <= $most);
	target("Instructions a call"; guest; "<= 52"; $one | fixed(1);
	       "\($bpf | fixed(1)) BPF"; $one <= 52),
	target("  \(.record_many.functions) functions patched"; guest; "the same"; $many | fixed(1);
	       "-"; ($many - $one | fabs) < 0.5),
	(.retval // empty | mode("  with --retval"; 65)),
	(.values // empty | mode("  and --args"; 100)),
	(.other_pid // empty | mode("  left out by --pid"; 25)),
	(.outside // empty | mode("  left out by --under"; 25)),
	(.trigger // empty | mode("  with a trigger"; 130)),
	(.profile // empty | mode("  in stat and top"; 120)),
	($handled // empty | mode("  a handler that is empty"; 60)),
	(select(.leaf) | .leaf_unpatched as $base | .leaf | added($base) |
	 target("  a leaf of --callees"; guest; "<= 10 more"; fixed(1); "-"; . <= $one + 10)),
	(select(.value) | .dentry as $base | (.bpftrace_timed | added($base)) as $peer |
	 .value | added($base) |
	 target("  with a two-step value"; guest; "< bpftrace"; fixed(1);
		"\($peer | fixed(1)) bpftrace"; . < $peer));

def host_calls:
	def ns: fixed(1) + " ns";
	def against($what; $target; $ksled; $peer; $name; $met):
		target($what; "real"; $target; $ksled | ns; "\($peer | ns) \($name)"; $met);
	against("Time of a call"; "<= 1.07x"; .ksled; .rdtscp; "2 rdtscp"; .ksled <= 1.07 * .rdtscp),
	against("  against XRay"; "2.3x faster"; .ksled; .xray_fdr; "XRay";
		.xray_fdr >= 2.3 * .ksled),
	against("  with --clock rdtsc"; "4x faster"; .ksled_rdtsc; .xray_fdr; "XRay";
		.xray_fdr >= 4 * .ksled_rdtsc),
	against("  on two threads"; "<= 1.1x"; .ksled_two_threads; .ksled; "on one";
		.ksled_two_threads <= 1.1 * .ksled);

def workload: .untraced.tsc as $base | (.ksled | .lost == 0 and .wraps >= 20) as $fair |
	def ratio($what; $most; f): (.ksled | f / $base) as $ratio |
		target($what; guest; "<= \($most)x"; $ratio | times;
		       "\(.trace_cmd | f / $base | times) trace-cmd"; $fair and $ratio <= $most);
	ratio("xfs workload, as it runs"; 1.55; .tsc),
	(.ksled_callees // empty |
	 target("  with --callees"; guest; "<= 2x"; .tsc / $base | times; "-";
		.lost == 0 and .tsc <= 2 * $base));

def round_trip: (.ksled.whole.tsc / .untraced.tsc) as $ratio |
	target("  once, attach to the file"; guest; "<= 4x"; $ratio | times; "-";
	       .ksled.lost == 0 and $ratio <= 4);

def agreement: map(select(.alone.p50 > 5000)) |
	def worst($what; $key): map(.all[$key] / .alone[$key] - 1 | fabs) | max |
		target($what; guest; "<= 3%"; 100 * . | fixed(1) + "%"; "-"; . <= 0.03);
	worst("Corrected medians differ by"; "p50"), worst("  and means by"; "mean");

def attach: .stages as $stages | .attach |
	def millions: . / 1e6 | fixed(0) + " M";
	def per_sled($name): (.[$name].ksled | if $clock == "emulated" then busy else .tsc end) /
			     $stages[$name].find.sleds;
	(.xfs | target("Attach plus detach, xfs"; guest; "<= 250 M"; .ksled.tsc | millions;
		       "\(.function_graph.tsc | millions) function_graph";
		       .ksled.tsc <= 250e6)),
	(.amdgpu_one // empty |
	 target("  one function of amdgpu"; guest; "<= the peer"; .ksled.tsc | millions;
		"\(.function_graph.tsc | millions) function_graph";
		.ksled.tsc <= ([100e6, .function_graph.tsc] | max))),
	(select(.amdgpu and $stages) |
	 target("  amdgpu, for each sled"; guest; "<= xfs's"; per_sled("amdgpu") | fixed(0);
		"\(per_sled("xfs") | fixed(0)) xfs"; per_sled("amdgpu") <= per_sled("xfs")));

def kernel: .untraced.tsc as $base |
	def millions: . / 1e6 | fixed(0) + " M";
	(.attach.whole | target("Attach plus detach, vmlinux"; guest; "<= 1x"; .ksled.tsc | millions;
				"\(.function_graph.tsc | millions) function_graph";
				.ksled.tsc <= .function_graph.tsc)),
	((.ksled.tsc - $base) as $ours | (.function_graph.tsc - $base) as $peer |
	 target("  added to the xfs workload"; guest; "<= 1/5"; $ours | millions;
		"\($peer | millions) function_graph"; .ksled.lost == 0 and 5 * $ours <= $peer));

def size($what): map_values(.file_bytes / .calls) |
	target($what; "size"; "<= 8"; .ksled | fixed(2); "\(.trace_cmd | fixed(2)) trace-cmd";
	       .ksled <= 8);

def report: .["10m"] as $small | .["100m"].ksled as $large |
	def mib: .peak_mib | fixed(0) + " MiB";
	target("report, 10 M events"; "real"; "10x faster"; "\($small.ksled.seconds | fixed(2)) s";
	       "\($small.xray.seconds | fixed(2)) s llvm-xray";
	       $small.xray.seconds >= 10 * $small.ksled.seconds),
	target("  its memory"; "real"; "< 256 MiB"; $small.ksled | mib;
	       "\($small.xray | mib) llvm-xray"; $small.ksled.peak_mib < 256),
	target("  at 100 M events"; "real"; "< 256 MiB"; $large | mib; "-"; $large.peak_mib < 256);

def drain:
	target("Draining a full-rate CPU"; "real"; "none lost"; "\(.lost_events) lost";
	       "in \(.losing_runs) of \(.runs) runs"; .lost_events == 0);

.targets = [
	(select(.call) | calls),
	(.host.call_ns // empty | host_calls),
	(.repeated // empty | workload),
	(.once // empty | round_trip),
	(.times // empty | agreement),
	(select(.attach) | attach),
	(.kernel // empty | kernel),
	(.repeated // empty | del(.untraced, .ksled_callees) | size("Bytes a call in the file")),
	(.noisy // empty | size("  with an irregular clock")),
	(.host.report // empty | report),
	(.host.drain // empty | drain)
]
