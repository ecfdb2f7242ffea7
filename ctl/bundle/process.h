// SPDX-License-Identifier: GPL-2.0
// Running another program, for a bounded time.
#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace nfsrdma {

struct ProcessResult {
    int status = 0; // as a shell reports it
    std::string output;
    std::string errors;
};

// Looks for the first word in PATH, and uses no shell. Throws Error if the program cannot be
// started, or has to be killed at the limit.
ProcessResult run_process(std::vector<std::string> words, std::chrono::milliseconds limit);

} // namespace nfsrdma
