// SPDX-License-Identifier: GPL-2.0
/* The source files that a module's DWARF names, and their text. */
#include <search.h>
#include <sys/stat.h>
#include <wchar.h>
#include <wctype.h>

#include "array.h"
#include "files.h"

#define TAB_WIDTH	8

struct name {
	char *path;
	struct source_file *file;
};

/* Tabs become spaces, and what a terminal would not show as text becomes '?'. */
static char *printable(const char *text, size_t len)
{
	size_t size, column = 0;
	char *result;
	FILE *out = must(open_memstream(&result, &size));

	for (size_t step; len; text += step, len -= step, column++) {
		mbstate_t state = {};
		wchar_t c;

		step = mbrtowc(&c, text, len, &state);
		if (!step || step > len) {
			step = 1;
			c = 0;
		}
		if (c == '\t')
			column += fprintf(out, "%*s", (int)(TAB_WIDTH - column % TAB_WIDTH), "") - 1;
		else if (iswprint(c))
			fwrite(text, 1, step, out);
		else
			putc('?', out);
	}
	fclose(out);
	return must(result);
}

static struct source_file *find_file(struct source_files *files, const char *name)
{
	char *path = realpath(name, NULL) ?: must(strdup(name));
	struct source_file *file;
	struct stat st;

	for (size_t i = 0; i < files->count; i++) {
		if (!strcmp(files->list[i]->path, path)) {
			free(path);
			return files->list[i];
		}
	}

	file = zalloc(1, sizeof(*file));
	file->path = path;
	file->shown = printable(path, strlen(path));
	if (!stat(path, &st) && S_ISREG(st.st_mode))
		file->changed = st.st_mtime ?: 1;
	files->list = make_room(files->list, files->count, sizeof(struct source_file *));
	files->list[files->count++] = file;
	return file;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct name *)a)->path, ((const struct name *)b)->path);
}

static void free_name(void *name)
{
	free(((struct name *)name)->path);
	free(name);
}

struct source_file *source_file_get(struct source_files *files, const char *directory,
				    const char *path)
{
	struct name *name = zalloc(1, sizeof(*name)), *known;
	bool relative = directory && *path != '/';

	if (asprintf(&name->path, "%s%s%s", relative ? directory : "", relative ? "/" : "", path) < 0)
		must(NULL);
	known = *(struct name **)must(tsearch(name, &files->names, compare_names));
	if (known == name)
		known->file = find_file(files, name->path);
	else
		free_name(name);
	return known->file;
}

static void read_text(struct source_file *file)
{
	FILE *in = file->changed ? fopen(file->path, "re") : NULL;
	char *line = NULL;
	ssize_t len;
	size_t size;

	file->opened = true;
	if (!in)
		return;
	while ((len = getline(&line, &size, in)) > 0) {
		while (len && (line[len - 1] == '\n' || line[len - 1] == '\r'))
			len--;
		strings_add(&file->text, printable(line, len));
	}
	free(line);
	fclose(in);
}

const char *source_file_line(struct source_file *file, uint64_t line)
{
	if (!file->opened)
		read_text(file);
	return line - 1 < file->text.count ? file->text.list[line - 1] : NULL;
}

void source_files_uninit(struct source_files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		struct source_file *file = files->list[i];

		while (file->text.count)
			free((char *)file->text.list[--file->text.count]);
		free(file->text.list);
		free(file->shown);
		free(file->path);
		free(file);
	}
	free(files->list);
	tdestroy(files->names, free_name);
}
