// SPDX-License-Identifier: GPL-2.0
// How a step of a probe fails.
#pragma once

#include <cerrno>
#include <cstring>

#include <fmt/core.h>

#include "probe/result.h"

namespace nfsrdma {

class LinkError : public std::exception {
public:
    explicit LinkError(ProbeFailure failure) : failure_(std::move(failure)) {}

    [[nodiscard]] const char* what() const noexcept override { return failure_.text.c_str(); }
    [[nodiscard]] const ProbeFailure& failure() const { return failure_; }

private:
    ProbeFailure failure_;
};

[[noreturn]] inline void fail(ProbeFailure::Kind kind, std::string text, int code = 0) {
    throw LinkError({.kind = kind, .text = std::move(text), .code = code});
}

[[noreturn]] inline void fail_call(ProbeFailure::Kind kind, const char* action, int code = errno) {
    fail(kind, fmt::format("cannot {}: {}", action, std::strerror(code)), code);
}

} // namespace nfsrdma
