// SPDX-License-Identifier: GPL-2.0
/* Who may use the device, and what its mappings let them do. */
#include <fcntl.h>
#include <linux/capability.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "kselftest_harness.h"

#include "support/child.h"
#include "support/fixture.h"
#include "support/machine.h"
#include "support/rig.h"

#define RING_BYTES	(1 << 16)
#define PAGE_BYTES	4096
#define NOBODY		65534
#define READ_WRITE	(PROT_READ | PROT_WRITE)

FIXTURE(access) {
	struct rig rig;
	struct rig_module *fix;
};

FIXTURE_SETUP(access)
{
	self->fix = rig_record(&self->rig, "ksled_fix", 0, RING_BYTES);
}

FIXTURE_TEARDOWN(access)
{
	rig_close(&self->rig);
}

/* 0 or an errno. */
static int try_map(int fd, size_t bytes, int protection, int flags, off_t offset)
{
	void *map = mmap(NULL, bytes, protection, flags, fd, offset);

	return map == MAP_FAILED ? errno : munmap(map, bytes);
}

static int become_nobody(void)
{
	return setuid(NOBODY);
}

static int drop_sys_admin(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2];

	if (syscall(SYS_capget, &header, data))
		return -1;
	data[0].effective &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
	return syscall(SYS_capset, &header, data);
}

/* It has every capability there, and none outside. */
static int enter_user_namespace(void)
{
	return unshare(CLONE_NEWUSER);
}

/* Returns 0, or the number of the first thing that was not refused. */
static int try_everything(const struct rig *rig)
{
	struct pollfd ready = { rig->fd, POLLIN | POLLPRI, 0 };
	unsigned char resident;

	if (open(KSLED_DEVICE, O_RDONLY) >= 0 || (errno != EPERM && errno != EACCES))
		return 1;
	for (int nr = 0; nr < 256; nr++)
		if (!ioctl(rig->fd, _IO(KSLED_IOC_TYPE, nr), NULL) || errno != EPERM)
			return 2;
	if (!ioctl(rig->fd, KSLED_IOC_GET_INFO, &(struct ksled_info) { }) || errno != EPERM)
		return 3;
	if (try_map(rig->fd, PAGE_BYTES, PROT_READ, MAP_SHARED, KSLED_MMAP_RINGS) != EPERM)
		return 4;
	if (poll(&ready, 1, 0) != 1 || ready.revents != POLLERR)
		return 5;
	/* The mappings are not inherited at all. */
	if (!mincore((void *)rig->rings, 1, &resident) || !mincore(rig->cursors, 1, &resident))
		return 6;
	return 0;
}

TEST_F_TIMEOUT(access, privilege, SLOW_TEST_SECONDS)
{
	int (*const lose[])(void) = { become_nobody, drop_sys_admin, enter_user_namespace };
	struct stat node;
	pid_t child;

	ASSERT_EQ(0, stat(KSLED_DEVICE, &node));
	EXPECT_EQ(S_IFCHR | 0600, node.st_mode);
	ASSERT_EQ(0, rig_patch(&self->rig, self->fix, "fix_leaf"));

	for (size_t i = 0; i < ARRAY_SIZE(lose); i++) {
		child = fork();
		if (!child)
			_exit(lose[i]() ? 100 : try_everything(&self->rig));
		EXPECT_EQ(0, child_wait(child))
			TH_LOG("way %zu", i);
	}
	fixture_call("fix_leaf", 0);
	EXPECT_STREQ("+fix_leaf -fix_leaf", rig_sequence(&self->rig, gettid()));
}

