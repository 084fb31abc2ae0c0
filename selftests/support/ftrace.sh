# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Count calls with ftrace's function tracer, to hold ksled's counts against.

TRACING=/sys/kernel/tracing

# ftrace_start: trace the functions on standard input. Raw output has addresses,
# and spares the kernel a symbol lookup for each line.
ftrace_start()
{
	echo 16384 >$TRACING/buffer_size_kb
	cat >$TRACING/set_ftrace_filter
	echo 1 >$TRACING/options/raw
	echo function >$TRACING/current_tracer
	echo 1 >$TRACING/tracing_on
}

ftrace_reset()
{
	echo nop >$TRACING/current_tracer
	echo >$TRACING/set_ftrace_filter
	echo 0 >$TRACING/options/raw
	echo 1408 >$TRACING/buffer_size_kb
	echo 1 >$TRACING/tracing_on
}

# ftrace_counts REGEX: stop, and print "FUNCTION COUNT". REGEX picks the lines of kallsyms.
# An entry's address is its symbol's, or lies just after it.
ftrace_counts()
{
	echo 0 >$TRACING/tracing_on
	same 0 "$(cat $TRACING/per_cpu/*/stats | awk '/overrun|dropped/ { n += $NF } END { print n }')"
	{
		grep -E " [tT] .*$1" /proc/kallsyms | awk '{ print $1, "a", $3 }'
		awk '!/^#/ { n[$(NF - 1)]++ } END { for (ip in n) print ip, "b", n[ip] }' \
			$TRACING/trace_pipe
	} | sort -s -k 1,2 | awk '
		$2 == "a" && $1 != last { name = $3; last = $1 }
		$2 == "b" { calls[name] += $3 }
		END { for (name in calls) print name, calls[name] }' | sort
}

# The same as ftrace_counts prints, from ksled.data. Namesakes are added up.
ksled_counts()
{
	ksled report --format csv | columns function calls |
		awk '$2 { calls[$1] += $2 } END { for (name in calls) print name, calls[name] }' | sort
}
