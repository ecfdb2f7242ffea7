// SPDX-License-Identifier: GPL-2.0
// What every fuzz target shares. libFuzzer saves the input of a failed assertion.
#pragma once

#undef NDEBUG
#include <cassert>
#include <cstddef>
#include <cstdint>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);
