// SPDX-License-Identifier: GPL-2.0
/*
 * ksled beside ftrace's tracers, kprobes, another direct caller, a livepatch,
 * static keys and static calls. BPF is in bpf_test.c.
 */
#include "kselftest_harness.h"

#include "support/fixture.h"
#include "support/neighbour.h"
#include "support/rig.h"
#include "support/tracefs.h"

#define FTRACE_ENABLED	"/proc/sys/kernel/ftrace_enabled"
#define LIVEPATCH	"/sys/kernel/livepatch/ksled_klp"

static const struct subject pair = {
	.module = "ksled_fix", .patched = "fix_pair fix_leaf", .function = "fix_leaf",
	.entry = "fix_pair", .arg = 0, .result = 2,
	.events = "+fix_pair +fix_leaf -fix_leaf +fix_leaf -fix_leaf -fix_pair",
};

static const struct subject tail = {
	.module = "ksled_fix", .patched = "fix_cond", .function = "fix_cond",
	.entry = "fix_cond", .arg = 1, .result = 2,
	.events = "+fix_cond >fix_cond ?fix_leaf -fix_leaf",
};

static const struct subject padded = {
	.module = "ksled_fix", .patched = "fix_padded", .function = "fix_padded",
	.entry = "fix_padded", .arg = 0, .result = 60,
	.events = "+fix_padded -fix_padded",
};

/* A 4-byte instruction and a return: the one way for an optimized kprobe to cover a site. */
static const struct subject tight = {
	.module = "ksled_fix", .patched = "fix_short_target", .function = "fix_short_target",
	.entry = "fix_short", .arg = 1, .result = 5,
	.events = "+fix_short_target -fix_short_target",
};

static const struct subject key = {
	.module = "ksled_fix", .patched = "fix_key fix_leaf fix_other", .function = "fix_key",
	.entry = "fix_key", .arg = 0, .result = 1,
	.events = "+fix_key +fix_leaf -fix_leaf -fix_key",
};

static const struct subject call = {
	.module = "ksled_fix", .patched = "fix_static fix_leaf fix_other", .function = "fix_static",
	.entry = "fix_static", .arg = 0, .result = 1,
	.events = "+fix_static +fix_leaf -fix_leaf -fix_static",
};

static const struct subject tail_call = {
	.module = "ksled_fix", .patched = "fix_static_tail fix_leaf fix_other",
	.function = "fix_static_tail", .entry = "fix_static_tail", .arg = 0, .result = 1,
	.events = "+fix_static_tail +fix_leaf -fix_leaf",
	.inferred = true,
};

struct tracer {
	const char *name;
	const char *logs;
};

static int tracer_attach(const struct neighbour *neighbour, const struct text *text)
{
	const struct tracer *tracer = neighbour->data;

	return knob_try(TRACEFS "current_tracer", tracer->name);
}

static void tracer_detach(const struct neighbour *neighbour)
{
	knob_replace(TRACEFS "current_tracer", "nop");
}

static long tracer_hits(const struct neighbour *neighbour)
{
	const struct tracer *tracer = neighbour->data;

	return knob_count(TRACEFS "trace_pipe", tracer->logs);
}

enum probe_state { DISABLED, ENABLED, OPTIMIZED, OPTIMIZED_IF_RET };

/* It is on the entry or, if @inside, @before bytes before the site at site_offset. */
struct probe {
	char type;
	enum probe_state state;
	const char *logs;
	bool inside;
	int before;
};

static int site_offset;

static unsigned char live_byte(const struct text *text, const char *function, int offset)
{
	unsigned char *now = text_reread(text);
	unsigned char byte = now[text_symbol(text, function) + offset - text->start];

	free(now);
	return byte;
}

static int probe_attach(const struct neighbour *neighbour, const struct text *text)
{
	const char *function = neighbour->subject->function;
	const struct probe *probe = neighbour->data;
	int offset = probe->inside ? site_offset - probe->before : 0;
	/* The kernel does not optimize over a jump, be it ksled's or to a return thunk. */
	bool optimized = probe->state == OPTIMIZED ||
			 (probe->state == OPTIMIZED_IF_RET &&
			  live_byte(text, function, site_offset) == 0xc3);

	kprobe_add(probe->type, function, offset);
	if (probe->state != DISABLED)
		kprobe_enable();
	if (optimized)
		WAIT_UNTIL(kprobe_is_optimized() && live_byte(text, function, offset) == 0xe9);
	return 0;
}

/* A disabled probe writes to the text only when it is enabled, so do that as it goes. */
static void probe_detach(const struct neighbour *neighbour)
{
	kprobe_enable();
	kprobe_remove();
}

static long probe_hits(const struct neighbour *neighbour)
{
	const struct probe *probe = neighbour->data;

	return knob_count(TRACEFS "trace_pipe", probe->logs);
}

static long direct_seen;

