// SPDX-License-Identifier: GPL-2.0
/* /dev/ksled: check who is calling and what they pass, and hand it on. */
#include <linux/miscdevice.h>
#include <linux/nospec.h>
#include <linux/poll.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#include <asm/tsc.h>

#include "base/kernel.h"
#include "base/util.h"
#include "consumer/calibrate.h"
#include "consumer/counts.h"
#include "consumer/gate.h"
#include "consumer/profile.h"
#include "device.h"
#include "loader.h"
#include "patch/linger.h"
#include "patch/select.h"
#include "patch/stranded.h"
#include "patch/stub.h"
#include "recording.h"
#include "runtime/census.h"
#include "runtime/task.h"
#include "runtime/wake.h"
#include "table.h"
#include "text/listing.h"

/* Far more than any module has functions or sleds. */
#define MAX_WORDS	(1 << 20)
#define READABLE	(EPOLLIN | EPOLLRDNORM)

union ioctl_arg {
	struct ksled_info info;
	struct ksled_attach attach;
	struct ksled_module module;
	struct ksled_table table;
	struct ksled_config config;
	struct ksled_selection selection;
	struct ksled_resume resume;
	struct ksled_stats stats;
	struct ksled_stranded stranded;
	struct ksled_task_filter filter;
	struct ksled_trigger trigger;
	struct ksled_cost cost;
	struct ksled_counts counts;
	struct ksled_counter counter;
	struct ksled_wait wait;
	struct ksled_cut cut;
	struct ksled_release release;
	struct ksled_clock_request clock;
	struct ksled_fetch fetch;
	struct ksled_tracepoint tracepoint;
	struct ksled_listing listing;
};

static struct ksled_triggers *triggers_of(struct ksled_client *client)
{
	return &ksled_tracer_of(client->recording)->triggers;
}

static int ioctl_get_info(struct ksled_client *client, union ioctl_arg *arg)
{
	arg->info = (struct ksled_info) {
		.version = KSLED_ABI_VERSION,
		.flags = (check_tsc_unstable() ? KSLED_INFO_TSC_UNSTABLE : 0) |
			 (ksled_task_is_in_namespace() ? KSLED_INFO_PID_NS : 0),
		.nr_cpus = nr_cpu_ids,
		.tsc_khz = tsc_khz,
		.max_sleds = KSLED_MAX_SLEDS,
		.nr_stranded = ksled_stranded_count(),
		.missed_loads = client->missed_loads,
	};
	ksled_recording_describe(&arg->info);
	ksled_linger_describe(&arg->info);
	return 0;
}

static int ioctl_attach(struct ksled_client *client, union ioctl_arg *arg)
{
	return ksled_loader_attach(client, &arg->attach);
}

static int ioctl_get_module(struct ksled_client *client, union ioctl_arg *arg)
{
	return ksled_table_describe(client, &arg->module);
}

static int ioctl_get_table(struct ksled_client *client, union ioctl_arg *arg)
{
	return ksled_table_read(client, &arg->table);
}

static int ioctl_configure(struct ksled_client *client, union ioctl_arg *arg)
{
	return ksled_client_configure(client, &arg->config);
}

/* NULL for an empty array. */
static u32 *copy_words(u64 user, u32 count)
{
	if (!count != !user)
		return ERR_PTR(-EINVAL);
	if (count > MAX_WORDS)
		return ERR_PTR(-E2BIG);
	return count ? vmemdup_user(u64_to_user_ptr(user), count * sizeof(u32)) : NULL;
}

/* Make @funcs, which is empty, the set of the functions of @load that @request chooses. */
static int choose(const struct ksled_load *load, const struct ksled_selection *request,
		  const u32 *ids, unsigned long *funcs)
{
	struct ksled_text *text = load->text;
	u32 i;
	int err;

	if (!ids)
		bitmap_set(funcs, 0, text->nr_funcs);
	for (i = 0; i < request->count; i++) {
		if (ids[i] - load->first_function >= text->nr_funcs)
			return -EINVAL;
		__set_bit(ids[i] - load->first_function, funcs);
	}
	if (!request->threshold)
		return 0;

	err = ksled_text_decode(text, funcs);
	for (i = 0; i < text->nr_funcs; i++)
		if (text->funcs[i].instructions < request->threshold &&
		    !(text->funcs[i].flags & (KSLED_FUNC_LOOP | KSLED_FUNC_ALWAYS)))
			__clear_bit(i, funcs);
	return err;
}

