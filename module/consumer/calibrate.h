/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KSLED_CALIBRATE_H
#define _KSLED_CALIBRATE_H

#include "trace.h"

int ksled_calibrate(struct ksled_tracer *tracer, struct ksled_cost *cost);

#endif /* _KSLED_CALIBRATE_H */
