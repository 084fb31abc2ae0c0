# SPDX-License-Identifier: GPL-2.0
#
# The programs that the scripts of guest/ run. The workload and the meter are the selftests'.

include ../common.mk

out := $(O)/bench/utils
programs := $(addprefix $(out)/,benchcall file_workload metered)
packages := libbpf libkmod
cflags := $(BASE_CFLAGS) -I$(TOP)/selftests/support $(shell $(PKG_CONFIG) --cflags $(packages))
libs := -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(packages))

vpath %.c utils $(TOP)/selftests/utils $(TOP)/selftests/support

all: $(programs)

$(out)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(cflags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(out)/benchcall: $(out)/bpf_peer.o

$(programs): %: %.o $(out)/meter.o $(out)/machine.o
	$(call say,LD) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(libs)

.PHONY: all

-include $(wildcard $(out)/*.d)
