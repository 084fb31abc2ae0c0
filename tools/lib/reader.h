/* SPDX-License-Identifier: GPL-2.0 */
#ifndef KSLED_LIB_READER_H
#define KSLED_LIB_READER_H

#include "stream.h"
#include "thread.h"

struct contender {
	u64 tsc;
	u64 stream;
};

struct ksled_reader {
	struct ksled_event event;
	struct ksled_summary summary;
	const struct ksled_trace *trace;
	struct stream *streams;		/* one for each CPU */
	struct contender *tree;		/* see replay() */
	size_t nr_leaves;
	bool taken;			/* the winner's record has been handed out */
	int err;			/* once set, it stays */
	struct threads threads;
	struct chunk_file file;
	struct ksled_msg msg;
	char msg_text[4 * KSLED_MESSAGE_BYTES + 1];
};

#endif /* KSLED_LIB_READER_H */
