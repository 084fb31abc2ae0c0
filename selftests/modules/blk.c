// SPDX-License-Identifier: GPL-2.0
/*
 * Functions of known blocks, built once by each compiler. Writing "FUNCTION
 * ARGUMENT CALLS" to the module's file in debugfs calls one, and FIX_IOC_SOURCES
 * works there too. Tests find a line by the name in its macro.
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "fix_sources.c"

/* A statement that is neither moved nor merged with another, and that no sanitizer checks. */
#define STEP(name)	({ asm volatile("nop # " #name); })
/* Too much code for a compiler to copy. */
#define FOUR(code)	({ code; code; code; code; })
#define BULK(name)	FOUR(FOUR(FOUR(STEP(name))))
/* Like WARN_ON(): the only sled on its line is in the block that seldom runs. */
#define TEST(name, bad)	((bad) ? blk_complain() : (void)#name)

DEFINE_PER_CPU(struct task_struct *, fix_caller);
unsigned long fix_loop_return;

static bool fail;
module_param(fail, bool, 0);
MODULE_PARM_DESC(fail, "Fail with ENODEV in init");

static struct dentry *blk_file;

static noinline long blk_diamond(long arg)
{
	STEP(diamond_entry);
	if (arg)
		STEP(diamond_if);
	else
		STEP(diamond_else);
	BULK(diamond_join);
	return 0;
}

/* To rotate this loop, a compiler would have to copy its header. */
static noinline long blk_loop(long arg)
{
	STEP(loop_entry);
	for (;;) {
		BULK(loop_header);
		if (!arg--)
			break;
		STEP(loop_body);
	}
	STEP(loop_exit);
	return 0;
}

static noinline long blk_rotated(long arg)
{
	STEP(rotated_entry);
	while (arg--)
		BULK(rotated_body);
	BULK(rotated_exit);
	return 0;
}

static __always_inline void blk_shared(void)
{
	STEP(shared);
}

static noinline __cold void blk_complain(void)
{
	STEP(complain);
}

static noinline long blk_guard(long arg)
{
	STEP(guard_entry);
	blk_shared();
	TEST(guard_check, arg);
	BULK(guard_exit);
	return 0;
}

noinline long fix_irq(long arg)
{
	STEP(irq);
	blk_shared();
	return 0;
}

static const struct {
	const char *name;
	long (*func)(long arg);
} functions[] = {
	{ "blk_diamond", blk_diamond },
	{ "blk_loop", blk_loop },
	{ "blk_rotated", blk_rotated },
	{ "blk_guard", blk_guard },
	{ "fix_irq", fix_irq },
};

static ssize_t blk_write(struct file *file, const char __user *user, size_t len, loff_t *pos)
{
	char text[64] = "", name[32];
	unsigned long calls;
	long arg;
	int i;

	if (copy_from_user(text, user, min(len, sizeof(text) - 1)))
		return -EFAULT;
	if (sscanf(text, "%31s %ld %lu", name, &arg, &calls) != 3 || arg < 0)
		return -EINVAL;
	for (i = 0; strcmp(functions[i].name, name);)
		if (++i == ARRAY_SIZE(functions))
			return -ENOENT;

	while (calls--) {
		functions[i].func(arg);
		if (!(calls % 4096))
			cond_resched();
	}
	return len;
}

static long blk_ioctl(struct file *file, unsigned int cmd, unsigned long value)
{
	void __user *user = (void __user *)value;
	struct fix_sources request;

	if (cmd != FIX_IOC_SOURCES)
		return -ENOTTY;
	if (copy_from_user(&request, user, sizeof(request)))
		return -EFAULT;
	fix_sources_set(&request);
	return copy_to_user(user, &request, sizeof(request)) ? -EFAULT : 0;
}

static const struct file_operations blk_fops = {
	.owner = THIS_MODULE,
	.write = blk_write,
	.unlocked_ioctl = blk_ioctl,
};

static int __init blk_init(void)
{
	STEP(init_entry);
	blk_loop(3);
	if (fail) {
		STEP(init_fail);
		return -ENODEV;
	}
	blk_file = debugfs_create_file(KBUILD_MODNAME, 0200, NULL, NULL, &blk_fops);
	return PTR_ERR_OR_ZERO(blk_file);
}

static void __exit blk_exit(void)
{
	STEP(exit_entry);
	debugfs_remove(blk_file);
	fix_sources_set(&(struct fix_sources) { });
	blk_loop(20);
}

module_init(blk_init);
module_exit(blk_exit);

MODULE_DESCRIPTION("Functions of known basic blocks, for ksled's tests");
MODULE_LICENSE("GPL");
