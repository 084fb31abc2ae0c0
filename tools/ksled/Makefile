# SPDX-License-Identifier: GPL-2.0

include ../common.mk

sources := $(wildcard *.c */*.c)
gen := $(O)/obj/ksled/gen
protos := $(patsubst export/%.proto,$(gen)/%.pb-c,$(wildcard export/*.proto))
objects := $(sources:%.c=$(O)/obj/ksled/%.o) $(protos:=.o)
cflags := $(BASE_CFLAGS) -I. -I$(gen) -DKSLED_VERSION='"$(VERSION)"' \
	  $(shell $(PKG_CONFIG) --cflags $(COMMAND_PACKAGES))
libs := $(shell $(PKG_CONFIG) --libs $(COMMAND_PACKAGES)) -lm -lZydis

all: $(O)/bin/ksled

$(O)/obj/ksled/%.o: %.c Makefile ../common.mk
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(cflags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(gen)/%.pb-c.c $(gen)/%.pb-c.h: export/%.proto
	@mkdir -p $(@D)
	$(call say,PROTOC) protoc-c --proto_path=export --c_out=$(gen) $<

$(protos:=.o): %.o: %.c
	$(call say,CC) $(CC) $(cflags) $(CPPFLAGS) $(CFLAGS) -c -o $@ $<

$(O)/obj/ksled/export/perfetto.o tidy/export/perfetto.c: $(gen)/perfetto.pb-c.h
$(O)/obj/ksled/export/pprof.o tidy/export/pprof.c: $(gen)/pprof.pb-c.h
$(O)/obj/ksled/export/flamegraph.o: export/flamegraph.js
# Link-time optimization, which some distributions turn on, loses a label in asm().
$(O)/obj/ksled/export/flamegraph.o: override CFLAGS += -fno-lto

$(O)/lib/libksled.a: FORCE
	@$(MAKE) -s -C ../lib O=$(O) $@

$(O)/bin/ksled: $(objects) $(O)/lib/libksled.a
	@mkdir -p $(@D)
	$(call say,LD) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(libs)

test: all
	@$(MAKE) -s -C ../lib O=$(O)
	@$(MAKE) -C $(TOP)/selftests/host O=$(O) test-cli

tidy: $(sources:%=tidy/%)

$(sources:%=tidy/%): tidy/%:
	$(call say,TIDY) $(CLANG_TIDY) --quiet $* -- $(cflags)

.PHONY: all test tidy FORCE

-include $(objects:.o=.d)
