// SPDX-License-Identifier: GPL-2.0
/*
 * Random ioctls, from two files at once, while the fixture runs and another
 * module comes and goes. The kernel's checkers do most of the judging.
 * $KSLED_SEED chooses the requests, though not how the threads interleave.
 */
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "kselftest_harness.h"

#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define THREADS		2
#define ROUNDS		4
#define REQUESTS	400
#define RING_BYTES	(1 << 16)
#define TABLE_BYTES	(1 << 20)
/* The second module of the first file. */
#define BLOCKS		"ksled_blk_gcc"

static const unsigned long commands[] = {
	KSLED_IOC_GET_INFO, KSLED_IOC_ATTACH, KSLED_IOC_GET_MODULE, KSLED_IOC_GET_TABLE,
	KSLED_IOC_CONFIGURE, KSLED_IOC_PATCH, KSLED_IOC_UNPATCH, KSLED_IOC_RESUME,
	KSLED_IOC_START, KSLED_IOC_STOP, KSLED_IOC_GET_STATS, KSLED_IOC_GET_STRANDED,
	KSLED_IOC_ADD_TASK, KSLED_IOC_ADD_TRIGGER, KSLED_IOC_CALIBRATE, KSLED_IOC_ADD_COUNTER,
	KSLED_IOC_COUNT, KSLED_IOC_UNCOUNT, KSLED_IOC_SET_COUNTS, KSLED_IOC_WAIT,
	KSLED_IOC_CUT, KSLED_IOC_RELEASE, KSLED_IOC_GET_CLOCK, KSLED_IOC_LEAVE_OUT,
	KSLED_IOC_CENSUS, KSLED_IOC_DECODE, KSLED_IOC_ADD_ROOTS, KSLED_IOC_ADD_FETCH,
	KSLED_IOC_GET_CODE,
};

union request {
	struct ksled_attach attach;
	struct ksled_table table;
	struct ksled_config config;
	struct ksled_selection selection;
	struct ksled_trigger trigger;
	struct ksled_fetch fetch;
	struct ksled_listing listing;
	struct ksled_counter counter;
	struct ksled_counts counts;
	struct ksled_wait wait;
	struct ksled_cut cut;
	struct ksled_release release;
	__u32 words[1 << _IOC_SIZEBITS >> 2];
};

struct caller {
	pthread_t thread;
	int fds[2];
	struct ksled_module blocks;
	unsigned short state[3];
	union request request;
	__u32 ids[4];
	char table[TABLE_BYTES];
	unsigned int accepted[ARRAY_SIZE(commands)], refused;
	int strange_errno;
};

static __u32 below(struct caller *caller, __u32 limit)
{
	return nrand48(caller->state) % limit;
}

/* Mostly what ids and flags look like. */
static __u32 any_word(struct caller *caller)
{
	switch (below(caller, 8)) {
	case 0:
		return jrand48(caller->state);
	case 1:
		return (1U << below(caller, 32)) - below(caller, 2);
	case 2:
		return -below(caller, 3);
	default:
		return below(caller, 4);
	}
}

