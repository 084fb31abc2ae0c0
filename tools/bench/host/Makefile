# SPDX-License-Identifier: GPL-2.0
#
# The programs that ./run times. The module's sources are built where they stand.

include ../../common.mk

out := $(O)/bench/host
# Clang 14's XRay has a fence in every event, and takes twice as long.
CLANGXX ?= clang++-19

packages := $(LIB_PACKAGES) cmocka
cflags := $(BASE_CFLAGS) -fpie -I$(TOP)/selftests/host $(shell $(PKG_CONFIG) --cflags $(packages))
libs := $(shell $(PKG_CONFIG) --libs $(packages)) -lm -pthread

machine := $(addprefix $(out)/,machine.o subject.o recorder.o ring.o shadow.o)
borrowed := $(addprefix $(TOP)/module/,runtime/*.h runtime/ring.c arch/x86/*.[hS] arch/x86/shadow.c \
				       base/ksled.h)
programs := $(addprefix $(out)/,calls drain make_trace merge)

vpath %.c $(TOP)/module/runtime $(TOP)/module/arch/x86 $(TOP)/selftests/host
vpath %.S $(TOP)/module/arch/x86

all: $(programs)

# Empty kernel headers, but for linux/types.h, which userspace has.
$(out)/empty/.made: $(wildcard $(borrowed))
	@for name in $$(sed -n '/types.h/!s/^#include <\(.*\)>/\1/p' $^); do \
		install -D -m 644 /dev/null $(@D)/$$name || exit; \
	done; touch $@

# As in the kernel, the C that the recorder calls leaves the vector registers alone.
$(machine): cflags += -D_KSLED_COMPAT_H -include $(if $(filter %.S,$<),linkage.S,kernel.h) \
		      -I$(TOP)/module -I$(out)/empty -mgeneral-regs-only -fno-strict-aliasing \
		      -Wno-sign-compare -Wa,--noexecstack
$(machine): $(out)/empty/.made

compile = $(call say,CC) mkdir -p $(@D) && $(CC) $(cflags) $(CFLAGS) -MMD -MP -c -o $@ $<

$(out)/%.o: %.c Makefile
	$(compile)

$(out)/%.o: %.S Makefile
	$(compile)

$(out)/xray.o: xray.cc xray.h Makefile
	$(call say,CLANG) mkdir -p $(@D) && $(CLANGXX) -O2 -Wall -Werror -fxray-instrument -c -o $@ $<

$(O)/lib/libksled.a: FORCE
	@$(MAKE) -s -C $(TOP)/tools/lib O=$(O) $@

link = $(CC)
$(out)/calls: link = $(CLANGXX) -fxray-instrument -fxray-modes=xray-fdr \
	-Wl,--wrap=_ZN6__xray24probeRequiredCPUFeaturesEv,--wrap=_ZN6__xray15getTSCFrequencyEv
$(out)/calls: $(machine) $(out)/xray.o
$(out)/drain: $(machine) $(O)/lib/libksled.a
$(out)/make_trace: $(out)/synth.o $(O)/lib/libksled.a
$(out)/merge: $(O)/lib/libksled.a

# The address is kernel.h's __START_KERNEL_map.
$(programs): %: %.o
	$(call say,LD) $(link) -no-pie -Wl,--no-relax,--section-start=.subjects=0x80000000 \
		-o $@ $^ $(libs)

.PHONY: all FORCE

-include $(wildcard $(out)/*.d)
