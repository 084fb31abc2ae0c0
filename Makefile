# SPDX-License-Identifier: GPL-2.0
#
# Everything is built under build/. "make help" lists the targets.

include tools/common.mk

KDIR ?= /lib/modules/$(shell uname -r)/build
BUILD := $(CURDIR)/build

PARTS := module tools man

all: $(PARTS)

# Check for all the parts that were asked for, before any of them is begun.
goals := $(patsubst install-%,%,$(MAKECMDGOALS:install-selftests=module tools))
wanted := $(if $(filter all install,$(or $(goals),all)),$(PARTS),$(filter $(PARTS),$(goals)))

$(PARTS): prerequisites

prerequisites:
	@KDIR='$(KDIR)' CC='$(CC) $(CPPFLAGS)' PKG_CONFIG='$(PKG_CONFIG)' \
		PACKAGES='$(COMMAND_PACKAGES)' tools/packaging/prerequisites $(wanted)

module:
	tools/vm/kbuild $(KDIR) $(BUILD)/host
	cp $(BUILD)/host/ksled/module/ksled.ko $(BUILD)

tools:
	$(MAKE) -C tools/lib O=$(BUILD)
	$(MAKE) -C tools/ksled O=$(BUILD)

man: $(BUILD)/man/ksled.1

$(BUILD)/man/ksled.1: $(wildcard Documentation/conf.py Documentation/commands/*) | prerequisites
	sphinx-build -q -E -b man -D version=$(VERSION) -d $(BUILD)/obj/man Documentation $(@D)

include tools/packaging/install.mk

deb:
	@tools/packaging/deb $(VERSION)

try: deps
	@tools/packaging/try/run

abi: tools
	@selftests/host/abi/describe $(BUILD) selftests/host/abi

deps:
	@tools/vm/deps

demo: deps
	@tools/bench/demo

bench: deps
	@tools/bench/run

soak: deps
	@selftests/soak/run

test:
	@tools/vm/test-all $(KERNELS)

sources = $(shell find .ci Documentation module selftests tools uapi -type f $(1) | sort)
C_FILES = $(call sources,-name '*.[chS]')
SCRIPTS = $(shell grep -lE '^.(!/bin/.*sh| shellcheck shell=.*)$$' $(call sources)) \
	  $(call sources,-name '*.sh')
PYTHON_FILES = $(call sources,-name '*.py' -not -name conf.py)

LINTS := lint-style lint-layers lint-shell lint-python lint-tools lint-tidy lint-docs \
	 lint-module-6.1 lint-module-6.12 lint-module-7.3

lint: $(LINTS)

$(LINTS): deps

# checkpatch FILES,OPTIONS: the common options are in .checkpatch.conf.
checkpatch = linux=$$(tools/vm/source) && echo $(1) | \
	xargs -r -n 8 -P $$(nproc) $$linux/scripts/checkpatch.pl $(2) --file

# Userspace lacks the kernel's attribute macros, strscpy() and kstrtol().
KERNEL_ONLY := PREFER_DEFINED_ATTRIBUTE_MACRO,STRCPY,STRNCPY,SSCANF_TO_KSTRTO
KERNEL_DIRS := module selftests/modules tools/bench/module tools/examples/module tools/vm/module uapi
KERNEL_FILES = $(filter $(KERNEL_DIRS:=/%),$(C_FILES))

lint-style:
	@echo "  LINT    checkpatch"
	@$(call checkpatch,$(KERNEL_FILES))
	@$(call checkpatch,$(filter-out $(KERNEL_FILES),$(C_FILES)),--ignore $(KERNEL_ONLY))

lint-layers:
	@echo "  LINT    layers"
	@tools/lint/layers.py module tools/lib tools/ksled

lint-shell:
	@echo "  LINT    shellcheck"
	@shellcheck $(sort $(SCRIPTS))
	@zsh -n tools/packaging/completion/ksled.zsh

lint-python:
	@echo "  LINT    mypy, flake8"
	@mypy --strict --python-version 3.9 --no-error-summary --cache-dir $(BUILD)/lint/mypy \
		$(PYTHON_FILES)
	@flake8 --max-line-length 100 $(PYTHON_FILES)

# The same build as ever, but by a compiler that forgives nothing.
STRICT = -s O=$(BUILD)/lint CC="$(CC) -Wall -Wextra -Werror"

lint-tools:
	@echo "  LINT    -Werror"
	@$(MAKE) -C tools/lib $(STRICT)
	@$(MAKE) -C tools/ksled $(STRICT)
	@$(MAKE) -C selftests $(STRICT)
	@$(MAKE) -C tools/bench $(STRICT)

lint-tidy: lint-tools
	@echo "  LINT    clang-tidy"
	@$(MAKE) -s -C tools/lib O=$(BUILD)/lint tidy
	@$(MAKE) -s -C tools/ksled O=$(BUILD)/lint tidy

lint-docs:
	@echo "  LINT    sphinx"
	@sphinx-build -q -W --keep-going -E Documentation $(BUILD)/html

# Debian 12's sparse cannot read the headers of newer kernels.
lint-module-6.12: SPARSE := C=1

$(filter lint-module-%,$(LINTS)): lint-module-%:
	@echo "  LINT    module on $*"
	@tools/vm/lint-module $* $(SPARSE)

clean:
	rm -rf $(BUILD)

help:
	@echo "all        build/ksled.ko, build/lib, build/bin and build/man; KDIR= chooses the kernel"
	@echo "install    install those under PREFIX= and DESTDIR=; see Documentation/install.rst"
	@echo "uninstall  remove them again"
	@echo "deb        build Debian packages into build/"
	@echo "demo       trace stock xfs in a VM, and print the report"
	@echo "test       run every test; KERNELS= chooses among tools/vm/kernels"
	@echo "lint       $(LINTS)"
	@echo "bench      measure the cost of tracing"
	@echo "soak       run the long tests"
	@echo "try        install and use ksled in a clean Debian, as a new user would"
	@echo "abi        describe the interfaces again, after an addition to one"
	@echo "deps       install the Debian packages that the tests need"
	@echo "clean      remove build/, but not the cache of kernels"

.PHONY: all $(PARTS) prerequisites deb try abi
.PHONY: deps demo bench soak test lint $(LINTS) clean help
