// SPDX-License-Identifier: GPL-2.0
/*
 * A flame graph in one SVG file.
 *
 * The frames that are wide enough to see are drawn here, so that the file is a
 * picture wherever scripts do not run. All frames are listed as JSON, from which
 * flamegraph.js draws the zoomed views. Names are only ever character data.
 */
#include <zlib.h>

#include "print/json.h"
#include "stacks.h"

/* In pixels. The script gets them with the frames. */
enum {
	WIDTH = 1200,
	MARGIN = 12,
	TOP = 84,
	ROW = 18,
	FONT = 11,
	PADDING = 3,
};

#define GRAPH_WIDTH	(WIDTH - 2 * MARGIN)
#define GLYPH_WIDTH	(FONT * 0.61)
#define MIN_WIDTH	0.5
#define NR_HUES		12

asm(".pushsection .rodata\n"
	"flamegraph_script: .incbin \"export/flamegraph.js\"\n"
	".byte 0\n"
	".popsection");

/* @starts has, by depth, the time at which the next frame is drawn. */
struct graph {
	struct stacks stacks;
	FILE *file;
	uint64_t *starts;
	uint32_t rows;
};

static void put_escaped(void *file, const char *text, size_t len)
{
	for (size_t i = 0; i < len; i++) {
		if (text[i] == '<' || text[i] == '>' || text[i] == '&')
			fprintf(file, "&#%d;", text[i]);
		else
			putc_unlocked(text[i], file);
	}
}

static void put_text(FILE *file, const char *text)
{
	put_escaped(file, text, strlen(text));
}

/* A function has the same colour in every graph. */
static struct text symbol_class(const struct symbol *symbol)
{
	struct text class;

	if (symbol->func)
		snprintf(class.s, sizeof(class.s), "f%lu",
			 crc32(0, (const Bytef *)symbol->name, strlen(symbol->name)) % NR_HUES);
	else
		snprintf(class.s, sizeof(class.s), "k%d", symbol->kind);
	return class;
}

static void put_style(FILE *file)
{
	static const char * const fills[SYMBOL_FUNCTION] = {
		[SYMBOL_SLEEPING] = "#9cc7ee",
		[SYMBOL_PREEMPTED] = "#c3b8ea",
		[SYMBOL_INTERRUPTED] = "#a3d9a5",
	};

	fprintf(file, "<style>\n"
		"text { font: %dpx 'DejaVu Sans Mono', Menlo, Consolas, monospace; fill: #222 }\n"
		"#heading { font: bold 17px sans-serif }\n"
		"#about { fill: #666 }\n"
		"#about tspan { fill: #c00; font-weight: bold }\n"
		"#frames rect { stroke: #fff; stroke-width: .4 }\n", FONT);
	for (int kind = 0; kind < SYMBOL_FUNCTION; kind++)
		fprintf(file, ".k%d { fill: %s }\n", kind, fills[kind] ?: "#d9d9d9");
	for (int hue = 0; hue < NR_HUES; hue++)
		fprintf(file, ".f%d { fill: hsl(%d, 92%%, %d%%) }\n", hue, 8 + 4 * hue,
			70 - hue + 3 * (hue % 3));
	fputs("</style>\n", file);
}

static double to_pixels(const struct graph *graph, uint64_t ns)
{
	return (double)ns * GRAPH_WIDTH / (double)(graph->stacks.root.total ?: 1);
}

static void count_rows(struct graph *graph)
{
	const struct frame *frame;

	for_each_path(frame, &graph->stacks.root) {
		if (frame->node.depth >= graph->rows && to_pixels(graph, frame->total) >= MIN_WIDTH)
			graph->rows = frame->node.depth + 1;
	}
}

static void put_modules(FILE *file, const struct stacks *stacks)
{
	const char *shown[4];
	size_t count = 0;

	for (uint32_t i = 0; i < stacks->nr_symbols && count < ARRAY_SIZE(shown); i++) {
		const struct ksled_func *func = stacks->symbols[i]->func;
		size_t seen = 0;

		while (func && seen < count && strcmp(shown[seen], func->module) != 0)
			seen++;
		if (!func || seen < count)
			continue;
		shown[count++] = func->module;
		put_text(file, count > 1 ? ", " : " of ");
		put_text(file, count < ARRAY_SIZE(shown) ? func->module : "...");
	}
}

/* The colours that are not functions'. Such frames are often too narrow for a name. */
static void put_legend(FILE *file, const struct stacks *stacks)
{
	int x = WIDTH - MARGIN;

	for (int kind = SYMBOL_INTERRUPTED; kind >= SYMBOL_SLEEPING; kind--) {
		const char *name = stacks->by_key[kind].name;

		if (!name)
			continue;
		x -= (int)((double)strlen(name) * GLYPH_WIDTH) + 2 * PADDING;
		fprintf(file, "<rect class=\"k%d\" x=\"%d\" y=\"15\" width=\"%.0f\" height=\"%d\"/>\n"
			"<text x=\"%d\" y=\"28\">%s</text>\n", kind, x,
			(double)strlen(name) * GLYPH_WIDTH + 2 * PADDING, ROW - 1, x + PADDING, name);
		x -= 2 * PADDING;
	}
}

