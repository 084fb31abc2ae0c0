// SPDX-License-Identifier: GPL-2.0
/*
 * The benchmark's loops and its handler, driven through parameters:
 *
 *	run	"LOOP TURNS" runs a loop.
 *	hook	Takes a module's name, "patch", "unpatch", "ignore", "handle" or "close".
 *	stored	The time that the handler last stored on this CPU.
 */
#include <linux/fs.h>
#include <linux/fs_struct.h>
#include <linux/percpu.h>

#include "../../../module/sdk/ksled_api.h"
#include "subject.h"

#define TRACED_LOOP(name, attribute, call)			\
static attribute void loop_##name(unsigned int turns)		\
{								\
	for (; turns; turns--)					\
		call;						\
}

#define LOOP(name, call)	TRACED_LOOP(name, notrace, call)

LOOP(native_empty, bench_native_empty())
LOOP(native_never, bench_native_never())
LOOP(native_rdtscp, bench_native_rdtscp())
LOOP(xray_empty, bench_xray_empty())
LOOP(xray_never, bench_xray_never())
LOOP(xray_rdtscp, bench_xray_rdtscp())
LOOP(blocks_empty, bench_blocks_empty())
/* BPF needs BTF, which a module built for 6.1 lacks. This one only returns 1. */
LOOP(kernel, always_delete_dentry(NULL))
LOOP(dentry, always_delete_dentry(current->fs->root.dentry))
/* What these two call is a leaf. The second has an argument on the stack. */
TRACED_LOOP(leaf, noinline, bench_native_empty())
TRACED_LOOP(wide_leaf, noinline, bench_native_wide(0, 0, 0, 0, 0, 0, turns))

#define NAMED(name) { #name, loop_##name }

static const struct {
	const char *name;
	void (*run)(unsigned int turns);
} loops[] = {
	NAMED(native_empty), NAMED(native_never), NAMED(native_rdtscp), NAMED(xray_empty),
	NAMED(xray_never), NAMED(xray_rdtscp), NAMED(blocks_empty), NAMED(kernel),
	NAMED(dentry), NAMED(leaf), NAMED(wide_leaf),
};

static struct ksled_hook *hook;
static DEFINE_PER_CPU(u64, stored_tsc);
static DEFINE_PER_CPU(u32, stored_cpu);

static notrace void store_time(struct ksled_hook *from, u32 id, enum ksled_hook_event event)
{
	u32 aux;

	this_cpu_write(stored_tsc, read_tscp(&aux));
	this_cpu_write(stored_cpu, aux);
}

static notrace void ignore(struct ksled_hook *from, u32 id, enum ksled_hook_event event)
{
}

static int set_run(const char *text, const struct kernel_param *param)
{
	unsigned int turns, i;
	char name[32];

	if (sscanf(text, "%31s %u", name, &turns) != 2)
		return -EINVAL;
	for (i = 0; i < ARRAY_SIZE(loops); i++) {
		if (!strcmp(loops[i].name, name)) {
			loops[i].run(turns);
			return 0;
		}
	}
	return -ENOENT;
}

static void close_hook(void)
{
	if (hook)
		ksled_hook_close(hook);
	hook = NULL;
}

static int set_hook(const char *text, const struct kernel_param *param)
{
	struct ksled_hook *opened;

	if (!hook) {
		opened = ksled_hook_open(text);
		if (IS_ERR(opened))
			return PTR_ERR(opened);
		hook = opened;
		return 0;
	}
	if (!strcmp(text, "patch"))
		return ksled_hook_patch(hook, KSLED_HOOK_ALL);
	if (!strcmp(text, "unpatch"))
		return ksled_hook_unpatch(hook, KSLED_HOOK_ALL);
	if (!strcmp(text, "ignore"))
		return ksled_hook_set_handler(hook, ignore);
	if (!strcmp(text, "handle"))
		return ksled_hook_set_handler(hook, store_time);
	if (strcmp(text, "close"))
		return -EINVAL;
	close_hook();
	return 0;
}

static int get_stored(char *text, const struct kernel_param *param)
{
	return sprintf(text, "%llu\n", this_cpu_read(stored_tsc));
}

static const struct kernel_param_ops run_ops = { .set = set_run };
static const struct kernel_param_ops hook_ops = { .set = set_hook };
static const struct kernel_param_ops stored_ops = { .get = get_stored };

module_param_cb(run, &run_ops, NULL, 0200);
module_param_cb(hook, &hook_ops, NULL, 0200);
module_param_cb(stored, &stored_ops, NULL, 0400);

static void __exit bench_exit(void)
{
	close_hook();
}
module_exit(bench_exit);

MODULE_DESCRIPTION("The loops of ksled's benchmark");
MODULE_LICENSE("GPL");
