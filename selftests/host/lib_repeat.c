// SPDX-License-Identifier: GPL-2.0
/* Leaving out repeats, and putting them back. */
#include <sys/stat.h>

#include "file/repeat.h"
#include "synth.h"

static struct repeats repeats;
static u32 words[EVENTS_MAX_SLOTS];

/* As a chunk stores them, in memory of the exact size. */
static u8 *store(size_t count, size_t *bytes)
{
	size_t list_bytes, literal_bytes;
	u8 *stored;

	ksled__repeats_find(&repeats, words, count);
	list_bytes = repeats.head.count * sizeof(*repeats.list);
	literal_bytes = repeats.nr_literals * sizeof(*words);
	*bytes = sizeof(repeats.head) + list_bytes + literal_bytes;
	stored = malloc(*bytes);
	memcpy(mempcpy(mempcpy(stored, &repeats.head, sizeof(repeats.head)), repeats.list,
		       list_bytes), repeats.literals, literal_bytes);
	return stored;
}

/* Stretches of new words, and of copies that may overlap themselves. */
static void invent(u64 seed, size_t count, size_t longest)
{
	for (size_t i = 0; i < count;) {
		size_t end = min_u64(count, i + 1 + synth_random(&seed, longest));
		size_t distance = synth_random(&seed, 3) ? synth_random(&seed, i + 1) : 0;

		for (; i < end; i++)
			words[i] = distance ? words[i - distance] : synth_random(&seed, 1000);
	}
}

static void words_come_back_exactly(void **state)
{
	for (u64 seed = 1; seed < 300; seed++) {
		size_t count = seed < 250 ? seed : EVENTS_MAX_SLOTS - seed % 9, bytes;
		u32 *raw = malloc(count * sizeof(*raw));
		u8 *stored;

		invent(seed, count, seed % 2 ? 20 : count);
		stored = store(count, &bytes);
		assert_true(ksled__repeats_expand(raw, count * sizeof(*raw), stored, bytes));
		assert_memory_equal(raw, words, count * sizeof(*raw));
		free(stored);
		free(raw);
	}
}

static void damage_stays_within_the_buffers(void **state)
{
	static const u32 lengths[] = { 300 * sizeof(u32) - 1, 300 * sizeof(u32) + 1 };
	size_t bytes, refused = 0;
	u8 *stored, *raw;

	invent(7, 300, 60);
	stored = store(300, &bytes);
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		raw = malloc(lengths[i]);
		assert_false(ksled__repeats_expand(raw, lengths[i], stored, bytes));
		free(raw);
	}

	raw = malloc(300 * sizeof(u32));
	for (size_t cut = 0; cut < bytes; cut++)
		assert_false(ksled__repeats_expand(raw, 300 * sizeof(u32), stored, cut));
	for (size_t bit = 0; bit < 8 * bytes; bit++) {
		stored[bit / 8] ^= 1 << bit % 8;
		refused += !ksled__repeats_expand(raw, 300 * sizeof(u32), stored, bytes);
		stored[bit / 8] ^= 1 << bit % 8;
	}
	assert_true(refused >= 8 * sizeof(repeats.head));
	free(raw);
	free(stored);
}

/* The same calls, in system calls that each start at another stack pointer. */
static void a_random_stack_offset_hides_no_repeat(void **state)
{
	enum { ROUNDS = 500, DEPTH = 50 };
	struct synth *s = synth_new(1);
	u64 tsc = 1, seed = 1;
	struct stat st;

	for (u32 i = 0; i < DEPTH; i++)
		synth_func(s, "f");
	for (u32 round = 0; round < ROUNDS; round++) {
		u32 top = synth_random(&seed, 8192) * 8;

		for (u32 i = 0; i < DEPTH; i++)
			synth_record(s, tsc++, KSLED_EV_ENTRY, i + 1, top - 64 * i, NULL, 0);
		for (u32 i = DEPTH; i--;)
			synth_record(s, tsc++, KSLED_EV_EXIT, i + 1, top - 64 * i, NULL, 0);
	}
	s->pack = false;
	assert_int_equal(stat(synth_save(s), &st), 0);
	/* Two bytes of each event are its time. */
	assert_in_range(st.st_size, 0, ROUNDS * DEPTH * 2 * (has_avx2() ? 3 : 7));
	synth_free(s);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(words_come_back_exactly),
		cmocka_unit_test(damage_stays_within_the_buffers),
		cmocka_unit_test(a_random_stack_offset_hides_no_repeat),
	};

	return cmocka_run_group_tests_name("repeat", tests, NULL, NULL);
}
