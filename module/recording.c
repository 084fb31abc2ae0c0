// SPDX-License-Identifier: GPL-2.0
/*
 * The one recording: its settings, its rings or its profile, and who holds it.
 *
 * It begins with KSLED_IOC_CONFIGURE, can be started and stopped any number of
 * times, and ends when its file is closed.
 */
#include <linux/log2.h>
#include <linux/pid.h>
#include <linux/sizes.h>

#include "area.h"
#include "calibrate.h"
#include "calls.h"
#include "census.h"
#include "client.h"
#include "clock.h"
#include "done.h"
#include "filter.h"
#include "kernel.h"
#include "message.h"
#include "panic.h"
#include "perf.h"
#include "profile.h"
#include "recording.h"
#include "ring.h"
#include "snapshot.h"
#include "stub.h"
#include "task.h"
#include "tracepoints.h"
#include "variant.h"
#include "wake.h"

#define KNOWN_FLAGS	(KSLED_RECORD_RETVAL | KSLED_RECORD_ARGS | KSLED_RECORD_IRQS |	\
			 KSLED_RECORD_OVERWRITE | KSLED_RECORD_PANIC_DUMP |		\
			 KSLED_RECORD_RDTSC | PROFILE_FLAGS)
#define PROFILE_FLAGS	(KSLED_RECORD_PROFILE | KSLED_RECORD_FILTER | KSLED_RECORD_NOT_SELF | \
			 KSLED_RECORD_CENSUS)

#define MIN_RING_BYTES		SZ_64K
#define MAX_RING_BYTES		SZ_1G
#define DEFAULT_RING_BYTES	SZ_8M
#define DEFAULT_TOTAL_BYTES	SZ_2G

static struct {
	struct pid *holder;
	char holder_comm[TASK_COMM_LEN];
	struct ksled_recorder recorder;
	struct ksled_area rings, cursors;
	bool running, has_run;
} recording;

/* All rings together may take half of memory, and what a head can address. */
static u64 memory_limit(void)
{
	return min_t(u64, (u64)totalram_pages() * PAGE_SIZE / 2,
		     BIT_ULL(63 - KSLED_HEAD_BYTE_SHIFT));
}

/* By default they take no more than a thirty-second of it, nor than is soon zeroed. */
static u32 default_ring_bytes(void)
{
	u64 total = min_t(u64, memory_limit() / 16, DEFAULT_TOTAL_BYTES);

	return rounddown_pow_of_two(clamp_t(u64, total / nr_cpu_ids, MIN_RING_BYTES,
					    DEFAULT_RING_BYTES));
}

static void recording_free(void)
{
	ksled_clock_uninit();
	ksled_perf_uninit();
	ksled_profile_uninit();
	ksled_calls_uninit();
	ksled_snapshots_uninit();
	ksled_filter_uninit();
	ksled_done_uninit();
	ksled_task_uninit();
	ksled_area_free(&recording.cursors);
	ksled_area_free(&recording.rings);
}

static int rings_create(u32 ring_bytes)
{
	int err;

	if ((u64)ring_bytes * nr_cpu_ids > memory_limit())
		return -ENOMEM;
	err = ksled_area_alloc(&recording.rings, ring_bytes);
	if (!err)
		err = ksled_area_alloc(&recording.cursors, sizeof(struct ksled_cursor));
	if (!err)
		ksled_rings_init(recording.rings.base, ring_bytes / sizeof(struct ksled_record),
				 recording.cursors.base);
	return err;
}

/* A profile has no rings. Their heads stay stopped, so what is written to them goes nowhere. */
static int recording_alloc(const struct ksled_config *config)
{
	int err = config->ring_bytes ? rings_create(config->ring_bytes) : 0;

	ksled_task_init();
	err = err ?: ksled_filter_init(config->flags) ?: ksled_done_init();
	if (err)
		recording_free();
	return err;
}

static bool config_settle(struct ksled_config *config)
{
	if (config->flags & KSLED_RECORD_PROFILE)
		return !(config->flags & ~PROFILE_FLAGS) && !config->ring_bytes;

	config->ring_bytes = config->ring_bytes ?: default_ring_bytes();
	return !(config->flags & ~KNOWN_FLAGS) && is_power_of_2(config->ring_bytes) &&
	       config->ring_bytes >= MIN_RING_BYTES && config->ring_bytes <= MAX_RING_BYTES;
}

