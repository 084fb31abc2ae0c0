# SPDX-License-Identifier: GPL-2.0
#
# The top Makefile's install targets. See Documentation/install.rst.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions
DKMSDIR ?= $(PREFIX)/src
KSFT_INSTALL_PATH ?= $(BUILD)/kselftest_install

# modprobe looks nowhere else, so this does not follow PREFIX.
release = $(shell cut -d '"' -f 2 $(KDIR)/include/generated/utsrelease.h 2>/dev/null)
moddir = $(DESTDIR)/lib/modules/$(release)/updates

libdir = $(DESTDIR)$(LIBDIR)
shared = $(DESTDIR)$(DATADIR)/ksled
dkms = $(DESTDIR)$(DKMSDIR)/ksled-$(VERSION)
headers := $(LIB_HEADERS) uapi/ksled.h
module-sources = module/Kbuild $(wildcard module/*/*.[chS] module/arch/*/*.[chS] module/text/*/*.[ch])

# put MODE,FILES,DIRECTORY
put = install -D -m $(1) -t '$(3)' $(2)
# fill TEMPLATE,FILE: install TEMPLATE, with each @NAME@ replaced.
fill = sed $(foreach name,VERSION PREFIX LIBDIR INCLUDEDIR DATADIR LIB_PACKAGES, \
		-e 's|@$(name)@|$($(name))|g') tools/packaging/$(1) | install -D -m 644 /dev/stdin '$(2)'
# refresh COMMAND: update one of the running system's indexes.
refresh = $(if $(DESTDIR)$(filter-out 0,$(shell id -u)),,PATH=$$PATH:/usr/sbin:/sbin $(1))

install: $(PARTS:%=install-%) install-dkms

install-module: module
	$(call put,644,$(BUILD)/ksled.ko,$(moddir))
	install -m 644 $(BUILD)/host/ksled/Module.symvers '$(moddir)/ksled.symvers'
	$(call refresh,depmod $(release))

install-tools: tools
	$(call put,755,$(BUILD)/bin/ksled,$(DESTDIR)$(BINDIR))
	$(call put,755,$(BUILD)/lib/$(SONAME),$(libdir))
	$(call put,644,$(BUILD)/lib/libksled.a,$(libdir))
	ln -sf $(SONAME) '$(libdir)/libksled.so'
	$(call fill,ksled.pc.in,$(libdir)/pkgconfig/ksled.pc)
	$(call put,644,$(headers),$(DESTDIR)$(INCLUDEDIR))
	$(call put,644,tools/packaging/ksled.mk,$(shared))
	$(call put,644,module/sdk/ksled.mk module/sdk/ksled_api.h,$(shared)/module)
	$(call put,644,$(filter-out %/cc,$(wildcard module/sdk/kbuild/*)),$(shared)/module/kbuild)
	$(call put,755,module/sdk/kbuild/cc,$(shared)/module/kbuild)
	$(call put,755,tools/packaging/completion/candidates,$(shared))
	$(call fill,completion/ksled.bash,$(DESTDIR)$(BASHDIR)/ksled)
	$(call fill,completion/ksled.zsh,$(DESTDIR)$(ZSHDIR)/_ksled)
	$(call refresh,ldconfig)

install-man: man
	$(call put,644,$(BUILD)/man/ksled*.1,$(DESTDIR)$(MANDIR)/man1)

install-dkms:
	$(call put,644,Kbuild,$(dkms))
	@for file in $(module-sources); do install -D -m 644 $$file '$(dkms)'/$$file || exit; done
	$(call put,644,uapi/ksled.h,$(dkms)/uapi)
	$(call put,755,tools/packaging/dkms/keep-symvers,$(dkms))
	$(call fill,dkms/dkms.conf.in,$(dkms)/dkms.conf)

# The tests load their fixtures by name, so those go beside ksled.ko.
install-selftests: install-module install-tools
	$(MAKE) -C selftests O=$(BUILD) INSTALL_ROOT=$(abspath $(KSFT_INSTALL_PATH)) install-tree
	modules=$$(tools/packaging/fixtures $(KDIR) $(BUILD)/host) && \
		$(call put,644,$$modules,$(moddir)/ksled-selftests)
	$(call refresh,depmod $(release))

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/ksled' '$(DESTDIR)$(BASHDIR)/ksled' '$(DESTDIR)$(ZSHDIR)/_ksled'
	rm -f $(foreach file,$(SONAME) libksled.so libksled.a pkgconfig/ksled.pc,'$(libdir)/$(file)')
	rm -f $(foreach file,$(notdir $(headers)),'$(DESTDIR)$(INCLUDEDIR)/$(file)')
	rm -f '$(DESTDIR)$(MANDIR)'/man1/ksled.1 '$(DESTDIR)$(MANDIR)'/man1/ksled-*.1
	rm -rf '$(shared)' '$(dkms)'
	$(if $(release),rm -rf $(foreach file,.ko .symvers -selftests,'$(moddir)/ksled$(file)'))
	$(if $(release),$(call refresh,depmod $(release)))
	$(call refresh,ldconfig)

.PHONY: install $(PARTS:%=install-%) install-dkms install-selftests uninstall
