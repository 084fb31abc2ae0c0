// SPDX-License-Identifier: GPL-2.0
/*
 * ksled doctor: what this machine can do, and what to do about each lack.
 *
 * It changes nothing, loads nothing, and needs root only to ask a loaded ksled.ko
 * about its stranded sleds. The kernel's options are told from its symbols,
 * whose names anyone can read, because its configuration is often not there.
 */
#include <errno.h>
#include <libkmod.h>
#include <limits.h>
#include <stdarg.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "live/modules.h"
#include "print/table.h"

#define LOCKDOWN	"/sys/kernel/security/lockdown"
#define CLOCKSOURCES	"/sys/devices/system/clocksource/clocksource0/available_clocksource"
#define PMUS		"/sys/bus/event_source/devices/"

enum verdict { OK, WARN, FAIL };

struct doctor {
	struct table *table;	/* NULL when people read the output */
	const char *check;
	bool failed;
	struct utsname uname;
	struct kmod_module *module;
	bool loaded;
	char *lockdown;
};

static const struct column columns[] = {
	{ "check" }, { "status" }, { "finding" }, { "advice" }, {}
};

__attribute__((__format__(__printf__, 4, 5)))
static void say(struct doctor *doctor, enum verdict verdict, const char *advice,
		const char *fmt, ...)
{
	static const char *const names[] = { "ok", "warn", "fail" };
	char finding[1024];
	va_list args;

	va_start(args, fmt);
	vsnprintf(finding, sizeof(finding), fmt, args);
	va_end(args);
	doctor->failed |= verdict == FAIL;

	if (doctor->table) {
		table_text(doctor->table, doctor->check);
		table_text(doctor->table, names[verdict]);
		table_text(doctor->table, finding);
		table_text(doctor->table, advice);
		return;
	}
	printf("%-4s  %-9s  %s\n", names[verdict], doctor->check, finding);
	if (*advice)
		printf("%17s%s\n", "", advice);
}

/* The first line of @path that starts with @prefix, or "". The caller frees it. */
static char *read_line(const char *path, const char *prefix)
{
	FILE *file = fopen(path, "re");
	char *line = NULL;
	bool found = false;
	size_t size;

	while (file && !found && getline(&line, &size, file) > 0)
		found = !strncmp(line, prefix, strlen(prefix));
	if (file)
		fclose(file);
	if (found)
		return line;
	free(line);
	return must(strdup(""));
}

static bool has_word(const char *line, const char *word)
{
	size_t len;

	for (; *line; line += len + !!line[len]) {
		len = strcspn(line, " \t\n");
		if (len == strlen(word) && !strncmp(line, word, len))
			return true;
	}
	return false;
}

static bool file_has_word(const char *path, const char *prefix, const char *word)
{
	char *line = read_line(path, prefix);
	bool found = has_word(line, word);

	free(line);
	return found;
}

static bool cpu_has(const char *flag)
{
	return file_has_word("/proc/cpuinfo", "flags", flag);
}

static void check_kernel(struct doctor *doctor)
{
	const struct utsname *name = &doctor->uname;

	if (strcmp(name->machine, "x86_64") || strverscmp(name->release, "6.1") < 0)
		say(doctor, FAIL, "Boot Linux 6.1 or later, on x86-64.", "Linux %s on %s",
		    name->release, name->machine);
	else
		say(doctor, OK, "", "Linux %s", name->release);
}

/* A kernel option, and a symbol that shows it. */
static const struct feature {
	const char *check, *symbol, *what, *advice;
	bool harmful;
} features[] = {
	{ "thunks", "__x86_return_thunk", "return thunks",
	  "Boot a kernel built with CONFIG_MITIGATION_RETHUNK (CONFIG_RETHUNK before 6.9)." },
	{ "ftrace", "ftrace_find_rec_direct", "ftrace's direct calls",
	  "Boot a kernel built with CONFIG_FUNCTION_TRACER and CONFIG_DYNAMIC_FTRACE." },
	{ "kprobes", "register_kprobe", "kprobes", "Boot a kernel built with CONFIG_KPROBES." },
	{ "kallsyms", "text_mutex", "symbols for its data",
	  "Boot a kernel built with CONFIG_KALLSYMS_ALL." },
	{ "cfi", "report_cfi_failure", "kCFI",
	  "Boot a kernel built without CONFIG_CFI (CONFIG_CFI_CLANG before 6.18).", true },
};

static void check_features(struct doctor *doctor)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	bool found[ARRAY_SIZE(features)] = {};
	char line[1024];

	if (!file) {
		say(doctor, WARN, "Run this as root, on a kernel built with CONFIG_KALLSYMS_ALL.",
		    "cannot tell the kernel's options: /proc/kallsyms: %s", strerror(errno));
		return;
	}
	while (fgets(line, sizeof(line), file)) {
		const char *name = strrchr(line, ' ');

		/* A module's symbol keeps its suffix, and so matches nothing. */
		line[strcspn(line, "\n")] = '\0';
		for (size_t i = 0; name && i < ARRAY_SIZE(features); i++)
			found[i] |= !strcmp(name + 1, features[i].symbol);
	}
	fclose(file);

	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		bool bad = found[i] == features[i].harmful;

		doctor->check = features[i].check;
		say(doctor, bad ? FAIL : OK, bad ? features[i].advice : "", "the kernel %s %s",
		    found[i] ? "has" : "is built without", features[i].what);
	}
}

