# SPDX-License-Identifier: GPL-2.0
#
# For a module's Kbuild. It puts <ksled_api.h> on the include path and, if KSLED
# is set, builds with sleds. See Documentation/instrumenting.rst.
#
#	KSLED := xray		# or blocks
#	include $(KSLED_MK)

ksled-dir := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
ccflags-y += -idirafter $(ksled-dir)

# A KSLED in the environment is more likely to be the path of the command.
ksled-kind = $(if $(filter environment,$(origin KSLED)),,$(strip $(KSLED)))
ksled-kernel-cc := $(CC)
ksled-newest-clang := $(or $(shell find $(subst :, ,$(PATH)) -maxdepth 1 -name 'clang-[0-9][0-9]' \
					-printf '%f\n' 2>/dev/null | sort | tail -n 1),clang)
ksled-needs-clang = $(filter xray,$(ksled-kind)$(CONFIG_CC_IS_CLANG))
KSLED_CC ?= $(if $(ksled-needs-clang),$(ksled-newest-clang),$(ksled-kernel-cc))

# Kbuild compiles again when a command changes, so the wrapper's checksum is in it.
ksled-cksum := $(firstword $(shell cat $(ksled-dir)/kbuild/* | cksum))
ksled-cc = KSLED_CKSUM=$(ksled-cksum) $(ksled-dir)/kbuild/cc "$(ksled-kind)" "$(KSLED_CC)"

# Only C files go through the wrapper. CPP makes their symbol versions.
override CC = $(if $(and $(ksled-kind),$(filter %.c,$<)),$(ksled-cc),$(ksled-kernel-cc))
override CPP = $(CC) -E