static int direct_attach(const struct neighbour *neighbour, const struct text *text)
{
	char parameter[64];

	direct_seen = 0;
	snprintf(parameter, sizeof(parameter), "function=%#lx",
		 text_symbol(text, neighbour->subject->function));
	return module_load("ksled_direct", parameter);
}

static void direct_detach(const struct neighbour *neighbour)
{
	WAIT_UNTIL(!module_unload("ksled_direct"));
}

static long direct_hits(const struct neighbour *neighbour)
{
	FILE *file = fopen("/sys/module/ksled_direct/parameters/hits", "re");
	long before = direct_seen;

	if (!file || fscanf(file, "%ld", &direct_seen) != 1)
		direct_seen = -1;
	if (file)
		fclose(file);
	return direct_seen - before;
}

static int livepatch_attach(const struct neighbour *neighbour, const struct text *text)
{
	int error = module_load("ksled_klp", NULL);

	WAIT_UNTIL(error || knob_count(LIVEPATCH "/transition", "0"));
	return error;
}

static void livepatch_detach(const struct neighbour *neighbour)
{
	knob_replace(LIVEPATCH "/enabled", "0");
	WAIT_UNTIL(!module_unload("ksled_klp"));
}

static int flip_attach(const struct neighbour *neighbour, const struct text *text)
{
	return fixture_call(neighbour->data, 1);
}

static void flip_detach(const struct neighbour *neighbour)
{
	fixture_call(neighbour->data, 0);
}

#define TRACER(on, hits, ...) \
	&on, tracer_attach, tracer_detach, tracer_hits, hits, .data = &(struct tracer) { __VA_ARGS__ }
#define PROBE(on, hits, ...) \
	&on, probe_attach, probe_detach, probe_hits, hits, .data = &(struct probe) { __VA_ARGS__ }
#define FLIP(on, setter) \
	&on, flip_attach, flip_detach, .result = 2, .data = setter

static const struct neighbour direct_caller = {
	&loop_subject, direct_attach, direct_detach, direct_hits, 1, .exclusive = true
};

FIXTURE(beside) {
	bool had_loop;
};

FIXTURE_SETUP(beside)
{
	module_need("ksled_fix");
	self->had_loop = module_is_loaded("loop");
}

FIXTURE_TEARDOWN(beside)
{
	kprobe_remove();
	knob_replace(TRACEFS "current_tracer", "nop");
	knob_replace(TRACEFS "set_ftrace_filter", "\n");
	knob_replace(FTRACE_ENABLED, "1");
	if (!self->had_loop)
		module_unload("loop");
}

#define TEST_BESIDE(name) TEST_F_TIMEOUT(beside, name, SLOW_TEST_SECONDS)
#define EXPECT_ORDERS(...) EXPECT_EQ(0, neighbour_try_orders(&(struct neighbour) { __VA_ARGS__ }))

/* They trace ksled.ko too, whose own callback must not send them round in circles. */
TEST_BESIDE(function_tracers)
{
	module_need("ksled");
	knob_replace(TRACEFS "set_ftrace_filter", "*:mod:ksled*\n");
	EXPECT_ORDERS(TRACER(pair, 2, "function", "fix_leaf <-fix_pair"));
	EXPECT_ORDERS(TRACER(pair, 2, "function_graph", "fix_leaf"));
}

TEST_BESIDE(kprobe_on_the_entry)
{
	EXPECT_ORDERS(PROBE(padded, 1, 'p', ENABLED, .logs = "probe:"));
}

TEST_BESIDE(kretprobe_over_a_tail_call)
{
	EXPECT_ORDERS(PROBE(tail, 1, 'r', ENABLED, .logs = "value=2"));
}

TEST_BESIDE(kprobe_on_a_site)
{
	site_offset = fixture_site("fix_padded");
	EXPECT_ORDERS(PROBE(padded, 1, 'p', ENABLED, "probe:", .inside = true, .before = 0),
		      .events_after_it = "+fix_padded");
}

TEST_BESIDE(disabled_kprobe_on_a_site)
{
	site_offset = fixture_site("fix_padded");
	EXPECT_ORDERS(PROBE(padded, 0, 'p', DISABLED, "probe:", .inside = true, .before = 0),
		      .events_after_it = "+fix_padded");
}

TEST_BESIDE(kprobe_just_before_a_site)
{
	site_offset = fixture_site("fix_padded");
	EXPECT_ORDERS(PROBE(padded, 1, 'p', ENABLED, "probe:", .inside = true, .before = 2),
		      .events_after_it = "+fix_padded");
}

TEST_BESIDE(optimized_kprobe_over_a_site)
{
	site_offset = fixture_site("fix_short_target");
	EXPECT_ORDERS(PROBE(tight, 1, 'p', OPTIMIZED_IF_RET, "probe:", .inside = true, .before = 4),
		      .events_after_it = "+fix_short_target");
}

