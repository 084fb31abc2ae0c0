// SPDX-License-Identifier: GPL-2.0
/* The command that runs while ksled records. */
#include <errno.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

#define EXIT_CANNOT_RUN		126
#define EXIT_NOT_FOUND		127
#define EXEC_WAIT_MS		1000

struct failure {
	int error;
	bool changing_user;
};

static const struct passwd *find_user(const char *name)
{
	const struct passwd *user = getpwnam(name);
	char *end;
	unsigned long uid = strtoul(name, &end, 10);

	if (!user && *name && !*end && uid == (uid_t)uid)
		user = getpwuid(uid);
	if (!user)
		errx(EXIT_FAILURE, "there is no user %s", name);
	return user;
}

static bool become(const struct passwd *user)
{
	return !setenv("HOME", user->pw_dir, 1) && !setenv("USER", user->pw_name, 1) &&
	       !setenv("LOGNAME", user->pw_name, 1) && !initgroups(user->pw_name, user->pw_gid) &&
	       !setgid(user->pw_gid) && !setuid(user->pw_uid);
}

static _Noreturn void run_child(int socket, char **argv, const struct passwd *user)
{
	struct failure failure = { .changing_user = user && !become(user) };
	char go;

	failure.error = errno;
	if (read(socket, &go, 1) != 1)
		_exit(EXIT_FAILURE);
	if (!failure.changing_user) {
		execvp(*argv, argv);
		failure.error = errno;
	}
	send(socket, &failure, sizeof(failure), MSG_NOSIGNAL);
	_exit(failure.error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

void workload_prepare(struct workload *workload, char **argv, const char *user_name)
{
	const struct passwd *user = user_name ? find_user(user_name) : NULL;
	int sockets[2];

	/* If it were ignored, the child's status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		err(EXIT_FAILURE, "cannot run %s", *argv);

	workload->argv = argv;
	workload->socket = sockets[0];
	workload->pid = fork();
	if (workload->pid < 0)
		err(EXIT_FAILURE, "cannot run %s", *argv);
	if (!workload->pid) {
		close(sockets[0]);
		if (workload->stdout_taken)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		run_child(sockets[1], argv, user);
	}
	close(sockets[1]);
}

void workload_release(struct workload *workload)
{
	/* If the child is dead already, reaping it will tell. */
	if (workload->pid)
		send(workload->socket, "", 1, MSG_NOSIGNAL);
}

void workload_await_exec(const struct workload *workload)
{
	/* An exec closes the socket. It can take long if it needs a module that we hold up. */
	if (workload->argv)
		poll(&(struct pollfd){ workload->socket, POLLIN }, 1, EXEC_WAIT_MS);
}

bool workload_reap(struct workload *workload, bool wait)
{
	int status;

	if (workload->pid && waitpid(workload->pid, &status, wait ? 0 : WNOHANG) > 0) {
		workload->pid = 0;
		workload->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	}
	return workload->argv && !workload->pid;
}

bool workload_failed_to_start(struct workload *workload)
{
	struct failure failure;

	if (!workload->argv ||
	    recv(workload->socket, &failure, sizeof(failure), MSG_DONTWAIT) != sizeof(failure))
		return false;

	warnx("cannot run %s%s: %s", *workload->argv, failure.changing_user ? " as that user" : "",
	      strerror(failure.error));
	return true;
}
