// SPDX-License-Identifier: GPL-2.0
/* Count the calls of each function of a module while a command runs, with uapi/ksled.h alone. */
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <ksled.h>

#define CALL(name, ...) ({ if (ioctl(fd, KSLED_IOC_##name, __VA_ARGS__)) err(1, #name); })

static __u64 calls[KSLED_MAX_ID + 1];

static void drain(const struct ksled_record *ring, __u64 slots, struct ksled_cursor *cursor)
{
	for (__u64 pos = cursor->tail; ; pos++) {
		const struct ksled_record *slot = &ring[pos % slots];

		if ((__u8)__atomic_load_n(&slot->stamp, __ATOMIC_ACQUIRE) != KSLED_LAP(pos, slots))
			return;
		if (KSLED_RECORD_KIND(slot) == KSLED_EV_ENTRY)
			calls[KSLED_RECORD_ID(slot)]++;
		__atomic_store_n(&cursor->tail, pos + 1, __ATOMIC_RELEASE);
	}
}

static void *table(int fd, __u32 module, __u32 kind, __u32 size, __u32 count)
{
	void *elements = calloc(count, size);

	CALL(GET_TABLE, (&(struct ksled_table) { module, kind, size, count, (__u64)elements }));
	return elements;
}

int main(int argc, char **argv)
{
	int fd = open(KSLED_DEVICE, O_RDWR | O_CLOEXEC), done = 0;
	struct ksled_attach attach = { 0 };
	struct ksled_config config = { 0 };
	struct ksled_module mod = { 0 };
	struct ksled_function *functions;
	struct ksled_cursor *cursors;
	struct ksled_record *rings;
	struct ksled_info info;
	__u64 slots, lost = 0;
	char *names;

	if (argc < 3)
		errx(2, "usage: count_calls MODULE COMMAND...");
	if (fd < 0)
		err(1, KSLED_DEVICE);
	snprintf(attach.name, sizeof(attach.name), "%s", argv[1]);
	CALL(GET_INFO, &info);
	CALL(ATTACH, &attach);
	CALL(CONFIGURE, &config);
	slots = config.ring_bytes / sizeof(*rings);
	rings = mmap(NULL, (size_t)info.nr_cpus * config.ring_bytes, PROT_READ, MAP_SHARED, fd,
		     KSLED_MMAP_RINGS);
	cursors = mmap(NULL, info.nr_cpus * sizeof(*cursors), PROT_READ | PROT_WRITE, MAP_SHARED,
		       fd, KSLED_MMAP_CURSORS);
	if (rings == MAP_FAILED || cursors == MAP_FAILED)
		err(1, "mmap");

	CALL(PATCH, &(struct ksled_selection) { attach.module, .flags = KSLED_SELECT_ALL });
	CALL(START, 0);
	if (!fork() && execvp(argv[2], argv + 2))
		err(127, "%s", argv[2]);
	while (!done) {
		poll(&(struct pollfd) { .fd = fd, .events = POLLIN }, 1, 100);
		done = waitpid(-1, NULL, WNOHANG);
		if (done)
			CALL(STOP, 0);
		for (__u32 cpu = 0; cpu < info.nr_cpus; cpu++)
			drain(rings + cpu * slots, slots, &cursors[cpu]);
	}

	mod.id = attach.module;
	CALL(GET_MODULE, &mod);
	functions = table(fd, mod.id, KSLED_TABLE_FUNCTIONS, sizeof(*functions), mod.nr_functions);
	names = table(fd, mod.id, KSLED_TABLE_STRINGS, 1, mod.strings_bytes);
	for (__u32 i = 0; i < mod.nr_functions; i++)
		if (calls[functions[i].id])
			printf("%llu %s\n", calls[functions[i].id], names + functions[i].name);
	for (struct ksled_stats stats = { 0 }; stats.cpu < info.nr_cpus; stats.cpu++) {
		CALL(GET_STATS, &stats);
		lost += stats.lost;
	}
	if (lost)
		errx(1, "%llu events were lost, so the counts are too low", lost);
	return 0;
}
