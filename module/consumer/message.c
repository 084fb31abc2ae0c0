// SPDX-License-Identifier: GPL-2.0
/* Put a module's own data into the trace: markers, and XRay's events. */
#include <linux/export.h>
#include <linux/uaccess.h>

#include "gate.h"
#include "sdk/ksled_api.h"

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

void __ksled_mark(const char *label, u64 value)
{
	message_write(ksled_what(KSLED_EV_MARK, 0), value, label, label ? strlen(label) : 0);
}
EXPORT_SYMBOL_GPL(__ksled_mark);

DEFINE_STATIC_KEY_FALSE(ksled_marking);
EXPORT_SYMBOL_GPL(ksled_marking);
