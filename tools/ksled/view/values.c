// SPDX-License-Identifier: GPL-2.0
/* Arguments and return values, read by the types that a trace stores. */
#include <errno.h>
#include <stdarg.h>

#include "tools/lib/types/reader.h"
#include "values.h"

static bool find(struct prototype *proto, const struct ksled_func *func)
{
	return ksled__prototype_find(proto, func->mod->types, func->mod->types_bytes, func);
}

static const char *errno_name(int error)
{
	/* include/linux/errno.h */
	static const char * const internal[] = {
		"ERESTARTSYS", "ERESTARTNOINTR", "ERESTARTNOHAND", "ENOIOCTLCMD",
		"ERESTART_RESTARTBLOCK", "EPROBE_DEFER", "EOPENSTALE", "ENOPARAM", NULL,
		"EBADHANDLE", "ENOTSYNC", "EBADCOOKIE", "ENOTSUPP", "ETOOSMALL", "ESERVERFAULT",
		"EBADTYPE", "EJUKEBOX", "EIOCBQUEUED", "ERECALLCONFLICT", "ENOGRACE",
	};
	size_t index = error - FIRST_KERNEL_ERRNO;

	return index < ARRAY_SIZE(internal) ? internal[index] : strerrorname_np(error);
}

struct text errno_text(int error)
{
	struct text text;

	if (errno_name(error))
		snprintf(text.s, sizeof(text.s), "%s", errno_name(error));
	else
		snprintf(text.s, sizeof(text.s), "%d", error);
	return text;
}

int errno_of_name(const char *name)
{
	name += *name == '-';
	for (int error = 1; error <= MAX_ERRNO; error++) {
		if (!strcasecmp(name, errno_text(error).s))
			return error;
	}
	return 0;
}

void opt_errno(const struct opt *opt, const char *text)
{
	struct errnos *errnos = opt->value;
	int error = errno_of_name(text);

	if (!error)
		opt_refuse(opt, text, "a name such as ENOSPC");
	errnos->any = true;
	errnos->has[error] = true;
}

void results_require(const struct ksled_trace_info *info, const char *path)
{
	if (!(info->options & (KSLED_OPT_RETVAL | KSLED_OPT_ERRORS)))
		errx(EXIT_FAILURE, "%s has no return values, not even errors; record it again", path);
}

int result_errno(struct result_type type, uint64_t rax)
{
	int64_t number = type.wide ? (int64_t)rax : (int32_t)rax;

	if (type.fallible == FALLIBLE_NO || number >= 0 || number < -MAX_ERRNO)
		return 0;
	return type.pointer || errno_name((int)-number) ? (int)-number : 0;
}

static bool takes_a_pair(const struct prototype *proto)
{
	const struct value *args = proto->result + 1;

	if (proto->signature.nr_args > MAX_COMPARATOR_ARGS)
		return false;
	for (unsigned int i = 1; i < proto->signature.nr_args; i++) {
		if (args[i].kind == args[i - 1].kind && args[i].bytes == args[i - 1].bytes)
			return true;
	}
	return false;
}

static struct result_type result_of(const struct prototype *proto)
{
	const struct value *value = proto->result;
	struct result_type type = {
		.fallible = FALLIBLE_YES,
		.wide = value->bytes == sizeof(uint64_t),
		.pointer = value->kind == VALUE_POINTER,
		.takes_a_pair = takes_a_pair(proto),
	};
	bool integer = value->kind == VALUE_STATUS || value->kind == VALUE_SIGNED;

	if (value->kind == VALUE_UNKNOWN)
		return (struct result_type){ FALLIBLE_UNTYPED };
	type.compares = integer && !type.wide && proto->signature.flags & SIGNATURE_COMPARES;
	if (!type.pointer && !(integer && (type.wide || value->bytes == sizeof(int))))
		type.fallible = FALLIBLE_NO;
	else if (proto->signature.flags & SIGNATURE_DOUBTFUL || value->kind == VALUE_SIGNED ||
		 type.compares)
		type.fallible = FALLIBLE_PERHAPS;
	return type;
}

