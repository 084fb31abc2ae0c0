// SPDX-License-Identifier: GPL-2.0
/*
 * Prove from its code that a function has no arguments on the stack, wherever that code is.
 *
 * Types could tell the same. But many modules have none, and a wrong word from userspace
 * would then corrupt the kernel's memory.
 */
#include <linux/hash.h>
#include <linux/slab.h>

#include "base/kernel.h"
#include "proof.h"
#include "text/module/module.h"
#include "text/vmlinux/vmlinux.h"
#include "text/walk.h"

#define KNOWN_BITS	10

/* A source that a walk has led into. */
struct visited {
	struct list_head node;
	struct ksled_source source;
	struct ksled_landmarks marks;
};

/**
 * struct ksled_prover - what a run of proofs shares, while it holds ksled_lock
 * @walk: Through the present target.
 * @visited: The sources so far.
 * @missing: Code whose source the walk needs and lacks, or 0.
 * @known: Results, by a hash of the target.
 */
struct ksled_prover {
	struct ksled_walk walk;
	struct list_head visited;
	unsigned long missing;
	struct known {
		unsigned long dest;
		enum ksled_proof proof;
	} known[1 << KNOWN_BITS];
};

/* The kernel or the module that has the code at @addr. */
int ksled_source_at(unsigned long addr, struct ksled_source *source)
{
	if (!ksled_module_at(addr, source))
		return 0;
	return ksled_vmlinux_find(source) ?: source->ops->contains(source, addr) ? 0 : -ENOENT;
}

static const struct ksled_landmarks *prover_landmarks(struct ksled_walk *walk, unsigned long addr)
{
	struct ksled_prover *prover = container_of(walk, struct ksled_prover, walk);
	struct visited *visited;

	list_for_each_entry(visited, &prover->visited, node)
		if (visited->source.ops->contains(&visited->source, addr))
			return &visited->marks;
	prover->missing = addr;
	return NULL;
}

/* A module's landmarks need a lock that must not be taken during a walk. */
static int prover_visit(struct ksled_prover *prover, unsigned long addr)
{
	struct ksled_source source;
	struct visited *visited;
	int err = ksled_source_at(addr, &source);

	if (err)
		return err;
	visited = kzalloc(sizeof(*visited), GFP_KERNEL);
	if (!visited)
		return -ENOMEM;
	visited->source = source;
	list_add(&visited->node, &prover->visited);
	return ksled_landmarks_read(&visited->marks, &source);
}

/* Returns an &enum ksled_proof, or -ENOMEM. *@result starts as NULL, and is for the next call. */
int ksled_prove(struct ksled_prover **result, unsigned long dest)
{
	struct ksled_prover *prover = *result;
	struct known *known;
	bool proven;
	int err = 0;

	if (!prover) {
		prover = kvzalloc(sizeof(*prover), GFP_KERNEL);
		if (!prover)
			return -ENOMEM;
		prover->walk.landmarks = prover_landmarks;
		INIT_LIST_HEAD(&prover->visited);
		*result = prover;
	}
	known = &prover->known[hash_long(dest, KNOWN_BITS)];
	if (known->dest == dest)
		return known->proof;

	do {
		prover->missing = 0;
		ksled_kprobes_lock();
		proven = ksled_walk_takes_no_stack(&prover->walk, dest);
		ksled_kprobes_unlock();
		if (prover->missing)
			err = prover_visit(prover, prover->missing);
	} while (prover->missing && !err);
	if (err && err != -ENOENT)
		return err;

	*known = (struct known) { dest, proven ? KSLED_PROOF_NO_STACK : KSLED_PROOF_FAILED };
	return known->proof;
}

void ksled_prover_free(struct ksled_prover *prover)
{
	struct visited *visited, *next;

	if (!prover)
		return;
	list_for_each_entry_safe(visited, next, &prover->visited, node) {
		ksled_landmarks_free(&visited->marks);
		kfree(visited);
	}
	kvfree(prover);
}
