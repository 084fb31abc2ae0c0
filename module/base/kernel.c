// SPDX-License-Identifier: GPL-2.0
/*
 * What ksled needs of the kernel, and the symbols that it does not export.
 *
 * With IBT the kernel seals functions whose address it never takes, and an
 * indirect call to one is fatal. So each is called through a static call, and
 * no address that C code could call leaves this file.
 * "make lint" checks the object code.
 */
#include <linux/cpu.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/security.h>
#include <linux/static_call.h>
#include <linux/uaccess.h>
#include <asm/ibt.h>
#include <asm/insn.h>
#include <asm/text-patching.h>

#include "kernel.h"
#include "ksled.h"

/* Declared in a header that is private to arch/x86. */
unsigned long recover_probed_instruction(kprobe_opcode_t *buf, unsigned long addr);

/* With call depth tracking, a call goes to as much of the padding before its target. */
#define DEPTH_THUNK_BYTES	10

DEFINE_MUTEX(ksled_lock);
bool __percpu *ksled_irq_stack_flag __ro_after_init;

DEFINE_STATIC_CALL_NULL(ksled_lookup, kallsyms_lookup_name);
DEFINE_STATIC_CALL_NULL(ksled_lookup_size, kallsyms_lookup_size_offset);
DEFINE_STATIC_CALL_NULL(ksled_each_symbol, kallsyms_on_each_symbol);
DEFINE_STATIC_CALL_NULL(ksled_find_entry, ftrace_location_range);
DEFINE_STATIC_CALL_NULL(ksled_find_module, find_module);
DEFINE_STATIC_CALL_NULL(ksled_module_address, __module_address);
DEFINE_STATIC_CALL_NULL(ksled_insn_decode, insn_decode);
DEFINE_STATIC_CALL_NULL(ksled_find_direct, ftrace_find_rec_direct);
DEFINE_STATIC_CALL_NULL(ksled_get_kprobe, get_kprobe);
DEFINE_STATIC_CALL_NULL(ksled_recover_insn, recover_probed_instruction);
DEFINE_STATIC_CALL_NULL(ksled_poke, text_poke);
DEFINE_STATIC_CALL_NULL(ksled_poke_queue, KSLED_POKE_QUEUE);
DEFINE_STATIC_CALL_NULL(ksled_poke_finish, KSLED_POKE_FINISH);
DEFINE_STATIC_CALL_NULL(ksled_task_call_func, task_call_func);
DEFINE_STATIC_CALL_NULL(ksled_task_curr, task_curr);
DEFINE_STATIC_CALL_NULL(ksled_idle_task, idle_task);

static struct mutex *kernel_module_mutex __ro_after_init;
static struct mutex *kernel_text_mutex __ro_after_init;
static struct mutex *kernel_kprobe_mutex __ro_after_init;
static struct mutex *kernel_direct_mutex __ro_after_init;

/* ftrace_caller and, right after it, ftrace_regs_caller. */
static struct {
	unsigned long start, regs, end;
} callers __ro_after_init;

/* What function_graph and kretprobes put in the place of a return address, or 0. */
static unsigned long graph_return __ro_after_init, probe_return __ro_after_init;
static unsigned long graph_return_bytes __ro_after_init, probe_return_bytes __ro_after_init;

/* No kernel has all of these. They only make the loop flag exact. */
static const char *const noreturn_names[] = {
	"__stack_chk_fail", "panic", "fortify_panic", "__fortify_panic", "usercopy_abort",
	"do_exit", "kthread_exit", "kthread_complete_and_exit", "make_task_dead",
	"__module_put_and_kthread_exit", "__ubsan_handle_builtin_unreachable",
};

static unsigned long noreturn_addrs[ARRAY_SIZE(noreturn_names)] __ro_after_init;

int ksled_kernel_locked_down(void)
{
	/* The level at which the kernel's own tracers stop: confidentiality. */
	return security_locked_down(LOCKDOWN_TRACEFS);
}

static const char *__init kernel_lack(void)
{
	if (!KSLED_HAS_RETHUNK)
		return "the kernel is built without return thunks (CONFIG_MITIGATION_RETHUNK), so returns cannot be patched";
	if (KSLED_HAS_KCFI)
		return "the kernel is built with kCFI (CONFIG_CFI_CLANG), which is not supported";
	if (!boot_cpu_has(X86_FEATURE_RDTSCP))
		return "the CPU has no rdtscp instruction";
	if (!boot_cpu_has(X86_FEATURE_CX16))
		return "the CPU has no cmpxchg16b instruction";
	return NULL;
}

