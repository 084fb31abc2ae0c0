// SPDX-License-Identifier: GPL-2.0
/* ksled export, as other projects' readers see it. The tests run in an empty directory. */
#include <unistd.h>

#include "command.h"

static const char * const formats[] = {
	"perfetto", "chrome", "xray", "folded", "flamegraph", "pprof"
};

static const char * const timelines[] = { "perfetto", "chrome" };

static const char *output_of(const struct result *r)
{
	if (r->status)
		fail_msg("status %d:\n%s", r->status, r->err);
	return r->out;
}

/* Export to the file "out", and run readers/read on it. @more can start a pipeline. */
static const char *read_back(struct synth *s, const char *format, const char *filters,
			     const char *more)
{
	return output_of(shell("ksled export -i %s --to %s %s -o out && $READ %s out %s", s->path,
			       format, filters, format, more));
}

static void assert_timelines(struct synth *s, const char *filters, const char *slices)
{
	for (size_t i = 0; i < ARRAY_SIZE(timelines); i++)
		assert_string_equal(read_back(s, timelines[i], filters, ""), slices);
}

/* NAME|FLAT|CUM for each function, in one of pprof's sample types. */
static const char *pprof_top(struct synth *s, const char *type)
{
	char more[256];

	snprintf(more, sizeof(more),
		 "-top -nodefraction=0 -unit=ns -sample_index=%s | sed 1,/flat%%/d | %s", type,
		 "awk '{ print $6 \"|\" $1 + 0 \"|\" $4 + 0 }' | LC_ALL=C sort");
	return read_back(s, "pprof", "", more);
}

/*
 * One of everything. A task sleeps, migrates, is preempted and interrupted. Its
 * calls leave by a jump, end unseen, and never end. Another task runs meanwhile.
 */
static struct synth *sample(void)
{
	struct synth *s = synth_new(2);
	u32 outer = synth_func(s, "outer"), inner = synth_func(s, "inner");
	u32 jumper = synth_func(s, "jumper"), blind = synth_func(s, "blind");
	u32 stuck = synth_func(s, "stuck"), handler = synth_func(s, "handler");

	s->comm = "writer";
	synth_on(s, 1, 42);
	synth_entry(s, 1000, outer, 0);
	synth_call(s, 1100, 1200, inner, 1);
	synth_entry(s, 1300, inner, 1);
	synth_switch(s, 1400, 0, KSLED_SWITCH_SLEEP);
	s->context = CONTEXT_HARDIRQ;
	synth_call(s, 1500, 1530, handler, 0);

	s->comm = "reader";
	synth_on(s, 0, 43);
	synth_call(s, 1150, 1350, inner, 0);
	synth_switch(s, 1900, 42, KSLED_SWITCH_SLEEP);
	s->comm = "writer";
	synth_exit(s, 2000, inner, 1);
	s->context = CONTEXT_SOFTIRQ;
	synth_call(s, 2100, 2140, handler, 0);
	s->context = CONTEXT_TASK;
	synth_switch(s, 2200, 43, KSLED_SWITCH_PREEMPT);
	synth_switch(s, 2260, 42, KSLED_SWITCH_SLEEP);
	synth_entry(s, 2700, jumper, 1);
	synth_event(s, 2750, KSLED_EV_LEAVE, synth_sled(s, jumper, KSLED_SLED_LEAVE, 0, "kfree"), 1);
	synth_entry(s, 2900, blind, 1);
	synth_exit(s, 3000, outer, 0);
	synth_entry(s, 3100, stuck, 0);
	synth_call(s, 3200, 3210, inner, 1);
	synth_call(s, 3300, 3305, handler, 1);
	synth_gap(s, 4000, 17);
	synth_entry(s, 4100, stuck, 0);
	synth_call(s, 4200, 4201, inner, 1);
	synth_call(s, 4300, 4302, inner, 1);
	synth_switch(s, 4400, 0, KSLED_SWITCH_SLEEP);
	synth_save(s);
	return s;
}

