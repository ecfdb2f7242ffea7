// SPDX-License-Identifier: GPL-2.0
// Failures, and the exit status that each one ends a program with.
#pragma once

#include <stdexcept>
#include <string>

namespace nfsrdma {

enum class ExitStatus { ok = 0, failed = 1, bad_input = 2, not_loaded = 3 };

// The message says what happened, why, and what to do.
class Error : public std::runtime_error {
public:
    explicit Error(const std::string& message, ExitStatus status = ExitStatus::failed)
        : std::runtime_error(message), status_(status) {}

    [[nodiscard]] ExitStatus status() const { return status_; }

private:
    ExitStatus status_;
};

// The command line or a file is at fault, and nothing was changed.
class InputError : public Error {
public:
    explicit InputError(const std::string& message) : Error(message, ExitStatus::bad_input) {}
};

// A system call or a kernel request failed with `code`, a positive errno.
class SystemError : public Error {
public:
    SystemError(const std::string& action, int code);

    [[nodiscard]] int code() const { return code_; }

private:
    int code_;
};

} // namespace nfsrdma
