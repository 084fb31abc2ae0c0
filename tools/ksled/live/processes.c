// SPDX-License-Identifier: GPL-2.0
/* The running processes that a measurement keeps to. */
#include <ctype.h>
#include <errno.h>
#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "processes.h"

void opt_pids(const struct opt *opt, const char *text)
{
	struct processes *p = opt->value;
	const char *at = text;
	char *end;

	do {
		unsigned long pid = strtoul(at, &end, 10);

		if (!isdigit((unsigned char)*at) || !pid || pid > INT32_MAX || (*end && *end != ','))
			opt_refuse(opt, text, "process ids such as 812 or 812,977");
		p->pids = must(reallocarray(p->pids, p->count + 1, sizeof(*p->pids)));
		p->pids[p->count++] = (pid_t)pid;
		at = end + 1;
	} while (*end);
}

void processes_watch(struct processes *p, int events)
{
	for (; p->watched < p->count; p->watched++) {
		pid_t pid = p->pids[p->watched];
		int fd = (int)syscall(SYS_pidfd_open, pid, 0);
		struct epoll_event event = { EPOLLIN, { .u64 = fd + 1ULL } };

		if (fd < 0 && (errno == EINVAL || errno == ENOENT))
			errx(EXIT_FAILURE, "%d is a thread; give --pid the id of its process", pid);
		if (fd < 0 || epoll_ctl(events, EPOLL_CTL_ADD, fd, &event))
			err(EXIT_FAILURE, "cannot record process %d", pid);
	}
}

/* The data of the caller's own descriptors is zero. */
bool processes_ended(struct processes *p, int events)
{
	struct epoll_event event;

	if (!p->watched || epoll_wait(events, &event, 1, 0) != 1 || !event.data.u64)
		return false;
	close((int)(event.data.u64 - 1));
	return !--p->watched;
}