static void timelines_have_tracks_pauses_and_marks(void **state)
{
	struct synth *s = sample();

	assert_timelines(s, "",
			 "CPU 0 gaps|0|[gap: 17 lost events]|2305|3000\n"
			 "CPU 1 hardirq|0|handler|500|530\n"
			 "reader|0|inner|150|350\n"
			 "softirq on writer (42)|0|handler|1100|1140\n"
			 "writer|0|outer|0|2000\n"
			 "writer|1|inner|100|200\n"
			 "writer|1|inner|300|1000\n"
			 "writer|2|[sleeping]|400|900\n"
			 "writer|1|[preempted]|1200|1260\n"
			 "writer|1|jumper (left to kfree)|1700|1750\n"
			 "writer|1|blind (inferred)|1900|2000\n"
			 "writer|0|stuck (cut)|2100|2305\n"
			 "writer|1|inner|2200|2210\n"
			 "writer|1|handler|2300|2305\n"
			 "writer|0|stuck (open)|3100|3400\n"
			 "writer|1|inner|3200|3201\n"
			 "writer|1|inner|3300|3302\n");
	synth_free(s);
}

/* protoc has no schema here, so this does not rest on ksled's copy of the numbers. */
static void perfetto_has_the_published_field_numbers(void **state)
{
	static const char a_line_each[] = "protoc --decode_raw | sed 's/^}/}@/' | tr -d ' \\n' | tr @ '\\n'";
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "work");

	s->comm = "worker";
	synth_on(s, 0, 7);
	synth_call(s, 10, 15, f, 0);
	s->context = CONTEXT_NMI;
	synth_entry(s, 20, f, 0);
	assert_string_equal(output_of(shell("ksled export -i %s --to perfetto -o - | %s",
					    synth_save(s), a_line_each)),
			    "1{10:113:1}\n"
			    "1{10:113:060{1:42949673033{1:76:\"worker\"}}}\n"
			    "1{10:113:060{1:74{1:72:75:\"worker\"}}}\n"
			    "1{10:113:060{1:43949672962:\"CPUs\"}}\n"
			    "1{10:113:060{1:1000000022:\"CPU0nmi\"5:4394967296}}\n"
			    "1{1{1:02{1:02:04{2:03:1204:05:\"worker\"6:77:120}}}10:113:0}\n"
			    "1{10:112{2{1:12:\"work\"}}13:2}\n"
			    "1{8:010:111{9:110:111:7}13:2}\n"
			    "1{8:510:111{9:211:7}13:2}\n"
			    "1{8:1010:111{9:111:10000000223:\"work(open)\"}13:2}\n"
			    "1{8:1010:111{9:211:100000002}13:2}\n"
			    "1{1{1:02{1:102:74{1:\"worker\"2:73:1204:10266:07:120}}}10:113:0}\n");
	synth_free(s);
}

static void profiles_have_known_times_and_marks(void **state)
{
	struct synth *s = sample();

	assert_string_equal(read_back(s, "folded", "", ""),
			    "[1 gap with 17 lost events]|0\n"
			    "[hardirq]|30\n[interrupted]|40\n[preempted]|60\n[sleeping]|500\n"
			    "[softirq]|40\nall|2288\nblind (inferred)|100\nhandler|30\nhandler|40\n"
			    "handler|5\ninner|13\ninner|200\ninner|800\njumper (left to kfree)|50\n"
			    "outer|2000\nstuck (untimed)|18\n");

	assert_string_equal(read_back(s, "flamegraph", "", ""),
			    "all|2288|0\n"
			    "all;[hardirq]|30|0\n"
			    "all;[hardirq];handler|30|1\n"
			    "all;[softirq]|40|0\n"
			    "all;[softirq];handler|40|1\n"
			    "all;inner|200|1\n"
			    "all;outer|2000|1\n"
			    "all;outer;[interrupted]|40|0\n"
			    "all;outer;[preempted]|60|0\n"
			    "all;outer;blind (inferred)|100|1\n"
			    "all;outer;inner|800|2\n"
			    "all;outer;inner;[sleeping]|500|0\n"
			    "all;outer;jumper (left to kfree)|50|1\n"
			    "all;stuck (untimed)|18|2\n"
			    "all;stuck (untimed);handler|5|1\n"
			    "all;stuck (untimed);inner|13|3\n");
	/* Without its script: outer has 2000 of 2288 ns, after 270, in 1176 pixels. */
	assert_contains(shell("cat out")->out,
			"x=\"150.8\" y=\"102\" width=\"1028.0\" height=\"17\"/><text x=\"153.8\" y=\"115\">outer<");
	assert_contains(shell("cat out")->out, "1 gap with 17 lost events");
	output_of(shell("xmllint --xpath 'string(//*[name()=\"script\"])' out | node --check"));
	synth_free(s);
}

