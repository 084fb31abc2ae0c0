// SPDX-License-Identifier: GPL-2.0
/* Build the example with the fixtures. */
#include "../../tools/examples/module/ksled_tally.c"