/* What an ioctl does to some functions of a load. NULL stands for all of them. */
typedef int (*change_fn)(struct ksled_load *load, const unsigned long *funcs);

static int change_patch(struct ksled_load *load, const unsigned long *funcs)
{
	int err = load->text->gone ? -ESTALE : ksled_client_record_all(load->client);

	err = err ?: ksled_select_add(load->recorded, funcs);
	/* A load that is being held has made no call yet. */
	if (!err && !(load->flags & KSLED_MODULE_WAITING))
		ksled_census_mark(load->client->recording, KSLED_CENSUS_WIDER);
	return err;
}

static int change_count(struct ksled_load *load, const unsigned long *funcs)
{
	return ksled_load_counted(load) ? ksled_select_add(load->counted, funcs) : -ENOMEM;
}

static int take_away(struct ksled_load *load, struct ksled_owner *owner, const unsigned long *funcs)
{
	return owner ? ksled_select_remove(owner, funcs) : load->text->gone ? -ESTALE : 0;
}

static int change_unpatch(struct ksled_load *load, const unsigned long *funcs)
{
	return take_away(load, load->recorded, funcs);
}

static int change_uncount(struct ksled_load *load, const unsigned long *funcs)
{
	return take_away(load, load->counted, funcs);
}

static int change_decode(struct ksled_load *load, const unsigned long *funcs)
{
	return ksled_text_decode(load->text, funcs);
}

static int change_add_roots(struct ksled_load *load, const unsigned long *funcs)
{
	return ksled_load_recorded(load) ? ksled_gate_add_roots(load->recorded, funcs) : -ENOMEM;
}

/* Some functions of a load, or all of them if @funcs is NULL. */
struct selection {
	struct ksled_load *load;
	unsigned long *funcs;
};

static void selection_put(struct selection *chosen)
{
	mutex_unlock(&ksled_lock);
	bitmap_free(chosen->funcs);
}

/* Make the set that @request chooses. If this succeeds it holds ksled_lock, until selection_put(). */
static int selection_get(struct selection *chosen, struct ksled_client *client,
			 const struct ksled_selection *request, bool takes_threshold)
{
	u32 *ids;
	int err;

	if (request->flags != (request->count ? 0 : KSLED_SELECT_ALL))
		return -EINVAL;
	ids = copy_words(request->functions, request->count);
	if (IS_ERR(ids))
		return PTR_ERR(ids);

	mutex_lock(&ksled_lock);
	*chosen = (struct selection) { ksled_client_load(client, request->module) };
	err = !chosen->load ? -ENOENT : !takes_threshold && request->threshold ? -EINVAL : 0;
	/* Every function is passed on as NULL, so that to remove them all needs no memory. */
	if (!err && (ids || request->threshold)) {
		chosen->funcs = ksled_text_new_set(chosen->load->text);
		err = chosen->funcs ? choose(chosen->load, request, ids, chosen->funcs) : -ENOMEM;
	}
	kvfree(ids);
	if (err)
		selection_put(chosen);
	return err;
}

static int change_selection(struct ksled_client *client, const struct ksled_selection *request,
			    change_fn change)
{
	struct selection chosen;
	int err = selection_get(&chosen, client, request, change == change_patch || change == change_count);

	if (err)
		return err;
	err = change(chosen.load, chosen.funcs);
	selection_put(&chosen);
	return err;
}

