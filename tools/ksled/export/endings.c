// SPDX-License-Identifier: GPL-2.0
/* A list of calls' endings, of which only one batch is in memory. */
#include <fcntl.h>
#include <unistd.h>

#include "endings.h"

#define BATCH	65536

/**
 * struct endings - the list
 * @file: The other batches; NULL as long as there is only one.
 * @count: Its length.
 * @first: The index of the first in @batch.
 * @next: For endings_next().
 * @batch: The last batch while the list is filled. Most calls end within it.
 */
struct endings {
	FILE *file;
	uint64_t count;
	uint64_t first;
	uint64_t next;
	struct ending batch[BATCH];
};

static const char *directory(void)
{
	return getenv("TMPDIR") ?: P_tmpdir;
}

static _Noreturn void fail(void)
{
	err(EXIT_FAILURE, "cannot use a temporary file in %s", directory());
}

/* tmpfile() would ignore $TMPDIR. */
static FILE *create(void)
{
	char *name;
	FILE *file;
	int fd;

	if (asprintf(&name, "%s/ksled.XXXXXX", directory()) < 0)
		fail();
	fd = mkostemp(name, O_CLOEXEC);
	file = fd < 0 || unlink(name) ? NULL : fdopen(fd, "w+");
	if (!file)
		fail();
	setvbuf(file, NULL, _IONBF, 0);
	free(name);
	return file;
}

static void store(struct endings *endings, uint64_t index, const struct ending *from, size_t count)
{
	if (!endings->file)
		endings->file = create();
	if (fseeko(endings->file, index * sizeof(*from), SEEK_SET) ||
	    fwrite(from, sizeof(*from), count, endings->file) != count)
		fail();
}

struct endings *endings_new(void)
{
	return zalloc(1, sizeof(struct endings));
}

void endings_free(struct endings *endings)
{
	if (endings->file)
		fclose(endings->file);
	free(endings);
}

uint64_t endings_add(struct endings *endings)
{
	if (endings->count == endings->first + BATCH) {
		store(endings, endings->first, endings->batch, BATCH);
		endings->first += BATCH;
	}
	return endings->count++;
}

void endings_set(struct endings *endings, uint64_t index, const struct ending *ending)
{
	if (index < endings->first)
		store(endings, index, ending, 1);
	else
		endings->batch[index - endings->first] = *ending;
}

const struct ending *endings_next(struct endings *endings)
{
	if (endings->next == endings->count)
		errx(EXIT_FAILURE, "the trace changed while it was read");

	if (endings->file && !endings->next) {
		store(endings, endings->first, endings->batch, BATCH);
		rewind(endings->file);
	}
	if (endings->file && endings->next % BATCH == 0 &&
	    fread(endings->batch, sizeof(endings->batch), 1, endings->file) != 1)
		fail();
	return &endings->batch[endings->next++ % BATCH];
}
