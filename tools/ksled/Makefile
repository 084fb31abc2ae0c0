# SPDX-License-Identifier: GPL-2.0

include ../common.mk

PACKAGES := $(LIB_PACKAGES) libkmod smartcols yajl

sources := $(wildcard *.c */*.c)
objects := $(sources:%.c=$(O)/obj/ksled/%.o)
cflags := $(BASE_CFLAGS) -I. -DKSLED_VERSION='"$(VERSION)"' \
	  $(shell $(PKG_CONFIG) --cflags $(PACKAGES))
libs := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -lm

all: $(O)/bin/ksled

$(O)/obj/ksled/%.o: %.c Makefile ../common.mk
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(cflags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(O)/lib/libksled.a: FORCE
	@$(MAKE) -s -C ../lib O=$(O) $@

$(O)/bin/ksled: $(objects) $(O)/lib/libksled.a
	@mkdir -p $(@D)
	$(call say,LD) $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(libs)

test: all
	@$(MAKE) -C $(TOP)/selftests/host O=$(O) test-cli

tidy: $(sources:%=tidy/%)

$(sources:%=tidy/%): tidy/%:
	$(call say,TIDY) $(CLANG_TIDY) --quiet $* -- $(cflags)

.PHONY: all test tidy FORCE

-include $(objects:.o=.d)
