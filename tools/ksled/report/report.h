/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of ksled report. */
#ifndef KSLED_REPORT_H
#define KSLED_REPORT_H

#include "view/breakdown.h"

/* Make the view's pass, and print how each function's durations are spread. */
void report_histograms(struct view *view);
/* Tell people what the rows hold, what the tracer added, and how to make that less. */
void report_summary(const struct breakdown *breakdown);

#endif /* KSLED_REPORT_H */