static void *__init kernel_resolve(const char *name, int *err)
{
	unsigned long addr = static_call(ksled_lookup)(name);

	if (!addr) {
		pr_err("the kernel has no symbol %s%s\n", name,
		       IS_ENABLED(CONFIG_KALLSYMS_ALL) ? "" : "; it needs CONFIG_KALLSYMS_ALL");
		*err = -EOPNOTSUPP;
	}
	return (void *)addr;
}

#define RESOLVE(key, symbol, err) \
	static_call_update(key, kernel_resolve(__stringify(symbol), err))

static void __init callers_find(int *err)
{
	unsigned long size, offset;

	callers.start = (unsigned long)kernel_resolve("ftrace_caller", err);
	callers.regs = (unsigned long)kernel_resolve("ftrace_regs_caller", err);
	callers.end = (unsigned long)kernel_resolve("ftrace_regs_caller_end", err);
	if (*err)
		return;

	/* The way out to a direct call follows that label. */
	if (callers.start < callers.regs && callers.regs < callers.end &&
	    static_call(ksled_lookup_size)(callers.end, &size, &offset)) {
		callers.end += size;
	} else {
		pr_err("ftrace's trampolines are not laid out as expected\n");
		*err = -EOPNOTSUPP;
	}
}

/* The address of a function that the kernel may lack, or 0. @rest gets its size, less one. */
static unsigned long __init kernel_find_optional(const char *name, unsigned long *rest)
{
	unsigned long addr = static_call(ksled_lookup)(name), size, offset;

	if (addr && static_call(ksled_lookup_size)(addr, &size, &offset))
		*rest = size - 1;
	return addr;
}

int __init ksled_kernel_init(void)
{
	struct kprobe probe = {
		.symbol_name = "kallsyms_lookup_name",
		.flags = KPROBE_FLAG_DISABLED,
	};
	const char *lack = kernel_lack();
	int i, err;

	if (lack) {
		pr_err("%s\n", lack);
		return -EOPNOTSUPP;
	}
	err = ksled_kernel_locked_down();
	if (err) {
		pr_err("the kernel is in confidentiality lockdown, which forbids tracing\n");
		return err;
	}
	err = register_kprobe(&probe);
	if (err) {
		pr_err("cannot find the symbol %s: error %d\n", probe.symbol_name, err);
		return err;
	}
	static_call_update(ksled_lookup, (void *)probe.addr - ENDBR_INSN_SIZE);
	unregister_kprobe(&probe);

	RESOLVE(ksled_lookup_size, kallsyms_lookup_size_offset, &err);
	RESOLVE(ksled_each_symbol, kallsyms_on_each_symbol, &err);
	RESOLVE(ksled_find_entry, ftrace_location_range, &err);
	RESOLVE(ksled_find_module, find_module, &err);
	RESOLVE(ksled_module_address, __module_address, &err);
	RESOLVE(ksled_insn_decode, insn_decode, &err);
	RESOLVE(ksled_find_direct, ftrace_find_rec_direct, &err);
	RESOLVE(ksled_get_kprobe, get_kprobe, &err);
	RESOLVE(ksled_recover_insn, recover_probed_instruction, &err);
	RESOLVE(ksled_poke, text_poke, &err);
	RESOLVE(ksled_poke_queue, KSLED_POKE_QUEUE, &err);
	RESOLVE(ksled_poke_finish, KSLED_POKE_FINISH, &err);
	RESOLVE(ksled_task_call_func, task_call_func, &err);
	RESOLVE(ksled_task_curr, task_curr, &err);
	RESOLVE(ksled_idle_task, idle_task, &err);
	kernel_module_mutex = kernel_resolve("module_mutex", &err);
	kernel_text_mutex = kernel_resolve("text_mutex", &err);
	kernel_kprobe_mutex = kernel_resolve("kprobe_mutex", &err);
	kernel_direct_mutex = kernel_resolve("direct_mutex", &err);
	callers_find(&err);
#ifdef KSLED_PCPU_HOT
	ksled_irq_stack_flag = &pcpu_hot.hardirq_stack_inuse;
#else
	ksled_irq_stack_flag = (bool __percpu *)(long)kernel_resolve("hardirq_stack_inuse", &err);
#endif

	graph_return = kernel_find_optional("return_to_handler", &graph_return_bytes);
	probe_return = kernel_find_optional("arch_rethook_trampoline", &probe_return_bytes);
	for (i = 0; i < ARRAY_SIZE(noreturn_names); i++)
		noreturn_addrs[i] = static_call(ksled_lookup)(noreturn_names[i]);
	return err;
}