int ksled_recording_begin(struct ksled_client *client, struct ksled_config *config)
{
	int err;

	lockdep_assert_held(&ksled_lock);

	if (!config_settle(config))
		return -EINVAL;
	if (recording.holder)
		return -EBUSY;

	err = recording_alloc(config);
	if (err)
		return err;
	ksled_flags = config->flags;
	ksled_recorder_choose(&recording.recorder, config->flags);

	if (!recording.recorder.profiles)
		ksled_clock_init();
	err = ksled_tracepoints_register();
	if (!err && recording.recorder.profiles)
		err = ksled_calls_init();
	if (err) {
		ksled_recording_end();
		return err;
	}
	if (config->flags & KSLED_RECORD_PANIC_DUMP)
		ksled_panic_register(client);

	recording.holder = get_pid(task_tgid(current));
	get_task_comm(recording.holder_comm, current->group_leader);
	/* Pairs with ksled_client_records(). */
	smp_store_release(&client->recorder, &recording.recorder);
	return 0;
}

static void recording_halt(void)
{
	ksled_done_enable(false);
	ksled_profile_set_state(KSLED_PROFILE_STOPPED);
	ksled_message_enable(false);
	ksled_rings_stop();
}

/* Nothing may be patched any more. */
void ksled_recording_end(void)
{
	lockdep_assert_held(&ksled_lock);

	ksled_panic_unregister();
	recording_halt();
	ksled_tracepoints_unregister();
	ksled_stubs_reclaim();
	ksled_wake_sync();
	recording_free();
	ksled_flags = 0;
	put_pid(recording.holder);
	memset(&recording, 0, sizeof(recording));
}

void ksled_recording_start(struct ksled_client *client)
{
	bool with_census = ksled_flags & KSLED_RECORD_CENSUS;

	if (recording.running)
		return;
	ksled_census_prepare();
	ksled_calls_forget_all();
	ksled_done_enable(true);
	if (recording.recorder.profiles) {
		ksled_profile_set_state(with_census ? KSLED_PROFILE_STARTING : KSLED_PROFILE_RUNNING);
	} else {
		ksled_snapshots_forget();
		ksled_rings_start(recording.has_run);
		ksled_message_enable(true);
	}
	recording.running = true;
	recording.has_run = true;
	if (!with_census)
		return;

	ksled_census_mark(KSLED_CENSUS_START);
	ksled_census_take(client);
	if (recording.recorder.profiles)
		ksled_profile_set_state(KSLED_PROFILE_RUNNING);
}

int ksled_recording_census(struct ksled_client *client)
{
	if (!(ksled_flags & KSLED_RECORD_CENSUS))
		return -EINVAL;
	if (recording.running)
		ksled_census_take(client);
	return 0;
}

void ksled_recording_stop(struct ksled_client *client)
{
	if (!recording.running)
		return;
	/* Rings that overwrite nothing have told of every call already. */
	if (ksled_flags & (KSLED_RECORD_OVERWRITE | KSLED_RECORD_PROFILE))
		ksled_recording_census(client);
	else
		ksled_census_mark(KSLED_CENSUS_END);
	recording_halt();
	ksled_quiesce();
	recording.running = false;
}

int ksled_recording_calibrate(struct ksled_cost *cost)
{
	if (recording.has_run)
		return -EBUSY;
	ksled_calibrate(&recording.recorder, cost);
	return 0;
}

/* Without ksled_lock. The caller's file holds the recording, so the areas stay. */
int ksled_recording_map(struct vm_area_struct *vma)
{
	switch (vma->vm_pgoff) {
	case KSLED_MMAP_CURSORS >> PAGE_SHIFT:
		return ksled_area_map(&recording.cursors, vma, true);
	case KSLED_MMAP_RINGS >> PAGE_SHIFT:
		return ksled_area_map(&recording.rings, vma, false);
	default:
		return -EINVAL;
	}
}

void ksled_recording_describe(struct ksled_info *info)
{
	info->features = KNOWN_FLAGS;
	info->min_ring_bytes = MIN_RING_BYTES;
	info->max_ring_bytes = MAX_RING_BYTES;
	info->recorder_pid = pid_vnr(recording.holder);
	strscpy_pad(info->recorder_comm, recording.holder_comm, sizeof(info->recorder_comm));
}
