// SPDX-License-Identifier: GPL-2.0
/* usage: text MODULE. Write the text of a loaded module, or of vmlinux, to standard output. */
#include <err.h>
#include <stdio.h>

#include "../support/machine.h"

int main(int argc, char **argv)
{
	struct text text;

	if (argc != 2)
		errx(2, "usage: text MODULE");
	text_read(&text, argv[1]);
	if (fwrite(text.bytes, text.size, 1, stdout) != 1)
		err(1, "cannot write");
	text_free(&text);
	return 0;
}