static void pprof_has_known_times_and_marks(void **state)
{
	struct synth *s = sample();

	assert_string_equal(pprof_top(s, "wall"),
			    "[hardirq]|0|30\n[interrupted]|40|40\n[preempted]|60|60\n"
			    "[sleeping]|500|500\n[softirq]|0|40\nblind|100|100\nhandler|75|75\n"
			    "inner|513|1013\njumper|50|50\nouter|950|2000\nstuck|0|18\n");
	assert_contains(pprof_top(s, "cpu"), "inner|513|513\njumper|50|50\nouter|950|1400\n");
	assert_contains(pprof_top(s, "calls"), "handler|3|3\ninner|6|6\n");
	assert_string_equal(pprof_top(s, "left"), "jumper|1|1\nouter|0|1\n");
	assert_string_equal(pprof_top(s, "inferred"), "blind|1|1\nouter|0|1\n");
	assert_string_equal(pprof_top(s, "untimed"), "stuck|2|2\n");
	assert_contains(read_back(s, "pprof", "", "-tags"), "kfree");
	assert_contains(read_back(s, "pprof", "", "-comments"), "1 gap with 17 lost events");
	synth_free(s);
}

static void xray_leaves_out_untimed_calls_and_says_so(void **state)
{
	struct synth *s = sample();
	const struct result *r;

	assert_string_equal(read_back(s, "xray", "", ""),
			    "0,1,0,0\n1,1,2000,2000\n2,6,1013,700\n3,1,50,50\n4,1,100,100\n"
			    "6,3,75,40\n");
	assert_string_equal(shell("llvm-xray convert -f yaml out | grep -c tail-exit")->out, "2\n");
	r = shell("ksled export -i %s --to xray -o out", s->path);
	assert_contains(r->err, "2 untimed calls");
	assert_contains(r->err, "1 inferred exit");
	synth_free(s);
}

/* A call that fires a trigger keeps its total across a gap, and so does its caller. */
static void partial_calls_are_marked(void **state)
{
	struct synth *s = synth_new(1);
	u32 outer = synth_func(s, "outer"), slow = synth_func(s, "slow");
	const struct result *r;
	u64 fires_at = 901;

	s->comm = "task";
	synth_on(s, 0, 7);
	synth_entry(s, 100, outer, 0);
	synth_entry(s, 200, slow, 1);
	synth_record(s, 200, KSLED_EVENT_CULPRIT, slow, synth_sp(1), &fires_at, sizeof(fires_at));
	synth_gap(s, 800, 2);
	synth_exit(s, 900, slow, 1);
	synth_exit(s, 950, outer, 0);
	synth_save(s);

	assert_timelines(s, "", "CPU 0 gaps|0|[gap: 2 lost events]|100|700\n"
				"task|0|outer (partial)|0|850\ntask|1|slow (partial)|100|800\n");
	assert_contains(read_back(s, "folded", "", ""), "outer (partial)|850\nslow (partial)|700\n");
	assert_contains(read_back(s, "flamegraph", "", ""), ";outer (partial);slow (partial)|700|1\n");
	assert_string_equal(pprof_top(s, "partial"), "outer|1|2\nslow|1|1\n");
	assert_contains(shell("ksled export -i %s --to xray -o out", s->path)->err, "2 partial calls");
	assert_string_equal(shell("llvm-xray convert -f yaml out | grep -c tail-exit")->out, "0\n");

	r = shell("ksled tree -i %s --format json | jq -c 'map([.trigger, .partial])'", s->path);
	assert_string_equal(r->out, "[[0,1],[1,1]]\n");
	synth_free(s);
}

