// SPDX-License-Identifier: GPL-2.0
#include "../ksled_about.c"