static int ioctl_get_code(struct ksled_client *client, union ioctl_arg *arg)
{
	struct ksled_listing *request = &arg->listing;
	struct ksled_instruction *list;
	struct selection chosen;
	int err;

	if (!request->element_bytes || request->element_bytes > KSLED_MAX_ELEMENT_BYTES)
		return -EINVAL;
	if (request->count > KSLED_MAX_LISTING)
		return -E2BIG;
	list = kvmalloc_array(request->count, sizeof(*list), GFP_KERNEL);
	err = list ? selection_get(&chosen, client, &request->selection, false) : -ENOMEM;
	if (!err) {
		/* A text of callees has no code of its own. */
		err = chosen.load->text->caller ? -EINVAL :
		      ksled_listing_make(chosen.load->text, chosen.funcs, chosen.load->first_function,
					 list, &request->count);
		selection_put(&chosen);
	}
	err = err ?: ksled_copy_elements(u64_to_user_ptr(request->instructions), request->element_bytes,
					 list, sizeof(*list), request->count);
	kvfree(list);
	return err;
}

static int ioctl_patch(struct ksled_client *client, union ioctl_arg *arg)
{
	return change_selection(client, &arg->selection, change_patch);
}

static int ioctl_unpatch(struct ksled_client *client, union ioctl_arg *arg)
{
	return change_selection(client, &arg->selection, change_unpatch);
}

static int ioctl_decode(struct ksled_client *client, union ioctl_arg *arg)
{
	return change_selection(client, &arg->selection, change_decode);
}

static int ioctl_add_roots(struct ksled_client *client, union ioctl_arg *arg)
{
	return change_selection(client, &arg->selection, change_add_roots);
}

static int ioctl_find_callees(struct ksled_client *client, union ioctl_arg *arg)
{
	return change_selection(client, &arg->selection, ksled_load_find_callees);
}

static int ioctl_resume(struct ksled_client *client, union ioctl_arg *arg)
{
	struct ksled_load *load = ksled_client_load(client, arg->resume.module);

	if (arg->resume.flags)
		return -EINVAL;
	if (!load)
		return -ENOENT;
	ksled_loader_resume(load);
	return 0;
}

static int ioctl_start(struct ksled_client *client, union ioctl_arg *arg)
{
	ksled_recording_start(client->recording);
	return 0;
}

static int ioctl_stop(struct ksled_client *client, union ioctl_arg *arg)
{
	ksled_recording_stop(client->recording);
	return 0;
}

static int ioctl_get_stats(struct ksled_client *client, union ioctl_arg *arg)
{
	u32 cpu = arg->stats.cpu;

	if (cpu >= nr_cpu_ids)
		return -EINVAL;
	arg->stats = (struct ksled_stats) { .cpu = array_index_nospec(cpu, nr_cpu_ids) };
	if (cpu_possible(arg->stats.cpu))
		ksled_ring_stats(&arg->stats);
	return 0;
}

static int ioctl_get_stranded(struct ksled_client *client, union ioctl_arg *arg)
{
	return ksled_stranded_describe(&arg->stranded);
}

static int ioctl_add_task(struct ksled_client *client, union ioctl_arg *arg)
{
	int err = ksled_scope_add(&client->recording->scope, &arg->filter);

	if (!err)
		ksled_census_mark(client->recording, KSLED_CENSUS_WIDER);
	return err;
}

static int ioctl_add_trigger(struct ksled_client *client, union ioctl_arg *arg)
{
	struct ksled_load *load = ksled_client_load_of(client, arg->trigger.function);

	if (!ksled_trigger_is_valid(client->recording, &arg->trigger))
		return -EINVAL;
	if (!load)
		return -ENOENT;
	if (!ksled_load_recorded(load))
		return -ENOMEM;
	return ksled_triggers_add(triggers_of(client), load->recorded, &arg->trigger);
}

static int ioctl_add_fetch(struct ksled_client *client, union ioctl_arg *arg)
{
	struct ksled_load *load = ksled_client_load_of(client, arg->fetch.function);

	if (!load)
		return -ENOENT;
	return ksled_load_recorded(load) ? ksled_trace_add_fetch(load->recorded, &arg->fetch) : -ENOMEM;
}

static int ioctl_add_event(struct ksled_client *client, union ioctl_arg *arg)
{
	return ksled_events_add(&ksled_tracer_of(client->recording)->events, &arg->tracepoint);
}