/* The address of a label or of data in vmlinux, or 0. It must not be called. */
unsigned long ksled_kernel_label(const char *name)
{
	return static_call(ksled_lookup)(name);
}

/* Call @fn for the symbols of vmlinux, in the order of their addresses, until it returns non-zero. */
int ksled_kernel_each_symbol(int (*fn)(KSLED_SYMBOL_FN_ARGS), void *data)
{
	return static_call(ksled_each_symbol)(fn, data);
}

/* The function that a call of @dest runs: it can go to the padding before that. Or 0. */
unsigned long ksled_kernel_callee(unsigned long dest)
{
	unsigned long size, offset;

	if (!static_call(ksled_lookup_size)(dest, &size, &offset))
		return 0;
	if (!offset)
		return dest;
	return ksled_call_depth_tracked() && size - offset <= DEPTH_THUNK_BYTES ? dest + size - offset : 0;
}

/* One of ftrace's calls that has a byte from @first to @last, or 0. */
unsigned long ksled_kernel_find_entry(unsigned long first, unsigned long last)
{
	return static_call(ksled_find_entry)(first, last);
}

void ksled_modules_lock(void)
{
	mutex_lock(kernel_module_mutex);
}

void ksled_modules_unlock(void)
{
	mutex_unlock(kernel_module_mutex);
}

/* The caller holds the lock of the modules. */
struct module *ksled_modules_find(const char *name)
{
	return static_call(ksled_find_module)(name);
}

/* The module whose memory @addr is in, or NULL. It may be going, unless the caller knows better. */
struct module *ksled_modules_at(unsigned long addr)
{
	struct module *mod;

	/* Older kernels want the one, and newer ones the other. */
	preempt_disable();
	rcu_read_lock();
	mod = static_call(ksled_module_address)(addr);
	rcu_read_unlock();
	preempt_enable();
	return mod;
}

int ksled_kernel_decode(struct insn *insn, const void *code, int len)
{
	return static_call(ksled_insn_decode)(insn, code, len, INSN_MODE_KERN);
}

bool ksled_never_returns(unsigned long addr)
{
	int i;

	for (i = 0; i < ARRAY_SIZE(noreturn_addrs); i++)
		if (noreturn_addrs[i] - addr <= (ksled_call_depth_tracked() ? DEPTH_THUNK_BYTES : 0))
			return true;
	return false;
}

/* The trampoline that ftrace calls directly from @entry, or 0. */
unsigned long ksled_direct_caller(unsigned long entry)
{
	unsigned long addr;

	/* When a caller detaches, ftrace frees its table entry with no grace period. */
	mutex_lock(kernel_direct_mutex);
	addr = static_call(ksled_find_direct)(entry);
	mutex_unlock(kernel_direct_mutex);
	return addr;
}

/* The flags of @ops, while no direct call is being registered. */
unsigned long ksled_direct_flags(const struct ftrace_ops *ops)
{
	unsigned long flags;

	mutex_lock(kernel_direct_mutex);
	flags = ops->flags;
	mutex_unlock(kernel_direct_mutex);
	return flags;
}

unsigned long ksled_ftrace_regs_caller(void)
{
	return callers.regs;
}

/* Is @addr in the code that walks ftrace's list of ops, and goes on to a direct call? */
bool ksled_is_ftrace_caller(unsigned long addr)
{
	return addr >= callers.start && addr < callers.end;
}

/* Has another tracer put @addr in the place of a return address? It may run inside a traced call. */
notrace bool ksled_is_hooked_return(unsigned long addr)
{
	return addr && (addr == graph_return || addr == probe_return);
}