/* Each level has three functions of its own, so none recurses. Some end in a tail call. */
static void random_call(struct synth *s, u64 *seed, u64 *now, u32 level, u32 depth)
{
	u32 func = level * 3 + 1 + synth_random(seed, 3);

	synth_entry(s, *now += 3 + synth_random(seed, 90), func, depth);
	for (u64 i = level < 4 ? synth_random(seed, 4) : 0; i; i--)
		random_call(s, seed, now, level + 1, depth + 1);
	*now += 3 + synth_random(seed, 90);
	if (level < 4 && !synth_random(seed, 3)) {
		synth_event(s, *now, KSLED_EV_TAIL, func, depth);
		random_call(s, seed, now, level + 1, depth);
	} else {
		synth_exit(s, *now, func, depth);
	}
}

/* Three tasks at once, on a clock that does not tick in whole nanoseconds. */
static struct synth *random_trace(void)
{
	struct synth *s = synth_new(3);
	u64 seed = 1;

	s->info.tsc_khz = 2893417;
	for (char name[] = "fa"; name[1] < 'a' + 15; name[1]++)
		synth_func(s, name);
	for (u32 cpu = 0; cpu < 3; cpu++) {
		u64 now = 1ULL << 40;

		synth_on(s, cpu, 100 + cpu);
		for (int i = 0; i < 60; i++)
			random_call(s, &seed, &now, 0, 0);
	}
	synth_save(s);
	return s;
}

static void readers_agree_with_report_under_every_filter(void **state)
{
	static const char * const filters[] = {
		"", "--under fe", "-x 'f[d-f]'", "-f fa -f fn", "--pid 101", "--cpu 0,2",
		"--since 5us --until 20us", "--min-time 100ns", "--under fb --min-time 50ns -x fh",
	};
	struct synth *s = random_trace();

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		char *calls, *rows;

		output_of(shell("ksled report -i %s %s --format json >report", s->path, filters[i]));
		calls = strdup(output_of(shell("jq 'map(.calls) | add' report")));
		rows = strdup(output_of(shell("jq -r '.[] | %s | @csv' report | sort -n",
					      "[.id, .calls, .total_ns, .max_ns]")));
		assert_true(atoi(calls) > 50);

		assert_string_equal(read_back(s, "xray", filters[i], ""), rows);
		/* DevTools would drop a tail call that seemed to outlast its caller. */
		for (size_t t = 0; t < ARRAY_SIZE(timelines); t++)
			assert_string_equal(read_back(s, timelines[t], filters[i], "| wc -l"), calls);

		/* Each stack's time is rounded to a nanosecond. */
		read_back(s, "folded", filters[i], ">frames");
		output_of(shell("jq -e --rawfile text frames '%s' report",
				"($text | split(\"\\n\") | map(split(\"|\"))) as $f | all(. as $row |\n"
				"[$f[] | select(.[0] == $row.function) | .[1] | tonumber] |\n"
				"add / $row.total_ns - 1 | fabs < 0.002)"));
		free(calls);
		free(rows);
	}
	synth_free(s);
}

static void filters_keep_pauses_with_their_calls(void **state)
{
	struct synth *s = sample();

	assert_timelines(s, "--min-time 300ns --until 2us",
			 "writer|0|outer|0|2000\nwriter|1|inner|300|1000\n"
			 "writer|2|[sleeping]|400|900\n");
	assert_timelines(s, "-f outer",
			 "CPU 0 gaps|0|[gap: 17 lost events]|2305|3000\nwriter|0|outer|0|2000\n"
			 "writer|1|[sleeping]|400|900\nwriter|1|[preempted]|1200|1260\n");
	assert_string_equal(read_back(s, "flamegraph", "-f outer --comm writer", ""),
			    "all|2000|0\nall;outer|2000|1\nall;outer;[interrupted]|40|0\n"
			    "all;outer;[preempted]|60|0\nall;outer;[sleeping]|500|0\n");
	synth_free(s);
}

static void recursion_counts_once_in_pprof(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f");

	synth_on(s, 0, 1);
	for (u32 i = 0; i < 100; i++)
		synth_entry(s, 10 * i, f, i);
	for (u32 i = 100; i--;)
		synth_exit(s, 2000 - 10 * i, f, i);
	synth_save(s);
	assert_string_equal(pprof_top(s, "wall"), "f|2000|2000\n");
	synth_free(s);
}