static void check_sysctl(struct doctor *doctor)
{
	if (file_has_word("/proc/sys/kernel/ftrace_enabled", "", "0"))
		say(doctor, FAIL, "Run: sudo sysctl kernel.ftrace_enabled=1", "ftrace is turned off");
	if (!doctor->loaded && file_has_word("/proc/sys/kernel/modules_disabled", "", "1"))
		say(doctor, FAIL, "Reboot, and load ksled.ko before kernel.modules_disabled is set.",
		    "the kernel loads no more modules");
}

static void check_cpu(struct doctor *doctor)
{
	if (cpu_has("rdtscp") && cpu_has("cx16"))
		say(doctor, OK, "", "it has rdtscp and cmpxchg16b");
	else
		say(doctor, FAIL, "In a virtual machine, choose a newer CPU model, such as the host's.",
		    "it lacks %s", cpu_has("rdtscp") ? "cmpxchg16b" : "rdtscp");
}

static void check_tsc(struct doctor *doctor)
{
	/* The kernel withdraws a clock that it finds unstable. */
	if (!file_has_word(CLOCKSOURCES, "", "tsc"))
		say(doctor, WARN,
		    "Times across CPUs may be off. Pin the workload with taskset; 'dmesg | grep -i tsc' has the cause.",
		    "the kernel does not trust the TSC");
	else if (!cpu_has("constant_tsc") || !cpu_has("nonstop_tsc"))
		say(doctor, WARN,
		    "In a virtual machine, give the guest invtsc. Otherwise fix the frequency and boot with idle=poll.",
		    "the CPU does not promise that the TSC keeps its rate");
	else
		say(doctor, OK, "", "the TSC is stable");
}

static void check_module(struct doctor *doctor)
{
	if (doctor->loaded)
		say(doctor, OK, "", "ksled.ko is loaded");
	else if (kmod_module_get_path(doctor->module))
		say(doctor, OK, "", "ksled.ko is installed, and is loaded when it is needed");
	else
		say(doctor, FAIL, "In ksled's source, run: make && sudo insmod build/ksled.ko",
		    "ksled.ko is neither loaded nor installed for this kernel");
}

static void check_headers(struct doctor *doctor)
{
	const char *release = doctor->uname.release;
	char path[PATH_MAX], advice[256];

	snprintf(path, sizeof(path), "/lib/modules/%s/build/Makefile", release);
	snprintf(advice, sizeof(advice), "Install linux-headers-%s, or kernel-devel.", release);
	if (!access(path, R_OK))
		say(doctor, OK, "", "modules can be built for this kernel");
	else
		say(doctor, WARN, advice, "no headers, so ksled.ko cannot be built here");
}

static void check_lockdown(struct doctor *doctor)
{
	if (has_word(doctor->lockdown, "[confidentiality]"))
		say(doctor, FAIL, "Boot with lockdown=integrity, or without lockdown.",
		    "confidentiality lockdown forbids all tracing");
	else if (has_word(doctor->lockdown, "[integrity]"))
		say(doctor, OK, "", "integrity lockdown allows a signed ksled.ko");
	else if (*doctor->lockdown || !access("/sys/kernel/security/lsm", F_OK))
		say(doctor, OK, "", "the kernel is not locked down");
	else
		say(doctor, WARN, "Run: sudo mount -t securityfs none /sys/kernel/security",
		    "cannot tell whether the kernel is locked down");
}

static bool module_is_signed(const struct kmod_module *module)
{
	struct kmod_list *list = NULL, *item;
	bool found = false;

	kmod_module_get_info(module, &list);
	kmod_list_foreach(item, list)
		found |= !strcmp(kmod_module_info_get_key(item), "sig_id");
	kmod_module_info_free_list(list);
	return found;
}

static void check_signing(struct doctor *doctor)
{
	bool enforced = file_has_word("/sys/module/module/parameters/sig_enforce", "", "Y") ||
			(*doctor->lockdown && !has_word(doctor->lockdown, "[none]"));

	if (!enforced)
		say(doctor, OK, "", "modules need no signature");
	else if (module_is_signed(doctor->module))
		say(doctor, OK, "", "ksled.ko is signed; the kernel must also trust the key");
	else
		say(doctor, doctor->loaded ? WARN : FAIL,
		    "Enrol a key with 'mokutil --import', and sign ksled.ko with the headers' scripts/sign-file.",
		    "the kernel loads only signed modules, and no signed ksled.ko is installed");
}

