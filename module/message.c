// SPDX-License-Identifier: GPL-2.0
/* Put a module's own data into the trace: markers, and XRay's events. */
#include <linux/export.h>
#include <linux/uaccess.h>

#include "filter.h"
#include "ksled_api.h"
#include "message.h"
#include "ring.h"

void ksled_message_enable(bool on)
{
	if (on)
		static_branch_enable(&ksled_marking);
	else
		static_branch_disable(&ksled_marking);
}

/* XRay's builtins take any pointer, so @data is not trusted to be there. */
void ksled_message_write(u32 what, u64 value, const void *data, size_t size)
{
	struct ksled_message message = {
		.value = value,
		.size_bytes = min_t(size_t, size, U32_MAX),
		.kept_bytes = min_t(size_t, size, KSLED_MESSAGE_BYTES),
	};

	if (copy_from_kernel_nofault(message.bytes, data, message.kept_bytes))
		message.kept_bytes = 0;

	preempt_disable_notrace();
	if (ksled_filter_takes_current())
		ksled_ring_write(what, 0, &message,
				 offsetof(struct ksled_message, bytes) + message.kept_bytes);
	preempt_enable_notrace();
}

void __ksled_mark(const char *label, u64 value)
{
	/* A caller can be preempted after the branch, and outlast the recording. */
	preempt_disable_notrace();
	if (static_branch_likely(&ksled_marking))
		ksled_message_write(ksled_what(KSLED_EV_MARK, 0), value, label,
				    label ? strlen(label) : 0);
	preempt_enable_notrace();
}
EXPORT_SYMBOL_GPL(__ksled_mark);

DEFINE_STATIC_KEY_FALSE(ksled_marking);
EXPORT_SYMBOL_GPL(ksled_marking);
