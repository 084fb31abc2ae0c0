// SPDX-License-Identifier: GPL-2.0
/*
 * Drive ksled's handler API from a shell. Write a command to the parameter
 * "run", which fails with the call's errno, and read the answer from it.
 */
#include <linux/delay.h>
#include <linux/module.h>
#include <ksled_api.h>

#include "fix.h"

#define MAX_EVENTS	64

static struct ksled_hook *hook;
static char answer[1024];

static struct {
	u32 id;
	enum ksled_hook_event event;
} events[MAX_EVENTS];
static atomic_t nr_events, inside;
static atomic_long_t entries[4], strays;
static bool allowed;

static traced long hooks_leaf(long arg)
{
	return arg + 1;
}

/* Hooked itself when this module is, and so is what it calls. */
static void log_handler(struct ksled_hook *from, u32 id, enum ksled_hook_event event)
{
	int i = atomic_fetch_inc(&nr_events);

	if (i < MAX_EVENTS) {
		events[i].id = id;
		events[i].event = event;
	}
	hooks_leaf(0);
}

/* It lingers, so that a removal that did not wait would find it running. */
static void count_handler(struct ksled_hook *from, u32 id, enum ksled_hook_event event)
{
	/* On PREEMPT_RT the level alone does not show a softirq. */
	unsigned int context = interrupt_context_level() ?: !!in_serving_softirq();

	atomic_inc(&inside);
	if (event == KSLED_HOOK_ENTRY)
		atomic_long_inc(&entries[context]);
	udelay(20);
	if (!READ_ONCE(allowed) || from != hook || !ksled_hook_name(from, id))
		atomic_long_inc(&strays);
	atomic_dec(&inside);
}

static int answer_log(void)
{
	int i, count = atomic_xchg(&nr_events, 0), len = 0;

	for (i = 0; i < min(count, MAX_EVENTS); i++)
		len += scnprintf(answer + len, sizeof(answer) - len, "%s%c%s", i ? " " : "",
				 "+->"[events[i].event], ksled_hook_name(hook, events[i].id));
	return 0;
}

static int answer_counts(void)
{
	snprintf(answer, sizeof(answer), "%ld %ld %ld %ld", atomic_long_xchg(&entries[0], 0),
		 atomic_long_xchg(&entries[1], 0), atomic_long_xchg(&entries[2], 0),
		 atomic_long_xchg(&entries[3], 0));
	return 0;
}

static int start_counting(void)
{
	WRITE_ONCE(allowed, true);
	return ksled_hook_set_handler(hook, count_handler);
}

/* Answers how many removals were made while a handler ran, and how often one outlasted it. */
static int cycle(unsigned long count)
{
	unsigned long contended = 0, deadline;

	while (count--) {
		start_counting();
		deadline = jiffies + HZ;
		while (!atomic_read(&inside) && time_before(jiffies, deadline))
			cond_resched();
		contended += time_before(jiffies, deadline);
		ksled_hook_remove_handler(hook);
		WRITE_ONCE(allowed, false);
		atomic_long_add(atomic_read(&inside), &strays);
	}
	snprintf(answer, sizeof(answer), "%lu %ld", contended, atomic_long_xchg(&strays, 0));
	return 0;
}

static int open_hook(const char *name)
{
	struct ksled_hook *new;

	new = strcmp(name, "self") ? ksled_hook_open(name) : ksled_hook_open_self(THIS_MODULE);
	if (!IS_ERR(new))
		hook = new;
	return PTR_ERR_OR_ZERO(new);
}

static u32 id_of(const char *name)
{
	if (!strcmp(name, "beyond"))
		return ksled_hook_max_id(hook) + 1;
	return strcmp(name, "all") ? ksled_hook_id(hook, name) : KSLED_HOOK_ALL;
}

static int run(const char *verb, const char *word)
{
	unsigned long count;

	if (!strcmp(verb, "open"))
		return open_hook(word);
	if (!hook)
		return -EBADF;
	if (!strcmp(verb, "patch"))
		return ksled_hook_patch(hook, id_of(word));
	if (!strcmp(verb, "unpatch"))
		return ksled_hook_unpatch(hook, id_of(word));
	if (!strcmp(verb, "set"))
		return strcmp(word, "log") ? start_counting() :
					     ksled_hook_set_handler(hook, log_handler);
	if (!strcmp(verb, "log"))
		return answer_log();
	if (!strcmp(verb, "counts"))
		return answer_counts();
	if (!strcmp(verb, "cycle"))
		return kstrtoul(word, 0, &count) ?: cycle(count);

	if (!strcmp(verb, "address")) {
		snprintf(answer, sizeof(answer), "%lx", ksled_hook_address(hook, id_of(word)));
	} else if (!strcmp(verb, "leaf")) {
		hooks_leaf(0);
	} else if (!strcmp(verb, "remove")) {
		ksled_hook_remove_handler(hook);
	} else if (!strcmp(verb, "close")) {
		ksled_hook_close(hook);
		hook = NULL;
	} else {
		return -ENOMSG;
	}
	return 0;
}

static int run_set(const char *line, const struct kernel_param *param)
{
	char verb[16] = "", word[64] = "";

	answer[0] = '\0';
	return sscanf(line, "%15s %63s", verb, word) > 0 ? run(verb, word) : -ENOMSG;
}

static int run_get(char *buffer, const struct kernel_param *param)
{
	return sysfs_emit(buffer, "%s\n", answer);
}

static const struct kernel_param_ops run_ops = { .set = run_set, .get = run_get };
module_param_cb(run, &run_ops, NULL, 0600);

static bool early;
module_param(early, bool, 0);
MODULE_PARM_DESC(early, "Hook an init function from init, and call it");

static traced long __init hooks_early(long arg)
{
	return arg + 1;
}

static int __init hooks_init(void)
{
	int err = 0;

	if (early)
		err = run("open", "self") ?: run("set", "log") ?: run("patch", "hooks_early");
	hooks_early(0);
	return err;
}

/* It leaves its hook open, as a careless module would. */
static void __exit hooks_exit(void)
{
}

module_init(hooks_init);
module_exit(hooks_exit);

MODULE_DESCRIPTION("Drives ksled's handlers, for its tests");
MODULE_LICENSE("GPL");
