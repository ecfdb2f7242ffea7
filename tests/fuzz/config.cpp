// SPDX-License-Identifier: GPL-2.0
// A configuration is refused with an explanation, or printing it and reading it back changes
// nothing.
#include "config/config.h"
#include "base/error.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    using namespace nfsrdma;
    Config config;
    try {
        config = parse_config({{"fuzz.conf", std::string(data, data + size)}});
    } catch (const InputError& refusal) {
        assert(std::string_view(refusal.what()).starts_with("fuzz.conf:"));
        return 0;
    }
    const Config again = parse_config({{"printed.conf", format_config(config)}});
    assert(again.policy == config.policy && again.metrics == config.metrics);
    return 0;
}
