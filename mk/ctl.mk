# SPDX-License-Identifier: GPL-2.0
# The programs and their unit tests. CMake does the work.

CTL_BUILD      ?= build/cmake
CTL_BUILD_TYPE ?= RelWithDebInfo
CTL_JOBS       ?= $(shell nproc)
PREFIX         ?= /usr/local

ctl_build = cmake --build $(CTL_BUILD) --parallel $(CTL_JOBS) --target

.PHONY: ctl-configure ctl unit sample-scrape reference ctl-install ctl-uninstall

# Also writes $(CTL_BUILD)/compile_commands.json.
ctl-configure: $(CTL_BUILD)/build.ninja

$(CTL_BUILD)/build.ninja:
	cmake -S . -B $(CTL_BUILD) -G Ninja --log-level=WARNING \
		-DCMAKE_BUILD_TYPE=$(CTL_BUILD_TYPE) \
		-DCMAKE_RUNTIME_OUTPUT_DIRECTORY=$(CURDIR)/build/bin

ctl: ctl-configure
	$(ctl_build) programs

# UNIT takes a Catch2 test specification: make unit UNIT='[config]'
unit: ctl
	$(ctl_build) unit-tests
	$(CTL_BUILD)/tests/unit/unit-tests $(if $(UNIT),'$(UNIT)')
	$(if $(UNIT),,tests/unit/netlink_spec_test.py)

# Writes what the exporter would serve for a client and server to the file SCRAPE.
sample-scrape: ctl-configure
	$(ctl_build) sample-scrape
	$(CTL_BUILD)/tests/monitoring/sample-scrape >'$(or $(SCRAPE),build/sample-scrape)'

# Rewrites the parts of the manual and the completions that follow from include/nfsrdma/.
reference:
	NFSRDMA_REWRITE_REFERENCE=1 $(MAKE) unit UNIT='[reference]'

# The programs, their manual, the unit, the completions, the alert rules, the dashboard and, if
# absent, /etc/nfsrdma.conf.
ctl-install: ctl-configure
	cmake -B $(CTL_BUILD) -S . --log-level=WARNING -DCMAKE_INSTALL_PREFIX=$(PREFIX)
	$(ctl_build) programs manual
	DESTDIR='$(DESTDIR)' cmake --install $(CTL_BUILD)

# Leaves the configuration, and needs no build.
ctl-uninstall:
	rm -f $(addprefix '$(DESTDIR)$(PREFIX)'/,sbin/nfsrdmactl sbin/nfsrdmad \
		lib/systemd/system/nfsrdmad.service share/man/man5/nfsrdma.conf.5 \
		share/man/man8/nfsrdmactl.8 share/man/man8/nfsrdmad.8 \
		share/nfsrdma/alerts.yml share/nfsrdma/dashboard.json \
		share/bash-completion/completions/nfsrdmactl \
		share/zsh/site-functions/_nfsrdmactl share/zsh/vendor-completions/_nfsrdmactl)
