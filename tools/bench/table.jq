# SPDX-License-Identifier: GPL-2.0
#
# Lay out one kernel's figures.

def fixed($digits): pow(10; $digits) as $scale | (. * $scale | round) as $n |
	"\(if $n < 0 then "-" else "" end)\($n | fabs / $scale | floor)." +
	("\($n | fabs % $scale + $scale)" | .[1:]);
def row($title; $value): "  \($title)\(" " * (52 - ($title | length) - ($value | length)))\($value)";
def workload:
	row("untraced, millions of instructions"; .untraced / 1e6 | fixed(1)),
	row("ksled record, times that"; .ksled | fixed(2)),
	(.trace_cmd // empty | row("trace-cmd record, times that"; fixed(2))),
	row("calls recorded"; "\(.calls)"),
	row("events lost"; "\(.lost)"),
	row("wraps of the \(.ring_bytes / 1048576) MiB ring"; "\(.wraps)"),
	row("bytes a call in the file"; .bytes_per_call | fixed(1));

"Linux \($kernel), in emulated instructions, not time",
"",
"Extra instructions for a call to an empty function",
row("ksled"; .call.ksled | fixed(1)),
row("ksled --retval"; .call.ksled_retval | fixed(1)),
row("ksled, unpatched again"; .call.unpatched | fixed(1)),
row("ftrace function_graph"; .call.function_graph | fixed(1)),
"",
"The xfs workload, all of xfs traced",
(.once | workload),
"",
"The same, repeated",
(.repeated | workload),
""
