# SPDX-License-Identifier: GPL-2.0
#
# The installed kbuild fragment: module/ksled.mk, and the exports of the ksled.ko
# that DKMS or "make install" built for this kernel.

include $(dir $(lastword $(MAKEFILE_LIST)))module/ksled.mk

ksled-symvers := $(firstword $(wildcard \
	/var/lib/dkms/ksled/kernel-$(KERNELRELEASE)-x86_64/module/Module.symvers \
	/lib/modules/$(KERNELRELEASE)/updates/ksled.symvers))

# modpost refuses a symbol that it is given twice.
ifeq ($(shell grep -lsw ksled_marking /dev/null $(KBUILD_EXTRA_SYMBOLS)),)
override KBUILD_EXTRA_SYMBOLS += $(ksled-symvers)
endif