/* A request that has a fair chance. Pointers lead only to the caller's own buffers. */
static void make_plausible(struct caller *caller, unsigned long cmd)
{
	static const char *const names[] = { "ksled_fix", "ksled_life", "ksled_absent", BLOCKS };
	union request *request = &caller->request;
	__u32 module = below(caller, 3) ? 1 : 2 + below(caller, 2);
	__u32 count = 1 + below(caller, ARRAY_SIZE(caller->ids));

	memset(request, 0, sizeof(*request));
	for (size_t i = 0; i < ARRAY_SIZE(caller->ids); i++)
		caller->ids[i] = 1 + below(caller, 50);

	switch (cmd) {
	case KSLED_IOC_ATTACH:
		strcpy(request->attach.name, names[below(caller, ARRAY_SIZE(names))]);
		request->attach.flags = below(caller, 2);
		break;
	case KSLED_IOC_GET_TABLE:
		request->table = (struct ksled_table) {
			module, 1 + below(caller, KSLED_TABLE_COUNTS), 1 << below(caller, 6),
			1 << 14, (unsigned long)caller->table,
		};
		break;
	case KSLED_IOC_PATCH:
	case KSLED_IOC_UNPATCH:
	case KSLED_IOC_DECODE:
	case KSLED_IOC_ADD_ROOTS:
		request->selection = (struct ksled_selection) {
			module, 0, count, cmd == KSLED_IOC_PATCH ? below(caller, 4) : 0,
			(unsigned long)caller->ids
		};
		break;
	case KSLED_IOC_COUNT:
	case KSLED_IOC_UNCOUNT:
		for (size_t i = 0; i < count; i++)
			caller->ids[i] = caller->blocks.first_function +
					 below(caller, caller->blocks.nr_functions);
		request->selection = (struct ksled_selection) {
			caller->blocks.id, 0, count, 0, (unsigned long)caller->ids
		};
		break;
	case KSLED_IOC_SET_COUNTS:
		memset(caller->table, 0, 4 * caller->blocks.nr_sleds);
		caller->table[below(caller, 4 * caller->blocks.nr_sleds)] = -1;
		request->counts = (struct ksled_counts) {
			caller->blocks.id, 0, caller->blocks.nr_sleds, 0, (unsigned long)caller->table
		};
		break;
	case KSLED_IOC_ADD_TRIGGER:
		request->trigger = (struct ksled_trigger) {
			caller->ids[0], 1 + 2 * below(caller, 8), .min_cycles = 1
		};
		break;
	case KSLED_IOC_ADD_FETCH:
		request->fetch = (struct ksled_fetch) {
			caller->ids[0], .source = below(caller, 2) * KSLED_SOURCE_RETVAL,
			.nr_loads = below(caller, 2), .nr_bits = 1 + below(caller, 64),
		};
		break;
	case KSLED_IOC_GET_CODE:
		request->listing = (struct ksled_listing) {
			{ module, 0, count, 0, (unsigned long)caller->ids }, sizeof(struct ksled_instruction),
			1 << below(caller, 12), (unsigned long)caller->table
		};
		break;
	case KSLED_IOC_CUT:
		request->cut = (struct ksled_cut) {
			below(caller, 2), sizeof(struct ksled_firing), KSLED_MAX_FIRINGS,
			.firings = (unsigned long)caller->table
		};
		break;
	case KSLED_IOC_RELEASE:
		request->release = (struct ksled_release) { 0, 0, below(caller, 2), below(caller, 2) };
		break;
	case KSLED_IOC_WAIT:
		for (size_t i = 0; i < count; i++)
			caller->ids[i] = !below(caller, 8);
		request->wait = (struct ksled_wait) { 0, count, 1, 0, (unsigned long)caller->ids };
		break;
	case KSLED_IOC_GET_STATS:
		break;
	case KSLED_IOC_ADD_TASK:
		request->words[0] = getpid();
		break;
	case KSLED_IOC_CONFIGURE:
		request->config = (struct ksled_config) {
			.flags = below(caller, 128) | (below(caller, 2) ? KSLED_RECORD_UNDER : 0),
			.ring_bytes = RING_BYTES,
			.depth = below(caller, 3),
		};
		if (!below(caller, 4))
			request->config = (struct ksled_config) { .flags = KSLED_RECORD_PROFILE };
		request->config.flags |= below(caller, 2) ? KSLED_RECORD_NOT_SELF : 0;
		request->config.flags |= below(caller, 2) ? KSLED_RECORD_CENSUS : 0;
		break;
	case KSLED_IOC_ADD_COUNTER:
		request->counter = (struct ksled_counter) {
			below(caller, 4) ? PERF_TYPE_SOFTWARE : PERF_TYPE_HARDWARE, 0,
			below(caller, PERF_COUNT_SW_MAX),
		};
		break;
	default:
		request->words[0] = module;
	}
}

static bool is_documented(int error)
{
	return error == ETIMEDOUT || error == ESHUTDOWN ||
	       error == EINVAL || error == ENOENT || error == ENXIO || error == ENOTTY ||
	       error == E2BIG || error == EFAULT || error == EBUSY || error == ENOSPC ||
	       error == ESRCH || error == ESTALE || error == EOPNOTSUPP;
}

static bool has_pointer(unsigned long cmd)
{
	return cmd == KSLED_IOC_GET_CODE || cmd == KSLED_IOC_GET_TABLE ||
	       cmd == KSLED_IOC_PATCH || cmd == KSLED_IOC_UNPATCH ||
	       cmd == KSLED_IOC_COUNT || cmd == KSLED_IOC_UNCOUNT || cmd == KSLED_IOC_SET_COUNTS ||
	       cmd == KSLED_IOC_WAIT || cmd == KSLED_IOC_CUT || cmd == KSLED_IOC_DECODE ||
	       cmd == KSLED_IOC_ADD_ROOTS;
}

static void call(struct caller *caller)
{
	__u32 index = below(caller, ARRAY_SIZE(commands));
	unsigned long cmd = commands[index];
	__u32 words = _IOC_SIZE(cmd) / 4;
	void *arg = words ? &caller->request : NULL;

	make_plausible(caller, cmd);
	/* The pointer in a structure is its last two words: make it null, or wild. */
	if (has_pointer(cmd)) {
		words -= 2;
		if (!below(caller, 8))
			memset(&caller->request.words[words], below(caller, 2) ? 0 : 0xff, 8);
	}
	while (words && below(caller, 2))
		caller->request.words[below(caller, words)] = any_word(caller);
	if (cmd == KSLED_IOC_WAIT)
		caller->request.wait.timeout_ms %= 20;
	if (!below(caller, 8))
		cmd ^= 1UL << below(caller, 32) & ~(_IOC_TYPEMASK << _IOC_TYPESHIFT | _IOC_NRMASK);

	if (!ioctl(caller->fds[!below(caller, 4)], cmd, arg) ||
	    (cmd == KSLED_IOC_WAIT && (errno == ETIMEDOUT || errno == ESHUTDOWN)))
		caller->accepted[index]++;
	else if (is_documented(errno))
		caller->refused++;
	else
		caller->strange_errno = errno;
}

