// SPDX-License-Identifier: GPL-2.0
/* Giving a recording's functions their triggers, values and conditions. */
#include <search.h>

#include "control/recording.h"
#include "file/expression.h"

ASSERT_SAME(KSLED_CAUSE_SLOW, KSLED_TRIGGER_SLOW);
ASSERT_SAME(KSLED_CAUSE_ERROR32, KSLED_TRIGGER_ERROR32);
ASSERT_SAME(KSLED_CAUSE_ERROR64, KSLED_TRIGGER_ERROR64);
ASSERT_SAME(KSLED_CAUSE_STUCK, KSLED_TRIGGER_STUCK);

/* The payload of an expression's chunk. Functions that have the same one share its tag. */
struct stored {
	u32 tag;
	size_t bytes;
	char payload[];
};

static int arm(struct ksled_recording *rec, const struct ksled_func *func, unsigned long request,
	       const void *rule)
{
	bool is_trigger = request == KSLED_IOC_ADD_TRIGGER;
	const char *what = is_trigger ? "trigger" : "value";

	/* A load that is gone already has no calls to miss. */
	if (!ioctl(rec->session.device->fd, request, rule) || errno == ESTALE) {
		((struct func *)to_func(func))->has_rule = true;
		return 0;
	}
	if (errno == ENOSPC)
		return fail(ENOSPC, "%s can have %d %ss at the most", func->name,
			    is_trigger ? KSLED_MAX_TRIGGERS : KSLED_MAX_FETCHES, what);
	return fail_errno("cannot put a %s on %s", what, func->name);
}

int ksled_recording_add_trigger(struct ksled_recording *rec, const struct ksled_func *func,
				uint32_t causes, uint64_t min_cycles)
{
	return arm(rec, func, KSLED_IOC_ADD_TRIGGER, &(struct ksled_trigger){ func->id, causes, min_cycles });
}

int ksled_recording_add_errno_trigger(struct ksled_recording *rec, const struct ksled_func *func,
				      uint32_t causes, int error)
{
	return arm(rec, func, KSLED_IOC_ADD_TRIGGER, &(struct ksled_trigger){ func->id, causes, 0, error });
}

static int compare_stored(const void *a, const void *b)
{
	const struct stored *x = a, *y = b;

	return compare_u64(x->bytes, y->bytes) ?: memcmp(x->payload, y->payload, x->bytes);
}

/* This takes @stored over. Returns its tag. */
static int store_once(struct ksled_recording *rec, struct stored *stored)
{
	struct stored **found = tsearch(stored, &rec->expressions, compare_stored);
	int err;

	if (!found || *found != stored) {
		free(stored);
		return found ? (int)(*found)->tag : fail_nomem();
	}
	stored->tag = rec->nr_expressions;
	err = stored->tag > UINT16_MAX ? fail(ENOSPC, "a recording has too many kinds of value") :
	      ksled__writer_add(rec->writer, CHUNK_EXPRESSION, stored->tag, stored->payload, stored->bytes);
	if (!err)
		return (int)rec->nr_expressions++;
	tdelete(stored, &rec->expressions, compare_stored);
	free(stored);
	return err;
}

static int tag_for(struct ksled_recording *rec, const struct ksled_value_config *config)
{
	struct stored *stored;
	void *payload;
	size_t bytes;
	int err;

	if (!config->expr || config->kind > KSLED_VAL_STRING ||
	    (config->kind == KSLED_VAL_STRING) != !!(config->fetch->flags & KSLED_FETCH_STRING))
		return fail(EINVAL, "a value needs a name, and the kind that its fetch reads");
	err = ksled__expression_pack(config, &payload, &bytes);
	if (err)
		return err;
	stored = malloc(sizeof(*stored) + bytes);
	if (stored) {
		stored->bytes = bytes;
		memcpy(stored->payload, payload, bytes);
	}
	free(payload);
	return stored ? store_once(rec, stored) : fail_nomem();
}

int ksled_recording_add_value(struct ksled_recording *rec, const struct ksled_func *func,
			      const struct ksled_value_config *given)
{
	struct ksled_value_config config;
	struct ksled_fetch fetch;
	int ret = import_struct(&config, given);

	if (ret)
		return ret;
	if (!config.fetch)
		return fail(EINVAL, "a value needs a fetch");
	ret = config.fetch->test ? 0 : tag_for(rec, &config);
	if (ret < 0)
		return ret;

	fetch = *config.fetch;
	fetch.function = func->id;
	fetch.tag = ret;
	return arm(rec, func, KSLED_IOC_ADD_FETCH, &fetch);
}