static void wrapped_ring_with_empty_calls_is_balanced_and_stable(void **state)
{
	struct synth *s = synth_new(2);
	u32 z = synth_func(s, "z"), b = synth_func(s, "b"), a = synth_func(s, "a");

	for (u32 cpu = 0; cpu < 2; cpu++) {
		s->comm = cpu ? "two" : "one";
		s->cpus[cpu].end.flags = FILE_CPU_WRAPPED;
		synth_on(s, cpu, 1 + cpu);
		/* Their entries were overwritten. */
		synth_exit(s, 100, b, 1);
		synth_exit(s, 100, z, 0);
		synth_entry(s, 200, z, 0);
		synth_call(s, 200, 200, b, 1);
		synth_call(s, 200, 200, a, 1);
		synth_exit(s, 200, z, 0);
		synth_call(s, 200, 200, b, 0);
	}
	synth_save(s);

	assert_string_equal(read_back(s, "perfetto", "", ""),
			    "CPU 0 gaps|0|[gap]|0|0\nCPU 1 gaps|0|[gap]|0|0\n"
			    "one|0|z|100|100\none|1|b|100|100\none|1|a|100|100\none|0|b|100|100\n"
			    "two|0|z|100|100\ntwo|1|b|100|100\ntwo|1|a|100|100\ntwo|0|b|100|100\n");
	/* By its times, nothing lies inside a call of no length. The order remains. */
	assert_string_equal(read_back(s, "chrome", "", "| cut -d '|' -f 3 | xargs"),
			    "[gap] [gap] z b a b z b a b\n");
	assert_string_equal(read_back(s, "xray", "", ""), "0,2,0,0\n1,2,0,0\n2,4,0,0\n3,2,0,0\n");
	assert_string_equal(read_back(s, "flamegraph", "", ""),
			    "all|0|0\nall;b|0|2\nall;z|0|2\nall;z;a|0|2\nall;z;b|0|2\n");
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		output_of(shell("x() { ksled export -i %s --to %s -o $1; }; x out && x - | cmp - out",
				s->path, formats[i]));
	synth_free(s);
}

static void ten_million_events_take_bounded_memory(void **state)
{
	static const char window[] = "--since 10ms --until 12ms --min-time 10ns";
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f"), g = synth_func(s, "g");

	/* One call spans them all, and one in 10,000 is slow. */
	synth_on(s, 0, 1);
	synth_entry(s, 0, f, 0);
	for (u64 i = 0; i < 5000000; i++)
		synth_call(s, 20 * i, 20 * i + (i % 10000 ? 4 : 15), g, 1);
	synth_exit(s, 100000000, f, 0);
	synth_save(s);

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		const char *size = output_of(shell("ulimit -v 50000; ksled export -i %s --to %s %s",
						   s->path, formats[i], "-o - | wc -c"));

		assert_true(atol(size) > (i < 3 ? 100000000 : 0));
	}
	for (size_t i = 0; i < ARRAY_SIZE(timelines); i++) {
		assert_string_equal(read_back(s, timelines[i], window, "| sed -n '1p;$='"),
				    "task|0|g|10000000|10000015\n10\n");
		assert_true(atol(shell("wc -c <out")->out) < 2000);
	}
	assert_string_equal(read_back(s, "xray", "--min-time 10ns", ""),
			    "1,1,100000000,100000000\n2,500,7500,15\n");
	assert_string_equal(read_back(s, "folded", "", ""),
			    "all|100000000\nf|100000000\ng|20005500\n");
	assert_refused(shell("TMPDIR=/nonexistent ksled export -i %s --to xray -o out", s->path),
		       "temporary file in /nonexistent");
	synth_free(s);
}

static void too_many_stacks_lose_no_time(void **state)
{
	struct synth *s = synth_new(1);
	const struct result *r;
	char name[16];
	u64 now = 0;

	synth_on(s, 0, 1);
	for (int i = 0; i < 1000; i++) {
		snprintf(name, sizeof(name), "f%d", i);
		synth_func(s, name);
	}
	for (u32 outer = 1; outer <= 1000; outer++) {
		synth_entry(s, now, outer, 0);
		for (u32 inner = 1; inner <= 1000; inner++, now += 10)
			synth_call(s, now, now + 3, inner, 1);
		synth_exit(s, now, outer, 0);
	}
	r = shell("ulimit -v 100000; ksled export -i %s --to folded -o - | %s", synth_save(s),
		  "awk '{ sum += $NF } /other calls/ { other = 1 } END { print sum, other }'");
	assert_string_equal(output_of(r), "10000000 1\n");
	assert_contains(r->err, "[other calls]");
	synth_free(s);
}