static void check_btf(struct doctor *doctor)
{
	if (!access("/sys/kernel/btf/vmlinux", F_OK))
		say(doctor, OK, "", "the kernel describes its types");
	else
		say(doctor, WARN, "Boot a kernel built with CONFIG_DEBUG_INFO_BTF_MODULES.",
		    "no BTF, so arguments and return values have no types");
}

static void check_pmu(struct doctor *doctor)
{
	/* A hybrid CPU has one for each kind of core. */
	if (!access(PMUS "cpu", F_OK) || !access(PMUS "cpu_core", F_OK))
		say(doctor, OK, "", "the CPU has hardware counters");
	else
		say(doctor, WARN, "In a virtual machine, turn on the virtual PMU (QEMU: -cpu host).",
		    "no hardware counters; times and call counts do not need them");
}

static void name_lingerer(struct doctor *doctor, struct ksled_device *device)
{
	const struct ksled_lingering *task;

	doctor->check = "lingering";
	if (check(ksled_device_lingering(device, &task)))
		say(doctor, WARN, "Nothing is traced meanwhile. It ends by itself when they return.",
		    "%s (%u) is one of %u task%s still in a call that ksled made, so ksled.ko cannot be unloaded",
		    task->comm, task->pid, task->count, plural(task->count));
	else
		say(doctor, OK, "", "no task is still in a call that ksled made");
}

static void list_stranded(struct doctor *doctor, struct ksled_device *device)
{
	const struct ksled_stranded_site *sled;
	size_t i;

	doctor->check = "stranded";
	for (i = 0; check(ksled_device_stranded(device, i, &sled)); i++)
		say(doctor, WARN,
		    "Remove the kprobe: see /sys/kernel/debug/kprobes/list. The sled is inert until then.",
		    "a kprobe covers %s:%s%+d, so ksled.ko cannot be unloaded", sled->module,
		    sled->function, sled->offset_bytes);
	if (!i)
		say(doctor, OK, "", "no sled waits under a kprobe to be restored");
}

static void check_access(struct doctor *doctor)
{
	struct ksled_device *device;
	int ret = ksled_device_open(&device);

	if (!ret) {
		say(doctor, OK, "", "ksled.ko answers");
		list_stranded(doctor, device);
		name_lingerer(doctor, device);
		ksled_device_close(device);
	} else if (ret == -EPROTO) {
		say(doctor, FAIL, "Install the ksled.ko of this ksled, and run: sudo rmmod ksled",
		    "%s", ksled_error());
	} else if (geteuid()) {
		say(doctor, WARN, "Use sudo to record, and to see what keeps ksled.ko loaded.",
		    "this user can read traces, but not make them");
	} else if (doctor->loaded) {
		say(doctor, FAIL, "Run ksled outside any container, with /dev mounted as devtmpfs.",
		    "%s", ksled_error());
	} else {
		say(doctor, OK, "", "this is root");
	}
}

static const struct {
	const char *name;
	void (*run)(struct doctor *doctor);
} checks[] = {
	{ "kernel", check_kernel },
	{ "kallsyms", check_features },
	{ "sysctl", check_sysctl },
	{ "cpu", check_cpu },
	{ "tsc", check_tsc },
	{ "module", check_module },
	{ "headers", check_headers },
	{ "lockdown", check_lockdown },
	{ "signing", check_signing },
	{ "btf", check_btf },
	{ "pmu", check_pmu },
	{ "access", check_access },
};

static int run(int argc, char **argv)
{
	enum format format = FORMAT_TABLE;
	const struct opt opts[] = { FORMAT_OPTION(&format), {} };
	struct doctor doctor = {};
	struct kmod_ctx *kmod;

	parse_options(&cmd_doctor, argc, argv, opts);
	kmod = open_kmod();
	doctor.module = find_module(kmod, "ksled");
	doctor.loaded = kmod_module_get_initstate(doctor.module) == KMOD_MODULE_LIVE;
	doctor.lockdown = read_line(LOCKDOWN, "");
	uname(&doctor.uname);
	if (format != FORMAT_TABLE)
		doctor.table = table_new(format, columns);

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		doctor.check = checks[i].name;
		checks[i].run(&doctor);
	}

	if (doctor.table)
		table_finish(doctor.table);
	free(doctor.lockdown);
	kmod_module_unref(doctor.module);
	kmod_unref(kmod);
	return doctor.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command cmd_doctor = {
	.name = "doctor",
	.summary = "Say what this machine can do, and what to do about each lack",
	.usage = "[OPTION]...",
	.help = "A 'fail' stops ksled from recording, and makes the exit status 1. A 'warn' only\n"
		"limits it. Nothing is loaded or changed. As root, it also lists the sleds that\n"
		"keep ksled.ko loaded until a kprobe is removed.\n\n"
		"Examples:\n"
		"  ksled doctor\n"
		"  sudo ksled doctor --format json\n",
	.run = run,
};
