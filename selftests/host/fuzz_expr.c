// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target for the parser and the compiler of --value and --when. Whatever they
 * accept, the module's checker must accept too. The types are those of
 *
 *	struct s { struct s *p; char *t; short a[3]; enum { X = -1 } e : 3; struct { long n; }; };
 *	struct s *f(struct s *r, struct s v, struct s k);
 *
 * With $KSLED_FUZZ_CORPUS set, this starts by writing seed files there.
 */
#include <stdbool.h>
#include <limits.h>

#include "../../module/runtime/fetch.c"
#include "expr/compile.c"
#include "expr/parse.c"
#include "print/units.c"
#include "suggest.c"

enum { RECORD, POINTER, TEXT, CHAR, ARRAY, SHORT, ENUM, ANONYMOUS, LONG };

static const struct ctype_ops ops;

#define TYPE(id)	{ &ops, NULL, id }

static struct shape shape(const struct ctype *type)
{
	static const struct shape shapes[] = {
		[RECORD] = { SHAPE_RECORD, "s", 32, .inner = TYPE(RECORD) },
		[POINTER] = { SHAPE_POINTER, "", 8, .inner = TYPE(RECORD) },
		[TEXT] = { SHAPE_POINTER, "", 8, .inner = TYPE(CHAR) },
		[CHAR] = { SHAPE_INTEGER, "", 1, .is_char = true },
		[ARRAY] = { SHAPE_ARRAY, "", 6, 3, .inner = TYPE(SHORT) },
		[SHORT] = { SHAPE_INTEGER, "", 2, .is_signed = true },
		[ENUM] = { SHAPE_ENUM, "", 4, .is_signed = true, .inner = TYPE(ENUM) },
		[ANONYMOUS] = { SHAPE_RECORD, "", 8, .inner = TYPE(ANONYMOUS) },
		[LONG] = { SHAPE_INTEGER, "", 8, .is_signed = true },
	};

	return shapes[type->id];
}

static bool each_part(const struct ctype *type, bool (*use)(void *ctx, const struct part *part), void *ctx)
{
	static const struct part members[] = {
		{ "p", 0, 0, TYPE(POINTER) }, { "t", 64, 0, TYPE(TEXT) }, { "a", 128, 0, TYPE(ARRAY) },
		{ "e", 179, 3, TYPE(ENUM) }, { "", 192, 0, TYPE(ANONYMOUS) },
	};

	if (type->id != RECORD)
		return use(ctx, &(struct part){ type->id == ENUM ? "X" : "n", type->id == ENUM ? -1 : 0, 0,
						TYPE(LONG) });
	for (size_t i = 0; i < ARRAY_SIZE(members); i++) {
		if (use(ctx, &members[i]))
			return true;
	}
	return false;
}

static const struct ctype_ops ops = { shape, each_part };

bool ksled_fetch_peek(void *to, __u64 from, __u32 bytes)
{
	return false;
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	static const char * const seeds[] = {
		"f:r->p->p[2].a[1]", "m:f*:*$retval->t", "f:k.p->e != X", "f:v.t == 'a\\x41\\''",
		"f: r -> n & 0x10", "f:r[-3].n <= -7",
	};
	const char *dir = getenv("KSLED_FUZZ_CORPUS");
	char path[PATH_MAX];

	for (size_t i = 0; dir && i < ARRAY_SIZE(seeds); i++) {
		FILE *file;

		snprintf(path, sizeof(path), "%s/seed%zu", dir, i);
		file = must(fopen(path, "w"));
		fputs(seeds[i], file);
		fclose(file);
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct ksled_func func = { "f" };
	static const struct declaration declaration = {
		&func, TYPE(POINTER), true, true, 3, {
			{ "r", TYPE(POINTER), { 0, NOT_ON_STACK } },
			{ "v", TYPE(RECORD), { 4, NOT_ON_STACK } },
			{ "k", TYPE(RECORD), { VALUE_NO_REGISTER, 8 } },
		},
	};
	char *text = must(strndup(size ? (const char *)data : "", size));
	struct compiled compiled;
	struct expr expr;

	for (int condition = 0; condition < 2; condition++) {
		if (expr_parse(&expr, text, condition))
			continue;
		if (expr_compile(&compiled, &expr, &declaration) ? !ksled_fetch_is_valid(&compiled.fetch) :
								   !*compiled.problem.s)
			abort();
		free(compiled.enumerators);
	}
	free(text);
	return 0;
}