static int ioctl_calibrate(struct ksled_client *client, union ioctl_arg *arg)
{
	return ksled_calibrate(ksled_tracer_of(client->recording), &arg->cost);
}

static int ioctl_count(struct ksled_client *client, union ioctl_arg *arg)
{
	return change_selection(client, &arg->selection, change_count);
}

static int ioctl_uncount(struct ksled_client *client, union ioctl_arg *arg)
{
	return change_selection(client, &arg->selection, change_uncount);
}

static int ioctl_set_counts(struct ksled_client *client, union ioctl_arg *arg)
{
	const struct ksled_counts *request = &arg->counts;
	struct ksled_load *load;
	u32 *values;
	int err;

	if (request->flags || request->padding)
		return -EINVAL;
	values = copy_words(request->values, request->count);
	if (IS_ERR(values))
		return PTR_ERR(values);

	mutex_lock(&ksled_lock);
	load = ksled_client_load(client, request->module);
	err = !load ? -ENOENT : values && !ksled_load_counted(load) ? -ENOMEM : 0;
	if (!err && load->counted)
		err = ksled_counts_set(load->counted, values, request->count);
	mutex_unlock(&ksled_lock);
	kvfree(values);
	return err;
}

static int ioctl_add_counter(struct ksled_client *client, union ioctl_arg *arg)
{
	return ksled_profile_add_counter(ksled_profiler_of(client->recording), &arg->counter);
}

static int copy_cpus(struct cpumask *mask, u64 user, u32 count)
{
	u32 *cpus = copy_words(user, count);
	int err = 0;

	if (IS_ERR(cpus))
		return PTR_ERR(cpus);
	while (!err && count--) {
		if (cpus[count] < nr_cpu_ids)
			__cpumask_set_cpu(array_index_nospec(cpus[count], nr_cpu_ids), mask);
		else
			err = -EINVAL;
	}
	kvfree(cpus);
	return err ?: cpumask_and(mask, mask, cpu_possible_mask) ? 0 : -EINVAL;
}

static int ioctl_wait(struct ksled_client *client, union ioctl_arg *arg)
{
	const struct ksled_wait *request = &arg->wait;
	cpumask_var_t cpus;
	int err;

	if (request->flags || request->padding ||
	    (request->timeout_ms > S32_MAX && request->timeout_ms != KSLED_WAIT_FOREVER))
		return -EINVAL;
	if (!zalloc_cpumask_var(&cpus, GFP_KERNEL))
		return -ENOMEM;
	err = copy_cpus(cpus, request->cpus, request->count) ?:
	      ksled_wait_rings(cpus, request->timeout_ms);
	free_cpumask_var(cpus);
	return err;
}

static int ioctl_leave_out(struct ksled_client *client, union ioctl_arg *arg)
{
	return ksled_scope_leave_out_current(&client->recording->scope);
}

static int ioctl_census(struct ksled_client *client, union ioctl_arg *arg)
{
	if (!(client->recording->flags & KSLED_RECORD_CENSUS))
		return -EINVAL;
	ksled_census_take(client->recording);
	return 0;
}

static int ioctl_cut(struct ksled_client *client, union ioctl_arg *arg)
{
	if (!(client->recording->flags & KSLED_RECORD_OVERWRITE))
		return -EINVAL;
	return ksled_snapshot_cut(&triggers_of(client)->snapshots, &arg->cut);
}

static int ioctl_release(struct ksled_client *client, union ioctl_arg *arg)
{
	int err;

	if (!(client->recording->flags & KSLED_RECORD_OVERWRITE))
		return -EINVAL;
	err = ksled_snapshot_release(&triggers_of(client)->snapshots, &arg->release);
	if (!err)
		ksled_rings_end_gaps();
	return err;
}

static int ioctl_get_clock(struct ksled_client *client, union ioctl_arg *arg)
{
	ksled_clocks_get(&client->recording->clocks, &arg->clock);
	return 0;
}

#define RECORDS		BIT(0)	/* only for the file that holds the recording */
#define UNLOCKED	BIT(1)	/* needs no lock, or takes it itself to keep user memory outside */

