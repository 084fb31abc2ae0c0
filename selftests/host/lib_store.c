// SPDX-License-Identifier: GPL-2.0
/*
 * However the writing of a trace ends, its events are under its name and no other
 * file is left. A child writes one, and is killed or fails at each step in turn.
 */
#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "synth.h"

#define KIND		200U
#define CHUNKS		3
#define PER_CHUNK	1000
#define ALL_EVENTS	(CHUNKS * PER_CHUNK)
#define OLDER_EVENTS	7
#define NO_FILE		(-1)

enum fault { FAULT_NONE, FAULT_KILL, FAULT_FULL, FAULT_IO };

/* Shared with the child. */
static struct run {
	enum fault fault;
	int countdown;		/* of writes and syncs. The fault starts at 0, and stays. */
	bool no_tmpfile;	/* as on FAT or NFS */
	bool snapshot;
	int written;		/* events */
	int err;
	int pack_error;
} *run;

static char dir[64], path[80];

static bool is_faulty(void)
{
	return run->fault && run->countdown-- <= 0;
}

static int strike(void)
{
	if (run->fault == FAULT_KILL)
		raise(SIGKILL);
	errno = run->fault == FAULT_FULL ? ENOSPC : EIO;
	return -1;
}

/* A write that fails gets part of the way. */
ssize_t pwritev(int fd, const struct iovec *iov, int count, off_t offset)
{
	if (!is_faulty())
		return syscall(SYS_pwritev, fd, iov, count, offset, 0);
	syscall(SYS_pwritev, fd, iov, count / 2, offset, 0);
	return strike();
}

/* SIGKILL while a copy is made for a filesystem without O_TMPFILE does leave that copy. */
int fsync(int fd)
{
	return !run->no_tmpfile && is_faulty() ? strike() : 0;
}

int open(const char *name, int flags, ...)
{
	if (run->no_tmpfile && (flags & O_TMPFILE) == O_TMPFILE) {
		errno = EOPNOTSUPP;
		return -1;
	}
	return (int)syscall(SYS_open, name, flags, 0600);
}

static int add_events(struct writer *writer, int count)
{
	static struct ksled_record slots[PER_CHUNK] __attribute__((aligned(16)));
	int err;

	for (int i = 0; i < count; i++) {
		u32 number = run->written + i;

		slots[i] = (struct ksled_record){ (1ULL + number) << 8, .what = KIND << 24 | number };
	}
	err = ksled__writer_add_slots(writer, 0, slots, count);
	run->written += err ? 0 : count;
	return err;
}

static int write_trace(int chunks, int count)
{
	const struct file_info info = { .nr_cpus = 1, .tsc_khz = 1000000 };
	struct writer *writer = NULL, *base = NULL;
	const struct file_cpu end = {};
	u64 ignored;
	int err;

	run->written = 0;
	if (run->snapshot)
		err = ksled__writer_new(path, &info, "", &base) ?:
		      ksled__writer_copy(base, path, &writer);
	else
		err = ksled__writer_new(path, &info, "", &writer) ?: ksled__writer_publish(writer);
	while (!err && chunks--)
		err = add_events(writer, count);
	err = err ?: ksled__writer_add(writer, CHUNK_END, 0, &end, sizeof(end)) ?:
	      ksled__writer_pack(writer, &ignored);
	if (!err)
		run->pack_error = ksled__writer_pack_error(writer);
	err = err ?: ksled__writer_commit(writer, &ignored);
	ksled__writer_free(writer);
	ksled__writer_free(base);
	return err;
}

/* The number of events under the name. They must be the first ones, each once. */
static int count_events(bool *whole)
{
	const struct ksled_event *event;
	struct ksled_reader *reader;
	struct ksled_trace *trace;
	int count = 0, ret = ksled_trace_open(path, &trace);

	*whole = false;
	if (ret == -ENOENT)
		return NO_FILE;
	assert_int_equal(ret, 0);
	assert_int_equal(ksled_reader_new(trace, &reader), 0);
	while ((ret = ksled_reader_next(reader, &event)) > 0) {
		if (event->type == KIND)
			assert_int_equal(event->id, count++);
	}
	assert_int_equal(ret, 0);
	*whole = !ksled_trace_get_info(trace)->truncated;
	ksled_reader_free(reader);
	ksled_trace_close(trace);
	return count;
}