TEST_F_TIMEOUT(access, mappings, SLOW_TEST_SECONDS)
{
	const size_t all = self->rig.info.nr_cpus * RING_BYTES;
	const struct {
		int error;
		size_t bytes;
		int protection, flags;
		off_t offset;
	} cases[] = {
		{ 0, all, PROT_READ, MAP_SHARED, KSLED_MMAP_RINGS },
		{ EINVAL, all + PAGE_BYTES, PROT_READ, MAP_SHARED, KSLED_MMAP_RINGS },
		{ EINVAL, PAGE_BYTES, PROT_READ, MAP_SHARED, KSLED_MMAP_RINGS + PAGE_BYTES },
		{ EINVAL, all, PROT_READ, MAP_PRIVATE, KSLED_MMAP_RINGS },
		{ EPERM, all, READ_WRITE, MAP_SHARED, KSLED_MMAP_RINGS },
		{ EPERM, all, PROT_READ | PROT_EXEC, MAP_SHARED, KSLED_MMAP_RINGS },
		{ 0, PAGE_BYTES, READ_WRITE, MAP_SHARED, KSLED_MMAP_CURSORS },
		{ EINVAL, 2 * PAGE_BYTES, READ_WRITE, MAP_SHARED, KSLED_MMAP_CURSORS },
		{ EINVAL, PAGE_BYTES, READ_WRITE, MAP_PRIVATE, KSLED_MMAP_CURSORS },
		{ EPERM, PAGE_BYTES, READ_WRITE | PROT_EXEC, MAP_SHARED, KSLED_MMAP_CURSORS },
	};
	void *rings = (void *)self->rig.rings;
	struct rig other;
	int memory;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(cases[i].error, try_map(self->rig.fd, cases[i].bytes, cases[i].protection,
						  cases[i].flags, cases[i].offset))
			TH_LOG("case %zu", i);
	}

	rig_open(&other);
	EXPECT_EQ(ENXIO, try_map(other.fd, all, PROT_READ, MAP_SHARED, KSLED_MMAP_RINGS));
	rig_close(&other);

	/* Nor can a mapping be changed into one that would have been refused. */
	EXPECT_EQ(-1, mprotect(rings, all, READ_WRITE));
	EXPECT_EQ(-1, mprotect(self->rig.cursors, PAGE_BYTES, PROT_READ | PROT_EXEC));
	EXPECT_EQ(MAP_FAILED, mremap(rings, all, 2 * all, MREMAP_MAYMOVE));
	memory = open("/proc/self/mem", O_RDWR);
	ASSERT_LE(0, memory);
	EXPECT_EQ(-1, pwrite(memory, "x", 1, (unsigned long)rings));
	close(memory);
}

/* Whatever the tail says, events go to the next slot of their own ring, or are counted as lost. */
TEST_F_TIMEOUT(access, nonsense_in_the_cursors, SLOW_TEST_SECONDS)
{
	const __u64 slots = self->rig.ring_slots, calls = 3000;
	struct rig *rig = &self->rig;
	struct ksled_stats before, after = { };
	struct pollfd ready = { rig->fd, POLLIN, 0 };
	const __s64 lies[] = {
		0, 1, -1, slots, -slots, 5 * slots, -5 * slots, 1LL << 32, INT64_MAX, INT64_MIN,
		0x5a5a5a5a5a5a5a5a, -100,
	};

	machine_pin(0);
	ASSERT_EQ(0, rig_patch(rig, self->fix, "fix_leaf"));
	for (size_t i = 0; i < ARRAY_SIZE(lies); i++) {
		ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_GET_STATS, &after));
		before = after;
		memset(rig->cursors, 0xff, PAGE_BYTES);
		rig->cursors[0].tail = before.head + lies[i];

		EXPECT_EQ(1, fixture_run("fix_leaf", 0, calls).result);
		EXPECT_LE(0, poll(&ready, 1, 0));
		ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_GET_STATS, &after));
		EXPECT_GE(slots, after.head - before.head);
		EXPECT_LE(2 * calls, after.head - before.head + after.lost - before.lost);
	}

	/* Every block is still where it belongs, and the reader can start again. */
	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_STOP, NULL));
	rig_seek_oldest(rig);
	rig_stop(rig);
	rig_sequence(rig, 0);
	ASSERT_EQ(0, rig_ioctl(rig, KSLED_IOC_START, NULL));
	fixture_call("fix_leaf", 0);
	EXPECT_STREQ("+fix_leaf -fix_leaf", rig_sequence(rig, gettid()));
}

TEST_HARNESS_MAIN