/* Its jump, which leaves the module, must not be taken for an exit. */
TEST_BESIDE(optimized_kprobe_clear_of_a_site)
{
	site_offset = fixture_site("fix_padded");
	EXPECT_ORDERS(PROBE(padded, 1, 'p', OPTIMIZED, "probe:", .inside = true, .before = 7));
}

TEST_BESIDE(direct_caller)
{
	EXPECT_EQ(0, neighbour_try_orders(&direct_caller));
	EXPECT_EQ(0, neighbour_try_report(&direct_caller));
}

/* The function that is replaced does not run, and has no events. */
TEST_BESIDE(livepatch)
{
	EXPECT_ORDERS(&pair, livepatch_attach, livepatch_detach, .result = 200,
		      .events = "+fix_pair -fix_pair", .slow = true);
}

TEST_BESIDE(static_key)
{
	EXPECT_ORDERS(FLIP(key, "fix_set_key"), .events = "+fix_key +fix_other -fix_other -fix_key");
}

TEST_BESIDE(static_call)
{
	EXPECT_ORDERS(FLIP(call, "fix_set_static"),
		      .events = "+fix_static +fix_other -fix_other -fix_static");
}

TEST_BESIDE(static_tail_call)
{
	EXPECT_ORDERS(FLIP(tail_call, "fix_set_static"),
		      .events = "+fix_static_tail +fix_other -fix_other");
}

/* Each unpatch carries the rest of the batch over the slow route and back. */
TEST_BESIDE(a_batch_is_rebuilt_under_load)
{
	static const char *const spare[] = { "fix_other", "fix_echo", "fix_empty", "fix_loop" };
	struct load load = { "fix_pair", 0, 2, .burst = 20, .pause_us = 500 };
	struct rig_module *fix;
	struct rig rig;
	char hits[32];

	kprobe_add('p', "fix_leaf", 0);
	kprobe_enable();
	fix = rig_record(&rig, "ksled_fix", 0, 16 << 20);
	rig.count_only = true;
	ASSERT_EQ(0, rig_patch(&rig, fix, "fix_pair fix_leaf fix_other fix_echo fix_empty fix_loop"));

	rig_drain_in_background(&rig);
	load.reader = &rig;
	load_start(&load);
	for (size_t i = 0; i < ARRAY_SIZE(spare); i++)
		EXPECT_EQ(0, rig_unpatch(&rig, fix, spare[i]));
	EXPECT_EQ(0, rig_patch(&rig, fix, spare[0]));
	load_stop(&load);
	rig_stop(&rig);

	EXPECT_EQ(0, rig_lost(&rig));
	for (int kind = KSLED_EV_ENTRY; kind <= KSLED_EV_EXIT; kind++) {
		EXPECT_EQ(load.calls, rig_count(&rig, rig_function(fix, "fix_pair")->id, kind));
		EXPECT_EQ(2 * load.calls, rig_count(&rig, rig_function(fix, "fix_leaf")->id, kind));
	}
	EXPECT_EQ(0, rig_function(fix, "fix_leaf")->flags & KSLED_FUNC_SHARED);
	snprintf(hits, sizeof(hits), " %llu ", 2 * load.calls);
	EXPECT_EQ(1, knob_count(TRACEFS "kprobe_profile", hits));

	rig_close(&rig);
	knob_replace(TRACEFS "trace", "\n");
}

/* Whichever comes second is refused: entries never go missing in silence. */
TEST_BESIDE(ftrace_is_turned_off)
{
	struct rig_module *fix;
	const char *output;
	struct text text;
	struct rig rig;
	int status;
	/* Newer kernels cannot turn it off at all. */
	bool can = knob_try(FTRACE_ENABLED, "0") != -EOPNOTSUPP;

	text_read(&text, "ksled_fix");
	output = shell_output("ksled record -m ksled_fix -o /run/off.data -- true 2>&1", &status);
	unlink("/run/off.data");
	EXPECT_EQ(can, status != 0);
	EXPECT_EQ(can, !!strstr(output, "kernel.ftrace_enabled"))
		TH_LOG("%s", output);

	fix = rig_record(&rig, "ksled_fix", 0, 1 << 18);
	EXPECT_EQ(can ? -ENODEV : 0, rig_patch(&rig, fix, pair.patched));
	EXPECT_EQ(can, text_is_unchanged(&text));

	knob_replace(FTRACE_ENABLED, "1");
	EXPECT_EQ(0, rig_patch(&rig, fix, pair.patched));
	EXPECT_EQ(can ? -EBUSY : -EOPNOTSUPP, knob_try(FTRACE_ENABLED, "0"));
	EXPECT_EQ(pair.result, fixture_call(pair.entry, pair.arg));
	EXPECT_STREQ(pair.events, rig_sequence(&rig, gettid()));

	rig_close(&rig);
	EXPECT_TRUE(text_is_unchanged(&text));
	text_free(&text);
}

TEST_HARNESS_MAIN
