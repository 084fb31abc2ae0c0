# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154
#
# Each tracer, in its cheapest form, on a loop of calls to an empty function.

TRACING=/sys/kernel/tracing
FUNCTION=bench_native_empty

# Turns and runs. Some short run meets no interrupt, so its count is exact. A
# tracer needs long runs, which take in the work that it does now and then.
SHORT=(2000 20)
LONG=(100000 5)

# record NAME KIND [OPTION]...
record()
{
	# With no other CPU to drain it, the ring is so large that it waits until the end.
	item "$1" ksled record -m "bench_$2" --ring-size $(($(nproc) == 1 ? 128 : 32))M "${@:3}" -- \
		benchcall "$2_empty" "${LONG[@]}"
	read_totals
	require "every call was recorded" test "$lost" = 0 -a "$calls" -ge $((LONG[0] * LONG[1]))
}

# profile NAME [OPTION]...
profile()
{
	item "$1" ksled stat -m bench_native --format json "${@:2}" -- \
		benchcall native_empty "${LONG[@]}"
	require "every call was profiled" jq -e ".[0].calls == ${LONG[0]} * ${LONG[1]}" traced
}

# in_ftrace NAME: nothing reads ftrace's ring, which overwrites.
in_ftrace()
{
	local events

	: >$TRACING/trace
	item "$1" benchcall native_empty "${LONG[@]}"
	events=$(cat $TRACING/per_cpu/cpu*/stats |
		 awk '/^(entries|overrun):/ { sum += $2 } END { print sum }')
	require "ftrace saw every call" test "$events" -ge $((2 * LONG[0] * LONG[1]))
}

# peers NAME
peers()
{
	item "$1.kernel" benchcall kernel "${SHORT[@]}"
	item "$1.bpf_record" benchcall kernel "${LONG[@]}" record

	echo x86-tsc >$TRACING/trace_clock
	echo $FUNCTION >$TRACING/set_ftrace_filter
	echo function_graph >$TRACING/current_tracer
	in_ftrace "$1.function_graph"
	# Only a kernel that is built with CONFIG_FUNCTION_GRAPH_RETVAL has this.
	if [[ -e $TRACING/options/funcgraph-retval ]]; then
		echo 1 >$TRACING/options/funcgraph-retval
		in_ftrace "$1.function_graph_retval"
		echo 0 >$TRACING/options/funcgraph-retval
	fi
	echo nop >$TRACING/current_tracer
	echo >$TRACING/set_ftrace_filter

	printf '%s\n' "p:ksled_bench/in $FUNCTION" "r:ksled_bench/out $FUNCTION" \
		>>$TRACING/kprobe_events
	echo 1 >$TRACING/events/ksled_bench/enable
	in_ftrace "$1.kprobes"
	echo 0 >$TRACING/events/ksled_bench/enable
	printf '%s\n' -:ksled_bench/{in,out} >>$TRACING/kprobe_events
}
