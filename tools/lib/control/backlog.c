// SPDX-License-Identifier: GPL-2.0
/*
 * Moving records from some rings to the file, however long a write takes.
 *
 * A file system can hold up a write for many times as long as a busy ring takes to fill.
 * So each drainer has a relief, which meanwhile packs records into chunks in memory. The drainer
 * writes those before any others. While writes are quick, nothing is copied.
 */
#include "control/backlog.h"

void ksled__backlog_init(struct backlog *backlog, struct rings *rings)
{
	*backlog = (struct backlog){ rings, .end = &backlog->first };
	pthread_mutex_init(&backlog->lock, NULL);
}

static struct parcel *take_first(struct backlog *backlog)
{
	struct parcel *parcel = backlog->first;

	backlog->first = parcel->next;
	if (!backlog->first)
		backlog->end = &backlog->first;
	backlog->bytes -= parcel->bytes;
	return parcel;
}

void ksled__backlog_uninit(struct backlog *backlog)
{
	while (backlog->first)
		free(take_first(backlog));
	pthread_mutex_destroy(&backlog->lock);
}

void ksled__backlog_begin(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	backlog->busy = true;
	pthread_mutex_unlock(&backlog->lock);
}

static void release_writing(struct backlog *backlog)
{
	ksled__ring_release(backlog->rings, backlog->writing_cpu, backlog->writing);
	backlog->writing = 0;
}

static int write_first(struct backlog *backlog, struct writer *writer)
{
	struct parcel *parcel = take_first(backlog);
	int err;

	pthread_mutex_unlock(&backlog->lock);
	err = ksled__writer_add_parcel(writer, parcel);
	free(parcel);
	pthread_mutex_lock(&backlog->lock);
	return err;
}

/* Slots stay in the ring until they are written, so that a full disk can still take some of them. */
static int write_ring(struct backlog *backlog, u32 cpu, struct writer *writer)
{
	u64 stop = ksled__ring_lap_end(backlog->rings, cpu);
	const struct ksled_record *slots;
	size_t count, limit = SIZE_MAX;

	while (!backlog->first && (count = ksled__ring_peek(backlog->rings, cpu, &stop, &slots))) {
		int err;

		backlog->writing_cpu = cpu;
		backlog->writing = ksled__writer_encode(writer, cpu, slots, count, limit);
		pthread_mutex_unlock(&backlog->lock);
		err = ksled__writer_add_encoded(writer);
		pthread_mutex_lock(&backlog->lock);

		if (!err)
			release_writing(backlog);
		else if (try_smaller(err, backlog->writing, &limit))
			backlog->writing = 0;
		else
			return err;
	}
	return 0;
}

int ksled__backlog_write(struct backlog *backlog, struct writer *writer)
{
	int ret = 0;

	pthread_mutex_lock(&backlog->lock);
	if (backlog->first)
		ret = write_first(backlog, writer);
	for (u32 i = 0; !ret && i < backlog->nr_cpus; i++)
		ret = write_ring(backlog, backlog->cpus[i], writer);
	ret = ret ?: !!backlog->first;
	backlog->busy = ret > 0;
	pthread_mutex_unlock(&backlog->lock);
	return ret;
}

/* With no more memory the ring fills, and the kernel counts what is lost. */
static void relieve_ring(struct backlog *backlog, u32 cpu, struct writer *writer)
{
	struct rings *rings = backlog->rings;
	size_t most = BACKLOG_RINGS * backlog->nr_cpus * rings->nr_slots * sizeof(*rings->slots);
	const struct ksled_record *slots;
	size_t count;
	u64 stop;

	if (cpu == backlog->writing_cpu)
		release_writing(backlog);
	stop = ksled__ring_lap_end(rings, cpu);
	while (backlog->bytes < most && (count = ksled__ring_peek(rings, cpu, &stop, &slots))) {
		count = ksled__writer_encode(writer, cpu, slots, count, SIZE_MAX);
		*backlog->end = ksled__writer_wrap_encoded(writer);
		if (!*backlog->end)
			return;
		backlog->bytes += (*backlog->end)->bytes;
		backlog->end = &(*backlog->end)->next;
		ksled__ring_release(rings, cpu, count);
	}
}

void ksled__backlog_relieve(struct backlog *backlog, struct writer *writer)
{
	pthread_mutex_lock(&backlog->lock);
	for (u32 i = 0; backlog->busy && i < backlog->nr_cpus; i++) {
		/* The drainer is woken at a quarter. */
		if (ksled__ring_has(backlog->rings, backlog->cpus[i], backlog->rings->nr_slots * 3 / 8))
			relieve_ring(backlog, backlog->cpus[i], writer);
	}
	pthread_mutex_unlock(&backlog->lock);
}
