// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/loop.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fixture.h"
#include "neighbour.h"
#include "rig.h"
#include "tracefs.h"

#define LOOP_CONTROL	"/dev/loop-control"
#define REPORT_CALLS	25
#define UNKNOWN_IOCTL	(-38)	/* what loop returns for one */

const struct subject loop_subject = {
	.module = "loop",
	.patched = "loop_control_ioctl",
	.function = "loop_control_ioctl",
	.result = UNKNOWN_IOCTL,
	.events = "+loop_control_ioctl -loop_control_ioctl",
};

struct trial {
	const struct neighbour *neighbour;
	const char *order, *step;
	struct text text;
	struct rig rig;
	bool patched, attached, patched_second;
	int faults;
};

static void expect(struct trial *trial, const char *what, long wanted, long got)
{
	if (wanted == got)
		return;
	printf("# %s, step %td: %s is %ld, not %ld\n", trial->order,
	       trial->step - trial->order + 1, what, got, wanted);
	trial->faults++;
}

static long subject_call(const struct subject *subject)
{
	long result;
	int fd;

	if (subject->entry)
		return fixture_call(subject->entry, subject->arg);
	fd = open(LOOP_CONTROL, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		err(1, LOOP_CONTROL);
	result = ioctl(fd, LOOP_GET_STATUS, 0) ? -errno : 0;
	close(fd);
	return result;
}

static void check_both_sides(struct trial *trial)
{
	const struct neighbour *neighbour = trial->neighbour;
	const struct subject *subject = neighbour->subject;
	const char *wanted = subject->events, *got;

	expect(trial, "the result",
	       trial->attached && neighbour->result ? neighbour->result : subject->result,
	       subject_call(subject));
	if (trial->attached && neighbour->hits)
		expect(trial, "the neighbour's count", neighbour->nr_hits,
		       neighbour->hits(neighbour));
	if (!trial->patched)
		return;

	if (trial->attached && neighbour->events)
		wanted = neighbour->events;
	if (trial->patched_second && neighbour->events_after_it)
		wanted = neighbour->events_after_it;
	got = rig_sequence(&trial->rig, gettid());
	if (strcmp(wanted, got))
		printf("# recorded \"%s\", not \"%s\"\n", got, wanted);
	expect(trial, "the match of the events", true, !strcmp(wanted, got));
}

/* The module is decoded anew each time, so also with the neighbour in its text. */
static void toggle_ksled(struct trial *trial)
{
	const struct neighbour *neighbour = trial->neighbour;
	const struct subject *subject = neighbour->subject;
	struct rig_module *module;
	__u32 flags;

	trial->patched = !trial->patched;
	if (!trial->patched) {
		rig_close(&trial->rig);
		return;
	}
	trial->patched_second = trial->attached;
	module = rig_record(&trial->rig, subject->module, 0, 1 << 18);
	expect(trial, "the patch's error", 0, rig_patch(&trial->rig, module, subject->patched));

	flags = rig_function(module, subject->function)->flags;
	expect(trial, "the SHARED flag", trial->attached && neighbour->exclusive,
	       !!(flags & KSLED_FUNC_SHARED));
	expect(trial, "the INFERRED flag",
	       subject->inferred || (trial->attached && neighbour->events_after_it),
	       !!(flags & KSLED_FUNC_INFERRED));
}

static void toggle_neighbour(struct trial *trial)
{
	const struct neighbour *neighbour = trial->neighbour;
	int error;

	if (trial->attached) {
		neighbour->detach(neighbour);
		trial->attached = false;
		return;
	}
	error = neighbour->attach(neighbour, &trial->text);
	trial->attached = !error;

	/* BPF's error depends on the kernel. */
	if (neighbour->exclusive && trial->patched)
		expect(trial, "the loser's error", error == -EINVAL ? -EINVAL : -EBUSY, error);
	else
		expect(trial, "the neighbour's error", 0, error);
}

static void trial_begin(struct trial *trial, const struct neighbour *neighbour)
{
	*trial = (struct trial) { .neighbour = neighbour, .order = "report" };
	trial->step = trial->order;
	module_need(neighbour->subject->module);
	text_read(&trial->text, neighbour->subject->module);
}

int neighbour_try_orders(const struct neighbour *neighbour)
{
	/* Each letter attaches or detaches ksled or the neighbour. */
	static const char *const sharing[] = { "KNKN", "KNNK", "NKKN", "NKNK", NULL };
	static const char *const exclusive[] = { "KNK", "NKKN", "NKNK", NULL };
	/* The same four, each beginning before the last has ended. */
	static const char *const chained[] = { "KNKKKKNNNK", NULL };
	const char *const *order = sharing;
	struct trial trial;

	if (neighbour->exclusive)
		order = exclusive;
	else if (neighbour->slow)
		order = chained;

	trial_begin(&trial, neighbour);
	for (; *order && !trial.faults; order++) {
		trial.order = *order;
		for (trial.step = *order; *trial.step; trial.step++) {
			if (*trial.step == 'K')
				toggle_ksled(&trial);
			else
				toggle_neighbour(&trial);
			check_both_sides(&trial);
		}
		if (trial.attached)
			toggle_neighbour(&trial);
		text_await_restored(&trial.text);
	}
	text_free(&trial.text);
	return trial.faults;
}

int neighbour_try_report(const struct neighbour *neighbour)
{
	struct trial trial;
	const char *output;
	char line[512];
	int status;
	long hits;

	trial_begin(&trial, neighbour);
	toggle_neighbour(&trial);

	/* One ioctl returns at once. The other, to add a device that exists, calls on. */
	snprintf(line, sizeof(line),
		 "ksled record -m loop -f loop_control_ioctl -f loop_add -o /run/neighbour.data -- perl -e 'open F, \"%s\"; ioctl(F, %d, 0), ioctl(F, %d, 0) for 1..%d' && ksled report -i /run/neighbour.data --format csv && ksled info -i /run/neighbour.data --format json | tr -d ' \\n'",
		 LOOP_CONTROL, LOOP_GET_STATUS, LOOP_CTL_ADD, REPORT_CALLS);
	output = shell_output(line, &status);
	expect(&trial, "the exit status", 0, status);

	/* perl adds an ioctl of its own, so the two sides check each other. */
	hits = neighbour->hits(neighbour);
	expect(&trial, "the neighbour's seeing them all", true, hits >= 2L * REPORT_CALLS);
	snprintf(line, sizeof(line), "\nloop,loop_control_ioctl,%ld,", hits);
	expect(&trial, "the count of the shared function", true, !!strstr(output, line));
	snprintf(line, sizeof(line), "\nloop,loop_add,%d,", REPORT_CALLS);
	expect(&trial, "the count of its callee", true, !!strstr(output, line));
	expect(&trial, "having no inferred exit", true, !!strstr(output, "\"inferred\":0,"));
	expect(&trial, "having no unmatched exit", true, !!strstr(output, "\"unmatched\":0,"));
	if (trial.faults)
		printf("# %s\n", output);

	toggle_neighbour(&trial);
	text_await_restored(&trial.text);
	text_free(&trial.text);
	unlink("/run/neighbour.data");
	return trial.faults;
}

static bool text_is_restored(const struct text *text)
{
	unsigned char *now = text_reread(text);
	bool same = !memcmp(now, text->bytes, text->size);

	free(now);
	return same;
}

void text_await_restored(const struct text *text)
{
	WAIT_UNTIL(text_is_restored(text));
}

const char *shell_output(const char *line, int *status)
{
	FILE *pipe = popen(line, "re");
	static char output[8192];

	if (!pipe)
		err(1, "cannot run %s", line);
	output[fread(output, 1, sizeof(output) - 1, pipe)] = '\0';
	*status = pclose(pipe);
	*status = WIFEXITED(*status) ? WEXITSTATUS(*status) : -1;
	return output;
}
