# SPDX-License-Identifier: GPL-2.0
#
# What the Makefiles of the library, the command and their tests share.

TOP := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))/..)
O ?= $(TOP)/build

VERSION := 0.1
SONAME := libksled.so.0

PKG_CONFIG ?= pkg-config
CLANG_TIDY ?= clang-tidy
CFLAGS ?= -O2 -g

# SSE4.2 gives CRC32C.
BASE_CFLAGS := -std=gnu11 -msse4.2 -D_GNU_SOURCE -I$(TOP) -I$(TOP)/tools/lib \
	       -Wall -Wextra -Wshadow -Wmissing-prototypes \
	       -Wno-unused-parameter -Wno-missing-field-initializers

LIB_PACKAGES := libzstd
COMMAND_PACKAGES := $(LIB_PACKAGES) libbpf libdw libelf libkmod libprotobuf-c libtraceevent \
		    ncursesw smartcols yajl zlib
LIB_HEADERS := $(wildcard $(TOP)/tools/lib/libksled*.h)

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:

ifeq ($(V),1)
say :=
else ifneq ($(findstring s,$(firstword -$(MAKEFLAGS))),)
say := @
else
say = @printf '  %-7s %s\n' $(1) $(patsubst $(O)/%,%,$@);
endif
