// SPDX-License-Identifier: GPL-2.0
/*
 * What calls are about, where they fail and how they hang. ksled_about is this as the kernel's
 * compiler builds it, and ksled_about_clang as clang does. Write one of the RUN_* numbers,
 * plus its argument, to the parameter "run".
 */
#include <linux/delay.h>
#include <linux/mutex.h>
#include <linux/vmalloc.h>
#include <linux/uaccess.h>

#include "run.h"

#define RUN_VALUES	100
#define RUN_FILES	200
#define RUN_SIX		300
#define RUN_BARE	400
#define RUN_LOCK	500
#define RUN_LOG		600
#define RUN_EDGE	700
#define RUN_USER	800

/* Neither compiler may look into these, or change how they are called. */
#ifdef __clang__
#define traced __weak
#else
#define traced __attribute__((__noipa__))
#endif

/* A weak function cannot be static. */
__diag_ignore_all("-Wmissing-prototypes", "only this file calls them");
__diag_ignore_all("-Wmissing-declarations", "only this file calls them");

enum about_colour { ABOUT_NONE = -1, ABOUT_RED, ABOUT_GREEN };

struct about_inode {
	unsigned long ino;
	char label[4];
	short sizes[3];
	short grid[2][3];
	struct about_inode *parent;
};

struct about_file {
	int flags : 3;
	unsigned int mode : 9;
	enum about_colour colour;
	bool open;
	union {
		const char *name;
		struct {
			u32 low, high;
		};
	};
	struct about_inode *inode;
};

struct about_pair {
	int first, second;
	struct about_file *file;
};

static struct about_inode root = { 2 };
static struct about_inode inode = { 131, "full", { 0, 0, -6 }, { { 1, 2, 3 }, { 4, 5, 6 } }, &root };
static DEFINE_MUTEX(lock_a);
static DEFINE_MUTEX(lock_b);
static atomic_t holders;

traced int about_leaf(int result)
{
	return result;
}

traced int about_open(struct about_file *file, long offset)
{
	return about_leaf(0) + 1;
}

traced int about_many(int a, int b, int c, int d, int e, int f, short seventh,
		      struct about_file *eighth)
{
	return seventh;
}

traced int about_by_value(struct about_pair pair)
{
	return pair.first;
}

traced struct about_inode *about_get(struct about_inode *found)
{
	return found;
}

traced struct about_inode *about_lookup(struct about_inode *found)
{
	return about_get(found);
}

/* Each test has a call before it, and all share a way out. The comments name the lines. */
traced int about_six(int which)
{
	int err;

	about_leaf(0);
	if (which == 1)				/* six 1 */
		return -EINVAL;			/* six 1 */
	if (about_leaf(which == 2))		/* six 2 */
		return -EINVAL;			/* six 2 */
	about_open(NULL, 0);
	if (which & 1 && which < 4)		/* six 3 */
		return -EINVAL;			/* six 3 */
	if (!about_get(which == 4 ? NULL : &root))	/* six 4 */
		return -EINVAL;			/* six 4 */
	err = about_leaf(which == 7 ? -ENOSPC : 0);
	if (err)
		return err;
	if (about_leaf(which) == 5)		/* six 5 */
		return -EINVAL;			/* six 5 */
	if (about_leaf(which) > 5)		/* six 6 */
		return -EINVAL;			/* six 6 */
	return about_leaf(0) + 1;
}

/* No call comes between these, so the trace cannot tell them apart. */
traced int about_bare(const int *fields)
{
	if (fields[0])				/* bare 1 */
		return -EINVAL;			/* bare 1 */
	if (fields[1] > 3)			/* bare 2 */
		return -EINVAL;			/* bare 2 */
	if (fields[2] & 4)			/* bare 3 */
		return -EINVAL;			/* bare 3 */
	if (fields[6])
		return -EBUSY;
	if (fields[3] == 7)			/* bare 4 */
		return -EINVAL;			/* bare 4 */
	if (fields[4] > fields[6])		/* bare 5 */
		return -EINVAL;			/* bare 5 */
	if (fields[5] >> 2)			/* bare 6 */
		return -EINVAL;			/* bare 6 */
	return about_leaf(0) + 1;
}

