# SPDX-License-Identifier: GPL-2.0

include ../common.mk

sources := $(wildcard */*.c)
objects := $(sources:%.c=$(O)/obj/lib/%.o)
cflags := $(BASE_CFLAGS) $(shell $(PKG_CONFIG) --cflags $(LIB_PACKAGES))
libs := $(shell $(PKG_CONFIG) --libs $(LIB_PACKAGES))

all: $(O)/lib/libksled.a $(O)/lib/libksled.so

$(O)/obj/lib/%.o: %.c Makefile ../common.mk
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(cflags) -fPIC -fno-semantic-interposition $(CPPFLAGS) $(CFLAGS) \
		-MMD -MP -c -o $@ $<

# A directory changes when a source is removed.
$(O)/lib/libksled.a: $(objects) $(sort $(dir $(sources)))
	@mkdir -p $(@D)
	$(call say,AR) rm -f $@ && $(AR) rcs $@ $(objects)

$(O)/lib/$(SONAME): $(objects) libksled.map
	@mkdir -p $(@D)
	$(call say,LD) $(CC) -shared $(CFLAGS) $(LDFLAGS) -Wl,-soname,$(SONAME) -Wl,-z,defs \
		-Wl,--version-script=libksled.map -o $@ $(objects) $(libs)

$(O)/lib/libksled.so: $(O)/lib/$(SONAME)
	$(call say,LN) ln -sf $(SONAME) $@

test:
	@$(MAKE) -C $(TOP)/selftests/host O=$(O) test-lib

tidy: $(sources:%=tidy/%)

$(sources:%=tidy/%): tidy/%:
	$(call say,TIDY) $(CLANG_TIDY) --quiet $* -- $(cflags)

.PHONY: all test tidy

-include $(objects:.o=.d)
