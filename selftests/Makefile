# SPDX-License-Identifier: GPL-2.0
#
# The kselftests. They load modules, so run them with tools/vm/selftest.
#
#	O=		the build directory, which already holds lib/libksled.a
#	LINUX=		a Linux source tree, for the kselftest framework
#	INSTALL_ROOT=	where install-tree puts run_kselftest.sh and the tests

TOP := $(abspath ..)
O ?= $(TOP)/build
ifndef LINUX
LINUX := $(shell $(TOP)/tools/vm/source)
endif

KSELFTEST := $(LINUX)/tools/testing/selftests
OUTPUT := $(O)/selftests
COLLECTION := ksled
INSTALL_ROOT := $(OUTPUT)/install
INSTALL_PATH := $(INSTALL_ROOT)/$(COLLECTION)

TEST_GEN_PROGS := $(basename $(sort $(wildcard *_test.c)))
UTILS := $(basename $(notdir $(wildcard utils/*.c)))
EXAMPLES := $(basename $(notdir $(wildcard $(TOP)/tools/examples/*.c)))
TEST_GEN_PROGS_EXTENDED := $(UTILS) $(EXAMPLES)
TEST_PROGS := $(sort $(wildcard *_test.sh))
TEST_FILES := $(wildcard support)

SUPPORT := $(patsubst %.c,$(OUTPUT)/%.o,$(wildcard support/*.c))
SWEEP := $(OUTPUT)/soak/sweep
LIBKSLED := $(O)/lib/libksled.a
LIBRARIES := libzstd libbpf libelf libkmod libcap

CFLAGS += -O2 -g -Wall -Wextra -Wno-unused-parameter -MMD -MP
TEST_CPPFLAGS := -I$(TOP) -I$(TOP)/uapi -I$(TOP)/tools/lib -isystem $(KSELFTEST)
LDLIBS += -pthread -lm -Wl,--as-needed $(shell pkg-config --libs $(LIBRARIES))

OVERRIDE_TARGETS := 1
include $(KSELFTEST)/lib.mk

all: $(SWEEP)

$(OUTPUT)/%.o: %.c Makefile
	$(call msg,CC,,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(TEST_CPPFLAGS) -c $< -o $@

$(UTILS:%=$(OUTPUT)/%): $(OUTPUT)/%: $(OUTPUT)/utils/%.o
$(TEST_GEN_PROGS): %: %.o
$(SWEEP): $(SWEEP).o $(OUTPUT)/soak/ko.o
$(TEST_GEN_PROGS) $(UTILS:%=$(OUTPUT)/%) $(SWEEP): $(SUPPORT) $(LIBKSLED)
	$(call msg,LINK,,$@)
	$(Q)$(CC) $(LDFLAGS) $(filter %.o,$^) $(LIBKSLED) $(LDLIBS) -o $@

# An example must get by with the UAPI header and the C library.
$(EXAMPLES:%=$(OUTPUT)/%): $(OUTPUT)/%: $(TOP)/tools/examples/%.c Makefile
	$(call msg,CC,,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(filter-out -D%,$(CFLAGS)) -I$(TOP)/uapi $(LDFLAGS) $< -o $@

# The tree that run_kselftest.sh expects, as the kernel's own install makes it.
install-tree: install
	$(Q)mkdir -p $(INSTALL_ROOT)
	$(Q)rsync -a $(KSELFTEST)/run_kselftest.sh $(KSELFTEST)/kselftest $(INSTALL_ROOT)
	$(Q)$(MAKE) -s LINUX=$(LINUX) emit_tests >$(OUTPUT)/kselftest-list.txt
	$(Q)mv $(OUTPUT)/kselftest-list.txt $(INSTALL_ROOT)

# The scripts find their helpers as they lie in that tree.
run_tests: install-tree
override RUN_TESTS = $(INSTALL_ROOT)/run_kselftest.sh

.PHONY: install-tree

-include $(wildcard $(OUTPUT)/*.d $(OUTPUT)/*/*.d)
