// SPDX-License-Identifier: GPL-2.0
/* Opening the file that the kernel or a module was loaded from, for its DWARF. */
#include <limits.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "debuginfo.h"
#include "tools/lib/base/build_id.h"

/* A module whose init has yet to run does not show its build id. */
static bool build_ids_differ(Dwfl_Module *file, const struct ksled_mod *mod)
{
	unsigned char loaded[BUILD_ID_MAX_BYTES];
	size_t bytes = ksled__build_id_read(mod, loaded);
	const unsigned char *id;
	GElf_Addr address;

	if (!bytes)
		return mod->is_kernel;
	return dwfl_module_build_id(file, &id, &address) != (int)bytes || memcmp(loaded, id, bytes) != 0;
}

bool debuginfo_is_installed(const struct ksled_mod *mod)
{
	char path[PATH_MAX], *end = stpcpy(path, "/usr/lib/debug/.build-id/");
	unsigned char id[BUILD_ID_MAX_BYTES];
	size_t bytes = ksled__build_id_read(mod, id);

	for (size_t i = 0; i < bytes; i++)
		end += sprintf(end, i ? "%02x" : "%02x/", id[i]);
	stpcpy(end, ".debug");
	return !access(path, R_OK);
}

Dwfl_Module *debuginfo_open(Dwfl **dwfl, const struct ksled_mod *mod, const char *path)
{
	/* This looks under /usr/lib/debug/.build-id, and never on the network. */
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_build_id_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	Dwfl_Module *file;
	Dwarf_Addr bias;
	struct stat st;

	if (!path || stat(path, &st) || !S_ISREG(st.st_mode))
		return NULL;
	*dwfl = must(dwfl_begin(&callbacks));
	file = dwfl_report_offline(*dwfl, mod->name, path, -1);
	dwfl_report_end(*dwfl, NULL, NULL);
	if (file && !build_ids_differ(file, mod) && dwfl_module_getdwarf(file, &bias))
		return file;
	dwfl_end(*dwfl);
	return NULL;
}

static bool open_at(struct vmlinux *vmlinux, const struct ksled_mod *kernel, const char *path)
{
	vmlinux->file = debuginfo_open(&vmlinux->dwfl, kernel, path);
	if (!vmlinux->file)
		return false;

	/* Global symbols come last. */
	for (int i = dwfl_module_getsymtab(vmlinux->file); i-- > 0;) {
		GElf_Sym sym;
		const char *name = dwfl_module_getsym_info(vmlinux->file, i, &sym, &vmlinux->text,
							   NULL, NULL, NULL);

		if (name && !strcmp(name, "_text"))
			return true;
	}
	dwfl_end(vmlinux->dwfl);
	return false;
}

bool vmlinux_open(struct vmlinux *vmlinux, const struct ksled_mod *kernel, const char *path)
{
	/* Debian's and Ubuntu's place, Fedora's, and that of a kernel that was built here. */
	static const char * const places[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/lib/modules/", "/build/vmlinux" },
	};
	char usual[PATH_MAX];
	struct utsname uts;

	if (path)
		return open_at(vmlinux, kernel, path);
	uname(&uts);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		snprintf(usual, sizeof(usual), "%s%s%s", places[i][0], uts.release, places[i][1]);
		if (open_at(vmlinux, kernel, usual))
			return true;
	}
	return false;
}