struct result_type result_type_in(const void *types, size_t bytes, const struct ksled_func *func)
{
	struct prototype proto;

	if (!ksled__prototype_find(&proto, types, bytes, func))
		return (struct result_type){ FALLIBLE_UNTYPED };
	return result_of(&proto);
}

const char *types_source(const struct ksled_mod *mod)
{
	static const char * const names[] = { "", "BTF", "DWARF", "BTF and DWARF" };

	return names[ksled__types_sources(mod)];
}

/* A text that does not fit ends in dots, so that no cut number passes for a whole one. */
__attribute__((format(printf, 2, 3)))
static void put(struct label *out, const char *format, ...)
{
	size_t len = strlen(out->s), room = sizeof(out->s) - len;
	va_list args;

	va_start(args, format);
	if ((size_t)vsnprintf(out->s + len, room, format, args) >= room)
		memcpy(out->s + sizeof(out->s) - sizeof("..."), "...", sizeof("..."));
	va_end(args);
}

/* Returns false if there is no identifier at @offset. */
static bool put_name(struct label *out, const struct prototype *proto, uint32_t offset)
{
	int len = ksled__prototype_name_len(proto, offset);

	if (len)
		put(out, "%.*s", len, proto->strings + offset);
	return len;
}

static bool put_enumerator(struct label *out, const struct prototype *proto,
			   const struct value *value, uint64_t number, uint64_t mask)
{
	const struct enumerator *found = ksled__prototype_enumerator(proto, value, number, mask);

	return found && put_name(out, proto, found->name);
}

static void put_pointer(struct label *out, uint64_t address)
{
	if (!address)
		put(out, "NULL");
	else if (-address <= MAX_ERRNO)
		put(out, "ERR_PTR(-%s)", errno_text((int)-address).s);
	else
		put(out, "0x%" PRIx64, address);
}

/* The bits of a register above its value's size are undefined. */
static void put_value(struct label *out, const struct prototype *proto, const struct value *value,
		      uint64_t reg)
{
	bool fits = value->bytes && value->bytes <= sizeof(reg);
	unsigned int spare = fits ? 64 - 8 * value->bytes : 0;
	uint64_t mask = UINT64_MAX >> spare, number = reg & mask;

	if (value->kind == VALUE_AGGREGATE && !fits)
		put(out, "{...}");
	else if (value->kind == VALUE_AGGREGATE)
		put(out, "{0x%" PRIx64 "}", number);
	else if (!fits || value->kind == VALUE_UNKNOWN)
		put(out, "?");
	else if (value->kind == VALUE_POINTER)
		put_pointer(out, number);
	else if (value->kind == VALUE_BOOL && number <= 1)
		put(out, "%s", number ? "true" : "false");
	else if (value->kind == VALUE_SIGNED || value->kind == VALUE_STATUS)
		put(out, "%" PRId64, (int64_t)(reg << spare) >> spare);
	else if (!put_enumerator(out, proto, value, number, mask))
		put(out, number <= INT32_MAX ? "%" PRIu64 : "0x%" PRIx64, number);
}

struct label args_text(const struct ksled_func *func, const uint64_t *regs)
{
	struct prototype proto;
	struct label out;

	*out.s = '\0';
	if (!find(&proto, func) || !(proto.signature.flags & SIGNATURE_ARGS)) {
		for (int i = 0; i < KSLED_NR_ARGS; i++)
			put(&out, "%s0x%" PRIx64, i ? " " : "", regs[i]);
		return out;
	}

	for (unsigned int i = 1; i <= proto.signature.nr_args; i++) {
		const struct value *arg = proto.result + i;

		put(&out, "%s", i > 1 ? ", " : "");
		if (put_name(&out, &proto, arg->name))
			put(&out, "=");
		if (arg->reg < KSLED_NR_ARGS)
			put_value(&out, &proto, arg, regs[arg->reg]);
		else
			put(&out, "%s", arg->kind == VALUE_AGGREGATE ? "{...}" : "?");
	}
	if (proto.signature.flags & SIGNATURE_VARIADIC)
		put(&out, ", ...");
	return out;
}