#define IOCTL(cmd, handler, flags, ...) \
	[_IOC_NR(cmd) - _IOC_NR(KSLED_IOC_GET_INFO)] = { cmd, flags, handler, __VA_ARGS__ }

static const struct ioctl {
	unsigned int cmd;
	unsigned int flags;
	int (*handler)(struct ksled_client *client, union ioctl_arg *arg);
	const struct ksled_recording_ops *kind;	/* of that recording, if it matters */
} ioctls[] = {
	IOCTL(KSLED_IOC_GET_INFO,	ioctl_get_info,		0),
	IOCTL(KSLED_IOC_ATTACH,		ioctl_attach,		0),
	IOCTL(KSLED_IOC_GET_MODULE,	ioctl_get_module,	0),
	IOCTL(KSLED_IOC_GET_TABLE,	ioctl_get_table,	UNLOCKED),
	IOCTL(KSLED_IOC_CONFIGURE,	ioctl_configure,	0),
	IOCTL(KSLED_IOC_PATCH,		ioctl_patch,		RECORDS | UNLOCKED),
	IOCTL(KSLED_IOC_UNPATCH,	ioctl_unpatch,		RECORDS | UNLOCKED),
	IOCTL(KSLED_IOC_RESUME,		ioctl_resume,		0),
	IOCTL(KSLED_IOC_START,		ioctl_start,		RECORDS),
	IOCTL(KSLED_IOC_STOP,		ioctl_stop,		RECORDS),
	IOCTL(KSLED_IOC_GET_STATS,	ioctl_get_stats,	RECORDS | UNLOCKED, &ksled_trace_ops),
	IOCTL(KSLED_IOC_GET_STRANDED,	ioctl_get_stranded,	0),
	IOCTL(KSLED_IOC_ADD_TASK,	ioctl_add_task,		RECORDS),
	IOCTL(KSLED_IOC_ADD_TRIGGER,	ioctl_add_trigger,	RECORDS, &ksled_trace_ops),
	IOCTL(KSLED_IOC_CALIBRATE,	ioctl_calibrate,	RECORDS, &ksled_trace_ops),
	IOCTL(KSLED_IOC_COUNT,		ioctl_count,		UNLOCKED),
	IOCTL(KSLED_IOC_UNCOUNT,	ioctl_uncount,		UNLOCKED),
	IOCTL(KSLED_IOC_SET_COUNTS,	ioctl_set_counts,	UNLOCKED),
	IOCTL(KSLED_IOC_ADD_COUNTER,	ioctl_add_counter,	RECORDS, &ksled_profile_ops),
	IOCTL(KSLED_IOC_WAIT,		ioctl_wait,		RECORDS | UNLOCKED, &ksled_trace_ops),
	IOCTL(KSLED_IOC_LEAVE_OUT,	ioctl_leave_out,	RECORDS),
	IOCTL(KSLED_IOC_CENSUS,		ioctl_census,		RECORDS),
	IOCTL(KSLED_IOC_CUT,		ioctl_cut,		RECORDS | UNLOCKED, &ksled_trace_ops),
	IOCTL(KSLED_IOC_RELEASE,	ioctl_release,		RECORDS | UNLOCKED, &ksled_trace_ops),
	IOCTL(KSLED_IOC_GET_CLOCK,	ioctl_get_clock,	RECORDS | UNLOCKED, &ksled_trace_ops),
	IOCTL(KSLED_IOC_DECODE,		ioctl_decode,		UNLOCKED),
	IOCTL(KSLED_IOC_ADD_ROOTS,	ioctl_add_roots,	RECORDS | UNLOCKED, &ksled_trace_ops),
	IOCTL(KSLED_IOC_FIND_CALLEES,	ioctl_find_callees,	RECORDS | UNLOCKED, &ksled_trace_ops),
	IOCTL(KSLED_IOC_ADD_FETCH,	ioctl_add_fetch,	RECORDS, &ksled_trace_ops),
	IOCTL(KSLED_IOC_ADD_EVENT,	ioctl_add_event,	RECORDS, &ksled_trace_ops),
	IOCTL(KSLED_IOC_GET_CODE,	ioctl_get_code,		UNLOCKED),
};

