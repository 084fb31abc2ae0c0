// SPDX-License-Identifier: GPL-2.0
/*
 * Work around a race in QEMU's emulator, when its vCPUs run in parallel.
 *
 * QEMU drops its translation of some code just before it lets a store change
 * that code. Another vCPU can translate the old bytes again in between. If that
 * store was the last step of the kernel's INT3 protocol, the guest goes on
 * executing an INT3 that is no longer in memory, and oopses. Flipping a static
 * key under load is enough.
 *
 * So, under that emulator alone, answer a breakpoint that is not in memory with a
 * store that changes nothing, and run the instruction again.
 *
 * One that is in memory is never retried, or a patcher that leaves an INT3
 * unattended for a moment would get away with it. But the next patch of that
 * instruction may have begun since the trap. It cannot end while this CPU has
 * interrupts off, so the kernel's own handler is asked once more.
 *
 * On 6.1 the kprobe handler comes first. Finding no INT3 in memory, it runs the
 * instruction again by itself, for ever. There the store is put before that handler.
 */
#include <linux/kdebug.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/version.h>
#include <linux/vmalloc.h>
#include <asm/processor.h>
#include <asm/text-patching.h>
#include <asm/tsc.h>
#if __has_include("asm/cpuid/api.h")
#include <asm/cpuid/api.h>
#endif

#define CPUID_HYPERVISOR	0x40000000
#define SIGNATURE_TCG		0x54474354	/* "TCGT" */
#define REPEAT_MS		5
#define MAX_REPEATS		100
#define CALL_WITHIN		256

#if KERNEL_VERSION(6, 16, 0) <= LINUX_VERSION_CODE
#define POKE_HANDLER		"smp_text_poke_int3_handler"
#else
#define POKE_HANDLER		"poke_int3_handler"
#endif

static DEFINE_PER_CPU(u64, last_trap);
static DEFINE_PER_CPU(int, repeats);

static atomic_t retries;
module_param_named(retries, retries.counter, int, 0444);
MODULE_PARM_DESC(retries, "How many stale breakpoints have been retried");

static int (*poke_handler)(struct pt_regs *regs);
static int (*kprobe_handler)(struct pt_regs *regs);
static bool rehearsing;

/* A page of address space for each CPU, to map text writable in. */
static void *windows;

/*
 * Flip @bits of a byte of text, atomically, so as not to undo another patcher's
 * store. Interrupts must be off. Clearing CR0.WP would be shorter, but leaves the
 * text's page both read-only and dirty, which the kernel warns of.
 */
static notrace void text_flip(u8 *code, u8 bits)
{
	u8 *window = windows + raw_smp_processor_id() * PAGE_SIZE;
	phys_addr_t page = slow_virt_to_phys(code) & PAGE_MASK;
	unsigned int level;
	pte_t *pte = lookup_address((unsigned long)window, &level);
	pte_t own = *pte;

	window += offset_in_page(code);
	native_set_pte(pte, native_make_pte(page | pte_flags(own)));
	asm volatile("invlpg %0; lock xorb %1, %0" : "+m" (*window) : "q" (bits) : "cc", "memory");
	native_set_pte(pte, own);
	asm volatile("invlpg %0" : : "m" (*window) : "memory");
}

static notrace void translate_again(u8 *code)
{
	text_flip(code, 0);
	atomic_inc(&retries);
}

static int emulator_on_trap(struct notifier_block *block, unsigned long trap, void *data)
{
	struct pt_regs *regs = ((struct die_args *)data)->regs;
	u8 *code;

	if (trap != DIE_INT3 || user_mode(regs))
		return NOTIFY_DONE;
	code = (u8 *)regs->ip - INT3_INSN_SIZE;
	if (READ_ONCE(*code) == INT3_INSN_OPCODE)
		return poke_handler(regs) ? NOTIFY_STOP : NOTIFY_DONE;

	if (rdtsc() - this_cpu_xchg(last_trap, rdtsc()) > (u64)tsc_khz * REPEAT_MS)
		this_cpu_write(repeats, 0);
	if (this_cpu_inc_return(repeats) > MAX_REPEATS)
		return NOTIFY_DONE;

	translate_again(code);
	regs->ip = (unsigned long)code;
	return NOTIFY_STOP;
}

static struct notifier_block emulator_block = {
	.notifier_call = emulator_on_trap,
	.priority = INT_MIN,
};

static notrace int before_kprobe_handler(struct pt_regs *regs)
{
	u8 *code = (u8 *)regs->ip - INT3_INSN_SIZE;

	if (rehearsing)
		return 1;
	if (!user_mode(regs) && READ_ONCE(*code) != INT3_INSN_OPCODE)
		translate_again(code);
	return kprobe_handler(regs);
}

/* Change the target of the call before @next, which no CPU may be about to make. */
static void __init redirect(u8 *next, void *target)
{
	u8 *disp = next - DISP32_SIZE;
	u32 bytes = (u8 *)target - next;

	local_irq_disable();
	for (; disp < next; disp++, bytes >>= BITS_PER_BYTE)
		text_flip(disp, *disp ^ bytes);
	local_irq_enable();
}

static void *__init lookup(const char *name)
{
	struct kprobe probe = { .symbol_name = "kallsyms_lookup_name", .flags = KPROBE_FLAG_DISABLED };
	static unsigned long (*lookup_name)(const char *name);
	void *addr;

	if (!lookup_name && !register_kprobe(&probe)) {
		lookup_name = (void *)probe.addr;
		unregister_kprobe(&probe);
	}
	addr = lookup_name ? (void *)lookup_name(name) : NULL;
	WARN(!addr, "cannot find %s()\n", name);
	return addr;
}

/* Redirect the calls of the kprobe handler in @caller. This early, no CPU is in it. */
static void __init redirect_calls(const char *caller)
{
	u8 *next = lookup(caller);
	int i;

	for (i = 0; next && i < CALL_WITHIN; i++, next++) {
		s32 *disp = (s32 *)(next - DISP32_SIZE);

		if (next[-CALL_INSN_SIZE] == CALL_INSN_OPCODE && next + *disp == (u8 *)kprobe_handler)
			redirect(next, before_kprobe_handler);
	}
}

static void __init precede_kprobe_handler(void)
{
	kprobe_handler = lookup("kprobe_int3_handler");
	redirect_calls("do_int3");
	/* The compiler may have put a copy of do_int3() here. */
	redirect_calls("exc_int3");

	/* If a breakpoint does not come our way even now, this one oopses. */
	WRITE_ONCE(rehearsing, true);
	asm volatile("int3; nop" : : : "memory");
	WRITE_ONCE(rehearsing, false);
}

static int __init emulator_init(void)
{
	if (cpuid_ebx(CPUID_HYPERVISOR) != SIGNATURE_TCG)
		return -ENODEV;
	poke_handler = lookup(POKE_HANDLER);
	if (!poke_handler)
		return -ENOENT;
	windows = vmalloc(nr_cpu_ids * PAGE_SIZE);
	if (!windows)
		return -ENOMEM;
	if (KERNEL_VERSION(6, 2, 0) > LINUX_VERSION_CODE)
		precede_kprobe_handler();
	return register_die_notifier(&emulator_block);
}
module_init(emulator_init);

MODULE_DESCRIPTION("Recover from QEMU's stale translations of an INT3");
MODULE_LICENSE("GPL");