/* Is @addr within the code that such a return leads to? It has the true one only in a register. */
bool ksled_is_return_hook(unsigned long addr)
{
	return addr - graph_return - 1 < graph_return_bytes || addr - probe_return - 1 < probe_return_bytes;
}

struct task_struct *ksled_idle_task_of(int cpu)
{
	return static_call(ksled_idle_task)(cpu);
}

/* Call @func while @task can neither start nor stop running. */
int ksled_task_call(struct task_struct *task, int (*func)(struct task_struct *task, void *data),
		    void *data)
{
	return static_call(ksled_task_call_func)(task, func, data);
}

bool ksled_task_is_on_cpu(const struct task_struct *task)
{
	return static_call(ksled_task_curr)(task);
}

void ksled_kprobes_lock(void)
{
	mutex_lock(kernel_kprobe_mutex);
}

void ksled_kprobes_unlock(void)
{
	mutex_unlock(kernel_kprobe_mutex);
}

/* Disabled probes count: they keep a copy of the bytes, and write it back. */
static bool kprobe_at(unsigned long addr)
{
	struct kprobe *probe;

	lockdep_assert_held(kernel_kprobe_mutex);
	probe = static_call(ksled_get_kprobe)((void *)addr);
	return probe && !kprobe_gone(probe);
}

/* An optimized probe takes five bytes, so it can begin before them. */
bool ksled_kprobe_covers(unsigned long start, size_t len)
{
	unsigned long addr;

	for (addr = start - DISP32_SIZE; addr < start + len; addr++)
		if (kprobe_at(addr))
			return true;
	return false;
}

/*
 * Undo, in a @copy of the @len bytes at @addr, what a kprobe there has written.
 * Only that is taken: the rest is read from live text, and could be half patched.
 */
void ksled_kprobe_hide(u8 *copy, unsigned long addr, size_t len)
{
	size_t written = copy[0] == INT3_INSN_OPCODE ? INT3_INSN_SIZE : JMP32_INSN_SIZE;
	kprobe_opcode_t buf[MAX_INSN_SIZE];

	if (kprobe_at(addr) &&
	    static_call(ksled_recover_insn)(buf, addr) == (unsigned long)buf)
		memcpy(copy, buf, min(len, written));
}

/* Copy text without catching another patcher halfway. */
void ksled_code_read(void *copy, unsigned long addr, size_t len)
{
	mutex_lock(kernel_text_mutex);
	memcpy(copy, (void *)addr, len);
	mutex_unlock(kernel_text_mutex);
}

/* The same for code whose end is not known. What lies past the end of its memory reads as traps. */
void ksled_code_read_some(void *copy, unsigned long addr, size_t len)
{
	size_t first = min(len, PAGE_SIZE - offset_in_page(addr));

	mutex_lock(kernel_text_mutex);
	if (copy_from_kernel_nofault(copy, (void *)addr, first))
		memset(copy, INT3_INSN_OPCODE, first);
	if (copy_from_kernel_nofault(copy + first, (void *)addr + first, len - first))
		memset(copy + first, INT3_INSN_OPCODE, len - first);
	mutex_unlock(kernel_text_mutex);
}

/* Shut out every other patcher. ftrace must not be called until the unlock. */
void ksled_code_lock(void)
{
	ksled_kprobes_lock();
	cpus_read_lock();
	mutex_lock(kernel_text_mutex);
}

/* Write up to a page of text that no CPU can be running. */
void ksled_code_write_dead(unsigned long addr, const void *code, size_t len)
{
	static_call(ksled_poke)((void *)addr, code, len);
}

/*
 * Replace one live instruction with @insn, by the INT3 protocol. A CPU that gets there
 * halfway does what @meanwhile would, which must be a return, a direct jump or call, or
 * a 5-byte nop. The kernel can emulate little else, and calls BUG() on the rest.
 * Ascending addresses share a batch.
 */
void ksled_code_queue(unsigned long addr, const void *insn, size_t len, const void *meanwhile)
{
	static_call(ksled_poke_queue)((void *)addr, insn, len, meanwhile);
	cond_resched();
}

void ksled_code_flush(void)
{
	static_call(ksled_poke_finish)();
}

void ksled_code_unlock(void)
{
	ksled_code_flush();
	mutex_unlock(kernel_text_mutex);
	cpus_read_unlock();
	ksled_kprobes_unlock();
}
