// SPDX-License-Identifier: GPL-2.0
/*
 * The code is read from the kernel, since the kernel's own has no file on most machines. It
 * is read as the recording starts, since a module whose init fails is gone by the end.
 */
#include <errno.h>
#include <sys/ioctl.h>

#include "array.h"
#include "capture.h"
#include "lift.h"

/* A function's cold parts are counted among its instructions, but not its traps and sleds. */
#define BATCH_INSTRUCTIONS	(KSLED_MAX_LISTING / 16)
#define SPARE_INSTRUCTIONS	8
/* A chunk of a trace has 64 MiB at the most. */
#define ATTACHMENT_OPS		(1U << 20)

static void add_body(struct capture *capture, const struct ksled_instruction *list, size_t count)
{
	struct op *ops = capture->ops + capture->nr_ops;
	struct body body = { list->function, capture->nr_ops, .frame_bytes = code_lift(ops, list, count) };

	body.nr_ops = code_slice(ops, count);
	capture->nr_ops += body.nr_ops;
	capture->bodies = make_room(capture->bodies, capture->nr_bodies, sizeof(body));
	capture->bodies[capture->nr_bodies++] = body;
}

/* Add as many of @ids as make one batch, and return their number. */
static size_t add_batch(struct capture *capture, int fd, const uint32_t *ids, size_t count)
{
	const struct ksled_mod *mod = capture->mod;
	struct ksled_listing request = { { mod->id, .functions = (uintptr_t)ids } };
	struct ksled_instruction *list;

	while (request.selection.count < count && request.count < BATCH_INSTRUCTIONS)
		request.count += SPARE_INSTRUCTIONS + ksled_mod_func(mod, ids[request.selection.count++] -
									    ksled_mod_func(mod, 0)->id)->instructions;
	list = zalloc(request.count, sizeof(*list));
	request.element_bytes = sizeof(*list);
	request.instructions = (uintptr_t)list;

	/* A load that is gone already makes no calls. */
	if (ioctl(fd, KSLED_IOC_GET_CODE, &request)) {
		if (errno != ESTALE)
			warn("warning: cannot read the code of %s, to place its errors", mod->name);
		request.count = 0;
	}
	capture->ops = must(reallocarray(capture->ops, capture->nr_ops + request.count + 1, sizeof(struct op)));
	for (size_t first = 0, end = 0; first < request.count; first = end) {
		while (end < request.count && list[end].function == list[first].function)
			end++;
		add_body(capture, list + first, end - first);
	}
	free(list);
	return request.selection.count;
}

static int attach(struct ksled_recording *recording, struct capture *capture,
		  const struct module_search *where)
{
	struct code_header header = { CODE_VERSION, capture->nr_bodies, capture->nr_ops };
	size_t string_bytes, bytes;
	char *strings, *data;
	FILE *out;
	int ret;

	capture->strings = must(open_memstream(&strings, &string_bytes));
	fputc('\0', capture->strings);
	if (where)
		module_search(where, capture->mod, code_find_lines, capture);
	fclose(capture->strings);

	out = must(open_memstream(&data, &bytes));
	fwrite(&header, sizeof(header), 1, out);
	fwrite(capture->bodies, sizeof(struct body), capture->nr_bodies, out);
	fwrite(capture->ops, sizeof(struct op), capture->nr_ops, out);
	fwrite(must(strings), 1, string_bytes, out);
	fclose(out);
	ret = ksled_recording_attach(recording, ATTACHED_CODE, must(data), bytes);
	free(strings);
	free(data);
	return ret;
}

int code_capture(struct ksled_recording *recording, struct ksled_device *device,
		 const struct ksled_mod *mod, const uint32_t *ids, size_t count,
		 const struct module_search *where)
{
	int ret = 0;

	for (size_t done = 0; !ret && done < count;) {
		struct capture capture = { mod };

		while (done < count && capture.nr_ops < ATTACHMENT_OPS)
			done += add_batch(&capture, ksled_device_fd(device), ids + done, count - done);
		if (capture.nr_bodies)
			ret = attach(recording, &capture, where);
		free(capture.bodies);
		free(capture.ops);
	}
	return ret;
}
