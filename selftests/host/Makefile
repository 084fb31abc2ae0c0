# SPDX-License-Identifier: GPL-2.0
#
# Tests that need no kernel. Each prints TAP.
#
#   lib_*.c   tests of the library, built with it under ASan and UBSan
#   cli_*.c   tests of the command, which they find at $KSLED
#   cli_*.sh  the same, as scripts
#   fuzz_*.c  libFuzzer targets
#
# Every other .c file is a helper, and is linked into each test.

include ../../tools/common.mk

out := $(O)/host
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
TIMEOUT := 300

packages := $(LIB_PACKAGES) cmocka
cflags := $(BASE_CFLAGS) -O1 -g $(shell $(PKG_CONFIG) --cflags $(packages))
libs := $(shell $(PKG_CONFIG) --libs $(packages)) -lm

library := $(notdir $(wildcard $(TOP)/tools/lib/*.c))
helpers := $(filter-out lib_% cli_% fuzz_%,$(wildcard *.c))
shared := $(library:%.c=$(out)/lib/%.o) $(helpers:%.c=$(out)/%.o)
lib_tests := $(patsubst %.c,$(out)/%,$(wildcard lib_*.c))
cli_tests := $(patsubst %.c,$(out)/%,$(wildcard cli_*.c))

all: $(lib_tests) $(cli_tests)

$(out)/lib/%.o: $(TOP)/tools/lib/%.c Makefile
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(cflags) $(SANITIZE) -MMD -MP -c -o $@ $<

$(out)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(cflags) $(SANITIZE) -MMD -MP -c -o $@ $<

$(lib_tests) $(cli_tests): %: %.o $(shared)
	$(call say,LD) $(CC) $(SANITIZE) -o $@ $^ $(libs)

# A test that dies may print no failure of its own.
run = @status=0; for test in $(1); do \
		CMOCKA_MESSAGE_OUTPUT=TAP KSLED=$(O)/bin/ksled timeout $(TIMEOUT) $$test || \
			{ echo "not ok - $${test\#\#*/} exited with $$?"; status=1; }; \
	done; exit $$status

test-lib: $(lib_tests)
	$(call run,$^)

test-cli: $(cli_tests) $(abspath $(wildcard cli_*.sh))
	$(call run,$^)

.PHONY: all test-lib test-cli

-include $(wildcard $(out)/*.d $(out)/lib/*.d)
