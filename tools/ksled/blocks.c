// SPDX-License-Identifier: GPL-2.0
#include "cli.h"

const struct command cmd_blocks = {
	.name = "blocks",
	.summary = "",
};