/* put_user() has a calling convention of its own. */
traced int about_answer(int which, int __user *to)
{
	if (which == 1)				/* answer 1 */
		return -EFAULT;			/* answer 1 */
	return put_user(which, to);		/* answer 2 */
}

traced int about_take(struct mutex *lock)
{
	return mutex_lock_killable(lock) ? -EINTR : 0;
}

/* Two tasks that pass the locks in opposite orders stay here until one is killed. */
traced int about_both(struct mutex *first, struct mutex *second)
{
	int err;

	mutex_lock(first);
	atomic_inc(&holders);
	while (atomic_read(&holders) < 2)
		msleep(20);
	lockdep_off();
	err = about_take(second);
	if (!err)
		mutex_unlock(second);
	lockdep_on();
	mutex_unlock(first);
	return err;
}

traced int about_log(long number)
{
	pr_info("about: message %ld of %016lx, \033[2J\n", number, (unsigned long)&root);
	pr_info("about: 12 34, bytes %8ph and more\n", &inode.parent);
	return about_leaf(0) + 1;
}

static notrace void run_values(void)
{
	struct about_file file = { -3, 0644, ABOUT_NONE, true, { "plain.txt" }, &inode };
	struct about_pair pair = { 7, -8, &file };

	about_open(&file, -5);
	about_many(1, 2, 3, 4, 5, 6, -7, &file);
	about_by_value(pair);
	about_lookup(&inode);
	about_lookup(ERR_PTR(-ENOENT));

	file = (struct about_file) { 3, 0, ABOUT_GREEN, false, { "=1+1,\"<b>\033[2J\n\\" } };
	about_open(&file, 0);
	about_open((void *)0xdead000000000100, 1);
}

static notrace void run_files(void)
{
	static const char *const names[] = { "a", "b", "b", "a b" };
	struct about_file file = { .inode = &inode };
	int i;

	for (i = 0; i < ARRAY_SIZE(names); i++) {
		file.name = names[i];
		file.colour = i % 2;
		about_open(&file, i - 1);
	}
	about_leaf(0);
}

/* Strings that end with their page, that run off it, and that are too long. */
static notrace long run_edge(void)
{
	char *page = vmalloc(PAGE_SIZE);
	struct about_file file = { };

	if (!page)
		return -ENOMEM;
	memset(page, 'x', PAGE_SIZE);
	file.name = page + PAGE_SIZE - 4;
	about_open(&file, 0);
	page[PAGE_SIZE - 1] = '\0';
	about_open(&file, 0);
	file.name = page;
	about_open(&file, 0);
	vfree(page);
	return 0;
}

static notrace long run_calls(long arg)
{
	static const int bad[] = { 1, 4, 4, 7, 1, 4 };
	int fields[7] = { }, which = arg % 100;

	switch (arg - which) {
	case RUN_VALUES:
		run_values();
		return 0;
	case RUN_FILES:
		run_files();
		return 0;
	case RUN_SIX:
		return about_six(which);
	case RUN_BARE:
		fields[(which + 5) % 6] = bad[(which + 5) % 6];
		return about_bare(fields);
	case RUN_LOCK:
		kernel_param_unlock(THIS_MODULE);
		arg = which ? about_both(&lock_a, &lock_b) : about_both(&lock_b, &lock_a);
		kernel_param_lock(THIS_MODULE);
		return arg;
	case RUN_LOG:
		pr_info("about: outside any call\n");
		return about_log(which);
	case RUN_EDGE:
		return run_edge();
	case RUN_USER:
		return about_answer(which, NULL);
	default:
		return -EINVAL;
	}
}

MODULE_DESCRIPTION("Values, failures and a deadlock, for ksled's tests");
MODULE_LICENSE("GPL");
