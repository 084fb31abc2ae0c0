// SPDX-License-Identifier: GPL-2.0
/*
 * Moving records from some rings to the file, however long a write takes.
 *
 * A file system can hold up a write for many times as long as a busy ring takes to fill.
 * So each drainer has a relief, which meanwhile packs records into chunks in memory. The drainer
 * writes those before the rest of their ring. While writes are quick, nothing is copied.
 */
#include "control/backlog.h"

void ksled__backlog_init(struct backlog *backlog, struct rings *rings)
{
	*backlog = (struct backlog){ rings };
	pthread_mutex_init(&backlog->lock, NULL);
}

static void enqueue(struct queue *queue, struct parcel *parcel)
{
	*(queue->first ? queue->end : &queue->first) = parcel;
	queue->end = &parcel->next;
	queue->bytes += parcel->bytes;
}

static struct parcel *dequeue(struct queue *queue)
{
	struct parcel *parcel = queue->first;

	queue->first = parcel->next;
	queue->bytes -= parcel->bytes;
	return parcel;
}

void ksled__backlog_uninit(struct backlog *backlog)
{
	for (u32 i = 0; i < backlog->nr_cpus; i++) {
		while (backlog->queues[i].first)
			free(dequeue(&backlog->queues[i]));
	}
	pthread_mutex_destroy(&backlog->lock);
}

void ksled__backlog_begin(struct backlog *backlog)
{
	pthread_mutex_lock(&backlog->lock);
	backlog->busy = true;
	pthread_mutex_unlock(&backlog->lock);
}

static void release_writing(struct backlog *backlog, u32 i)
{
	ksled__ring_release(backlog->rings, backlog->cpus[i], backlog->queues[i].writing);
	backlog->queues[i].writing = 0;
}

static int write_oldest(struct backlog *backlog, u32 i, struct writer *writer)
{
	struct parcel *parcel = dequeue(&backlog->queues[i]);
	int err;

	pthread_mutex_unlock(&backlog->lock);
	err = ksled__writer_add_parcel(writer, parcel);
	free(parcel);
	pthread_mutex_lock(&backlog->lock);
	return err;
}

/* Unless the relief needs their room, slots stay until they are written: a full disk may take some. */
static int write_ring(struct backlog *backlog, u32 i, struct writer *writer)
{
	u32 cpu = backlog->cpus[i];
	u64 stop = ksled__ring_lap_end(backlog->rings, cpu);
	struct queue *queue = &backlog->queues[i];
	const struct ksled_record *slots;
	size_t count, limit = SIZE_MAX;

	while (!queue->first && (count = ksled__ring_peek(backlog->rings, cpu, &stop, &slots))) {
		int err;

		queue->writing = ksled__writer_encode(writer, cpu, slots, count, limit);
		pthread_mutex_unlock(&backlog->lock);
		err = ksled__writer_add_encoded(writer);
		pthread_mutex_lock(&backlog->lock);

		if (!err)
			release_writing(backlog, i);
		else if (try_smaller(err, queue->writing, &limit))
			queue->writing = 0;
		else
			return err;
	}
	return 0;
}

int ksled__backlog_write(struct backlog *backlog, struct writer *writer)
{
	int ret = 0;

	pthread_mutex_lock(&backlog->lock);
	for (u32 i = 0; !ret && i < backlog->nr_cpus; i++)
		ret = backlog->queues[i].first ? write_oldest(backlog, i, writer) : write_ring(backlog, i, writer);
	for (u32 i = 0; !ret && i < backlog->nr_cpus; i++)
		ret = !!backlog->queues[i].first;
	backlog->busy = ret > 0;
	pthread_mutex_unlock(&backlog->lock);
	return ret;
}

/* With no more memory the ring fills, and the kernel counts what is lost. */
static void relieve_ring(struct backlog *backlog, u32 i, struct writer *writer)
{
	struct rings *rings = backlog->rings;
	size_t most = BACKLOG_RINGS * rings->nr_slots * sizeof(*rings->slots), count;
	struct queue *queue = &backlog->queues[i];
	const struct ksled_record *slots;
	u32 cpu = backlog->cpus[i];
	struct parcel *parcel;
	u64 stop;

	release_writing(backlog, i);
	stop = ksled__ring_lap_end(rings, cpu);
	while (queue->bytes < most && (count = ksled__ring_peek(rings, cpu, &stop, &slots))) {
		count = ksled__writer_encode(writer, cpu, slots, count, SIZE_MAX);
		parcel = ksled__writer_wrap_encoded(writer);
		if (!parcel)
			return;
		enqueue(queue, parcel);
		ksled__ring_release(rings, cpu, count);
	}
}

void ksled__backlog_relieve(struct backlog *backlog, struct writer *writer)
{
	pthread_mutex_lock(&backlog->lock);
	for (u32 i = 0; backlog->busy && i < backlog->nr_cpus; i++) {
		/* The drainer is woken at a quarter. */
		if (ksled__ring_has(backlog->rings, backlog->cpus[i], backlog->rings->nr_slots * 3 / 8))
			relieve_ring(backlog, i, writer);
	}
	pthread_mutex_unlock(&backlog->lock);
}