/* Many functions return -1 for "none" or "less", and no type tells that from -EPERM. */
static void put_error(struct label *out, int error)
{
	if (error == EPERM)
		put(out, "-1 (EPERM?)");
	else
		put(out, "-%s", errno_text(error).s);
}

struct label retval_text(const struct ksled_func *func, uint64_t rax)
{
	struct result_type type;
	struct prototype proto;
	bool typed = find(&proto, func);
	struct label out;

	*out.s = '\0';
	if (typed && proto.result->kind == VALUE_VOID)
		return out;
	if (!typed || proto.result->kind == VALUE_UNKNOWN ||
	    proto.signature.flags & SIGNATURE_DOUBTFUL) {
		put(&out, "0x%" PRIx64, rax);
		return out;
	}

	/* One call does not show whether its -1 is -EPERM, so that stays a number. */
	type = result_of(&proto);
	if (type.fallible == FALLIBLE_YES && !type.pointer && result_errno(type, rax) > EPERM)
		put_error(&out, result_errno(type, rax));
	else
		put_value(&out, &proto, proto.result, rax);
	return out;
}

struct label firing_text(uint32_t cause, uint64_t ns, uint64_t rax)
{
	struct label out;

	*out.s = '\0';
	if (cause == KSLED_CAUSE_SLOW) {
		put(&out, "took %s", text_ns(ns).s);
	} else if (cause == KSLED_CAUSE_STUCK) {
		put(&out, "was stuck for %s", text_ns(ns).s);
	} else {
		put(&out, "returned ");
		put_error(&out, (int)(-rax & MAX_ERRNO));
	}
	return out;
}

const char *message_kind(const struct ksled_event *event)
{
	static const char * const names[] = {
		[KSLED_EVENT_MARK] = "mark", [KSLED_EVENT_CUSTOM] = "custom",
		[KSLED_EVENT_TYPED] = "typed", [KSLED_EVENT_TRACEPOINT] = "tracepoint",
		[KSLED_EVENT_LOG] = "log", [KSLED_EVENT_STUCK] = "stuck",
	};

	return names[event->type];
}

struct label message_text(const struct ksled_event *event)
{
	const struct ksled_msg *msg = event->msg;
	struct label out;

	*out.s = '\0';
	if (event->type == KSLED_EVENT_TYPED)
		put(&out, "%" PRIu64 ": ", msg->value);

	if (msg->kept_bytes == msg->size_bytes)
		put(&out, "\"%s\"", msg->text);
	else if (msg->kept_bytes)
		put(&out, "\"%s\"... (%u of %u bytes)", msg->text, msg->kept_bytes,
		    msg->size_bytes);
	else
		put(&out, "(%u unreadable byte%s)", msg->size_bytes, plural(msg->size_bytes));

	/* With its top bit set it is a pointer or negative, and no use in decimal. */
	if (event->type == KSLED_EVENT_MARK)
		put(&out, msg->value >> 63 ? " = 0x%" PRIx64 : " = %" PRIu64, msg->value);
	return out;
}

char *values_text(const struct ksled_call *call)
{
	struct phrase text = {};

	for (const struct ksled_val *val = call->values; val; val = val->next)
		phrase_add(&text, ", ", "%s=%s", val->expr, val->text);
	return text.s;
}

char *call_values(const struct ksled_call *call)
{
	char *values = values_text(call);
	struct phrase text = {};

	if (call->args)
		phrase_add(&text, "", "(%s)", args_text(call->func, call->args).s);
	if (call->flags & KSLED_CALL_RETVAL) {
		struct label result = retval_text(call->func, call->retval);

		if (*result.s)
			phrase_add(&text, "", " = %s", result.s);
	}
	if (values)
		phrase_add(&text, "", " {%s}", values);
	if (call->flags & (KSLED_CALL_TRIGGER | KSLED_CALL_STUCK))
		phrase_add(&text, "", " [trigger]");
	if (call->flags & KSLED_CALL_PARTIAL)
		phrase_add(&text, "", " [partial]");
	free(values);
	return text.s;
}
