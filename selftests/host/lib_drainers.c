// SPDX-License-Identifier: GPL-2.0
/* The drain threads, on a made-up machine of several nodes. ioctl() and pwritev() are the test's. */
#include <poll.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "control/drainers.h"
#include "control/numa.h"
#include "synth.h"

#define CPUS		22
#define SLOTS		(4 * KSLED_BLOCK_SLOTS)
#define KIND		100	/* unknown, so it needs no tables */

static struct machine {
	struct ksled_record slots[CPUS][SLOTS];
	struct ksled_cursor cursors[CPUS];
	u64 heads[CPUS];
	int nodes[CPUS];
	u32 drained_by[CPUS];	/* 1 + the first CPU of the thread that waits for it */
	bool stopped;
	bool frozen;		/* no write ends while this is set */
	struct rings rings;
	struct synth *synth;
	struct writer *writer;
	struct drainers *drainers;
} m;

static u64 unread(u32 cpu)
{
	return __atomic_load_n(&m.heads[cpu], __ATOMIC_ACQUIRE) -
	       __atomic_load_n(&m.cursors[cpu].tail, __ATOMIC_ACQUIRE);
}

static int wait_for_rings(const struct ksled_wait *wait)
{
	const u32 *cpus = (const u32 *)(uintptr_t)wait->cpus;

	for (u32 i = 0; i < wait->count; i++)
		m.drained_by[cpus[i]] = 1 + *cpus;
	while (!__atomic_load_n(&m.stopped, __ATOMIC_ACQUIRE)) {
		for (u32 i = 0; i < wait->count; i++) {
			if (unread(cpus[i]) >= SLOTS / 4)
				return 0;
		}
		usleep(1000);
	}
	errno = ESHUTDOWN;
	return -1;
}

int ioctl(int fd, unsigned long request, ...)
{
	va_list args;
	int ret = 0;

	va_start(args, request);
	if (request == KSLED_IOC_WAIT)
		ret = wait_for_rings(va_arg(args, struct ksled_wait *));
	else if (request == KSLED_IOC_STOP)
		__atomic_store_n(&m.stopped, true, __ATOMIC_RELEASE);
	va_end(args);
	return ret;
}

ssize_t pwritev(int fd, const struct iovec *iov, int count, off_t offset)
{
	while (__atomic_load_n(&m.frozen, __ATOMIC_ACQUIRE))
		usleep(1000);
	return syscall(SYS_pwritev, fd, iov, count, offset, 0);
}

static int setup(void **state)
{
	memset(&m, 0, sizeof(m));
	/* Two nodes take turns, and the last two CPUs are not present. */
	for (u32 cpu = 0; cpu < CPUS; cpu++)
		m.nodes[cpu] = cpu < CPUS - 2 ? (int)cpu % 2 : NO_NODE;
	m.rings = (struct rings){ *m.slots, m.cursors, SLOTS, CPUS };
	m.synth = synth_new(CPUS);
	return ksled__writer_new(synth_save(m.synth), &m.synth->info, "", &m.writer) ?:
	       ksled__drainers_new(STDERR_FILENO, &m.rings, m.nodes, m.writer, &m.drainers);
}

static int teardown(void **state)
{
	ksled__writer_free(m.writer);
	synth_free(m.synth);
	return 0;
}

static bool gets_room(u32 cpu, int seconds)
{
	for (int ms = 0; ms < 1000 * seconds && unread(cpu) > SLOTS - KSLED_BLOCK_SLOTS; ms++)
		usleep(1000);
	return unread(cpu) <= SLOTS - KSLED_BLOCK_SLOTS;
}

static void fill_segment(u32 cpu)
{
	u64 pos = m.heads[cpu], end = pos + KSLED_BLOCK_SLOTS;

	assert_true(gets_room(cpu, 20));
	for (; pos < end; pos++) {
		struct ksled_record *slot = &m.slots[cpu][pos % SLOTS];

		slot->what = KIND << 24 | pos;
		__atomic_store_n(&slot->stamp, (1 + pos) << 8 | KSLED_LAP(pos, SLOTS),
				 __ATOMIC_RELEASE);
	}
	__atomic_store_n(&m.heads[cpu], end, __ATOMIC_RELEASE);
}

