// SPDX-License-Identifier: GPL-2.0
/* XRay's headers are C++. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <xray/xray_log_interface.h>

extern "C" {
#include "xray.h"
}

/* As large as a ring. Other sizes, from 16 KiB a buffer to 1 MiB, are no faster. */
#define BUFFER_BYTES	65536
#define BUFFERS		128

/* The low bit of a record tells which it is. */
#define FUNCTION_BYTES	8
#define METADATA_BYTES	16

static size_t function_records;

[[clang::xray_always_instrument]] void subject_xray(void)
{
}

/*
 * Where sysfs does not tell the CPU's frequency, as in a VM, XRay gives up rdtscp
 * for the slower clock_gettime(). The Makefile has it ask these two
 * instead. The frequency only scales the threshold, which is zero.
 */
extern "C" bool __wrap__ZN6__xray24probeRequiredCPUFeaturesEv(void)
{
	return true;
}

extern "C" uint64_t __wrap__ZN6__xray15getTSCFrequencyEv(void)
{
	return 1000000000;
}

/* With a threshold, it would take back the record of every short call. */
void xray_start(void)
{
	char config[128];

	snprintf(config, sizeof(config),
		 "func_duration_threshold_us=0:no_file_flush=true:buffer_size=%d:buffer_max=%d",
		 BUFFER_BYTES, BUFFERS);
	if (__xray_log_select_mode("xray-fdr") != XRAY_REGISTRATION_OK ||
	    __xray_log_init_mode("xray-fdr", config) != XRAY_LOG_INITIALIZED ||
	    __xray_patch() != SUCCESS)
		errx(EXIT_FAILURE, "cannot start XRay's flight data recorder");
}

static void count_records(const char *mode, XRayBuffer buffer)
{
	const char *data = static_cast<const char *>(buffer.Data);

	for (size_t at = 0; at < buffer.Size; at += data[at] & 1 ? METADATA_BYTES : FUNCTION_BYTES)
		function_records += !(data[at] & 1);
}

void xray_stop(void)
{
	if (__xray_log_finalize() != XRAY_LOG_FINALIZED ||
	    __xray_log_process_buffers(count_records) != XRAY_LOG_FLUSHED ||
	    function_records < (size_t)BUFFER_BYTES / FUNCTION_BYTES * BUFFERS / 4)
		errx(EXIT_FAILURE, "XRay has kept only %zu records", function_records);
}
