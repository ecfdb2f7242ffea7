# SPDX-License-Identifier: GPL-2.0
# The lab's scriptable RDMA peer, and the fuzzers.

.PHONY: peer fuzzers fuzz fuzz-full

peer: ctl-configure
	$(ctl_build) nfsrdma-peer

FUZZ_SECONDS ?= 600

# libFuzzer needs clang, so these stay out of the CMake build.
fuzzers := $(addprefix build/fuzz/,header private_data rails config)
fuzz_clang := $(shell command -v ccache) clang
fuzz_sanitize := -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
fuzz_flags := -O1 -gline-tables-only -MMD -MP -Iinclude -Ictl $(fuzz_sanitize)
fuzz_objects = $(patsubst %,build/fuzz/objects/%.o,$(1))

build/fuzz/objects/%.c.o: %.c
	@mkdir -p $(@D)
	$(fuzz_clang) $(fuzz_flags) -c $< -o $@

build/fuzz/objects/%.cpp.o: %.cpp
	@mkdir -p $(@D)
	$(fuzz_clang)++ -std=c++20 $(fuzz_flags) -c $< -o $@

$(fuzzers): build/fuzz/%: $(call fuzz_objects,tests/fuzz/%.cpp $(wildcard kernel/proto/*.c))
	clang++ $(fuzz_sanitize) $^ -lfmt -licuuc -o $@

build/fuzz/config: $(call fuzz_objects,$(addprefix ctl/,config/config.cpp config/ini.cpp \
	policy/address_list.cpp policy/rule.cpp policy/setting.cpp model/names.cpp \
	base/address.cpp base/error.cpp base/files.cpp base/text.cpp base/units.cpp \
	base/decoder.cpp))

-include $(wildcard build/fuzz/objects/*/*/*.d)

fuzzers: $(fuzzers)

fuzz: fuzzers
	@tests/fuzz/run build/fuzz/header -seed=1 -runs=500000 -max_len=5000
	@tests/fuzz/run build/fuzz/private_data -seed=1 -runs=200000 -max_len=255
	@tests/fuzz/run build/fuzz/config -seed=1 -runs=10000

# Each log in build/fuzz starts with the seed that the run drew.
fuzz-full: fuzzers
	@tests/fuzz/run build/fuzz/header -max_total_time=$(FUZZ_SECONDS) -max_len=5000
	@tests/fuzz/run build/fuzz/private_data -max_total_time=$(FUZZ_SECONDS) -max_len=255
	@tests/fuzz/run build/fuzz/config -max_total_time=$(FUZZ_SECONDS)