static void finish_with_every_slot_in_order(void)
{
	u32 next[CPUS] = {};
	const struct ksled_event *event;
	struct ksled_reader *reader;
	struct file_cpu ends[CPUS];
	struct ksled_trace *trace;
	u64 bytes;

	assert_int_equal(ksled__drainers_finish(m.drainers), 0);
	for (u32 cpu = 0; cpu < CPUS; cpu++) {
		struct ksled_stats stats = { .cpu = cpu, .head = m.heads[cpu] };

		assert_int_equal(ksled__ring_finish(&m.rings, &stats, m.writer, &ends[cpu]), 0);
	}
	assert_int_equal(ksled__writer_add(m.writer, CHUNK_END, 0, ends, sizeof(ends)), 0);
	assert_int_equal(ksled__writer_commit(m.writer, &bytes), 0);

	assert_int_equal(ksled_trace_open(m.synth->path, &trace), 0);
	assert_int_equal(ksled_reader_new(trace, &reader), 0);
	while (ksled_reader_next(reader, &event) > 0)
		assert_int_equal(event->id, next[event->cpu]++);
	for (u32 cpu = 0; cpu < CPUS; cpu++)
		assert_int_equal(next[cpu], m.heads[cpu]);
	ksled_reader_free(reader);
	ksled_trace_close(trace);
}

static void every_slot_arrives_once_from_a_thread_of_its_node(void **state)
{
	u32 threads = 0;

	ksled__drainers_start(m.drainers);
	for (u32 segment = 0; segment < 12 * CPUS; segment++)
		fill_segment(segment % CPUS);
	finish_with_every_slot_in_order();

	for (u32 cpu = 0; cpu < CPUS; cpu++) {
		assert_int_equal(m.nodes[cpu], m.nodes[m.drained_by[cpu] - 1]);
		threads += m.drained_by[cpu] == cpu + 1;
	}
	assert_int_equal(threads, 3 + 3 + 1);
}

static void freeze(bool frozen)
{
	__atomic_store_n(&m.frozen, frozen, __ATOMIC_RELEASE);
}

static void rings_have_room_while_a_write_is_held_up(void **state)
{
	ksled__drainers_start(m.drainers);
	freeze(true);
	/* Three times what each ring holds. Then more, which meets chunks that still wait. */
	for (u32 segment = 0; segment < 24 * CPUS; segment++) {
		fill_segment(segment % CPUS);
		freeze(segment < 12 * CPUS);
	}
	finish_with_every_slot_in_order();
}

/* CPUs 0 and 2 have one thread. */
static void up_to_a_limit_for_each(void **state)
{
	/* These slots do not pack. */
	const u64 least = BACKLOG_RINGS * SLOTS, most = least + 3 * SLOTS;

	ksled__drainers_start(m.drainers);
	freeze(true);
	for (u32 cpu = 0; cpu <= 2; cpu += 2) {
		while (m.heads[cpu] <= most && gets_room(cpu, m.heads[cpu] < least ? 20 : 1))
			fill_segment(cpu);
	}
	freeze(false);
	finish_with_every_slot_in_order();
	assert_in_range(m.heads[0], least, most);
	assert_in_range(m.heads[2], least, most);
}

static void a_thread_that_cannot_write_says_why(void **state)
{
	struct pollfd failed = { ksled__drainers_fd(m.drainers), POLLIN };
	struct rlimit before;
	int ready;

	ksled__drainers_start(m.drainers);
	assert_int_equal(poll(&failed, 1, 0), 0);
	getrlimit(RLIMIT_FSIZE, &before);
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1000, before.rlim_max });
	fill_segment(CPUS - 1);
	ready = poll(&failed, 1, 60000);
	setrlimit(RLIMIT_FSIZE, &before);

	assert_int_equal(ready, 1);
	assert_int_equal(ksled__drainers_finish(m.drainers), -EFBIG);
	assert_non_null(strstr(ksled_error(), "File too large"));
}

static void threads_that_never_started_finish(void **state)
{
	fill_segment(0);
	assert_int_equal(ksled__drainers_finish(m.drainers), 0);
	assert_int_equal(m.cursors[0].tail, 0);
}

#define machine_test(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		machine_test(every_slot_arrives_once_from_a_thread_of_its_node),
		machine_test(rings_have_room_while_a_write_is_held_up),
		machine_test(up_to_a_limit_for_each),
		machine_test(a_thread_that_cannot_write_says_why),
		machine_test(threads_that_never_started_finish),
	};

	return cmocka_run_group_tests_name("drainers", tests, NULL, NULL);
}
