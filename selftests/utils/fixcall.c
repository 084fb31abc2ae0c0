// SPDX-License-Identifier: GPL-2.0
/* Call a function of the fixture module, and print its result and the cycles taken. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "../support/fixture.h"

int main(int argc, char **argv)
{
	struct fix_call call;

	if (argc < 3 || argc > 4)
		errx(2, "usage: fixcall FUNCTION ARGUMENT [COUNT]");
	call = fixture_run(argv[1], strtol(argv[2], NULL, 0),
			   argc == 4 ? strtoull(argv[3], NULL, 0) : 1);
	printf("%lld %llu\n", call.result, call.cycles);
	return 0;
}