static void *call_many(void *caller)
{
	for (int i = 0; i < REQUESTS / THREADS; i++)
		call(caller);
	return NULL;
}

static void *reload(void *stop)
{
	while (!__atomic_load_n((bool *)stop, __ATOMIC_RELAXED)) {
		module_load("ksled_life", NULL);
		usleep(200000);
		module_unload("ksled_life");
	}
	return NULL;
}

FIXTURE(random) {
	struct rig rigs[2];
	struct text text, blocks_text;
};

FIXTURE_SETUP(random)
{
	module_need("ksled_fix");
	module_need(BLOCKS);
	text_read(&self->text, "ksled_fix");
	text_read(&self->blocks_text, BLOCKS);
}

FIXTURE_TEARDOWN(random)
{
	text_free(&self->text);
	text_free(&self->blocks_text);
}

TEST_F_TIMEOUT(random, ioctls, SLOW_TEST_SECONDS)
{
	static struct caller callers[THREADS];
	struct load load = { "fix_nest", 0, 4, .burst = 20, .pause_us = 50000 };
	int seed = atoi(getenv("KSLED_SEED") ?: "1");
	struct rig *rigs = self->rigs;
	pthread_t reloader;

	TH_LOG("seed %d", seed);
	for (int i = 0; i < THREADS; i++)
		memcpy(callers[i].state, (unsigned short[]) { i, seed, seed >> 16 }, 6);
	load_start(&load);

	for (int round = 0; round < ROUNDS; round++) {
		/* Some ioctls need these flags. Later rounds leave the recording to chance. */
		const __u32 flags = KSLED_RECORD_FILTER | KSLED_RECORD_OVERWRITE | KSLED_RECORD_CENSUS;
		bool stop = false;

		rig_open(&rigs[0]);
		rig_open(&rigs[1]);
		rig_attach(&rigs[0], "ksled_fix", 0);
		rig_attach(&rigs[0], BLOCKS, 0);
		if (!round)
			ASSERT_EQ(0, rig_configure(&rigs[0], flags, RING_BYTES));
		if (round == 1) {
			struct ksled_counter clock = { PERF_TYPE_SOFTWARE, 0, PERF_COUNT_SW_CPU_CLOCK };
			struct ksled_config profile = { .flags = KSLED_RECORD_PROFILE | KSLED_RECORD_CENSUS };

			ASSERT_EQ(0, rig_ioctl(&rigs[0], KSLED_IOC_CONFIGURE, &profile));
			ASSERT_EQ(0, rig_ioctl(&rigs[0], KSLED_IOC_ADD_COUNTER, &clock));
		}

		ASSERT_EQ(0, pthread_create(&reloader, NULL, reload, &stop));
		for (int i = 0; i < THREADS; i++) {
			callers[i].fds[0] = rigs[0].fd;
			callers[i].fds[1] = rigs[1].fd;
			callers[i].blocks = rigs[0].modules[1]->info;
			ASSERT_EQ(0, pthread_create(&callers[i].thread, NULL, call_many, &callers[i]));
		}
		for (int i = 0; i < THREADS; i++) {
			pthread_join(callers[i].thread, NULL);
			EXPECT_EQ(0, callers[i].strange_errno);
		}

		__atomic_store_n(&stop, true, __ATOMIC_RELAXED);
		rig_close(&rigs[round % 2]);
		rig_close(&rigs[!(round % 2)]);
		pthread_join(reloader, NULL);
		ASSERT_TRUE(text_is_unchanged(&self->text));
		ASSERT_TRUE(text_is_unchanged(&self->blocks_text));
	}
	load_stop(&load);

	/* The requests got past the guards often enough to mean something. */
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		unsigned int accepted = callers[0].accepted[i] + callers[1].accepted[i];

		TH_LOG("ioctl %#lx was accepted %u times", _IOC_NR(commands[i]), accepted);
		/* Roots need a recording that asks for them, and has patched nothing yet. */
		if (has_pointer(commands[i]) && commands[i] != KSLED_IOC_ADD_ROOTS)
			EXPECT_LT(0, accepted);
	}
	EXPECT_LT(0, callers[0].refused);
	/* A module with block sleds depends on ksled. */
	EXPECT_EQ(0, module_unload(BLOCKS));
	EXPECT_EQ(0, module_unload("ksled"));
}

TEST_HARNESS_MAIN