#define ODD_NAME	"]]></text><script>x()</script>&\"';a 12"
#define ODD_TASK	"\"},<b>\\x5c\\x1b\\xff\\x0a"

static void names_stay_text(void **state)
{
	struct synth *s = synth_new(1);
	u32 f;

	strcpy(s->info.kernel, "<a>&");
	synth_module(s, "<m>&");
	f = synth_func(s, ODD_NAME);
	s->comm = "\"},<b>\\\033\xff\n";
	synth_on(s, 0, 1);
	synth_entry(s, 0, f, 0);
	synth_event(s, 50, KSLED_EV_LEAVE, synth_sled(s, f, KSLED_SLED_LEAVE, 0, "<t>;\n 7"), 0);
	synth_call(s, 50, 100, synth_func(s, "#\033\xc0 1"), 0);
	synth_save(s);

	assert_timelines(s, "", ODD_TASK "|0|" ODD_NAME " (left to <t>;? 7)|0|50\n"
				ODD_TASK "|0|#?? 1|50|100\n");
	assert_string_equal(read_back(s, "xray", "", ""), "1,1,50,50\n2,1,50,50\n");
	assert_contains(read_back(s, "pprof", "", "-raw"), ODD_NAME);
	/* flamegraph.pl makes angle brackets round. */
	assert_string_equal(read_back(s, "folded", "", ""),
			    "\\x23??\\x201|50\n"
			    "]])(/text)(script)x()(/script)&amp;&quot;'\\x3ba\\x2012 (left to (t)\\x3b?\\x207)|50\n"
			    "all|100\n");

	assert_string_equal(read_back(s, "flamegraph", "", ""),
			    "all|100|0\nall;#?? 1|50|1\nall;" ODD_NAME " (left to <t>;? 7)|50|1\n");
	assert_contains(shell("xmllint --xpath 'string(//*[@id=\"frames\"])' out")->out, ODD_NAME);
	assert_string_equal(shell("xmllint --xpath 'count(%s)' out",
				  "//*[name()=\"script\"] | //*[name()=\"text\"]/*")->out, "1\n");
	synth_free(s);
}

/* A call that logs its arguments, with two messages inside it and one in an interrupt. */
static struct synth *talkative(void)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "work");

	s->comm = "worker";
	synth_on(s, 0, 7);
	synth_record(s, 10, KSLED_EV_ENTRY, f, synth_sp(0), &(struct ksled_args){ { 41, 2 } },
		     sizeof(struct ksled_args));
	synth_message(s, 11, KSLED_EV_MARK, 0, UINT64_MAX, "\"<b>\0\xff", 6);
	synth_message(s, 12, KSLED_EV_TYPED, f, 5, "data", 4);
	synth_exit(s, 15, f, 0);
	s->context = CONTEXT_NMI;
	synth_message(s, 20, KSLED_EV_CUSTOM, f, 0, NULL, 3);
	synth_save(s);
	return s;
}

static void chrome_has_messages_and_arguments(void **state)
{
	static const char events[] =
		"jq -c '.traceEvents[] | select(.ph != \"M\") | [.ph, .name, .tid, .args]' out";
	struct synth *s = talkative();

	assert_contains(read_back(s, "chrome", "", ""), "worker|0|work|0|5\n");
	assert_string_equal(output_of(shell(events)),
			    "[\"X\",\"work\",7,{\"args\":\"0x29 0x2 0x0 0x0 0x0 0x0\"}]\n"
			    "[\"i\",\"\\\"<b>\\\\x00\\\\xff\",7,{\"data\":\"\\\"<b>\\\\x00\\\\xff\",\"size_bytes\":6,\"value\":\"0xffffffffffffffff\"}]\n"
			    "[\"i\",\"[typed 5]\",7,{\"data\":\"data\",\"size_bytes\":4,\"value\":5}]\n"
			    "[\"i\",\"[custom]\",100000002,{\"data\":\"\",\"size_bytes\":3}]\n");
	read_back(s, "chrome", "--context nmi", "");
	assert_string_equal(output_of(shell("%s | cut -d , -f 2", events)), "\"[custom]\"\n");
	read_back(s, "chrome", "--min-time 6ns", "");
	assert_string_equal(output_of(shell(events)), "");
	synth_free(s);
}

