// SPDX-License-Identifier: GPL-2.0
#include "cli.h"

const struct command cmd_stat = {
	.name = "stat",
	.summary = "",
};
