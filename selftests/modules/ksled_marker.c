// SPDX-License-Identifier: GPL-2.0
/*
 * Call ksled_mark() with the text that is written to a parameter:
 *
 *	say	In a call of marker_say().
 *	shout	In a hardirq.
 *	mumble	With a label that cannot be read instead.
 *
 * A marker's value is "evaluated", which counts the times that one was.
 */
#include <linux/irq_work.h>
#include <linux/module.h>

#include "../../module/sdk/ksled_api.h"

static unsigned int evaluated;
module_param(evaluated, uint, 0600);

static const char *shouted;

static __attribute__((__noipa__)) int marker_say(const char *text, const struct kernel_param *param)
{
	ksled_mark(text, ++evaluated);
	return 0;
}

static void marker_interrupt(struct irq_work *work)
{
	ksled_mark(shouted, ++evaluated);
}

static int marker_shout(const char *text, const struct kernel_param *param)
{
	static struct irq_work work = IRQ_WORK_INIT_HARD(marker_interrupt);

	shouted = text;
	irq_work_queue(&work);
	irq_work_sync(&work);
	return 0;
}

static int marker_mumble(const char *text, const struct kernel_param *param)
{
	ksled_mark(NULL, ++evaluated);
	return 0;
}

static const struct kernel_param_ops say_ops = { .set = marker_say };
static const struct kernel_param_ops shout_ops = { .set = marker_shout };
static const struct kernel_param_ops mumble_ops = { .set = marker_mumble };

module_param_cb(say, &say_ops, NULL, 0200);
module_param_cb(shout, &shout_ops, NULL, 0200);
module_param_cb(mumble, &mumble_ops, NULL, 0200);

MODULE_DESCRIPTION("Markers for ksled's tests");
MODULE_LICENSE("GPL");