static void assert_no_other_file(void)
{
	DIR *list = opendir(dir);
	struct dirent *entry;

	while ((entry = readdir(list))) {
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			assert_string_equal(entry->d_name, "trace");
	}
	closedir(list);
}

/* Returns false if the child was done before step @step. */
static bool try_step(struct run how, bool older, int step)
{
	int status, count;
	bool whole;

	unlink(path);
	*run = (struct run){};
	if (older)
		assert_int_equal(write_trace(1, OLDER_EVENTS), 0);
	*run = how;
	run->countdown = step;
	if (!fork()) {
		run->err = write_trace(CHUNKS, PER_CHUNK);
		_exit(0);
	}
	wait(&status);
	run->fault = FAULT_NONE;

	count = count_events(&whole);
	assert_no_other_file();
	if (older && (!run->written || (how.snapshot && count == OLDER_EVENTS))) {
		assert_int_equal(count, OLDER_EVENTS);
		assert_true(whole);
	} else {
		assert_int_equal(count, run->written ?: NO_FILE);
	}
	if (!status && !run->err)
		assert_true(whole && count == ALL_EVENTS);
	if (!status && run->countdown < 0)
		assert_int_equal(-run->err ?: run->pack_error, how.fault == FAULT_IO ? EIO : ENOSPC);
	return run->countdown < 0;
}

static void try_each_step(enum fault fault)
{
	for (int i = 0; i < 8; i++) {
		struct run how = { fault, .no_tmpfile = i & 1, .snapshot = i & 2 };
		int step = 0;

		while (try_step(how, i & 4, step))
			step++;
		/* Each chunk is written once, and once more when it is packed. */
		assert_true(step > 2 * CHUNKS);
	}
}

static void sigkill_at_any_step(void **state)
{
	try_each_step(FAULT_KILL);
}

static void full_disk_at_any_step(void **state)
{
	try_each_step(FAULT_FULL);
}

static void write_error_at_any_step(void **state)
{
	try_each_step(FAULT_IO);
}

static void the_last_room_is_used(void **state)
{
	const size_t room = 3 * PER_CHUNK * FULL_BYTES / 2;
	struct rlimit old, tight;
	bool whole;
	int err;

	*run = (struct run){};
	getrlimit(RLIMIT_FSIZE, &old);
	tight = (struct rlimit){ room, old.rlim_max };
	signal(SIGXFSZ, SIG_IGN);
	setrlimit(RLIMIT_FSIZE, &tight);
	err = write_trace(CHUNKS, PER_CHUNK);
	setrlimit(RLIMIT_FSIZE, &old);

	assert_int_equal(err, -EFBIG);
	assert_non_null(strstr(ksled_error(), "it has the events up to then"));
	assert_in_range(count_events(&whole), room / FULL_BYTES - 100, room / FULL_BYTES);
}

static void an_unpublished_file_leaves_the_older_trace(void **state)
{
	const struct file_info info = { .nr_cpus = 1, .tsc_khz = 1000000 };
	struct writer *writer;
	bool whole;

	*run = (struct run){};
	assert_int_equal(write_trace(1, OLDER_EVENTS), 0);
	assert_int_equal(ksled__writer_new(path, &info, "", &writer), 0);
	assert_int_equal(add_events(writer, 100), 0);
	assert_no_other_file();
	ksled__writer_free(writer);
	assert_int_equal(count_events(&whole), OLDER_EVENTS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(sigkill_at_any_step),
		cmocka_unit_test(full_disk_at_any_step),
		cmocka_unit_test(write_error_at_any_step),
		cmocka_unit_test(the_last_room_is_used),
		cmocka_unit_test(an_unpublished_file_leaves_the_older_trace),
	};
	int failed;

	run = mmap(NULL, sizeof(*run), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	snprintf(dir, sizeof(dir), P_tmpdir "/ksled-test.XXXXXX");
	if (run == MAP_FAILED || !mkdtemp(dir))
		return EXIT_FAILURE;
	snprintf(path, sizeof(path), "%s/trace", dir);
	failed = cmocka_run_group_tests_name("store", tests, NULL, NULL);
	unlink(path);
	rmdir(dir);
	return failed;
}
