// SPDX-License-Identifier: GPL-2.0
/* How long to measure: while a command runs, for a time, or until a signal. */
#include <limits.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <time.h>
#include <unistd.h>

#include "watch.h"

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

void watch_catch_signals(struct watch *watch)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGHUP);
	sigaddset(&set, SIGCHLD);
	if (watch->snapshots) {
		sigaddset(&set, SIGUSR1);
		sigaddset(&set, SIGUSR2);
	}
	watch->signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (watch->signals < 0)
		err(EXIT_FAILURE, "cannot catch signals");
	sigprocmask(SIG_BLOCK, &set, &watch->old_mask);
}

void watch_release(struct watch *watch)
{
	watch->deadline_ns = watch->duration_ns ? now_ns() + watch->duration_ns : UINT64_MAX;
	workload_release(&watch->workload);
}

int watch_timeout_ms(const struct watch *watch)
{
	uint64_t now = now_ns();

	if (now >= watch->deadline_ns)
		return 0;
	return MIN((watch->deadline_ns - now) / NS_PER_MS + 1, INT_MAX);
}

/* The first signal is the command's to act on, and the measurement ends when the command does. */
bool watch_is_over(struct watch *watch)
{
	struct signalfd_siginfo info;

	while (read(watch->signals, &info, sizeof(info)) == sizeof(info)) {
		bool snapshot = info.ssi_signo == SIGUSR1 || info.ssi_signo == SIGUSR2;

		watch->snapshot_wanted |= snapshot;
		if (snapshot || info.ssi_signo == SIGCHLD)
			continue;
		if (!watch->workload.pid || watch->interrupted)
			return true;
		watch->interrupted = true;
		/* The terminal sends Ctrl-C to the command as well. */
		if (info.ssi_code != SI_KERNEL || info.ssi_signo != SIGINT)
			kill(watch->workload.pid, (int)info.ssi_signo);
	}
	return workload_reap(&watch->workload, false) || now_ns() >= watch->deadline_ns;
}

int watch_finish(struct watch *watch)
{
	struct workload *workload = &watch->workload;
	struct signalfd_siginfo info;

	/* A signal may end the wait below, but not one that came to stop the measurement. */
	while (read(watch->signals, &info, sizeof(info)) > 0)
		;
	close(watch->signals);
	if (watch->snapshots) {
		signal(SIGUSR1, SIG_IGN);
		signal(SIGUSR2, SIG_IGN);
	}
	sigprocmask(SIG_SETMASK, &watch->old_mask, NULL);

	if (!workload->pid || workload_reap(workload, false))
		return workload->status;
	/* Being ended is no failure of the command's. */
	kill(workload->pid, SIGTERM);
	workload_reap(workload, true);
	return workload->status == 128 + SIGTERM ? EXIT_SUCCESS : workload->status;
}
