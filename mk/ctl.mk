# SPDX-License-Identifier: GPL-2.0
# The programs and their unit tests. CMake does the work.

CTL_BUILD      ?= build/cmake
CTL_BUILD_TYPE ?= RelWithDebInfo
CTL_JOBS       ?= $(shell nproc)
PREFIX         ?= /usr/local

ctl_build = cmake --build $(CTL_BUILD) --parallel $(CTL_JOBS) --target

.PHONY: ctl-configure ctl unit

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