static void chrome_has_return_values_and_places(void **state)
{
	struct synth *s = synth_new(1);
	u32 f = synth_func(s, "f");

	s->serial = 1;
	s->info.options |= KSLED_RECORD_WAKEUPS;
	synth_on(s, 0, 7);
	synth_entry(s, 0, f, 0);
	synth_switch_detail(s, 10, 0, "swapper", KSLED_SWITCH_SLEEP, "msleep");
	synth_wake(s, 15, 7, "task", KSLED_WAKE_TIMER, "process_timeout");
	synth_switch_detail(s, 20, 7, "task", KSLED_SWITCH_PREEMPT, "");
	synth_return(s, 30, f, 0, 42);
	synth_call(s, 40, 50, f, 0);
	assert_string_equal(output_of(shell("ksled export -i %s --to chrome -o - | jq -c '%s'",
					    synth_save(s),
					    ".traceEvents[] | select(.ph != \"M\") | .args")),
			    "{\"retval\":\"0x2a\"}\n{\"place\":\"msleep\"}\nnull\n");
	synth_free(s);
}

static void perfetto_has_messages_and_arguments(void **state)
{
	struct synth *s = talkative();
	const char *raw;

	assert_string_equal(read_back(s, "perfetto", "", ""),
			    "CPU 0 nmi|0|[custom]|10\nworker|0|work|0|5\n"
			    "worker|1|\"<b>\\x00\\xff|1\nworker|1|[typed 5]|2\n");
	raw = output_of(shell("protoc --decode_raw <out | tr -d ' \\n'"));
	assert_contains(raw, "11{4{6:\"0x290x20x00x00x00x0\"10:\"args\"}9:1");
	assert_contains(raw, "11{4{6:\"data\"10:\"data\"}4{3:410:\"size_bytes\"}4{3:510:\"value\"}9:3");
	synth_free(s);
}

static void xray_has_the_first_argument_and_profiles_are_unmoved(void **state)
{
	struct synth *s = talkative();

	assert_string_equal(read_back(s, "xray", "", ""), "1,1,5,5\n");
	assert_contains(output_of(shell("llvm-xray convert -f yaml out")), "args: [ 41 ]");
	assert_string_equal(read_back(s, "folded", "", ""), "all|5\nwork|5\n");
	assert_string_equal(read_back(s, "flamegraph", "", ""), "all|5|0\nall;work|5|1\n");
	assert_string_equal(pprof_top(s, "wall"), "work|5|5\n");
	synth_free(s);
}

static void an_empty_export_is_valid(void **state)
{
	struct synth *s = sample();

	assert_timelines(s, "--since 1h", "");
	assert_string_equal(read_back(s, "flamegraph", "--since 1h", ""), "all|0|0\n");
	assert_contains(read_back(s, "pprof", "--since 1h", "-raw"), "wall/nanoseconds");
	assert_contains(shell("ksled export -i %s --to folded --since 1h -o out", s->path)->err,
			"passes the filters");
	/* llvm-xray cannot read a log without records. */
	assert_refused(shell("ksled export -i %s --to xray --since 1h -o -", s->path), "empty");
	synth_free(s);
}

static void assert_old_output_is_kept(void)
{
	assert_string_equal(shell("ls kept; cat kept/out")->out, "out\nold\n");
}

static void failure_keeps_the_old_output(void **state)
{
	struct synth *s = random_trace();

	output_of(shell("mkdir kept && echo old >kept/out && cp %s damaged && %s", s->path,
			"printf damage | dd of=damaged bs=1 seek=9000 conv=notrunc"));
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		assert_refused(shell("ulimit -f 1; ksled export -i %s --to %s -o kept/out", s->path,
				     formats[i]), "File too large");
		assert_refused(shell("ksled export -i damaged --to %s -o kept/out", formats[i]),
			       "damaged");
		assert_refused(shell("ksled export -i %s --to %s -o - >/dev/full", s->path,
				     formats[i]), "No space");
		assert_old_output_is_kept();
	}
	synth_free(s);
}

