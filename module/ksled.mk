# SPDX-License-Identifier: GPL-2.0
# What KSLED_MK names in a source tree. See Documentation/instrumenting.rst.
include $(dir $(lastword $(MAKEFILE_LIST)))sdk/ksled.mk
