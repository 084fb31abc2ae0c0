// SPDX-License-Identifier: GPL-2.0
/*
 * usage: merge TRACE
 *
 * Print the nanoseconds for each event that it takes to read TRACE in time order.
 */
#include <stdio.h>

#include "check.h"
#include "timing.h"

int main(int argc, char **argv)
{
	const struct ksled_event *event;
	struct ksled_reader *reader;
	struct ksled_trace *trace;
	double start = now_ns();
	u64 tsc = 0;

	if (argc != 2)
		errx(EXIT_FAILURE, "usage: merge TRACE");
	check(ksled_trace_open(argv[1], &trace));
	check(ksled_reader_new(trace, &reader));
	while (check(ksled_reader_next(reader, &event))) {
		if (event->tsc < tsc)
			errx(EXIT_FAILURE, "the events are out of order");
		tsc = event->tsc;
	}
	printf("%.2f\n", (now_ns() - start) / (double)ksled_reader_summary(reader)->events);
	ksled_reader_free(reader);
	ksled_trace_close(trace);
	return EXIT_SUCCESS;
}
