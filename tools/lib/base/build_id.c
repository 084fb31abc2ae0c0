// SPDX-License-Identifier: GPL-2.0
/* Reading the build id of the running kernel, or of a loaded module. */
#include <elf.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/build_id.h"

/* A module's file holds one note, and the kernel's holds all that it has. */
size_t ksled__build_id_read(const struct ksled_mod *mod, unsigned char id[BUILD_ID_MAX_BYTES])
{
	char path[PATH_MAX], owner[sizeof(ELF_NOTE_GNU)];
	size_t bytes = 0;
	Elf64_Nhdr note;
	FILE *file;

	snprintf(path, sizeof(path), "/sys/module/%s/notes/.note.gnu.build-id", mod->name);
	file = fopen(mod->is_kernel ? "/sys/kernel/notes" : path, "re");
	if (!file)
		return 0;
	for (long at = 0; !bytes && !fseek(file, at, SEEK_SET) && fread(&note, sizeof(note), 1, file);) {
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(owner) &&
		    note.n_descsz <= BUILD_ID_MAX_BYTES && fread(owner, sizeof(owner), 1, file) &&
		    !memcmp(owner, ELF_NOTE_GNU, sizeof(owner)))
			bytes = fread(id, 1, note.n_descsz, file);
		at += (long)sizeof(note) + roundup((long)note.n_namesz, 4) + roundup((long)note.n_descsz, 4);
	}
	fclose(file);
	return bytes;
}
