// SPDX-License-Identifier: GPL-2.0
/* What ksled why prints: rows for scripts; and for people a ranked answer, and then the chain. */
#include "view/waker.h"
#include "why.h"

#define MAX_ANSWERS	5
/* People are shown no line of less than this share of the time. */
#define MIN_PERCENT	1

static const char * const state_names[] = { "running", "runnable", "blocked", "unknown" };

/* Each row gets what it adds to the sum, so that rounding cannot change that. */
static void print_rows(const struct why *why)
{
	static const struct column columns[] = {
		{ "pid" }, { "comm" }, { "context" }, { "module" }, { "function" }, { "state" },
		{ "ns" }, { "place" }, { "cause" }, {}
	};
	const struct link **rows = chain_children(&why->chain.rows), *row;
	struct table *table = table_new(why->view->format, columns);
	uint64_t sum = 0;

	for (size_t i = 0; (row = rows[i]); i++) {
		table_number(table, row->pid);
		table_text(table, row->comm);
		table_text(table, ksled_context_name(row->context));
		table_text(table, row->func ? row->func->module : "");
		table_text(table, row->func ? row->func->name : "");
		table_text(table, state_names[row->state]);
		table_number(table,
			     view_ns(why->view, sum + row->cycles) - view_ns(why->view, sum));
		table_text(table, row->place);
		table_text(table, row->cause);
		sum += row->cycles;
	}
	table_finish(table);
	free(rows);
}

static bool is_shown(const struct why *why, uint64_t cycles)
{
	return cycles >= why->chain.root.cycles / 100 * MIN_PERCENT;
}

static struct label name_of(const struct link *link)
{
	return link->func ? func_label(link->func, false) : (struct label){ "untraced code" };
}

static void add_place(struct phrase *text, const struct link *link)
{
	if (*link->place && (!link->func || !waker_names(link->place, link->func)))
		phrase_add(text, " ", "in %s", link->place);
}

static void describe(struct phrase *text, const struct link *link)
{
	if (link->kind == LINK_WAIT) {
		phrase_add(text, "", "%s waits", name_of(link).s);
		add_place(text, link);
		phrase_add(text, " ", "for %s", link->cause);
	} else if (link->state == STATE_RUNNING) {
		phrase_add(text, "", "in %s", name_of(link).s);
		if (link->kind == LINK_BRANCH && link->context != KSLED_CTX_TASK)
			phrase_add(text, " ", "[%s]", ksled_context_name(link->context));
	} else if (link->state == STATE_RUNNABLE) {
		phrase_add(text, "", "waiting for a CPU in %s", name_of(link).s);
		if (*link->cause)
			phrase_add(text, " ", "while %s ran", link->cause);
	} else if (link->state == STATE_BLOCKED) {
		phrase_add(text, "", "blocked in %s", name_of(link).s);
		add_place(text, link);
		phrase_add(text, " ", "until %s", link->cause);
	} else {
		phrase_add(text, "", "unknown");
		if (link->func)
			phrase_add(text, " ", "in %s", name_of(link).s);
	}
}

static void print_line(const struct why *why, struct table *table, uint64_t cycles,
		       const char *text)
{
	table_text(table, text_percent(cycles, why->chain.root.cycles).s);
	table_ns(table, view_ns(why->view, cycles), "");
	table_text(table, text);
}

/* Those links where the path stays: all but waits, and what lies below a branch. */
// NOLINTNEXTLINE(misc-no-recursion)
static void rank(const struct link *parent, const struct link **best)
{
	for (const struct link *link = parent->first; link; link = link->next) {
		size_t at = MAX_ANSWERS;

		if (link->kind == LINK_WAIT) {
			rank(link, best);
			continue;
		}
		/* The array has a spare element, for the one that drops out. */
		for (; at && (!best[at - 1] || chain_longest_first(&link, &best[at - 1]) < 0); at--)
			best[at] = best[at - 1];
		best[at] = link;
	}
}

static void print_answer(const struct why *why, struct table *table, const struct link *link)
{
	const struct link **inside = chain_children(link), *wait = link->parent;
	struct phrase text = {};

	describe(&text, link);
	if (inside[0] && inside[0]->func != link->func && inside[0]->cycles > link->cycles / 2)
		phrase_add(&text, " ", "(mostly %s)", name_of(inside[0]).s);

	/* A task that is blocked is below its own wait. */
	if (link->state == STATE_BLOCKED)
		wait = wait->parent;
	while (wait->parent && wait->parent->parent)
		wait = wait->parent;
	if (wait->parent)
		phrase_add(&text, " ", "on %s, which %s waited for", link->comm, name_of(wait).s);
	print_line(why, table, link->cycles, text.s);
	free(text.s);
	free(inside);
}

/* Whether the links below say no more than this one does. */
static bool says_it_all(const struct link *link)
{
	const struct link *only = link->first && !link->first->next ? link->first : NULL;

	return link->kind == LINK_BRANCH && only && only->func == link->func;
}

// NOLINTNEXTLINE(misc-no-recursion)
static void print_chain(const struct why *why, struct table *table, const struct link *parent,
			int depth)
{
	const struct link **children = chain_children(parent), *link;
	uint64_t rest = parent->cycles;
	struct phrase text = {};

	for (size_t i = 0; (link = children[i]) && is_shown(why, link->cycles); i++) {
		text = (struct phrase){};
		phrase_add(&text, "", "%*s", 2 * depth, "");
		if (link->state == STATE_BLOCKED && link->kind == LINK_LEAF)
			phrase_add(&text, "", "blocked");
		else
			describe(&text, link);
		if (parent->kind == LINK_BRANCH && parent->func == link->func)
			phrase_add(&text, " ", "itself");
		print_line(why, table, link->cycles, text.s);
		free(text.s);
		rest -= link->cycles;
		if (!says_it_all(link))
			print_chain(why, table, link, depth + 1);
	}
	if (rest && rest < parent->cycles && is_shown(why, rest)) {
		text = (struct phrase){};
		phrase_add(&text, "", "%*sin smaller parts", 2 * depth, "");
		print_line(why, table, rest, text.s);
		free(text.s);
	}
	free(children);
}

static struct table *start_table(const char *title)
{
	static struct column columns[] = {
		{ NULL, "SHARE", COLUMN_RIGHT, 5 }, { NULL, "TIME", COLUMN_RIGHT, 8 }, {}, {}
	};

	columns[2].title = title;
	return table_new(FORMAT_TABLE, columns);
}

void why_print(const struct why *why, const char *title)
{
	const struct link *best[MAX_ANSWERS + 1] = {};
	uint64_t rest = why->chain.root.cycles;
	struct table *table;

	if (why->view->format != FORMAT_TABLE) {
		print_rows(why);
		return;
	}
	if (!rest)
		return;

	table = start_table("WHY");
	rank(&why->chain.root, best);
	for (size_t i = 0; i < MAX_ANSWERS && best[i]; i++) {
		if (i && !is_shown(why, best[i]->cycles))
			break;
		print_answer(why, table, best[i]);
		rest -= best[i]->cycles;
	}
	if (rest)
		print_line(why, table, rest, "in smaller parts");
	table_finish(table);

	putchar('\n');
	table = start_table("CHAIN");
	print_line(why, table, why->chain.root.cycles, title);
	print_chain(why, table, &why->chain.root, 1);
	table_finish(table);
}
