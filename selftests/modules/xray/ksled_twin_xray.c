// SPDX-License-Identifier: GPL-2.0
/* The twin, under the name that it has with XRay's sleds. */
#include "ksled_twin.c"