/* The log's warning comes before the rename, and blocks on a pipe that is full. */
static void a_signal_keeps_the_old_output(void **state)
{
	struct synth *s = sample();

	assert_int_equal(shell("rm -rf kept; mkdir kept; echo old >kept/out; mkfifo pipe; exec 3<>pipe\n"
			       "dd if=/dev/zero of=pipe bs=4096 oflag=nonblock\n"
			       "$KSLED export -i %s --to xray -o kept/out 2>&3 &\n"
			       "until ls -l /proc/$!/fd | grep -q /kept/; do sleep 0.05; done\n"
			       "kill $!; wait $!", s->path)->status, 143);
	assert_old_output_is_kept();
	synth_free(s);
}

static void output_keeps_links_modes_and_pipes(void **state)
{
	struct synth *s = sample();

	assert_string_equal(output_of(shell("x() { ksled export -i %s --to folded -o $1; }; %s", s->path,
					    "umask 022; x new; touch real; chmod 640 real\n"
					    "ln -s real link; x link; cmp real new &&\n"
					    "x >(cat) | cmp - new && stat -c '%a %F' new real link")),
			    "644 regular file\n640 regular file\n777 symbolic link\n");
	synth_free(s);
}

static void bad_input_gets_one_line(void **state)
{
	struct synth *s = sample();

	assert_refused(shell("ksled export -o out"), "--to");
	assert_refused(shell("ksled export --to svg -o out"), "flamegraph");
	assert_refused(shell("ksled export --to pprof"), "-o OUT");
	assert_refused(shell("ksled export --to pprof -o out"), "ksled.data");
	assert_refused(shell("ksled export -i %s --to xray -o no/out", s->path), "No such file");
	assert_refused(shell("ksled export -i %s --to xray -o .", s->path), "Is a directory");
	assert_refused(shell("ksled export -i %s --to xray -o %s", s->path, s->path), "itself");
	assert_refused(shell("ksled export -i %s --to xray -o out --under outr", s->path), "outer");
	assert_contains(shell("ksled export --help")->out, "Examples:");
	synth_free(s);
}

static char directory[] = P_tmpdir "/ksled-export.XXXXXX";

static int enter_directory(void **state)
{
	char *read = realpath("readers/read", NULL);
	bool failed = !read || setenv("READ", read, 1) || !mkdtemp(directory) || chdir(directory);

	free(read);
	return failed;
}

static int remove_directory(void **state)
{
	return shell("rm -r %s", directory)->status;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(timelines_have_tracks_pauses_and_marks),
		cmocka_unit_test(perfetto_has_the_published_field_numbers),
		cmocka_unit_test(profiles_have_known_times_and_marks),
		cmocka_unit_test(pprof_has_known_times_and_marks),
		cmocka_unit_test(xray_leaves_out_untimed_calls_and_says_so),
		cmocka_unit_test(partial_calls_are_marked),
		cmocka_unit_test(readers_agree_with_report_under_every_filter),
		cmocka_unit_test(filters_keep_pauses_with_their_calls),
		cmocka_unit_test(recursion_counts_once_in_pprof),
		cmocka_unit_test(wrapped_ring_with_empty_calls_is_balanced_and_stable),
		cmocka_unit_test(ten_million_events_take_bounded_memory),
		cmocka_unit_test(too_many_stacks_lose_no_time),
		cmocka_unit_test(names_stay_text),
		cmocka_unit_test(chrome_has_messages_and_arguments),
		cmocka_unit_test(chrome_has_return_values_and_places),
		cmocka_unit_test(perfetto_has_messages_and_arguments),
		cmocka_unit_test(xray_has_the_first_argument_and_profiles_are_unmoved),
		cmocka_unit_test(an_empty_export_is_valid),
		cmocka_unit_test(failure_keeps_the_old_output),
		cmocka_unit_test(a_signal_keeps_the_old_output),
		cmocka_unit_test(output_keeps_links_modes_and_pipes),
		cmocka_unit_test(bad_input_gets_one_line),
	};

	return cmocka_run_group_tests_name("export", tests, enter_directory, remove_directory);
}
