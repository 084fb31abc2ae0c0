// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's own text as a source. It is always live, and never goes.
 *
 * kallsyms has no sizes, so a function reaches to the next symbol. As in a module,
 * only one that starts with a call of ftrace can be traced. That keeps out all that
 * the kernel has marked as unfit for tracing: noinstr, notrace and assembly.
 */
#include <linux/bug.h>
#include <linux/jump_label.h>
#include <linux/static_call.h>
#include <asm/extable.h>
#include <asm/ibt.h>

#include "base/kernel.h"
#include "text/landmarks.h"
#include "text/text.h"
#include "vmlinux.h"

/* There is one kernel, so this is its handle. */
static struct vmlinux {
	unsigned long base, start, end;
} vmlinux;

/*
 * These start or end an interrupt, or change tasks. Their entry and their exit would
 * be taken for two different contexts' calls. ftrace needs no pairs, and allows them.
 * The last is kexec's. If it is not inlined, it returns with no per-CPU data.
 */
static const char *const context_changers[] = {
	"irq_enter", "irq_enter_rcu", "irq_exit", "irq_exit_rcu", "__irq_exit_rcu",
	"softirq_handle_begin", "softirq_handle_end", "ksoftirqd_run_begin", "ksoftirqd_run_end",
	"__local_bh_disable_ip", "__local_bh_enable", "preempt_count_add", "preempt_count_sub",
	"__switch_to", "load_segments",
};

/* BPF's interpreter has the kernel's only computed goto. */
#define INTERPRETER	"___bpf_prog_run"

static bool vmlinux_contains(const struct ksled_source *source, unsigned long addr)
{
	return addr >= vmlinux.start && addr < vmlinux.end;
}

/**
 * struct walk - through the symbols
 * @text: Gets them.
 * @addr: Of the one before.
 * @open: That one has been added, and has no size yet.
 */
struct walk {
	struct ksled_text *text;
	unsigned long addr;
	bool open;
};

/* Of several names for one address the first is kept, as by ftrace. Returns 1 at the end. */
static int walk_symbol(KSLED_SYMBOL_FN_ARGS)
{
	struct walk *walk = data;
	struct ksled_text *text = walk->text;

	if (addr < vmlinux.start || addr == walk->addr)
		return 0;
	if (walk->open)
		text->funcs[text->nr_funcs - 1].size = min(addr, vmlinux.end) - walk->addr;
	if (addr >= vmlinux.end)
		return 1;

	walk->addr = addr;
	walk->open = !ksled_symbol_is_filler(name);
	return walk->open ? ksled_text_add_symbol(text, name, addr, 0, false) : 0;
}

static int vmlinux_add_symbols(struct ksled_text *text)
{
	int ret = ksled_kernel_each_symbol(walk_symbol, &(struct walk) { text });

	return min(ret, 0);
}

/* Is @symbol that of the function @name, or of a clone of it? */
static bool is_named(const char *symbol, const char *name)
{
	while (*name && *symbol == *name) {
		symbol++;
		name++;
	}
	return !*name && (!*symbol || *symbol == '.');
}

static bool changes_context(const char *symbol)
{
	u32 i;

	for (i = 0; i < ARRAY_SIZE(context_changers); i++)
		if (is_named(symbol, context_changers[i]))
			return true;
	return false;
}

/* A weak function that lost to another leaves code with no symbol. It is no part of @func. */
static void drop_dead_code(struct ksled_text_func *func)
{
	unsigned long body = func->entry + MCOUNT_INSN_SIZE, call;

	while (body < func->addr + func->size &&
	       (call = ksled_kernel_find_entry(body, func->addr + func->size - 1)))
		func->size = call - func->addr;
}

static void vmlinux_find_entries(struct ksled_text *text)
{
	struct ksled_text_func *func;
	const char *name;

	ksled_for_each_func(func, text) {
		cond_resched();
		if (func->size < ENDBR_INSN_SIZE + MCOUNT_INSN_SIZE)
			continue;
		func->entry = ksled_kernel_find_entry(func->addr, func->addr + ENDBR_INSN_SIZE);
		if (!func->entry)
			continue;
		drop_dead_code(func);
		name = text->strings + func->name;
		func->reason = changes_context(name) ? KSLED_REASON_CONTEXT : KSLED_REASON_NONE;
		func->jumps_are_calls = !is_named(name, INTERPRETER);
	}
}

/*
 * The table between two labels, whose addresses are kept in @bounds. To patch without
 * knowing it would not be safe.
 */
static const void *find_table(struct ksled_landmarks *marks, const char *start, const char *stop,
			      unsigned long *bounds, size_t entry_bytes, u32 *count)
{
	unsigned long first = bounds[0] ?: ksled_kernel_label(start);
	unsigned long end = bounds[1] ?: ksled_kernel_label(stop);

	bounds[0] = first;
	bounds[1] = end;
	*count = first && end ? (end - first) / entry_bytes : 0;
	if (!first || !end) {
		pr_err("the kernel has no symbol %s\n", first ? stop : start);
		marks->err = -EOPNOTSUPP;
	}
	return (const void *)first;
}

#define ADD_TABLE(marks, add, name, type) do {						\
	static unsigned long bounds__[2];						\
	u32 count__;									\
	const type *table__ = find_table(marks, "__start_" name, "__stop_" name,	\
					 bounds__, sizeof(type), &count__);		\
											\
	add(marks, table__, count__);							\
} while (0)

static void vmlinux_add_landmarks(const struct ksled_source *source, struct ksled_landmarks *marks)
{
#ifdef CONFIG_JUMP_LABEL
	ADD_TABLE(marks, ksled_landmarks_add_jumps, "__jump_table", struct jump_entry);
#endif
#ifdef CONFIG_HAVE_STATIC_CALL_INLINE
	ADD_TABLE(marks, ksled_landmarks_add_static_calls, "static_call_sites",
		  struct static_call_site);
#endif
#ifdef CONFIG_GENERIC_BUG
	ADD_TABLE(marks, ksled_landmarks_add_bugs, "__bug_table", struct bug_entry);
#endif
	ADD_TABLE(marks, ksled_landmarks_add_fixups, "__ex_table", struct exception_table_entry);
}

static const struct ksled_source_ops vmlinux_ops = {
	.contains = vmlinux_contains,
	.add_symbols = vmlinux_add_symbols,
	.find_entries = vmlinux_find_entries,
	.add_landmarks = vmlinux_add_landmarks,
};

int ksled_vmlinux_find(struct ksled_source *source)
{
	lockdep_assert_held(&ksled_lock);

	/* An older kernel searches all of its symbols for each. */
	if (!vmlinux.base)
		vmlinux = (struct vmlinux) { ksled_kernel_label("_text"), ksled_kernel_label("_stext"),
					     ksled_kernel_label("_etext") };
	*source = (struct ksled_source) {
		.ops = &vmlinux_ops,
		.handle = &vmlinux,
		.base = vmlinux.base,
		.live = true,
		.name = KSLED_KERNEL_NAME,
	};
	return vmlinux.start && vmlinux.end && source->base ? 0 : -EOPNOTSUPP;
}
