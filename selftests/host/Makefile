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
CLANG ?= clang

packages := $(LIB_PACKAGES) cmocka
cflags := $(BASE_CFLAGS) -I$(TOP)/tools/ksled -Werror -O1 -g $(shell $(PKG_CONFIG) --cflags $(packages))
libs := $(shell $(PKG_CONFIG) --libs $(packages)) -lm -lZydis

library := $(subst $(TOP)/tools/lib/,,$(wildcard $(TOP)/tools/lib/*/*.c))
helpers := $(filter-out lib_% cli_% fuzz_%,$(wildcard *.c))
shared := $(library:%.c=$(out)/lib/%.o) $(helpers:%.c=$(out)/%.o)
lib_tests := $(patsubst %.c,$(out)/%,$(wildcard lib_*.c))
cli_tests := $(patsubst %.c,$(out)/%,$(wildcard cli_*.c))
fuzzers := $(patsubst %.c,$(out)/fuzz/%,$(wildcard fuzz_*.c))
fuzz_shared := $(library:%.c=$(out)/fuzz/lib/%.o) $(out)/fuzz/synth.o $(out)/fuzz/forest.o

all: $(lib_tests) $(cli_tests) $(fuzzers)

$(out)/lib/%.o: $(TOP)/tools/lib/%.c Makefile
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(cflags) $(SANITIZE) -MMD -MP -c -o $@ $<

$(out)/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(call say,CC) $(CC) $(cflags) $(SANITIZE) -MMD -MP -c -o $@ $<

# The simulator is most of the time of the tests that use it, and is not what they test.
$(out)/forest.o: SANITIZE := -O2

$(lib_tests) $(cli_tests): %: %.o $(shared)
	$(call say,LD) $(CC) $(SANITIZE) -o $@ $^ $(libs)

fuzz_cc = $(CLANG) $(cflags) $(SANITIZE) -fsanitize=fuzzer-no-link \
	  -Wno-missing-prototypes -MMD -MP -c -o $@ $<

$(out)/fuzz/lib/%.o: $(TOP)/tools/lib/%.c Makefile
	@mkdir -p $(@D)
	$(call say,CLANG) $(fuzz_cc)

$(out)/fuzz/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(call say,CLANG) $(fuzz_cc)

$(fuzzers): %: %.o $(fuzz_shared)
	$(call say,LD) $(CLANG) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ $(libs)

# A test that dies may print no failure of its own.
run = @status=0; for test in $(1); do \
		CMOCKA_MESSAGE_OUTPUT=TAP KSLED=$(O)/bin/ksled timeout $(TIMEOUT) $$test || \
			{ echo "not ok - $${test\#\#*/} exited with $$?"; status=1; }; \
	done; exit $$status

test-lib: $(lib_tests) $(fuzzers)
	$(call run,$(lib_tests))
	@./fuzz.sh $(fuzzers)

fuzz: $(fuzzers)
	@./fuzz.sh $^

test-cli: $(cli_tests) $(abspath $(wildcard cli_*.sh))
	$(call run,$^)

.PHONY: all test-lib test-cli fuzz

-include $(wildcard $(addprefix $(out)/,*.d fuzz/*.d lib/*/*.d fuzz/lib/*/*.d))