/* Asked at every operation, as a descriptor can be inherited and lockdown raised. */
static int check_access(void)
{
	return capable(CAP_SYS_ADMIN) ? ksled_kernel_locked_down() : -EPERM;
}

static const struct ioctl *ioctl_find(unsigned int cmd)
{
	unsigned int index = _IOC_NR(cmd) - _IOC_NR(KSLED_IOC_GET_INFO);
	const struct ioctl *ioctl;

	if (index >= ARRAY_SIZE(ioctls))
		return NULL;
	ioctl = &ioctls[array_index_nospec(index, ARRAY_SIZE(ioctls))];
	return !ioctl->handler || (cmd ^ ioctl->cmd) & ~IOCSIZE_MASK ? NULL : ioctl;
}

static int ioctl_call(const struct ioctl *ioctl, struct ksled_client *client, union ioctl_arg *arg)
{
	int err;

	if (ioctl->flags & RECORDS && !ksled_client_recording(client, ioctl->kind))
		return -ENXIO;
	if (ioctl->flags & UNLOCKED)
		return ioctl->handler(client, arg);

	err = mutex_lock_killable(&ksled_lock);
	if (err)
		return err;
	err = ioctl->handler(client, arg);
	mutex_unlock(&ksled_lock);
	return err;
}

static long device_ioctl(struct file *file, unsigned int cmd, unsigned long value)
{
	const struct ioctl *ioctl = ioctl_find(cmd);
	void __user *user = (void __user *)value;
	size_t ours, theirs = _IOC_SIZE(cmd), common;
	union ioctl_arg arg;
	int err;

	err = check_access();
	if (err)
		return err;
	if (!ioctl)
		return -ENOTTY;

	ours = min_t(size_t, _IOC_SIZE(ioctl->cmd), sizeof(arg));
	common = min(ours, theirs);
	if (ours ? !theirs : theirs || value)
		return -EINVAL;

	memset(&arg, 0, sizeof(arg));
	if (cmd & IOC_IN) {
		err = copy_struct_from_user(&arg, ours, user, theirs);
		if (err)
			return err;
	}
	err = ioctl_call(ioctl, file->private_data, &arg);
	if (err || !(cmd & IOC_OUT))
		return err;
	if (copy_to_user(user, &arg, common) || clear_user(user + common, theirs - common))
		return -EFAULT;
	return 0;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct ksled_recording *rec = ksled_client_recording(file->private_data, &ksled_trace_ops);
	int err = check_access();

	if (err)
		return err;
	return rec ? ksled_trace_map(ksled_tracer_of(rec), vma) : -ENXIO;
}

static __poll_t device_poll(struct file *file, poll_table *wait)
{
	struct ksled_client *client = file->private_data;
	bool records = ksled_client_recording(client, &ksled_trace_ops);
	__poll_t events = 0;

	if (check_access())
		return EPOLLERR;

	ksled_wait_poll(file, wait);
	if (READ_ONCE(client->nr_news) ||
	    (records && ksled_snapshot_is_due(&triggers_of(client)->snapshots)))
		events |= EPOLLPRI;
	if (records && poll_requested_events(wait) & READABLE && ksled_wait_poll_rings())
		events |= READABLE;
	return events;
}

static int device_open(struct inode *inode, struct file *file)
{
	int err = check_access();

	if (err)
		return err;
	file->private_data = ksled_client_create();
	return file->private_data ? nonseekable_open(inode, file) : -ENOMEM;
}

static int device_release(struct inode *inode, struct file *file)
{
	mutex_lock(&ksled_lock);
	ksled_loader_forget(file->private_data);
	ksled_client_destroy(file->private_data);
	mutex_unlock(&ksled_lock);
	return 0;
}

static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = device_mmap,
	.poll = device_poll,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &device_fops,
	.mode = 0600,
};

int __init ksled_device_init(void)
{
	return misc_register(&device);
}

void ksled_device_uninit(void)
{
	misc_deregister(&device);
}