static void put_head(const struct graph *graph)
{
	const struct stacks *stacks = &graph->stacks;
	const struct view *view = stacks->view;
	uint32_t height = TOP + graph->rows * ROW + MARGIN;
	FILE *file = graph->file;

	fprintf(file, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\"\n"
		" viewBox=\"0 0 %d %u\">\n", WIDTH, height, WIDTH, height);
	put_style(file);
	fprintf(file, "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		"<text id=\"heading\" x=\"%d\" y=\"28\">Flame graph", MARGIN);
	put_modules(file, stacks);

	fprintf(file, "</text>\n<text id=\"about\" x=\"%d\" y=\"48\">%s%s call%s, %s on Linux ",
		MARGIN, view->filter.narrowed || view->filter.min ? "Filtered to " : "",
		text_count(stacks->calls).s, plural(stacks->calls), text_ns(stacks->root.total).s);
	put_text(file, view->info->kernel);
	fputs(".", file);
	if (*stacks->gaps)
		fprintf(file, " <tspan>The trace has %s.</tspan>", stacks->gaps);
	fprintf(file, "</text>\n<text id=\"status\" x=\"%d\" y=\"%d\">%s</text>\n", MARGIN, TOP - 10,
		"Width is elapsed time, summed over all tasks. Callees are below their callers.");
	put_legend(file, stacks);
}

/* As much of the name and its mark as fits, if that is worth reading. */
static void put_label(FILE *file, const struct frame *frame, double x, uint32_t y, double width)
{
	int room = (int)((width - 2 * PADDING) / GLYPH_WIDTH), len;
	char *label;

	if (room < 4)
		return;
	len = asprintf(&label, "%s%s", frame->symbol->name, frame_mark(frame).s);
	must(len < 0 ? NULL : label);
	fprintf(file, "<text x=\"%.1f\" y=\"%u\">", x + PADDING, y + FONT + 2);
	put_escaped(file, label, len > room ? room - 1 : len);
	fputs(len > room ? "&#8230;</text>" : "</text>", file);
	free(label);
}

static void draw_frame(struct graph *graph, const struct frame *frame)
{
	uint64_t *start = &graph->starts[frame->node.depth];
	double x = MARGIN + to_pixels(graph, *start), width = to_pixels(graph, frame->total);
	uint32_t y = TOP + frame->node.depth * ROW;

	start[1] = *start;
	*start += frame->total;
	if (width < MIN_WIDTH)
		return;
	fprintf(graph->file, "<rect class=\"%s\" x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\"/>",
		symbol_class(frame->symbol).s, x, y, width, ROW - 1);
	put_label(graph->file, frame, x, y, width);
	fputc('\n', graph->file);
}

static void list_frame(yajl_gen json, const struct frame *frame)
{
	const uint64_t counts[] = { frame->left, frame->inferred, frame->untimed, frame->partial };

	yajl_gen_array_open(json);
	json_u64(json, frame->node.depth);
	json_u64(json, frame->symbol->index);
	json_u64(json, frame->total);
	json_u64(json, frame->calls);
	if (frame->left || frame->inferred || frame->untimed || frame->partial) {
		json_string(json, frame_mark(frame).s);
		for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
			json_u64(json, counts[i]);
	}
	yajl_gen_array_close(json);
}

/* [layout, symbols, frames], which the top of the script takes apart. */
static void put_data(struct graph *graph)
{
	const double layout[] = { WIDTH, MARGIN, TOP, ROW, FONT, PADDING, GLYPH_WIDTH, MIN_WIDTH };
	yajl_gen json = must(yajl_gen_alloc(NULL));
	const struct frame *frame;

	yajl_gen_config(json, yajl_gen_print_callback, put_escaped, graph->file);
	yajl_gen_array_open(json);
	yajl_gen_array_open(json);
	for (size_t i = 0; i < ARRAY_SIZE(layout); i++)
		yajl_gen_double(json, layout[i]);
	yajl_gen_array_close(json);

	yajl_gen_array_open(json);
	for (uint32_t i = 0; i < graph->stacks.nr_symbols; i++) {
		yajl_gen_array_open(json);
		json_string(json, graph->stacks.symbols[i]->name);
		json_string(json, symbol_class(graph->stacks.symbols[i]).s);
		yajl_gen_array_close(json);
	}
	yajl_gen_array_close(json);

	yajl_gen_array_open(json);
	for_each_path(frame, &graph->stacks.root)
		list_frame(json, frame);
	yajl_gen_array_close(json);
	yajl_gen_array_close(json);
	yajl_gen_free(json);
}

uint64_t export_flamegraph(struct view *view, struct outfile *out)
{
	struct graph graph = { .file = out->file };
	const struct frame *frame;

	stacks_init(&graph.stacks, view);
	graph.starts = zalloc(graph.stacks.paths.max_depth + 2, sizeof(*graph.starts));
	count_rows(&graph);

	put_head(&graph);
	fputs("<g id=\"frames\">\n", out->file);
	for_each_path(frame, &graph.stacks.root)
		draw_frame(&graph, frame);
	fputs("</g>\n<metadata id=\"data\">", out->file);
	put_data(&graph);
	fprintf(out->file, "</metadata>\n<script><![CDATA[\n%s]]></script>\n</svg>\n",
		flamegraph_script);
	outfile_check(out);

	free(graph.starts);
	stacks_uninit(&graph.stacks);
	return graph.stacks.calls;
}
