// SPDX-License-Identifier: GPL-2.0
/* Call the fixture under one name after another. */
#include <err.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "../support/child.h"
#include "../support/fixture.h"
#include "../support/machine.h"

#define ROUNDS		100
#define BURST		20
#define MAX_BURSTS	200

static atomic_int worker_tid, renamed, answered;

static void *rename_and_exec(void *unused)
{
	prctl(PR_SET_NAME, "first");
	fixture_run("fix_leaf", 0, 1);
	prctl(PR_SET_NAME, "second");
	fixture_run("fix_leaf", 0, 2);
	execlp("fixcall", "fixcall", "fix_leaf", "0", "3", NULL);
	err(1, "cannot run fixcall");
}

/*
 * Call fix_other() once under each name, and never sleep, since a task switch would
 * have the name recorded anyway. Every other name comes amid calls of fix_empty().
 */
static void *answer(void *unused)
{
	machine_pin(1);
	fixture_call("fix_empty", 0);
	worker_tid = gettid();
	for (int round = 1; round <= ROUNDS; round++) {
		int bursts = round % 2 ? MAX_BURSTS : 0;

		while (renamed != round)
			if (bursts && bursts--)
				fixture_run("fix_empty", 0, BURST);
		fixture_call("fix_other", 0);
		answered = round;
	}
	return NULL;
}

static void rename_worker(void)
{
	char name[16];

	machine_pin(0);
	while (!worker_tid)
		usleep(100);
	for (int round = 1; round <= ROUNDS; round++) {
		snprintf(name, sizeof(name), "name%d", round);
		knob_set(name, "/proc/self/task/%d/comm", worker_tid);
		renamed = round;
		while (answered != round)
			usleep(100);
	}
}

int main(int argc, char **argv)
{
	const char *how = argc == 2 ? argv[1] : "";
	bool other = !strcmp(how, "other");
	pthread_t thread;

	if (!strcmp(how, "self"))
		rename_and_exec(NULL);
	if (!other && strcmp(how, "thread"))
		errx(2, "usage: rename_task self | thread | other");

	fixture_call("fix_echo", 0);
	if (pthread_create(&thread, NULL, other ? answer : rename_and_exec, NULL))
		errx(1, "cannot start a thread");
	if (other)
		rename_worker();
	return pthread_join(thread, NULL);
}
