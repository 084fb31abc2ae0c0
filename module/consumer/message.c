// SPDX-License-Identifier: GPL-2.0
/* Put a module's own words into the trace: markers, XRay's events, tracepoints and what it logs. */
#include <linux/ctype.h>
#include <linux/export.h>
#include <linux/uaccess.h>

#include "gate.h"
#include "runtime/done.h"
#include "sdk/ksled_api.h"

/* A run of fewer bytes is more often a list of small numbers. */
#define MIN_DUMP_DIGITS	16

/* What ksled_event in sdk/kbuild/sleds.S has pushed. */
struct event_operands {
	u64 type;
	const void *data;
	size_t size;
};

/* XRay's builtins take any pointer, so @data is not trusted to be there. */
static void message_write(u32 what, u64 value, const void *data, size_t size)
{
	struct ksled_message message = {
		.value = value,
		.size_bytes = min_t(size_t, size, U32_MAX),
		.kept_bytes = min_t(size_t, size, KSLED_MESSAGE_BYTES),
	};
	unsigned long irqs = ksled_mute_begin();
	struct ksled_tracer *tracer;

	if (copy_from_kernel_nofault(message.bytes, data, message.kept_bytes))
		message.kept_bytes = 0;
	ksled_mute_end(irqs);

	preempt_disable_notrace();
	tracer = ksled_tracer_here();
	if (tracer && ksled_gate_is_open(tracer))
		ksled_ring_write(what, 0, &message,
				 offsetof(struct ksled_message, bytes) + message.kept_bytes);
	preempt_enable_notrace();
}

asmlinkage void ksled_message_event(u32 what, const struct ksled_regs *regs)
{
	const struct event_operands *event = (const void *)(regs + 1);

	if (what >> 24 != KSLED_EV_NONE)
		message_write(what, event->type, event->data, event->size);
}

/* A dump of registers has addresses, which a trace must not. One may be cut short by @len. */
static void hide_addresses(char *text, size_t len)
{
	size_t start, end;

	for (start = 0; start < len; start = end + 1) {
		for (end = start; end < len && isxdigit(text[end]); end++)
			;
		if (end - start >= (end == len ? 4 : 16) && (text[start] | 0x20) == 'f' &&
		    (text[start + 1] | 0x20) == 'f')
			while (start < end)
				text[start++] = 'x';
	}
}

/* So can a dump of bytes, such as that of the code around a warning: "48 c7 c7 <0f> 0b". */
static void hide_bytes(char *text, size_t len)
{
	size_t start, end, digits;

	for (start = 0; start < len; start = end + 1) {
		for (end = start, digits = 0; end < len; end++) {
			if (text[end] == '<' || text[end] == '>' || text[end] == ' ')
				continue;
			if (!isxdigit(text[end]) || !isxdigit(text[end + 1]) || isalnum(text[end + 2]) ||
			    (end && isalnum(text[end - 1])))
				break;
			digits += 2;
			end++;
		}
		for (; digits >= MIN_DUMP_DIGITS && start < end; start++)
			text[start] = isxdigit(text[start]) ? 'x' : text[start];
	}
}

static noinline void log_write(const char *text, size_t len)
{
	size_t i, kept = min_t(size_t, len, KSLED_LOG_BYTES);
	char copy[KSLED_LOG_BYTES + 1];

	for (i = 0; i < kept; i++)
		copy[i] = READ_ONCE(text[i]);
	copy[kept] = '\0';
	hide_bytes(copy, kept);
	hide_addresses(copy, kept < len ? kept : kept + 1);
	ksled_ring_write(ksled_what(KSLED_EV_LOG, len & KSLED_MAX_ID), 0, copy, kept + 1);
}

/* Only a reader can tell for sure whether a call is open, but most messages are far from any. */
void ksled_message_log(struct ksled_recording *rec, const char *text, size_t len)
{
	struct ksled_tracer *tracer;

	preempt_disable_notrace();
	tracer = ksled_tracer_here();
	if (tracer && ksled_done_is_pending(rec) && ksled_gate_is_open(tracer))
		log_write(text, len - (len && text[len - 1] == '\n'));
	preempt_enable_notrace();
}

void ksled_message_tracepoint(u32 id, const void *record, u32 bytes)
{
	struct ksled_tracer *tracer;

	preempt_disable_notrace();
	tracer = ksled_tracer_here();
	if (tracer && ksled_gate_is_open(tracer))
		ksled_ring_write(ksled_what(KSLED_EV_TRACEPOINT, id), 0, record, bytes);
	preempt_enable_notrace();
}

void __ksled_mark(const char *label, u64 value)
{
	message_write(ksled_what(KSLED_EV_MARK, 0), value, label, label ? strlen(label) : 0);
}
EXPORT_SYMBOL_GPL(__ksled_mark);

DEFINE_STATIC_KEY_FALSE(ksled_marking);
EXPORT_SYMBOL_GPL(ksled_marking);
